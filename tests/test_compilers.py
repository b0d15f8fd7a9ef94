"""Compilers behind launchers, with their own binutils, or with a newer libstdc++ than the process's."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from shipping import alone, project, unpacked, wheel_of
from support import skipped

import ferrule
from ferrule.build.symbols import uses_threads
from ferrule.build.toolchain import Compiler
from ferrule.cache.entries import Entry

NEWER_CXX = os.environ.get("NEWER_CXX", "")
needs_newer_compiler = pytest.mark.skipif(not NEWER_CXX, reason="NEWER_CXX names no g++ with a newer libstdc++")

# Once inlined, std::string imports _M_replace_cold, which has the version GLIBCXX_3.4.31.
NEWER_CODE = """
#include <sstream>
#include <stdexcept>
#include <string>
inline std::string splice(std::string text, const std::string& part) { return text.replace(1, 1, part); }
"""


def write_script(path, command):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)


def prepend_path(monkeypatch, directory):
    monkeypatch.setenv("PATH", str(directory), prepend=os.pathsep)


def is_cached(module):
    return Entry(module.__ferrule__.options).current_build() == module.__ferrule__.folder


@pytest.mark.parametrize(
    ("launcher", "compiler"), [("ccache", "g++"), ("env", "g++"), ("masquerade", "g++"), ("script", "clang++")]
)
def test_changing_the_compiler_behind_a_launcher_invalidates_the_cache(folder, monkeypatch, launcher, compiler):
    real_path = shutil.which(compiler)
    for directory in ("second", "first", "masquerade"):
        (folder / directory).mkdir()
        prepend_path(monkeypatch, folder / directory)
    (folder / "second" / compiler).symlink_to(real_path)
    if launcher == "masquerade":
        (folder / "masquerade" / compiler).symlink_to(shutil.which("ccache"))
    write_script(folder / "cxx", f'exec {compiler} "$@"')
    commands = {"ccache": f"ccache {compiler}", "env": f"env X=1 {compiler}", "masquerade": compiler, "script": "./cxx"}
    monkeypatch.setenv("CXX", commands[launcher])
    monkeypatch.setenv("CCACHE_DIR", str(folder / "ccache"))
    m = ferrule.load(code="enum { n = 1 };")
    prepend_path(monkeypatch, folder / "unrelated")
    assert is_cached(m)
    write_script(folder / "first" / compiler, "")
    assert not is_cached(m)
    (folder / "first" / compiler).unlink()
    assert is_cached(m)
    (folder / "second" / compiler).unlink()
    write_script(folder / "second" / compiler, "")
    assert not is_cached(m)


def test_upgrading_the_front_end_invalidates_the_cache(folder, monkeypatch):
    front_end = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    write_script(folder / "libexec/cc1plus", f'exec {front_end} "$@"')
    monkeypatch.setenv("CXX", f"env g++ -B{folder}/libexec")
    m = ferrule.load(code="enum { n = 1 };")
    assert is_cached(m)
    write_script(folder / "libexec/cc1plus", f'exec {front_end} -DUPGRADED "$@"')
    assert not is_cached(m)


@pytest.mark.parametrize("name", ["readelf", "objdump", "objcopy", "c++filt"])
def test_a_failing_binutil_is_a_build_error(folder, monkeypatch, name):
    target = Compiler.inspect(["g++"], []).target
    write_script(folder / f"bin/{target}-{name}", "echo unsupported format >&2; exit 1")
    (folder / "bin/g++").symlink_to(shutil.which("g++"))
    prepend_path(monkeypatch, folder / "bin")
    monkeypatch.setenv("CXX", "g++")
    with pytest.raises(ferrule.BuildError, match=rf"{re.escape(name)} failed\. .*\nunsupported format"):
        ferrule.load(code="int missing(void);")


def test_an_exception_unwinds_through_c_even_if_the_flags_disable_unwind_tables(write, python):
    write("a.h", 'extern "C" int call_thrower(); extern "C" int throw_error();')
    write("a.c", "int throw_error(void); int call_thrower(void) { return throw_error() + 1; }")
    write("b.cpp", 'extern "C" int throw_error() { throw 1; }')
    program = """
        m = ferrule.load("a.h", sources=["a.c", "b.cpp"], flags="-fno-unwind-tables -fno-asynchronous-unwind-tables")
        try:
            m.call_thrower()
        except ferrule.CppError:
            print("caught")
    """
    assert python(program) == "caught"


def test_the_thread_symbols_of_libcxx_are_recognised():
    expected = {
        "_ZNSt3__16thread4joinEv": True,
        "_ZNSt3__15mutex4lockEv": True,
        "_ZNSt3__115recursive_mutex4lockEv": True,
        "_ZNSt3__118condition_variable10notify_oneEv": True,
        "_ZNSt3__117__assoc_sub_state4waitEv": True,
        "_ZNSt3__16futureIvE3getEv": True,
        "_ZNSt3__16localeD1Ev": False,
    }
    assert {name: uses_threads([name]) for name in expected} == expected


@pytest.mark.parametrize(("target", "expected"), [("x86_64", "__float128"), ("aarch64", "long double")])
def test_float128_follows_the_target(target, expected):
    compiler = replace(Compiler.inspect(["clang++", f"--target={target}-linux-gnu"], []), version="13.1.0")
    assert {f"-D_Float128={expected}", f"--target={target}-unknown-linux-gnu"} <= set(compiler.disguise)


@needs_newer_compiler
def test_a_newer_compiler_works_alone_on_path(folder, monkeypatch):
    monkeypatch.setenv("CXX", NEWER_CXX)
    monkeypatch.setenv("PATH", os.path.dirname(NEWER_CXX))
    code = """
        int missing();
        inline std::string format(double x) { std::ostringstream stream; stream << x; return stream.str(); }
        inline void fail() { throw std::out_of_range("too far"); }
        template <class T> std::string splice_any(T part) { return splice("abc", std::to_string(part)); }
    """
    m = ferrule.load(code=NEWER_CODE + code)
    assert (m.splice("abc", "xy"), m.format(1.5), m.splice_any(7)) == ("axyc", "1.5", "a7c")
    assert skipped(m) == {"missing": "no library defines the symbol missing()"}
    assert not m.__ferrule__.uses_threads
    assert b"libstdc++.so" not in Path(m.__ferrule__.folder, "module.so").read_bytes()
    with pytest.raises(IndexError, match="too far"):
        m.fail()


@needs_newer_compiler
def test_cout_works_when_a_newer_compiler_links_the_older_libstdcxx(python):
    # Since GCC 13, <iostream> leaves initialization to the library, and the older library leaves it to its users.
    program = "ferrule.load(code='#include <iostream>\\ninline void show() { std::cout << 1.5 << std::endl; }').show()"
    assert [python(program, CXX=NEWER_CXX) for _ in ("build", "cached")] == ["1.5", "1.5"]


def check_preload_remedy(python, program, cause, expected):
    """Runs `program`, then again with the LD_PRELOAD that its BuildError names."""
    program = f"try: {program}\nexcept ferrule.BuildError as error: print(error)"
    message = python(program, CXX=NEWER_CXX)
    assert re.search(cause, message)
    library = re.search(r"LD_PRELOAD=([^,]+)", message)[1]
    assert python(program, CXX=NEWER_CXX, LD_PRELOAD=library) == expected


@needs_newer_compiler
def test_a_library_that_needs_the_newer_libstdcxx_gets_a_working_remedy(write, python):
    write("x.cpp", "#include <iostream>\nint measure() { return 41; }")
    subprocess.run([NEWER_CXX, "-shared", "-fPIC", "x.cpp", "-o", "libx.so"], check=True)
    program = "print(ferrule.load(code='int measure();', libraries='./libx.so').measure())"
    check_preload_remedy(python, program, r"libx\.so needs (GLIBCXX|CXXABI)_", "41")


@needs_newer_compiler
def test_streams_never_pass_between_two_copies_of_libstdcxx(write, python, compile_library):
    compile_library("libx.so", "#include <ostream>\nvoid print(std::ostream& stream) { stream << 1.5; }")
    write("a.h", NEWER_CODE + "void print(std::ostream&);\n"
          "inline std::string format() { std::ostringstream stream; print(stream); return stream.str(); }")  # fmt: skip
    program = "print(ferrule.load('a.h', libraries='./libx.so').format())"
    check_preload_remedy(python, program, r"libx\.so both use the standard library's streams", "1.5")


@needs_newer_compiler
def test_a_late_instance_never_shares_streams_with_a_static_base(write, python):
    code = """
        inline std::ostringstream& get_log() { static std::ostringstream log; return log; }
        inline void clear_log() { get_log().str(""); }
        template <class T> std::string append(T value) { get_log() << value; return get_log().str(); }
    """
    write("a.h", NEWER_CODE + code)
    check_preload_remedy(python, "print(ferrule.load('a.h').append(1.5))", r"module\.so both use .* streams", "1.5")


@needs_newer_compiler
def test_a_wheel_from_a_newer_compiler_loads(folder):
    source = project(folder / "newer", "newer", 'headers = "a.h"', {"a.h": NEWER_CODE})
    site = unpacked(wheel_of(source, CXX=NEWER_CXX), folder / "site")
    assert alone("import newer; print(newer.splice('abc', 'xy'))", site) == "axyc"
    prefix = os.fsencode(Path(NEWER_CXX).parent.parent)
    assert [path for path in site.rglob("*.so") if prefix in path.read_bytes()] == []


def test_flags_in_cxx_reach_clang(monkeypatch):
    monkeypatch.setenv("CXX", "g++ -DWITH_EXTRA -funsigned-char")
    m = ferrule.load(code="#ifdef WITH_EXTRA\ninline int widen(char c) { return c; }\n#endif")
    assert m.widen(200) == 200
