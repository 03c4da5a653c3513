"""The command as a process: signals, pipes and the workers that it starts."""

import os
import signal
import subprocess
import sys
import time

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


def test_a_reader_that_leaves_early_is_no_failure():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(BOUND, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_full_disk_is_named():
    full = os.open("/dev/full", os.O_WRONLY)
    result = subprocess.run(BOUND, stdout=full, stderr=subprocess.PIPE, check=False)
    os.close(full)
    assert result.returncode == 2
    assert result.stderr.startswith(b"Error: Cannot write to standard output")
