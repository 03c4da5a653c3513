import gc
import os
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from riskbounds.core.garbage import collect_rarely

# The tests run in parallel, and on small matrices BLAS threads only get in each other's way.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
threadpool_limits(1)
# Nor does a command start a process for each core, unless a test gives `jobs`.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
collect_rarely()
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The modules and the tests stay to the end, so no search for cycles need visit them."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """Real data sets, which do not ship with the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return folder


@pytest.fixture
def compiled(tmp_path):
    """Compile LaTeX in a plain article, see that it stays on the page, and give the PDF's text."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")

    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, errors="replace", check=False, timeout=120
        )

    def text_of(body):
        packages = "amsmath,amssymb,booktabs,graphicx,longtable"
        preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        (tmp_path / "page.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", "utf-8")
        # A long table's columns settle in the second run.
        for _ in range(1 + ("longtable" in body.partition("\n")[2])):
            result = run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex")
        assert result.returncode == 0, result.stdout
        overflows = re.findall(
            r"(?:Overfull .* \(|too large for page by )([\d.]+)pt", result.stdout
        )
        assert all(float(points) < 10 for points in overflows), result.stdout
        return run("pdftotext", "-layout", "page.pdf", "-").stdout

    return text_of
