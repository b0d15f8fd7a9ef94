import pytest

import ferrule


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"headers": "absent.h"}, r"can't find the header absent\.h\. .*include_dirs"),
        ({"headers": "includes.h"}, r"can't find the header gone\.h, which .*includes\.h:2 includes"),
        ({"headers": "syntax.h"}, r"syntax\.h:3:\d+: error"),
        ({"code": "\nint f( {"}, r"\n<code>:2:\d+: (error|note)"),
        ({"headers": "good.h", "sources": "absent.cpp"}, r"can't find the source file .*absent\.cpp"),
        ({"headers": "good.h", "sources": "syntax.cpp"}, r"syntax\.cpp:2:\d+: error"),
        ({"headers": "good.h", "libraries": "absent"}, r"can't find the library absent\. .*library_dirs"),
        ({"headers": "good.h", "libraries": "lib/absent.so"}, r"can't find the library .*absent\.so"),
        ({"headers": "good.h", "pkg_config": "absent"}, r"doesn't know 'absent'.*PKG_CONFIG_PATH"),
        ({"headers": "good.h", "flags": "-fno-such-flag"}, "-fno-such-flag"),
        ({"headers": "good.h", "std": "c++99"}, r"c\+\+99"),
        ({"headers": "good.h", "std": "cpp20"}, "isn't a language standard"),
        ({"headers": "good.h", "std": "c++11"}, "too old"),
        ({"headers": "good.h", "source": "a.cpp"}, "no option 'source'. Did you mean 'sources'"),
        ({"headers": "good.h", "defines": [1]}, "defines takes text"),
        ({"headers": "good.h", "preset": "nothing"}, "no preset 'nothing'"),
        ({"headers": "a.h>\n#include <b.h"}, "line break"),
        ({"headers": "utf16.h"}, r"utf16\.h(:1|', but encoding)"),
        ({"headers": "."}, "can't find the header"),
        ({}, "nothing to bind"),
    ],
)
def test_bad_input_names_the_cause(write, options, message):
    write("good.h", "inline int f() { return 1; }")
    write("includes.h", "\n#include <gone.h>")
    write("syntax.h", "\n\ninline int f() { return 1 }\n")
    write("syntax.cpp", "\nint g() { return x; }\n")
    write("utf16.h", "int f();".encode("utf-16"))
    with pytest.raises(ferrule.BuildError, match=message):
        ferrule.load(**options)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("CXX", "no-such-compiler", "can't find the compiler 'no-such-compiler'"),
        ("CXX", "false", "doesn't work as a C\\+\\+ compiler"),
        ("PATH", "/nowhere", "Install g\\+\\+ or clang\\+\\+"),
        ("FERRULE_CACHE", "/dev/null/cache", "can't write to the cache"),
    ],
)
def test_a_bad_environment_names_the_cause(folder, monkeypatch, variable, value, message):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv(variable, value)
    with pytest.raises(ferrule.BuildError, match=message):
        ferrule.load(code="int x;")


def test_a_library_that_doesnt_load(write, compile_library):
    compile_library("libneedy.so", "extern int absent; int needy() { return absent; }")
    with pytest.raises(ferrule.BuildError, match=r"doesn't load: .*absent"):
        ferrule.load(code="int needy();", libraries="./libneedy.so")
