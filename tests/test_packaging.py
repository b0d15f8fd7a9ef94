"""The metadata, the sdist's file list and the search for licences. Nothing here compiles."""

import json
import shutil
import subprocess
import tarfile
from email import message_from_bytes
from pathlib import Path

import pytest
from shipping import project

from ferrule import backend
from ferrule.wheels.licenses import collect_licenses
from ferrule.wheels.projects import preset_project


def read_sdist(output_directory):
    with tarfile.open(output_directory / backend.build_sdist(str(output_directory))) as archive:
        return {each.name.partition("/")[2]: archive.extractfile(each).read() for each in archive}


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ('dynamic = ["dependencies"]', ["numpy", "frame==2.0"]),
        ('dynamic = ["dependencies"]\ndependencies = ["rich", "numpy>=2"]', ["rich", "numpy>=2", "frame==2.0"]),
        ('dependencies = ["Frame==2", "numpy>=2"]', ["Frame==2", "numpy>=2"]),
        ('dependencies = ["frame==2.0+cpu", "numpy"]', ["frame==2.0+cpu", "numpy"]),
    ],
)
def test_only_dynamic_dependencies_are_extended(folder, metadata, expected):
    project(folder, "ops", 'code = ""\ninherit = "eigen"\nrequires = "frame==2.0"', {}, metadata)
    wheel = message_from_bytes(Path(backend.prepare_metadata_for_build_wheel("."), "METADATA").read_bytes())
    sdist = message_from_bytes(read_sdist(folder / "dist")["PKG-INFO"])
    assert wheel.get_all("Requires-Dist") == sdist.get_all("Requires-Dist") == expected
    assert (wheel["Dynamic"], sdist["Dynamic"]) == (None, "Requires-Dist" if "dynamic" in metadata else None)


@pytest.mark.parametrize("dependencies", [[], ["frame>=1"], ["frame==3"], ['frame==2; sys_platform == "win32"']])
def test_a_missing_static_dependency_names_the_line_to_add(folder, dependencies):
    project(folder, "ops", 'code = ""\nrequires = "frame==2"', {}, f"dependencies = {json.dumps(dependencies)}")
    with pytest.raises(SystemExit) as error:
        backend.prepare_metadata_for_build_wheel(".")
    assert str(error.value).endswith(f"dependencies = {json.dumps([*dependencies, 'frame==2'])}")


def test_a_presets_own_wheel_has_its_requirements():
    assert list(map(str, preset_project("eigen").metadata.dependencies)) == ["numpy"]


IGNORE_FILES = {
    ".gitignore": "*.log\n/top.txt\n/lib/anchored.txt\ncache/\n!\n",
    ".git/info/exclude": "*.local\n",
    "lib/.gitignore": "\ufeff!keep.log\r\ndata/**\r\n!data/keep.txt\r\nout/\r\n!out/keep.txt\r\ndeep/**/\r\n",
    "lib/a/.gitignore": "/only.txt\n!cache/\nkeep.log\n\\#hash\n",
    "lib/out/.gitignore": "!*\n",
    "lib/allow/.gitignore": "*\n!*/\n!*.h\n",
    "lib/nested/.git/HEAD": "",
}
INCLUDED = "top.txt keep.log only.txt cache a/b/only.txt a/cache/x data/keep.txt deep/x allow/b/x.h"
EXCLUDED = "x.log x.local anchored.txt a/only.txt a/keep.log a/#hash a/cache/x.log b/cache/x data/x out/keep.txt deep/b/x allow/b/x.c"


