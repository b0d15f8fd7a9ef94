"""What is bound, from headers as people write and save them."""

import os
import shutil

import pytest
from support import bind, skipped

import ferrule


def test_the_library_is_the_headers_own_folder_and_below(write):
    write("lib/lib.h", '#include "detail/more.h"\n#include <other.h>\n#include <stdio.h>\n#include <vector>\n'
                       "inline Reached reach() { return {}; } inline FILE* out() { return stdout; }"
                       "inline int number(FILE* f) { return fileno(f); }")  # fmt: skip
    write("lib/detail/more.h", "inline int more() { return 1; }")
    write(
        "vendor/other.h",
        "struct Reached { int n = 2; }; struct Unreached {}; inline int other() { return 3; }",
    )
    m = ferrule.load("lib/lib.h", include_dirs="vendor")
    assert (m.more(), m.reach().n, m.number(m.out())) == (1, 2, 1)
    assert not any(hasattr(m, name) for name in ("other", "Unreached", "printf", "EOF"))


def test_in_a_system_folder_the_library_is_the_quoted_siblings(write, folder):
    write("system/main.h", '#include "quoted.h"\n#include <angled.h>\n#include "stdio.h"')
    write("system/quoted.h", "inline int quoted() { return 1; }")
    write("system/angled.h", "inline int angled() { return 2; }")
    m = ferrule.load("main.h", flags=["-isystem", str(folder / "system")])
    assert ferrule.report(m).bound == ("quoted",)


def test_a_c_library_without_extern_c(write):
    write(
        "c.h",
        "typedef struct { int a; } pair; struct opaque; struct opaque* get(void); int read_it(struct opaque*); int gone(void);",
    )
    write("c.c", '#include "c.h"\nstruct opaque { int n; }; static struct opaque one = {7};'
                 "struct opaque* get(void) { void* new = &one; return new; } int read_it(struct opaque* o) { return o->n; }")  # fmt: skip
    m = ferrule.load("c.h", sources="c.c")
    assert (m.read_it(m.get()), m.pair(2).a) == (7, 2)
    assert skipped(m) == {"gone": "no library defines the symbol gone"}
    pytest.raises(TypeError, m.read_it, m.pair())


def test_c_that_isnt_valid_cpp(write):
    write("c.h", """
        #include <stdlib.h>
        #include <unistd.h>
        struct item { int class; _Bool private; };
        int add(int new, const struct item* restrict this);
    """)  # fmt: skip
    write(
        "c.c",
        '#include "c.h"\nint add(int new, const struct item* restrict this) { return new + this->class; }',
    )
    m = ferrule.load("c.h", sources="c.c")
    assert m.add(1, m.item(class_=2)) == 3


def test_a_plain_header_with_cpp_sources_keeps_cpp_linkage(write):
    write("a.h", "int add(int, int); int getpid(int);")
    write("a.cpp", "int add(int a, int b) { return a + b; }")
    m = ferrule.load("a.h", sources="a.cpp")
    assert m.add(1, 2) == 3
    assert "getpid" in skipped(m)


def test_the_standard_is_cpp20_unless_the_header_needs_17():
    version = "inline long version() { return __cplusplus; }"
    assert ferrule.load(code=version).version() == 202002
    assert ferrule.load(code=version + "inline int requires(int concept) { return concept; }").version() == 201703
    assert ferrule.load(code=version, std="c++14").version() == 201402


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.h", b"\xef\xbb\xbf#pragma once\n/// Doc.\ninline int f() { return N; }\n"),
        ("crlf.h", b"#define TWO 1 + \\\r\n 1\r\n/// Doc.\r\ninline int f() { return N; }\r\n"),
        ("latin.h", b"/// Doc. caf\xe9\ninline int f() { return N; } // \xff"),
        ("a folder/it's $(x) #1; é.h", b"/// Doc.\ninline int f() { return N; }"),
        ('quo"te.h', b"/// Doc.\ninline int f() { return N; }"),
        (os.fsdecode(b"caf\xe9.h"), b"/// Doc.\ninline int f() { return N; }"),
    ],
)
def test_files_as_people_save_them(write, name, content):
    path = write(name, content)
    m = ferrule.load(path, defines={"N": 4})
    assert m.f() == 4
    assert m.f.__doc__.startswith("f() -> int\n\nDoc.")
    assert ferrule.load(path, defines={"N": 4}) is m
    path.write_bytes(content.replace(b"return N", b"return 5"))
    assert ferrule.load(path, defines={"N": 4}).f() == 5


