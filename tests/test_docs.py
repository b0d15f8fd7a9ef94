"""Runs the examples. A fenced block whose first line is a comment with a file name is saved as that file."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import ferrule

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


# On these, every command is run as a user would, and prints what the page shows.
SESSIONS = ("tutorial.md", "wheels.md")
MARKS = {**{name: [pytest.mark.slow] for name in SESSIONS}, "frameworks.md": [pytest.mark.slow, pytest.mark.frameworks]}
WITH_EXAMPLES = [
    pytest.param(page, id=page.name, marks=MARKS.get(page.name, []))
    for page in PAGES
    if ">>>" in page.read_text() or page.name in SESSIONS
]


def run_session(text):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        assert (done.returncode != 0) == ("error" in shown.lower()), done.stdout + done.stderr
        assert not shown or doctest.OutputChecker().check_output(shown, done.stdout or done.stderr, FLAGS), done


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples_in_a_page(page, write, session_cache, monkeypatch):
    if page.name == "frameworks.md":
        monkeypatch.setenv("FERRULE_CACHE", session_cache)
    names, runner = {}, doctest.DocTestRunner(optionflags=FLAGS)
    for language, text in BLOCK.findall(page.read_text()):
        if file := re.match(r"(?://|#) (\S+\.\w+)\n", text):
            write(file[1], text)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            runner.run(examples, clear_globs=False)
            names = examples.globs
        elif language == "console" and page.name in SESSIONS:
            run_session(text)
        elif language == "console":
            for command in re.findall(r"^\$ (ferrule .*)", text, re.M):
                subprocess.run([sys.executable, "-m", *shlex.split(command, comments=True)], check=True)
    assert runner.tries > 0 or page.name in SESSIONS
    assert runner.failures == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_memory_page_names_every_member_of_pointer():
    text = (ROOT / "docs/memory.md").read_text()
    assert [name for name in dir(ferrule.Pointer) if not name.startswith("_") and name not in text] == []


def test_the_demo():
    done = subprocess.run(
        [sys.executable, ROOT / "examples/shapes/demo.py"], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[:3] == [
        "a solid circle at (1, 3) of 12.5664 square cm",
        "The larger is a Rectangle: a rectangle at (0, 0) of 20.00 square m",
        "C++ threw BadSize for -1.0: a size can't be negative",
    ]
