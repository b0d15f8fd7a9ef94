import os
import re
import shlex
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ferrule

LOAD = "print(ferrule.load('a.h').f())"


@pytest.fixture
def cache(folder):
    return Path(os.environ["FERRULE_CACHE"])


@pytest.fixture
def compiler(write, folder, monkeypatch):
    """Wraps the compiler in a script that logs each build, and first runs `hook` if there is one."""
    real = os.environ.get("CXX", "c++")
    log, hook = (shlex.quote(str(folder / name)) for name in ("builds", "hook"))
    script = write(
        "cxx",
        f'#!/bin/sh\n[ -f {hook} ] && . {hook}\ncase "$*" in *entries.cpp*) echo >> {log};; esac\nexec {real} "$@"\n',
    )
    script.chmod(0o755)
    write("builds", "")
    monkeypatch.setenv("CXX", str(script))
    return lambda: (folder / "builds").read_text().count("\n")


def test_a_cached_load_builds_and_imports_nothing(write, python, compiler):
    header = write("a.h", "inline int f() { return 1; }")
    python(LOAD)
    header.touch()
    modules = python("import sys; assert ferrule.load('a.h').f() == 1; print(*sys.modules)").split()
    assert compiler() == 1
    heavy = (
        "ferrule._clang",
        "ferrule.parse",
        "ferrule.plan",
        "ferrule.build",
        "click",
        "filelock",
        "dataclasses",
    )
    assert [name for name in modules if name.startswith(heavy)] == []


def test_code_depends_on_the_current_folder_only_if_it_includes_from_there(write, compiler, folder, monkeypatch):
    anywhere = '#include <string>\ninline std::string f() { return "text"; }'
    for number in (1, 2):
        write(f"in{number}/n.h", f"constexpr int n = {number};")
        monkeypatch.chdir(folder / f"in{number}")
        assert ferrule.load(code='#include "n.h"\ninline int f() { return n; }').f() == number
    first = ferrule.load(code=anywhere)
    monkeypatch.chdir(folder)
    assert ferrule.load(code=anywhere) is first


def test_editing_any_input_rebuilds(write, compile_library, python):
    write(
        "a.h",
        "#include <inner.h>\nint source(); int library(); inline int f() { return INNER + source() + library(); }",
    )
    write("second/inner.h", "#define INNER 1")
    write("a.cpp", '#include "private.h"\nint source() { return PRIVATE; }')
    write("private.h", "#define PRIVATE 10")
    compile_library("libx.a", "int library() { return 100; }")

    def value():
        return ferrule.load(
            "a.h", sources="a.cpp", include_dirs=["first", "second"], libraries="x", library_dirs="."
        ).f()

    assert value() == 111
    header = Path("second/inner.h")
    before = header.stat()
    header.write_text("#define INNER 2")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert value() == 112
    write("private.h", "#define PRIVATE 20")
    assert value() == 122
    compile_library("libx.a", "int library() { return 200; }")
    assert value() == 222
    write("first/inner.h", "#define INNER 3")
    assert value() == 223
    compile_library("libx.so", "int library() { return 300; }")
    assert value() == 323


def test_a_symbol_that_a_library_gains_is_bound(write, compile_library, python):
    write("a.h", "int f();")
    program = "print(hasattr(ferrule.load('a.h', libraries='./libx.so'), 'f'))"
    compile_library("libx.so", "int g() { return 1; }")
    assert python(program) == "False"
    compile_library("libx.so", "int f() { return 1; }")
    assert python(program) == "True"


def test_a_changed_compiler_rebuilds(write, compiler, folder, cache):
    write("a.h", "inline int f() { return 1; }")
    ferrule.load("a.h")
    (folder / "cxx").write_text((folder / "cxx").read_text() + "\n")
    ferrule.load("a.h")
    assert compiler() == 2
    assert len(list(cache.rglob("module.so"))) == 1


def test_a_header_edited_during_the_build_is_built_again(write, compiler):
    write("a.h", "inline int f() { return 1; }")
    write("hook", 'case "$*" in -shared*) echo "inline int f() { return 2; }" > a.h; rm hook;; esac')
    assert [ferrule.load("a.h").f() for _ in range(2)] == [1, 2]


def test_eight_processes_build_once(write, python, compiler):
    write("a.h", "inline int f() { return 8; }")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(python, [LOAD] * 8)) == ["8"] * 8
    assert compiler() == 1


