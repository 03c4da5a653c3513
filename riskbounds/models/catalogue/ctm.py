"""The correlated topic model of one document: z is a word, and w sets the topics' shares."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option, probability
from riskbounds.core.validation import Array, within_limit
from riskbounds.models.model import ALGORITHM, Model
from riskbounds.models.populations import MAX_SAMPLE_ENTRIES, FinitePopulation, Population
from riskbounds.models.rows import Rows
from riskbounds.models.sobol import sobol_draws, sobol_net
from riskbounds.models.topic_risk import TopicRisk, proportions
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.topics import TopicShape

TOPICS = Option.whole("topics", 10, "ctm: K, so that M = K − 1.", at_least=2)
TOPIC_FLOOR = Option("topic_floor", 0.001, "ctm: γ, the least entry of a topic.", probability)
WORDS = Option.whole("words", 100, "ctm: the size of the vocabulary.", at_least=2)

_FITTING_DRAWS = 512
_SCORING_DRAWS = 1024


@dataclass(frozen=True, kw_only=True)
class TopicModel(Model):
    """A row is a word. Its input is its probability under each topic, and its target its number."""

    algorithm: str
    topics: int
    topic_floor: float
    words: int

    options = (ALGORITHM, TOPICS, TOPIC_FLOOR, WORDS)

    @classmethod
    def from_keywords(cls, keywords: Keywords, rows: Rows | None) -> Self:
        if rows is not None:
            count = rows.inputs.shape[1]
            keywords.settle(TOPICS, count, f"each word has a probability in {count} topics")
        return super().from_keywords(keywords, rows)

    @property
    def parameter_count(self) -> int:
        return self.topics - 1

    @property
    def input_dim(self) -> int:
        return self.topics

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.algorithm)

    def notes(self) -> tuple[str, ...]:
        most = 1 / self.topic_floor
        crowded = f"This `topic_floor` is possible only with at most {most // 1:.0f} words."
        return (crowded,) * (self.words > most)

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        topics, floor = ops.number(self.topics), ops.number(self.topic_floor)
        collapsed = self.criterion.pools_latent
        return LossConstants(
            hessian=(losses.topic_hessian if collapsed else losses.topic_hessian_2a)(
                ops, topics, floor
            ),
            loss_range=losses.log_loss_range(ops, floor),
            central_law=typeset("each word is drawn from $p(y|w*)$") if collapsed else None,
            assumptions=(typeset("every entry of every topic is at least $γ$"),),
            shape=TopicShape(self.topic_floor),
        )

    def risk(self, rows: Rows, rng: "np.random.Generator") -> TopicRisk:
        return TopicRisk(
            weights=rows.weights[None],
            criterion=self.criterion.gibbs,
            topics=np.ascontiguousarray(rows.inputs.T),
            draws=sobol_draws(self.parameter_count, _FITTING_DRAWS, rng),
            scoring_net=sobol_net(self.parameter_count, _SCORING_DRAWS),
        )

    def typical(self, truth: Array, rng: "np.random.Generator", *, exact: bool = True) -> Rows:
        spare = 1 - self.words * self.topic_floor
        if spare <= 0:
            product = f"{self.topic_floor:g} × {self.words}"
            raise InputError(f"`topic_floor` × `words` must be below 1, got {product}.")
        within_limit("`words` × `topics`²", self.words * self.topics**2, MAX_SAMPLE_ENTRIES)
        topics = self.topic_floor + spare * rng.dirichlet([0.1] * self.words, self.topics)
        return Rows(topics.T, np.arange(self.words), (proportions(truth[None]) @ topics)[0])

    def simulated(self, truth: Array, radius: float, rng: "np.random.Generator") -> Population:
        rows = self.risk(self.typical(truth, rng), rng)
        notes = (
            typeset(
                "Simulated data: topics are Dirichlet(0.1) above $γ$, and words come from "
                "$‖w*‖ = ⅔B_m$."
            ),
        )
        if self.criterion.pools_latent:
            return FinitePopulation(rows=rows, best=truth, from_model=True, notes=notes)
        return replace(FinitePopulation.searched(rows, radius, rng, notes), from_model=True)

    def nearest(self, rows: Rows) -> Rows:
        """A topic's mass may fall short of 1, as the rest can go to words that never occur."""
        above = np.maximum(rows.inputs - self.topic_floor, 0)
        spare = max(1 - len(rows) * self.topic_floor, 0)
        shrunk = above * np.minimum(1, spare / np.maximum(above.sum(axis=0), 1e-300))
        return replace(rows, inputs=np.minimum(self.topic_floor, 1 / len(rows)) + shrunk)

    def from_cube(self, unit: Rows, radius: float) -> Rows:
        """A topic is a softmax over the words, above the floor. The heaviest words are kept."""
        most = min(self.words, math.ceil(1 / self.topic_floor) - 1)
        if most < 2:
            raise InputError("A `topic_floor` of ½ or more leaves no room for two words.")
        unit = unit[np.sort(np.argsort(-unit.weights, kind="stable")[:most])]
        mass = np.exp(-math.log(self.topic_floor) * unit.inputs)
        topics = self.topic_floor + (1 - len(unit) * self.topic_floor) * mass / mass.sum(axis=0)
        return Rows(topics, np.arange(len(unit)), unit.weights / unit.weights.sum())

    def limits(self) -> str:
        return (
            f"a word's probability in each topic must be at least `topic_floor` "
            f"({self.topic_floor:g}), and a topic's must sum to at most 1"
        )

    def from_model(self, rows: Rows, point: Array) -> Rows | None:
        chances = rows.inputs @ proportions(point[None])[0]
        return replace(rows, weights=chances) if np.isclose(chances.sum(), 1, 1e-9) else None


MODEL = TopicModel
