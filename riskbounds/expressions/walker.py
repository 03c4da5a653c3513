"""The one walk over a formula. It serves our nodes and the checker's terms, in any arithmetic."""

from collections.abc import Callable, Container, Iterator, MutableMapping, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar


class Tree(Protocol):
    op: str
    value: Any

    @property
    def args(self) -> tuple[Self, ...]: ...


_Tree = TypeVar("_Tree", bound=Tree)
_Value = TypeVar("_Value")


def arguments(tree: _Tree) -> Sequence[_Tree]:
    return tree.args


def parts(
    *trees: _Tree,
    within: Callable[[_Tree], Sequence[_Tree]] = arguments,
    known: Container[_Tree] = (),
) -> Iterator[_Tree]:
    """Each distinct part that is not `known`, after those `within` it."""
    seen: set[_Tree] = set()
    stack = [(tree, False) for tree in reversed(trees)]
    while stack:
        tree, ready = stack.pop()
        if ready:
            yield tree
        elif tree not in seen and tree not in known:
            seen.add(tree)
            stack.append((tree, True))
            stack += [(each, False) for each in reversed(within(tree))]


def fold(
    tree: _Tree,
    rule: Callable[[_Tree, list[_Value]], _Value],
    known: MutableMapping[_Tree, _Value],
    within: Callable[[_Tree], Sequence[_Tree]] = arguments,
) -> _Value:
    """The tree's value, by a rule for a part and the values `within` it. All join `known`."""
    for part in parts(tree, within=within, known=known):
        if part not in known:
            known[part] = rule(part, [known[each] for each in within(part)])
    return known[tree]


class Program(Generic[_Value]):
    """Trees that are evaluated many times: each part's rule is looked up only once."""

    def __init__(
        self,
        outputs: Sequence[_Tree],
        inputs: Sequence[_Tree],
        rule_for: Callable[[_Tree], Callable[..., _Value]],
        within: Callable[[_Tree], Sequence[_Tree]] = arguments,
    ) -> None:
        places = {tree: place for place, tree in enumerate(inputs)}
        self._steps: list[tuple[Callable[..., _Value], list[int]]] = []
        for part in parts(*outputs, within=within, known=places):
            places[part] = len(inputs) + len(self._steps)
            self._steps.append((rule_for(part), [places[each] for each in within(part)]))
        self._outputs = [places[tree] for tree in outputs]

    def __call__(self, *inputs: _Value) -> list[_Value]:
        values = list(inputs)
        for rule, places in self._steps:
            values.append(rule(*[values[place] for place in places]))
        return [values[place] for place in self._outputs]
