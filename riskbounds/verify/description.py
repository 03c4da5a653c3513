"""What a report says that a claim claims: its domain, its assumptions and its formula."""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType
from typing import TYPE_CHECKING, Any, cast

from riskbounds.core.latex import Math, escape_latex
from riskbounds.verify.formulas import Formulas, symbol_latex
from riskbounds.verify.instance import Instance
from riskbounds.verify.language.arrays import Shaped
from riskbounds.verify.language.domains import label
from riskbounds.verify.language.relations import Relation
from riskbounds.verify.language.spectral import Entry
from riskbounds.verify.verdicts import conditions

if TYPE_CHECKING:
    from riskbounds.verify.claims import Claim

_LONGEST = 400
"""Past this many characters, the claim's code says more than its formula."""
_IN_CODE = "what its code assumes"


def described(claim: "Claim", instances: Sequence[Instance]) -> dict[str, Any]:
    """The fields of a verdict that state the claim."""
    live = [each for each in instances if not each.ruled_out]
    fields = _stated(
        [each for each in live if not _is_scalar_case(each)] or live, _code(claim.function)
    )
    assumptions = _gathered(live, lambda each: [r for r in each.assumptions if r not in each.kinks])
    excluded = [
        *(_where(each) for each in instances if each.ruled_out),
        *(text.replace("≠", "=") for text in _gathered(live, lambda each: each.kinks)),
    ]
    variables = ", ".join(f"{name} ∈ {domain}" for name, domain in claim.variables.items())
    domain = variables + conditions(assumptions, excluded)
    return fields | {
        "domain": domain.removeprefix("; "),
        "assumptions": tuple(assumptions),
        "excluded": tuple(excluded),
    }


def _stated(instances: Sequence[Instance], code: str) -> dict[str, Any]:
    """The formula of the last instance that is readable, or else the code."""
    for instance in reversed(instances):
        given, conclusions = (
            _printed(instance, r) for r in (instance.assumptions, instance.conclusions)
        )
        if given is None or conclusions is None or (code and _is_worked_out(instance)):
            continue
        text = " and ".join(conclusions) + f" (where {_where(instance)})" * bool(instance.choices)
        # Entry by entry, a function of a matrix is harder to read than its code.
        if len(text) > _LONGEST / 4 and any(isinstance(each, Entry) for each in instance.routines):
            text = code or text
        return {"formula": text, "latex": tuple(_lines(instance, given, conclusions))}
    return {"formula": code}


def _lines(instance: Instance, given: list[Math], conclusions: list[Math]) -> Iterator[str]:
    if choices := instance.choices.items():
        chosen = (f"${symbol_latex(name)}$ = {escape_latex(label(x))}" for name, x in choices)
        yield f"For instance, where {', '.join(chosen)}:"
    if given:
        yield f"If {' and '.join(each.latex for each in given)}, then"
    yield from (each.latex for each in conclusions)


def _printed(instance: Instance, relations: Iterable[Relation]) -> list[Math] | None:
    """Each relation once, or None if they are too long to read."""
    formulas, printed = Formulas(instance.values), []
    for relation in relations:
        if (text := formulas(relation)) is None:
            return None
        printed += [text] * (text not in printed)
        if sum(map(len, printed)) > _LONGEST:
            return None
    return printed


def _gathered(
    instances: Sequence[Instance], relations: Callable[[Instance], Iterable[Relation]]
) -> list[str]:
    """Conditions that all the instances share, then each one's own with its sizes and choices."""
    printed = [_printed(each, relations(each)) for each in instances]
    lists = [[_IN_CODE] if each is None else list(map(str, each)) for each in printed]
    shared = [text for each in lists[:1] for text in each if all(text in other for other in lists)]
    own = [
        f"{text} (where {_where(instance)})"
        for instance, texts in zip(instances, lists, strict=True)
        for text in texts
        if text not in shared
    ]
    return shared + (own if sum(map(len, own)) <= _LONGEST else [own[-1], "the like elsewhere"])


def _where(instance: Instance) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in instance.choices.items())


def _is_worked_out(instance: Instance) -> bool:
    """Whether SymPy's algebra has left nothing of the statement but something like 0 ≤ 0."""
    has_variables = bool(instance.symbols or instance.choices)
    return all(
        each.left == each.right
        or (has_variables and not (each.left.free_symbols | each.right.free_symbols))
        for each in instance.conclusions
    )


def _is_scalar_case(instance: Instance) -> bool:
    return any(isinstance(each, Shaped) and each.size == 1 for each in instance.domains.values())


def _code(function: Callable[..., Any]) -> str:
    """The function's body on one line, if its source can be told from any other."""
    try:
        code = inspect.unwrap(function).__code__
        tree = ast.parse("".join(inspect.findsource(code)[0]))
    except (AttributeError, OSError, SyntaxError):
        return ""
    found = [n for n in ast.walk(tree) if _defines(n, code)]
    if len(found) != 1:
        return ""
    [node] = cast(list[ast.Lambda | ast.FunctionDef], found)
    if isinstance(node, ast.Lambda):
        return ast.unparse(node.body)
    body = node.body[ast.get_docstring(node) is not None :]
    return "; ".join(" ".join(ast.unparse(line).split()).removeprefix("return ") for line in body)


def _defines(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    if not isinstance(node, ast.Lambda) or node.lineno != code.co_firstlineno:
        return False
    return tuple(each.arg for each in node.args.args) == code.co_varnames[: code.co_argcount]
