"""`@file` in `flags` and `own_flags`, and the error for a flag that clang refuses."""

import pytest

import ferrule
from ferrule.build.response_files import expand_response_files
from ferrule.cache.entries import Entry
from ferrule.options import combine
from ferrule.parse import libclang


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b" -a\t-b\n\n-c ", ["-a", "-b", "-c"]),
        (b"\xef\xbb\xbf-a\r\n-b\r\n", ["-a", "-b"]),
        ("-a\r\n-b".encode("utf-16"), ["-a", "-b"]),
        (b"""-I"a b"/'c d' '"e"' "'f'" g\\ h""", ["-Ia b/c d", '"e"', "'f'", "g h"]),
        (rb"""'a\'b' "c\d" e\\f""", ["a'b", "cd", "e\\f"]),
        (b"#a $b '' 'c d", ["#a", "$b", "", "c d"]),
        (b"-I\xff -Ia\xc2\xa0b", ["-I\udcff", "-Ia\xa0b"]),
        (b" \n", []),
    ],
)
def test_quoting_follows_gcc(write, folder, content, expected):
    write("flags.rsp", content)
    assert expand_response_files(["-x", "@flags.rsp", "-y"], str(folder), []) == ["-x", *expected, "-y"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("@absent.rsp", r"can't read the response file .*absent\.rsp: No such file"),
        ("@.", "can't read the response file .*: Is a directory"),
        ("@a.rsp", r"a\.rsp includes itself: .*a\.rsp -> .*b\.rsp -> .*a\.rsp"),
        ("@binary.rsp", "contains a NUL"),
    ],
)
def test_a_bad_response_file_is_named(write, flags, message):
    write("a.rsp", "@b.rsp")
    write("b.rsp", "@./a.rsp")
    write("binary.rsp", b"-a\0")
    with pytest.raises(ferrule.BuildError, match=message):
        ferrule.load(code="int x;", flags=flags)


def test_flags_reach_clang_and_the_compiler_and_an_edit_rebuilds(write, python):
    write("include dir/config.h", "#define FACTOR 10")
    write("options/outer.rsp", "-I 'include dir' -I absent -include config.h @options/inner.rsp @options/inner.rsp")
    write("options/inner.rsp", "-DNAME=first")
    write("own.rsp", "-DOWN=2")
    write("a.h", "#ifndef OWN\n#define OWN 0\n#endif\ninline int NAME() { return FACTOR + OWN; }")
    load = "ferrule.load(preset=ferrule.Preset('a.h', flags='@options/outer.rsp', own_flags='@own.rsp'))"
    assert python(f"print({load}.first())") == "12"
    write("options/inner.rsp", "-DNAME=second")
    assert python(f"print({load}.second())") == "12"
    write("own.rsp", "-DOWN=3")
    assert python(f"print({load}.second())") == "13"


def test_inheriting_modules_and_late_instances_use_the_file(write, monkeypatch):
    write("flags.rsp", "-DFACTOR=3")
    base = ferrule.load(code="template <class T> T scale(T x) { return FACTOR * x; }", flags="@flags.rsp")
    monkeypatch.chdir(write("other/flags.rsp", "-DFACTOR=4").parent)
    assert base.scale(2) == 6
    assert ferrule.load(code="const int factor = FACTOR;", inherit=base).factor == 3


def test_own_flags_are_cached_for_each_working_directory(write, monkeypatch):
    options = {"code": "", "own_flags": "@own.rsp"}
    first_entry = Entry(combine(options))
    monkeypatch.chdir(write("other/own.rsp", "").parent)
    assert Entry(combine(options)).folder != first_entry.folder


@pytest.mark.parametrize("refused", ["-march=unknown", "-target unknown", "-Xclang -unknown", "stray"])
def test_the_flag_that_clang_refuses_is_named(folder, refused):
    arguments = ["-x", "c++", "-std=c++20", "-m64", *refused.split(), "-I", "include", "-O2"]
    with pytest.raises(ferrule.BuildError, match=f"refuses the flag {refused}\\. "):
        libclang.parse(str(folder / "main.cpp"), "", arguments)
