"""Which facts about the data a bound rests on, found by withholding each in turn."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.theory.bounds.local import facts
from riskbounds.theory.problem import TARGET_RMS, Problem
from riskbounds.theory.psi_rules import PSI_SCALE, PSI_VARIANCE

DATA_OPTIONS = (TARGET_RMS, *facts.FACTS)
"""The options that state a measurable fact of the population, rather than limit its rows."""


def premise(values: Callable[[Problem], Array], problem: Problem) -> str | None:
    """In words, the facts without which a bound's `values` change; None if it needs none.

    A limit that was read off the data is such a fact too, as other data need not keep to it.
    """
    suspects = dict.fromkeys((*problem.measured, *DATA_OPTIONS, PSI_VARIANCE, PSI_SCALE))
    known = {name: problem.options[name] for name in suspects if problem.options.get(name)}
    if not known:
        return None
    with_all, needed = values(problem), []
    for name, value in known.items():
        without = replace(problem, options={**problem.options, name: None})
        if np.array_equal(values(without), with_all, equal_nan=True):
            problem = without
        else:
            needed.append(f"`{name}` {value:.7g}")
    return f"the data meet {', '.join(needed)}" if needed else None
