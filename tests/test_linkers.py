"""Linking has the same result with GNU ld, gold, lld and mold."""

import ctypes
import shutil

import pytest
from shipping import alone, project, unpacked, wheel_of
from support import COMPILER, skipped

import ferrule
from ferrule.build.symbols import is_user_library, soname


@pytest.fixture(params=["bfd", "gold", "lld", "mold"])
def linker_flag(request):
    return f"-fuse-ld={request.param}"


def test_header_variables_are_shared_with_a_library_and_others_are_not(write, compile_library, folder, linker_flag):
    write("private.h", "inline int private_count;")
    write(
        "a.h",
        """
        inline int& get_count() { static int count; return count; }
        template <class T> int add_count(T n) { return get_count() + n; }
        inline thread_local int thread_count;
        void increment(); int read_private_count(); int read_own_variables();
        """,
    )
    write(
        "a.cpp",
        """
        #include "private.h"
        int level = 1, opterr = 20; thread_local int thread_level = 300;
        int read_private_count() { return private_count; }
        int read_own_variables() { return level + opterr + thread_level; }
        """,
    )
    compile_library(
        "libcounts.so",
        '#include "a.h"\n#include "private.h"\nint level = 5; thread_local int thread_level = 5;\n'
        "void increment() { ++get_count(); ++thread_count; ++private_count; }",
        "-std=c++17",
        *["-fno-gnu-unique"] * ("clang" not in COMPILER[0]),
    )
    write("libscript.so", "INPUT(libcounts.so)")
    ctypes.CDLL(str(folder / "libcounts.so"))._Z9incrementv()
    m = ferrule.load("a.h", sources="a.cpp", libraries="script", library_dirs=".", flags=linker_flag)
    m.increment()
    assert (m.get_count(), m.thread_count, m.read_private_count(), m.read_own_variables()) == (2, 2, 2, 321)
    assert m.add_count(10) == 12


def test_missing_symbols_are_dropped_until_an_archive_defines_them(write, compile_library, linker_flag):
    names = [f"missing{i}" for i in range(120)]
    write("a.h", "".join(f"int {name}(void);" for name in [*names, "good", "bad"]))
    used, unused = (write(f"my (libs)/lib{name}.a", b"") for name in ("used", "unused"))

    def create_archive(path, source):
        path.unlink()
        compile_library(str(path), f'extern "C" {{ {source} }}')

    def load_module():
        return ferrule.load("a.h", libraries=[used, unused], flags=linker_flag)

    create_archive(used, "int gone(); int good() { return 1; } int bad() { return gone(); }")
    create_archive(unused, "int unrelated() { return 0; }")
    m = load_module()
    assert m.good() == 1
    assert skipped(m) == {name: f"no library defines the symbol {name}" for name in names} | {
        "bad": "no library defines the symbol gone"
    }
    create_archive(unused, "int gone() { return 2; }")
    assert load_module().bad() == 2


def test_a_missing_library_is_named(linker_flag):
    with pytest.raises(ferrule.BuildError, match=r"can't find the library libabsent\.so\.1\. "):
        ferrule.load(code="int f();", libraries="libabsent.so.1", flags=linker_flag)


@pytest.mark.slow
def test_a_wheel_shares_a_singleton_with_its_library(folder, compile_library):
    header = "inline int& get_count() { static int count; return count; }\nvoid increment();"
    settings = 'headers = "a.h"\nlibraries = "lib/libcore.so"\nflags = "-fuse-ld=mold"'
    source = project(folder / "counts", "counts", settings.replace("\n", "\n        "), {"a.h": header})
    compile_library("counts/lib/libcore.so", '#include "../a.h"\nvoid increment() { ++get_count(); }')
    site = unpacked(wheel_of(source), folder / "site")
    shutil.rmtree(source)
    assert alone("import counts; counts.increment(); print(counts.get_count())", site) == "1"


def test_soname_accepts_a_linker_script_and_rejects_a_truncated_library(write, compile_library, folder):
    compile_library("libx.so", "", "-Wl,-soname,libx.so.1")
    assert (soname("libx.so"), soname(str(write("libscript.so", "INPUT(libx.so)")))) == ("libx.so.1", None)
    write("libx.so", (folder / "libx.so").read_bytes()[:100])
    with pytest.raises(ferrule.BuildError, match=r"can't read the library libx\.so"):
        soname("libx.so")


def test_the_libraries_of_libcxx_belong_to_the_toolchain():
    names = ["libc++.so.1", "libc++abi.so.1", "libunwind.so.1", "libc++utilities.so.5"]
    assert list(filter(is_user_library, names)) == ["libc++utilities.so.5"]
