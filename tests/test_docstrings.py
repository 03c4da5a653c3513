"""The public docstrings are the API's reference, so their examples run."""

import doctest
import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib import pyplot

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


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_has_a_summary_and_describes_no_parameter_that_is_not_there(name):
    doc = generator.parsed(value := PUBLIC[name])
    assert doc.short_description
    listed = (each.arg_name for each in doc.params if each.args[0] == "param")
    if described := {word for names in listed for word in re.findall(r"\w+", names)}:
        parameters = inspect.signature(value).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            assert described <= set(parameters)


def test_the_api_page_is_current():
    current = generator.PAGE.read_text("utf-8") == generator.page()
    assert current, "run python docs/generate_api.py"
