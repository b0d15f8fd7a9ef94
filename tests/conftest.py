import gc
import os
import subprocess
import sys
import textwrap

import pytest
from hypothesis import settings
from support import COMPILER

from ferrule import Pointer

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """TEST_CACHE names one that outlasts the run, which saves building the frameworks again."""
    os.environ["FERRULE_CACHE"] = os.environ.get("TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))
    return os.environ["FERRULE_CACHE"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, with a cache of its own."""
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("FERRULE_CACHE", str(tmp_path / "cache"))
    return work


@pytest.fixture
def write(folder):
    def write(name, text):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    return write


@pytest.fixture
def python():
    """Runs a program in a new process, and gives what it printed."""

    def python(program, **environment):
        done = subprocess.run(
            [sys.executable, "-c", "import ferrule\n" + textwrap.dedent(program)],
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return python


@pytest.fixture
def compile_library(write):
    def compile_library(path, source, *flags):
        file = write(f"{path}.src.cpp", source)
        if path.endswith(".a"):
            subprocess.run(
                [*COMPILER, "-c", "-fPIC", "-ffunction-sections", file, "-o", f"{file}.o", *flags], check=True
            )
            subprocess.run(["ar", "rcs", path, f"{file}.o"], check=True)
        else:
            subprocess.run([*COMPILER, "-shared", "-fPIC", file, "-o", path, *flags], check=True)

    return compile_library


@pytest.fixture
def balanced():
    """Checks that a test leaves no owned memory behind."""
    gc.collect()
    before = Pointer.total_bytes(), Pointer.total_count()
    yield
    gc.collect()
    assert (Pointer.total_bytes(), Pointer.total_count()) == before


@pytest.fixture
def m(module, balanced):
    """The test file's `module`, checked for C++ objects left alive or destroyed twice."""
    module.Counted.alive = 0
    yield module
    gc.collect()
    assert module.Counted.alive == 0