def test_an_sdist_omits_what_git_ignores(folder, write, monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    for path, content in IGNORE_FILES.items():
        write(path, content.encode())
    monkeypatch.chdir(project(folder / "lib", "lib", 'code = ""', dict.fromkeys(f"{INCLUDED} {EXCLUDED}".split(), "")))
    listing = subprocess.check_output(
        ["git", "-c", "core.excludesFile=", "ls-files", "-o", "--exclude-standard"], text=True
    )
    expected = {*INCLUDED.split(), "pyproject.toml"}
    assert {path for path in listing.split() if not path.endswith(".gitignore")} == expected
    write("lib/nested/x.log", "")  # a repository's rules don't apply inside another repository
    assert read_sdist(folder / "dist").keys() == {*expected, "nested/x.log", "PKG-INFO"}


def test_an_sdist_keeps_the_files_that_the_project_names(folder):
    files = {".gitignore": "*", "a.h": "", "a.rsp": "@b.rsp", "b.rsp": "", "README.md": "", "LICENSE": "", "other": ""}
    project(
        folder, "lib", 'headers = "a.h"\nflags = "@a.rsp"', files, 'readme = "README.md"\nlicense-files = ["LICENSE"]'
    )
    assert read_sdist(folder / "dist").keys() == {*files, "pyproject.toml", "PKG-INFO"} - {".gitignore", "other"}


def test_a_repository_that_ignores_the_whole_project_has_no_effect(folder, write, monkeypatch):
    write(".git/HEAD", "")
    write(".gitignore", "unpacked/\n*.txt")
    monkeypatch.chdir(project(folder / "unpacked/lib", "lib", 'code = ""', {"data.txt": ""}))
    assert "data.txt" in read_sdist(folder / "dist")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["prefix/lib/COPYING.LESSER", "prefix/LICENSE"], ["foo/COPYING.LESSER"]),
        (["prefix/LICENSES/MIT.txt", "prefix/NOTICE", "prefix/license.py"], ["foo/LICENSES/MIT.txt", "foo/NOTICE"]),
        (["prefix/share/licenses/foo/GPL", "prefix/share/licenses/bar/MIT"], ["foo/GPL"]),
        (["prefix/share/doc/libfoo1/copyright", "prefix/share/doc/libfoo1/changelog"], ["foo/copyright"]),
        (["prefix/pyvenv.cfg", "prefix/LICENSE"], []),
        (["LICENSE"], []),
    ],
)
def test_licenses_near_a_library(folder, write, caplog, files, expected):
    for path in files:
        write(path, "text")
    licenses = collect_licenses([write("prefix/lib/libfoo.so.1", "")], [], folder / "project")
    assert licenses == dict.fromkeys(expected, b"text")
    assert ("libfoo.so.1" in caplog.text) == (not expected)


def test_licenses_of_conda_packages_and_python_distributions(folder, write):
    record = {"name": "foo-split", "files": ["lib/libfoo.so.1"], "extracted_package_dir": str(folder / "packages/foo")}
    write("env/conda-meta/foo-split-1-0.json", json.dumps(record))
    write("packages/foo/info/licenses/terms.txt", "conda")
    write("env/lib/python3.11/site-packages/bar_headers-1.dist-info/RECORD", "../../../include/bar.h,,\n")
    write("env/lib/python3.11/site-packages/bar_headers-1.dist-info/licenses/LICENSE", "python")
    licenses = collect_licenses([write("env/lib/libfoo.so.1", "")], [write("env/include/bar.h", "")], None)
    assert licenses == {"foo-split/terms.txt": b"conda", "bar_headers/LICENSE": b"python"}


def test_components_of_one_name_keep_their_own_licenses(write):
    write("b/LICENSE", "1")
    write("a/LICENSE", "2")
    licenses = collect_licenses([], [write("a/util.h", ""), write("b/util.h", "")], None)
    assert licenses == {"util/LICENSE": b"1", "util-2/LICENSE": b"2"}


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs Debian's package database")
def test_licenses_of_debian_packages():
    library = next(Path("/usr/lib").glob("*/libselinux.so.1"))
    licenses = collect_licenses([library], [Path("/usr/include/stdio.h"), Path("/usr/include/linux/errno.h")], None)
    assert licenses["libselinux1/copyright"] == Path("/usr/share/doc/libselinux1/copyright").read_bytes()
    assert b"GNU GENERAL PUBLIC LICENSE" in licenses["libselinux1/GPL-2"]
    assert {path.partition("/")[0] for path in licenses} == {"libselinux1"}
