"""Nothing crashes, hangs or grows in a long run. These are short by default: `make endurance` runs them in full."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SECONDS = float(os.environ.get("THREAD_SECONDS", "2"))
CALLS = int(os.environ.get("CALLS", "400000"))


def run(program, *arguments):
    command = [sys.executable, "-X", "faulthandler", "-m", f"endurance.{program}", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("defines", [[], ["USES_THREADS"]], ids=["plain library", "threaded library"])
def test_eight_threads_share_objects(defines):
    figures = run("threads", SECONDS, *defines)
    print(figures)
    assert figures["holds_gil"] == (not defines)
    assert figures["done"] > 0
    assert figures["closed"] > 0
    assert figures["misuses"] == 0
    assert figures["left"] == {"alive": 0, "owners": 0}
    assert set(figures["unraisable"]) <= {"ReferenceError"}  # a C++ thread can visit a closed object


def test_mixed_calls_leave_nothing_behind():
    import hostile.values  # noqa: F401 (built here, since a build would leave the measured heap full of holes)

    figures = run("calls", CALLS)
    growth = {name: amount for name, amount in figures.pop("growth").items() if amount}
    print(figures, growth)
    # Each kind of call is made once a round, and malloc's least block is 32 bytes, so any leak would pass these.
    assert growth.pop("heap bytes", 0) < 16 * figures["rounds"]
    assert growth.pop("resident bytes", 0) < 3 << 20  # CPython moves its 1 MB table of interned strings now and then
    assert growth.pop("Python blocks", 0) < 200
    assert growth == {}
