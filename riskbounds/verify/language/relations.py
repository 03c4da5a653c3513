"""What a claim returns: relations between two sides, perhaps under assumptions."""

from typing import Any

from riskbounds.expressions.nodes import TRUE, make
from riskbounds.expressions.terms import Condition, as_condition, as_node, is_scalar, joined
from riskbounds.verify.language.matrices import as_matrix
from riskbounds.verify.language.steps import Argument

_MIRRORED = {"le": "__ge__", "lt": "__gt__", "eq": "__eq__"}


def _related(op: str, left: Any, right: Any) -> Condition:
    if not is_scalar(left):
        return as_matrix(left).compared(op, right)
    if not is_scalar(right):
        mirrored: Condition = getattr(as_matrix(right), _MIRRORED[op])(left)
        return mirrored
    return Condition(make(op, as_node(left), as_node(right)))


def at_most(left: Any, right: Any) -> Condition:
    """left ≤ right, also of two Python numbers. For matrices, right − left is semidefinite."""
    return _related("le", left, right)


def less_than(left: Any, right: Any) -> Condition:
    """left < right, also of two Python numbers. For matrices, right − left is definite."""
    return _related("lt", left, right)


def equal(left: Any, right: Any) -> Condition:
    """left = right, also of two Python numbers, and entry by entry for matrices."""
    return _related("eq", left, right)


Eq = equal


def Ne(left: Any, right: Any) -> Condition:
    """left ≠ right, also of two Python numbers."""
    same = equal(left, right)
    return Condition(make("ne", *same.condition.args)) if same.condition.op == "eq" else ~same


def And(*conditions: Any) -> Condition:
    """All hold, as with `&`. Each need have a value only where those before it hold."""
    return Condition(joined("and", conditions))


def Or(*conditions: Any) -> Condition:
    """One holds, as with `|`. Each need have a value only where those before it fail."""
    return Condition(joined("or", conditions))


def Not(condition: Any) -> Condition:
    """It fails, as with `~`."""
    return Condition(make("not", as_condition(condition)))


def implies(assumptions: Any, conclusions: Any) -> Any:
    """The conclusions hold wherever the assumptions do. Each is a relation or a list of them."""
    if isinstance(conclusions, Argument):
        return Argument(conclusions.steps, implies(assumptions, conclusions.conclusion))
    given, claimed = as_condition(assumptions), as_condition(conclusions)
    return Condition(claimed if given is TRUE else make("implies", given, claimed))
