"""One module a likelihood. Each is found by its file name, and imported only when it is used."""

import importlib
from pathlib import Path

from riskbounds.models.likelihood import Likelihood

LIKELIHOODS = tuple(sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py")))


def likelihood_class(name: str) -> type[Likelihood]:
    found: type[Likelihood] = importlib.import_module(f"{__name__}.{name}").LIKELIHOOD
    return found