def test_options(write, compile_library):
    write(
        "include/a.h",
        "int shared(); inline const char* text() { return TEXT; } inline int flag() { return FLAG + ONE; }",
    )
    write("lib dir/keep", "")
    compile_library("lib dir/libshared.so", "int shared() { return 9; }")
    m = ferrule.load(
        "a.h",
        include_dirs="include",
        libraries="shared",
        library_dirs="lib dir",
        defines=['TEXT="$(rm x); `y`"', "ONE"],
        flags="-O1 -DFLAG=2",
    )
    assert (m.shared(), m.text(), m.flag()) == (9, "$(rm x); `y`", 3)


def test_pkg_config(write, compile_library, folder, monkeypatch):
    write("prefix/include/p.h", "int packaged();")
    write(
        "prefix/p.pc",
        "Name: p\nDescription: p\nVersion: 1\nCflags: -I${pcfiledir}/include\nLibs: -L${pcfiledir} -lp\n",
    )
    compile_library("prefix/libp.so", "int packaged() { return 3; }", "-Wl,-soname,libp.so")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(folder / "prefix"))
    assert ferrule.load("p.h", pkg_config="p").packaged() == 3


def test_libraries_of_one_name_stay_apart(write, compile_library):
    for value in (1, 2):
        write(f"{value}/a.h", "int value();")
        compile_library(f"{value}/libsame.so", f"int value() {{ return {value}; }}")
    assert [ferrule.load(f"{n}/a.h", libraries="same", library_dirs=str(n)).value() for n in (1, 2)] == [1, 2]


def test_a_singleton_in_a_header_is_the_librarys_own(write, compile_library):
    header = write(
        "s.h",
        "inline int& shared() { static int n; return n; } void bump(); inline int peek() { return shared(); }",
    )
    compile_library("libsingle.so", f'#include "{header}"\nvoid bump() {{ ++shared(); }}')
    first = ferrule.load("s.h", libraries="./libsingle.so")
    second = ferrule.load("s.h", libraries="./libsingle.so", defines="OTHER")
    second.bump()
    assert (first.peek(), second.peek()) == (1, 1)


def test_presets(write):
    write("a.h", "inline int f() { return A + B; } inline int g() { return 0; }")
    preset = ferrule.Preset(headers="a.h", defines="A=1", rules={"f": {"rename": "total"}}, name="mine")
    m = ferrule.load(preset=preset, defines="B=2", rules={"g": {"skip": True}})
    assert (m.total(), m.__name__, skipped(m)) == (3, "mine", {"g": "a rule skips it"})


@pytest.mark.slow
def test_a_large_module_is_split_but_has_one_copy_of_its_state():
    functions = "".join(f"inline int f{i}() {{ return {i} + ++state(); }}\n" for i in range(2600))
    for state in (
        "inline int& state() { static int n; return n; }",
        "static int n; inline int& state() { return n; }",
    ):
        m = ferrule.load(code=state + functions + "int missing();")
        assert (m.f0(), m.f2599()) == (1, 2601)
        assert len(dir(m)) > 2600
        assert not hasattr(m, "f2600")
        with pytest.raises(AttributeError, match="no library"):
            m.missing()


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ isn't installed")
def test_clang_as_the_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "clang++")
    assert bind("inline bool is_clang() { return __clang__; }").is_clang() is True


def test_a_system_library_keeps_its_own_reserved_names(write, folder):
    write(
        "system/big.h", "#include <stdio.h>\ntypedef struct { int size; } __big; typedef __big big_t[1]; FILE* out();"
    )
    m = ferrule.load("big.h", flags=["-isystem", str(folder / "system")])
    assert m.big_t(size=3).size == 3
    assert not hasattr(m._IO_FILE, "_flags")
