"""A formula that is typed as a bound, in floats or in balls. It is parsed, and never run.

Its language is imported only once there is a formula, since every command loads this module.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS
from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted

if TYPE_CHECKING:
    from riskbounds.expressions.nodes import Node


class TypedFormula:
    """Numbers, names, + − × ÷, powers and the table's functions. `names` are those it needs."""

    optional: tuple[str, ...] = ()

    def __init__(
        self,
        text: str,
        written: "Node | None" = None,
        *,
        option: str = "bounds",
        example: str = "2*dim*log(n)/n",
    ) -> None:
        """`written` is the formula, if it is only a part of the text."""
        from riskbounds.expressions.meaning import meaning
        from riskbounds.expressions.nodes import BINDERS
        from riskbounds.expressions.parser import parse
        from riskbounds.expressions.walker import parts

        written = written or parse(option, text, example)
        self._text, self._meaning = " ".join(text.split()), meaning(written)
        if any(part.op in BINDERS for part in parts(self._meaning)):
            raise InputError(f"The formula {quoted(text)} holds a sum that cannot be computed.")
        self._variables = [part for part in parts(written) if part.op == "real"]
        self.names: list[str] = [x.value for x in self._variables]

    def __str__(self) -> str:
        return self._text

    def __call__(self, ops: Arithmetic[Value], values: Mapping[str, Value]) -> Value:
        """NaN where it has no value."""
        point = {x: ops.number(values[x.value]) for x in self._variables}
        value: Value = (_in_balls if ops is BALLS else _in_floats)(self._meaning, point)
        return value


def _in_floats(formula: "Node", point: dict["Node", Any]) -> Any:
    from riskbounds.expressions.floats import float_rule
    from riskbounds.expressions.walker import fold

    return fold(formula, lambda part, args: float_rule(part)(*args), point)


def _in_balls(formula: "Node", point: dict["Node", arb]) -> arb:
    from riskbounds.expressions.exact import Exact
    from riskbounds.expressions.ranges import NoValueError, span

    # Counts stay exact, so that floor(n/3) is settled where 3 divides n.
    exact = {
        x: ball.fmpq() if ball.is_exact() and ball.is_finite() else span(ball)
        for x, ball in point.items()
    }
    try:
        return span(Exact(exact)(formula)).ball()
    except NoValueError:
        return arb(math.nan)
