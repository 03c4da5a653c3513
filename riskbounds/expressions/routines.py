"""Parts of a formula that bring their own ways of being computed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from riskbounds.core.validation import Array
from riskbounds.expressions.nodes import Node, make
from riskbounds.expressions.ranges import Number
from riskbounds.expressions.walker import parts

CASES = 2000


class Routine(ABC):
    """A real function of real arguments."""

    cases = CASES
    """How many points a search can afford, unless the claim says."""
    doubt = ""
    """Why its enclosures cannot confirm anything, if they cannot."""
    proviso = ""
    """What its enclosures rest on, if on more than arithmetic."""
    may_diverge = False
    """Whether floats can give a finite value where there is none."""

    @property
    def name(self) -> str:
        """What a report calls it."""
        return type(self).__name__.lower()

    @property
    def domain(self) -> object:
        """Equal for routines that have a value at the same arguments."""
        return self

    @abstractmethod
    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        """Values and their likely errors, for arguments of shape (arity, points)."""

    @abstractmethod
    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        """The value, or a range that holds it. Raises `NoValueError` if it has neither."""

    def definition(self, *arguments: Node) -> Node | None:
        """The same value in the table's functions, for the checker."""
        return None

    def for_arguments(self, *arguments: Node) -> "Routine":
        """The routine, once its arguments are final."""
        return self

    def of(self, *arguments: Node) -> Node:
        return make("routine", *arguments, value=self)


@dataclass(frozen=True)
class Termwise(Routine):
    """A derivative taken inside an integral or a series, where that is not known to be allowed."""

    doubt = "a derivative was taken of an integral or a series that may not allow it"
    proviso = "differentiating inside an integral or a series"
    name = "the derivative of an integral or a series"

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        return arguments[0], 1e-6 * abs(arguments[0])

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        return arguments[0]


@dataclass(frozen=True)
class PointMass(Termwise):
    """An integral of a derivative, in which a paper may well count a jump as a Dirac mass."""

    doubt = "the integral of a derivative leaves out any jump: split the integral there"
    proviso = "if no derivative under an integral crosses a jump"
    name = "the integral of a derivative that may cross a jump"


def routines_in(*nodes: Node) -> list[Routine]:
    return [part.value for part in parts(*nodes) if part.op == "routine"]