def test_threads_get_one_module(write, compiler):
    write("a.h", "inline int f() { return 8; }")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ferrule.load, ["a.h"] * 4))) == 1
    assert compiler() == 1


def test_a_killed_build_leaves_nothing_broken(write, python, compiler, folder, cache):
    write("a.h", "inline int f() { return 1; }")
    write("hook", 'case "$*" in -shared*) touch linking; sleep 60;; esac')
    process = subprocess.Popen([sys.executable, "-c", f"import ferrule; {LOAD}"], start_new_session=True)
    while not (folder / "linking").exists():
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    (folder / "hook").unlink()
    assert python(LOAD) == "1"
    assert len(list(cache.glob("*/build-*"))) == 1


@pytest.mark.parametrize("limit", [0, 600, 5000, 20000])
def test_a_full_disk_is_an_error_and_leaves_nothing_broken(write, python, cache, limit):
    write("a.h", "#include <string>\ninline int f() { return 1; }")
    program = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
        try:
            ferrule.load('a.h')
        except ferrule.BuildError as error:
            print(error)
    """
    assert "FERRULE_CACHE" in python(program, PYTHONDONTWRITEBYTECODE="1")
    assert list(cache.glob("*/build-*")) == []
    assert python(LOAD) == "1"


@pytest.mark.parametrize("name", ["manifest", "module.so", "table"])
def test_a_damaged_entry_is_rebuilt(write, python, cache, name):
    write("a.h", "inline int f() { return 1; }")
    python(LOAD)
    (file,) = cache.rglob(name)
    file.write_bytes(file.read_bytes()[:40])
    assert python(LOAD) == "1"


def test_the_cache_is_private(write, python, cache):
    write("a.h", "inline int f() { return 1; }")
    python(f"import os; os.umask(0); {LOAD}")
    assert [path for path in (cache, *cache.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    cache.chmod(0o777)
    with pytest.raises(ferrule.BuildError, match="other users can write"):
        ferrule.load("a.h")


@pytest.fixture
def project(write, python, compiler, folder):
    """Loads a module of two sources, and gives its answer with what had to be compiled for it."""
    write("a.h", "int a(); int b(); struct Bad { private: ~Bad(); }; inline int both() { return a() + b(); }")
    write("own.h", "#define OWN 10")
    write("a.cpp", '#include "a.h"\nint a() { return 1; }')
    write("b.cpp", '#include "own.h"\nint b() { return OWN; }')
    write("hook", f'echo "$*" >> {shlex.quote(str(folder / "commands"))}')

    def load():
        write("commands", "")
        answer = python("print(ferrule.load('a.h', sources=['a.cpp', 'b.cpp']).both())")
        return answer, set(re.findall(r"-c .*/(a|b|unit)\w*\.cpp", (folder / "commands").read_text()))

    assert load() == ("11", {"a", "b", "unit"})
    return load


def test_an_edit_recompiles_only_what_reads_that_file(project, write):
    write("a.cpp", '#include "a.h"\nint a() { return 2; }')
    assert project() == ("12", {"a"})
    write("own.h", "#define OWN 20")
    assert project() == ("22", {"b"})
    assert project() == ("22", set())
    write("a.h", "int a(); int b(); inline int both() { return a() * b(); }")
    assert project() == ("40", {"a", "unit"})


def test_a_damaged_object_file_is_not_used_again(project, write, cache):
    next(cache.rglob("source1.o")).write_bytes(b"damaged")
    write("a.cpp", "int a() { return 2; }")
    assert project() == ("12", {"a", "b", "unit"})


def test_an_edit_to_a_precompiled_header_reaches_the_generated_code(write, python):
    write("pad.h", f"// {'x' * 1000}\n" * 13_000)
    write("a.cpp", '#include "a.h"\nint from_source() { return version(); }')
    for n in (1, 2):
        write("a.h", f'#include "pad.h"\ninline int version() {{ return {n}; }}\nint from_source();')
        assert python("m = ferrule.load('a.h', sources='a.cpp'); print(m.version(), m.from_source())") == f"{n} {n}"


def test_removing_a_header_reaches_a_source_that_only_asks_for_it(project, write):
    write("optional.h", "")
    write("a.cpp", '#if __has_include("optional.h")\n#include "optional.h"\n#endif\nint a() { return 1; }')
    write("b.cpp", '#if __has_include("optional.h")\nint b() { return 1; }\n#else\nint b() { return 0; }\n#endif')
    assert project()[0] == "2"
    os.remove("optional.h")
    assert project()[0] == "1"
