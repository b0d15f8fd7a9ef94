"""Whatever is passed to a bound callable or field, the worst that happens is an exception. `make sanitize` runs it too."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ferrule

HERE = Path(__file__).parent
NAMESPACES = re.findall(r"^namespace (\w+)", (HERE / "hostile/library.h").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def bound():
    from hostile.values import m

    return ferrule.report(m).bound


def drive(namespace, journal):
    """The outcome for each target, and the crashes. After one it goes on with the next target, so none hides another."""
    outcomes, crashes, first = [], [], 0
    while True:
        command = [sys.executable, "-X", "faulthandler", "-m", "hostile.driver", namespace, str(first), journal]
        done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, errors="replace", timeout=900)
        outcomes += map(json.loads, done.stdout.splitlines())
        if done.returncode == 0:
            return outcomes, crashes
        assert journal.exists() and journal.stat().st_size, done.stderr
        index, call = journal.read_text(errors="replace").rstrip().split(" ", 1)
        crashes.append(f"{call}\n{done.stderr[:2500]}")
        first = int(index) + 1
        journal.unlink()


@pytest.mark.parametrize("namespace", ["global", "built_in", *NAMESPACES])
def test_no_call_crashes(bound, namespace, tmp_path):
    outcomes, crashes = drive(namespace, tmp_path / "journal")
    print(f"{len(outcomes)} targets, {sum(calls for *_, calls in outcomes)} calls")
    assert outcomes
    if crashes:
        pytest.fail("\n\n".join(crashes), pytrace=False)

    # Errors alone would prove little: every declaration must also have been used successfully.
    declared = {name for name in bound if name.startswith(f"{namespace}::")}
    declared = {name for name in declared if not re.search(r"::operator|\b(\w+)::\1$", name)}
    assert declared - {name for name, succeeded, _ in outcomes if succeeded} == set()
