"""The command as a process: signals, pipes and the workers that it starts."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /dev/full")
COMMAND = [sys.executable, "-m", "riskbounds"]
BOUND = [*COMMAND, "bound", "logistic", "--n", "100"]


def in_foreground():
    """A group of its own that hears Ctrl-C, even if the tests run in the background."""
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_check_keeps_its_chunks_and_leaves_no_worker(tmp_path, stop, code):
    line = f"check logistic --n 1000 --replicates 100000 --jobs 2 --cache {tmp_path}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *line.split()], preexec_fn=in_foreground, **pipes) as process:
        try:
            while process.poll() is None and not any(tmp_path.glob("*.npy")):
                time.sleep(0.05)
            # A terminal sends Ctrl-C to the whole group, and `kill` reaches the parent alone.
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
            # The pipes close only once every worker has gone.
            _, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == code
    assert b"Traceback" not in errors


@pytest.mark.parametrize("line", [BOUND, [*BOUND, "--help"], [*COMMAND, "--version"]])
def test_a_reader_that_leaves_early_is_no_failure(line):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_full_disk_is_named():
    full = os.open("/dev/full", os.O_WRONLY)
    result = subprocess.run(BOUND, stdout=full, stderr=subprocess.PIPE, check=False)
    os.close(full)
    assert result.returncode == 2
    assert result.stderr.startswith(b"Error: Cannot write to standard output")


def test_with_standard_output_closed_the_files_are_still_written(tmp_path):
    line = [*BOUND, "--output", tmp_path / "r.json"]
    result = subprocess.run(line, preexec_fn=lambda: os.close(1), capture_output=True, check=False)
    assert (result.returncode, result.stderr.count(b"\n")) == (3, 1)
    assert b"Standard output is closed" in result.stderr
    assert json.loads((tmp_path / "r.json").read_text())["bounds"]


def test_workers_start_with_every_stream_closed(tmp_path):
    line = f"check logistic --n 10 --replicates 30 --jobs 2 --output {tmp_path}/r.json"
    subprocess.run([*COMMAND, *line.split()], preexec_fn=lambda: os.closerange(0, 3), check=False)
    assert json.loads((tmp_path / "r.json").read_text())["measured"]


@pytest.mark.parametrize("line", [["--eta", "-1"], ["--no-such-flag"]])
def test_bad_input_keeps_its_code_when_the_message_cannot_be_written(line):
    with Path("/dev/full").open("w") as full:
        assert subprocess.run([*BOUND, *line], stderr=full, check=False).returncode == 2


def test_slow_work_shows_its_progress_on_a_terminal():
    script = """
import time
from riskbounds.core.progress import tracked, working
with working("[/all]", show=True):
    for _ in tracked(range(4), "Inner", total=4):
        time.sleep(0.5)
"""
    reader, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([sys.executable, "-c", script], stderr=terminal, env=environment, check=True)
    shown = os.read(reader, 10_000).decode(errors="replace")
    for descriptor in (reader, terminal):
        os.close(descriptor)
    assert re.search(r"\[/all\] 0:00:0.*Inner.*[23]/4", shown, re.DOTALL)


def test_a_picture_that_the_disk_cannot_hold_is_named(tmp_path):
    """Every format is written by the same lines, and Matplotlib's own would hide this for PDF."""
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    line = [*BOUND, "--json", "--plot", str(tmp_path / "p.pdf")]
    result = subprocess.run(line, capture_output=True, preexec_fn=little_room, check=False)
    assert result.returncode == 2
    assert b"Cannot write" in result.stderr
    assert not list(tmp_path.iterdir())


def test_characters_that_the_fonts_lack_get_one_note(tmp_path):
    line = [*BOUND, "--bound", "我的界=1/n", "--plot", str(tmp_path / "p.pdf")]
    result = subprocess.run(line, capture_output=True, encoding="utf-8", check=True)
    (note,) = result.stderr.splitlines()
    assert "fonts lack '我的界'" in note
