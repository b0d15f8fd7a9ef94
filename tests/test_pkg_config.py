"""The option `pkg_config`: transitive `.pc` files, and private dependencies."""

import pytest

import ferrule
from ferrule.build.flags import resolve_flags
from ferrule.options import combine


@pytest.fixture
def write_pc(write, folder, monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_PATH", f"{folder}/earlier:{folder}/pc")

    def write_pc(name, *fields, directory="pc"):
        return write(
            f"{directory}/{name}.pc", "\n".join([f"Name: {name}", "Description: d", "Version: 1", *fields, ""])
        )

    return write_pc


def resolve_packages(*packages):
    return resolve_flags(combine({"code": "", "pkg_config": packages}))


def list_libraries(flags):
    return [flag.rpartition("/")[2] for flag in flags.link if flag.startswith(("/", "-l"))]


def test_a_changed_transitive_pc_file_causes_a_rebuild(write_pc, python):
    program = "print(ferrule.load(code='const int value = VALUE;', pkg_config='top').value)"
    write_pc("top", "Requires: middle >= 1")
    write_pc("middle", "Requires.private: bottom")
    write_pc("bottom", "Cflags: -DVALUE=1")
    assert python(program) == "1"
    write_pc("bottom", "Cflags: -DVALUE=2")
    assert python(program) == "2"
    write_pc("bottom", "Cflags: -DVALUE=3", directory="earlier")
    assert python(program) == "3"


def test_paths_that_would_take_precedence_are_dependencies(write_pc, folder):
    write_pc("top", "Requires: virtual")
    write_pc("provider", "Provides: virtual = 1")
    expected = ("pc/provider.pc", "earlier/virtual.pc", "pc/top-uninstalled.pc")
    assert {str(folder / each) for each in expected} <= set(resolve_packages("top").consulted)


def test_a_static_library_links_its_private_dependencies(write_pc, compile_library, folder):
    compile_library("lib/libtop.a", "int middle(), extra(); int top() { return middle() + extra(); }")
    compile_library("lib/libmiddle.a", "int bottom(); int middle() { return 10 + bottom(); }")
    compile_library("lib/libextra.a", "int extra() { return 100; }")
    compile_library("lib/libbottom.so", "int bottom() { return 1; }")
    write_pc("top", f"Libs: -L{folder}/lib -ltop -lm", "Libs.private: -lextra", "Requires.private: middle")
    write_pc("middle", f"Libs: {folder}/lib/libmiddle.a", "Requires.private: bottom")
    write_pc("bottom", f"Libs: -L{folder}/lib -lbottom", "Libs.private: -labsent")
    assert ferrule.load(code="int top();", pkg_config="top").top() == 111


def test_a_shared_library_omits_its_private_dependencies(write_pc, write, folder):
    write("lib/libtop.a", "a static archive")
    write_pc("top", f"Libs: -L{folder}/lib -ltop", "Libs.private: -lextra", "Requires.private: hidden")
    write_pc("hidden", "Libs: -lhidden")
    flags = resolve_packages("top")
    assert list_libraries(flags) == ["libtop.a", "-lextra", "-lhidden"]
    assert str(folder / "lib/libtop.so") in flags.consulted
    write("lib/libtop.so", "a shared library")
    assert list_libraries(resolve_packages("top")) == ["libtop.so"]


def test_libraries_precede_those_that_they_require(write_pc):
    write_pc("first", "Libs: -lfirst", "Requires: common")
    write_pc("second", "Libs: -lsecond", "Requires: common")
    write_pc("common", "Libs: -lcommon", "Requires.private: second")
    write_pc("third", "Libs: -lthird", "Requires: first")
    write_pc("other", "Libs: -lother", directory="elsewhere")
    assert list_libraries(resolve_packages("first", "third")) == ["-lthird", "-lfirst", "-lcommon"]
    assert list_libraries(resolve_packages("elsewhere/other.pc", "second >= 1")) == ["-lother", "-lsecond", "-lcommon"]


def test_no_program_on_the_path_is_needed(write_pc, monkeypatch):
    write_pc("top", "Cflags: -DTOP")
    monkeypatch.setenv("PATH", "")
    assert resolve_packages("top").compile == ("-DTOP",)


def test_a_static_library_is_found_after_libm_and_in_a_required_directory(write_pc, write, folder):
    write("lib/libtop.a", "a static archive")
    write_pc("top", "Libs: -lm -ltop", "Libs.private: -lextra", "Requires: common")
    write_pc("common", f"Libs: -L{folder}/lib")
    assert list_libraries(resolve_packages("top"))[1:] == ["libtop.a", "-lextra"]
