"""The models that can be named: a module here, or a linear model for each likelihood's module."""

import importlib
from collections.abc import Iterator
from pathlib import Path

from riskbounds.core import validation
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.likelihoods import LIKELIHOODS, likelihood_class
from riskbounds.models.model import Model
from riskbounds.models.rows import Rows
from riskbounds.models.score_model import LinearModel

_MODULES = {
    path.stem.replace("_", "-"): path.stem
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
}
MODELS = (*LIKELIHOODS, *_MODULES)

ModelSource = str | Likelihood | type[Likelihood] | None


def build_model(source: ModelSource, keywords: Keywords, rows: Rows | None) -> tuple[str, Model]:
    """The model of this name, or the linear model of this likelihood; and what it is called."""
    given = keywords.given.get("likelihood")
    if isinstance(given, Likelihood) and source in (None, _name(type(given))):
        source = keywords.given.pop("likelihood")
    if isinstance(source, Likelihood):
        name = _name(type(source))
    elif isinstance(source, type) and issubclass(source, Likelihood):
        name = _name(source)
    elif (name := validation.choice("model", source, MODELS)) in _MODULES:
        return name, _model_class(name).from_keywords(keywords, rows)
    else:
        source = likelihood_class(name)
    return name, LinearModel.of(source, keywords, rows)


def model_options() -> Iterator[Option]:
    """The options of every model that can be named."""
    parts: list[type[Model | Likelihood]] = [
        LinearModel,
        *map(likelihood_class, LIKELIHOODS),
        *map(_model_class, _MODULES),
    ]
    return (each for part in parts for each in part.options if isinstance(each, Option))


def _name(kind: type[Likelihood]) -> str:
    return kind.__name__.lower()


def _model_class(name: str) -> type[Model]:
    found: type[Model] = importlib.import_module(f"{__name__}.{_MODULES[name]}").MODEL
    return found
