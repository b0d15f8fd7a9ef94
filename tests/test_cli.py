import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest


def ferrule_command(*arguments):
    return subprocess.run([sys.executable, "-m", "ferrule", *arguments], capture_output=True, text=True)


@pytest.fixture(autouse=True)
def header(write):
    write("a.h", "int f();\nint log(int, ...);\n")
    write("a.cpp", "int f() { return N; }")


@pytest.mark.parametrize("command", [[], ["build"], ["report"], ["wheel"], ["cache"]])
def test_help(command):
    done = ferrule_command(*command, "--help")
    assert done.returncode == 0
    assert " ".join(["Usage: ferrule", *command]) in done.stdout


def test_build_fills_the_cache_that_load_uses(python):
    done = ferrule_command("build", "a.h", "--source", "a.cpp", "-DN=3")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("a: 1 bound, 1 skipped")
    program = (
        "import sys; print(ferrule.load('a.h', sources='a.cpp', defines='N=3').f(), 'ferrule.pipeline' in sys.modules)"
    )
    assert python(program) == "3 False"


def test_report_from_pyproject(write):
    write(
        "pyproject.toml",
        b'\xef\xbb\xbf[tool.ferrule]\r\nheaders = "a.h"\r\nsources = ["a.cpp"]\r\ndefines = { N = 1 }\r\n',
    )
    assert "a.h:2: log(int): it takes C varargs" in ferrule_command("report").stdout
    report = json.loads(ferrule_command("report", "--json").stdout)
    assert (report["bound"], report["skipped"][0]["line"]) == (["f"], 2)


def test_cache_lists_and_clears(folder):
    ferrule_command("build", "a.h")
    other = folder.parent / "cache" / "not ours"
    other.mkdir()
    assert ferrule_command("cache", "dir").stdout.strip() == os.environ["FERRULE_CACHE"]
    assert "a.h" in ferrule_command("cache").stdout
    assert "Removed 1" in ferrule_command("cache", "clear").stdout
    assert "0 module(s)" in ferrule_command("cache").stdout
    assert other.exists()


@pytest.mark.parametrize(
    ("arguments", "pyproject", "message"),
    [
        (["build", "absent.h"], None, "can't find the header absent.h"),
        (["build"], None, "can't read pyproject.toml"),
        (["build"], "[tool", "isn't valid TOML"),
        (["build"], "[project]", "no [tool.ferrule]"),
        (["report"], "[tool.ferrule]\nheader = 'a.h'", "Did you mean 'headers'"),
        (["cache", "purge"], None, "isn't one of"),
    ],
)
def test_errors_have_no_traceback(write, arguments, pyproject, message):
    if pyproject:
        write("pyproject.toml", pyproject)
    done = ferrule_command(*arguments)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "ferrule", "build", "a.h"]
    process = subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # how a terminal says that the other side has closed
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert process.wait() == 0
    assert b"a: Compiling" in shown
