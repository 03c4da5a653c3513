"""What a table of guarantees lists: a bound's value at an n, or its least n for a value."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from riskbounds.core.records import Record
from riskbounds.theory.evaluation import BoundValue


@dataclass(frozen=True)
class SampleSize(Record):
    """The least n at which a bound is at most the wanted excess; or None, and the reason.

    A bound need not keep falling. If it passes the excess again, or stops applying, `exceeded_at`
    is the first such n.
    The other fields are those of the bound at that n.
    """

    name: str
    n: int | None
    value: float | None
    reason: str | None
    conditional: bool
    exceeded_at: int | None = None
    proven: bool = True
    risk: str = "gibbs"
    comparator: str = "the risk of the best point"
    confidence: float | None = None
    condition: str | None = None
    unsmoothed: bool = False
    assumptions: tuple[str, ...] = ()
    constants: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, bound: BoundValue, **found: Any) -> "SampleSize":
        shared = {name: value for name, value in vars(bound).items() if name in cls.__match_args__}
        return cls(**shared | found)

    @property
    def applies(self) -> bool:
        return self.n is not None


Entry: TypeAlias = BoundValue | SampleSize
