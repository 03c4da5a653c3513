"""The public docstrings are the API's reference, so they are complete and their examples run."""

import doctest
import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib import pyplot

from riskbounds.core.records import Record

generator = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "docs/generate_api.py"))
PUBLIC = {f"{module}.{name}": value for module, name, value in generator.public()}


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    # With no names given, an example must import all that it uses, as its reader must.
    for test in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(test)
    pyplot.close("all")
    assert runner.tries > runner.failures == 0


def gives_a_result(function):
    return inspect.signature(function).return_annotation not in (None, "None")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_names_each_parameter_and_the_result_and_has_an_example(name):
    value = PUBLIC[name]
    doc = generator.parsed(value)
    assert doc.short_description
    if inspect.isclass(value) and not takes_arguments(value):
        return
    described = {word for each in doc.params for word in re.findall(r"\w+", each.arg_name)}
    assert described >= set(inspect.signature(value).parameters)
    assert ">>>" in value.__doc__
    if inspect.isfunction(value) and gives_a_result(value):
        assert doc.many_returns


def takes_arguments(kind):
    """Whether users build it. Results, errors and abstract bases need only a summary."""
    given = issubclass(kind, Record | BaseException) or inspect.isabstract(kind)
    return inspect.isfunction(kind.__init__) and not given


def test_the_api_page_is_current():
    current = generator.PAGE.read_text("utf-8") == generator.page()
    assert current, "run python docs/generate_api.py"
