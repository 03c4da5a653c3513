"""The manual's examples run, its links lead somewhere, and the notebooks execute."""

import re
import shlex
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from jupyter_client import KernelManager
from matplotlib import pyplot
from nbclient import NotebookClient

from riskbounds.cli.main import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper_checks").symlink_to(ROOT / "paper_checks")
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^riskbounds (.*)", code.replace("\\\n", " "), re.M):
            result = CliRunner().invoke(cli, shlex.split(line, comments=True))
            assert result.exit_code == 0, f"{line}\n{result.output}"
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    ("index", "folder"), [("README.md", "docs"), ("docs/derivations.md", "docs/derivations")]
)
def test_an_index_lists_every_page(index, folder):
    text = (ROOT / index).read_text("utf-8")
    links = [f"({page.parent.name}/{page.name})" for page in (ROOT / folder).glob("*.md")]
    assert links
    assert [link for link in links if link not in text] == []


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all the notebooks, which would otherwise each wait for the same imports."""
    manager = KernelManager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    manager.start_kernel(cwd=tmp_path_factory.mktemp("notebooks"))
    yield manager
    manager.shutdown_kernel()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_a_notebook_runs_and_is_stored_with_its_pictures(path, kernel):
    def pictures(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return sum("image/png" in output.get("data", {}) for output in outputs)

    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    assert pictures(notebook) == stored
