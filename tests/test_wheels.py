"""`ferrule wheel` and the build backend."""

import base64
import hashlib
import importlib.metadata
import os
import shutil
import sys
import tarfile
import zipfile

import pytest
from shipping import DEPENDENCIES, alone, project, run, tool, unpacked, wheel_of
from test_pickling import CODE, WORKED, WORKERS

pytestmark = pytest.mark.slow

SETTINGS = """
headers = "include/geo.h"
sources = "geo.cpp"
code = '#include "geo.h"\\ninline const char* where_code() { return __FILE__; }'
instantiate = ["geo::twice<int>", "geo::twice(double)", "geo::Box<std::string>", "geo::twice<std::string>"]
"""
METADATA = """
description = "Geometry, \\"quoted\\""
license-files = ["LICENSE"]
scripts = { geo-sum = "my_geo.extras:main" }
"""
FILES = {
    "include/geo.h": f"#pragma once\n{CODE}\nconst char* where();\nint say(const char*, ...);\nstruct {{ int n; }} inline unnamed;",
    "geo.cpp": '#include "geo.h"\nconst char* where() { return __FILE__; }',
    "LICENSE": "Use it.",
    "src/my_geo/__init__.py": '''
        """Ours."""
        from __future__ import annotations
        from . import geo
        from .extras import unit
        __version__ = "1.0"
        def total(point: geo.Point) -> float:
            return point.sum()
    ''',
    "src/my_geo/extras.py": """
        from my_geo.geo import Point
        def unit() -> Point:
            return Point(1, 1)
        def main() -> None:
            print(unit().sum())
    """,
    "src/my_geo/data/table.txt": "1 2",
    "src/my_geo/.env": "private",
}
USE = "import my_geo; print(my_geo.total(my_geo.geo.scaled(my_geo.unit())))"
READ_DATA = """
from importlib.resources import files
import my_geo, pathlib, pkgutil
paths = files("my_geo") / "data/table.txt", files("my_geo.data") / "table.txt", pathlib.Path(my_geo.__file__).parent / "data/table.txt"
print(*(each.read_text() for each in paths), pkgutil.get_data("my_geo", "data/table.txt").decode(), sep=",")
"""


def geometry(folder):
    return project(folder, "My.Geo", SETTINGS, FILES, METADATA)


def tiny(folder, name, code="inline int one() { return 1; }", settings="", files=(), metadata=""):
    return project(folder / name, name, f'headers = "a.h"\n{settings}', {"a.h": code, **dict(files)}, metadata)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return wheel_of(geometry(tmp_path_factory.mktemp("a project")))


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    return unpacked(wheel, tmp_path_factory.mktemp("site"))


@pytest.fixture
def venv(folder):
    tool("venv", "--without-pip", folder / "venv")
    return folder / "venv/bin"


def test_it_installs_and_runs_with_nothing_else(wheel, venv):
    assert wheel.name.startswith(f"my_geo-1.0-cp3{sys.version_info.minor}-")
    tool("pip", "--python", venv / "python", "install", "--no-index", wheel)
    assert run(venv / "geo-sum", PATH="") == "2.0"
    program = """
import importlib.metadata, importlib.resources, importlib.util, my_geo, my_geo.plain
from my_geo.ferrule import IntPointer, Pointer
my_geo.geo.counter += 2
print(importlib.util.find_spec("ferrule"), my_geo.plain.one(), my_geo.geo.counter, my_geo.__doc__, my_geo.__version__)
print(isinstance(my_geo.unit(), Pointer), list(IntPointer(1)), "total" in my_geo.__all__, my_geo.geo.Point)
print(importlib.resources.files("my_geo").joinpath("data/table.txt").read_text(), importlib.metadata.metadata("my-geo")["Summary"])
"""
    assert run(venv / "python", "-c", program, PATH="", PYTHONPATH="").splitlines() == [
        "None 1 2 Ours. 1.0",
        "True [0] True <class 'my_geo.geo.Point'>",
        '1 2 Geometry, "quoted"',
    ]
    assert run(venv / "python", "-c", READ_DATA) == "1 2,1 2,1 2,1 2"
    names = zipfile.ZipFile(wheel).namelist()
    assert {"my_geo/py.typed", "my_geo-1.0.dist-info/licenses/LICENSE"} <= {*names}
    assert [name for name in names if name.endswith((".env", ".h", ".cpp"))] == []


def test_an_instance_that_was_not_built_names_instantiate(site):
    built = "from my_geo.geo import *; print(twice[int](2), twice(1.5), twice[str]('a'), Box[str]('b').value, Box[int](1).value)"
    assert alone(built, site) == "4 3.0 aa b 1"
    for use, request in (("Box[float]", "geo::Box<double>"), ("twice(True)", "geo::twice(bool)")):
        assert f'Add "{request}" to instantiate' in alone(f"from my_geo.geo import *; {use}", site, fails=True)


def test_it_holds_no_path_and_is_the_same_from_anywhere(wheel, site, folder):
    assert wheel_of(geometry(folder / "elsewhere"), PYTHONHASHSEED=1).read_bytes() == wheel.read_bytes()
    from ferrule.runtime.table import Table

    tables = [repr(Table(str(path)).records()).encode() for path in site.rglob("table")]
    contents = [zipfile.ZipFile(wheel).read(name) for name in zipfile.ZipFile(wheel).namelist()]
    for path in (wheel.parents[2], sys.prefix, sys.base_prefix + "/lib", os.path.dirname(os.path.dirname(__file__))):
        assert not any(os.fsencode(path) in content for content in (*contents, *tables))
    assert "it takes C varargs (...) (geo.h:" in alone("import my_geo; my_geo.say", site, fails=True)


def test_wheels_share_a_runtime_with_each_other_and_with_ferrule(site, folder):
    other = unpacked(wheel_of(tiny(folder, "other")), folder / "site")
    assert alone("import my_geo, other; print(my_geo.ferrule.Pointer is other.ferrule.Pointer)", site, other) == "True"
    for imports in ("my_geo, ferrule", "ferrule, my_geo"):
        program = f"import {imports}; print(my_geo.ferrule.IntPointer is ferrule.IntPointer, len(ferrule.report(my_geo).skipped))"
        assert run(sys.executable, "-c", program, PYTHONPATH=site) == "True 1"


def test_different_versions_coexist(site, folder):
    import ferrule

    newer = shutil.copytree(ferrule.__path__[0], folder / "newer/ferrule", ignore=shutil.ignore_patterns("_clang"))
    (newer / "_clang").symlink_to(f"{ferrule.__path__[0]}/_clang")
    with open(newer / "runtime/pointer.py", "a") as file:
        file.write("\n_native.define_member(_native.Pointer, 'is_newer', True)\n")
    other = unpacked(wheel_of(tiny(folder, "other"), PYTHONPATH=newer.parent), folder / "site")
    program = """import my_geo, other, pickle
print([hasattr(each.ferrule.Pointer, "is_newer") for each in (my_geo, other)], [pickle.loads(pickle.dumps(each))() for each in (other.one, my_geo.plain.one)])"""
    assert alone(program, site, other) == "[False, True] [1, 1]"
    assert run(sys.executable, "-c", program, PYTHONPATH=f"{site}:{other}") == "[False, True] [1, 1]"


def test_worker_processes(site, write, folder):
    write("workers.py", WORKERS)
    program = "import my_geo, workers, sys; workers.main(my_geo); assert 'ferrule' not in sys.modules"
    assert alone(program, site, folder, DEPENDENCIES) == WORKED


def test_auditwheel_adds_a_system_library(folder):
    source = project(folder, "xml2", 'headers = "tinyxml2.h"\npkg_config = "tinyxml2"', {})
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    tool("auditwheel", "repair", wheel_of(source), PATH=path)
    (repaired,) = folder.glob("wheelhouse/xml2-1.0-*manylinux*.whl")
    program = """
        from xml2.tinyxml2 import XMLDocument
        doc = XMLDocument(); doc.Parse("<a n='7'/>")
        print(doc.RootElement().IntAttribute("n"), *{line.split()[-1] for line in open("/proc/self/maps") if "libtinyxml2" in line})
    """
    assert alone(program, unpacked(repaired, folder / "site")).startswith(f"7 {folder}/site/")


def test_licenses_of_bundled_code_are_carried(folder, write, compile_library):
    write("shared/LICENSE", "shared licence")
    write("static/COPYING", "static licence")
    compile_library("shared/lib/libshared.so", "int one() { return 1; }")
    compile_library("static/lib/libstatic.a", "int two() { return 2; }")
    compile_library("unlicensed/libunlicensed.so", "int three() { return 3; }")
    source = tiny(
        folder,
        "bundle",
        '#include <string>\n#include "vendor/json/json.h"\nint one(); int two(); int three();',
        'libraries = ["../shared/lib/libshared.so", "../static/lib/libstatic.a", "../unlicensed/libunlicensed.so"]',
        {"vendor/json/json.h": "", "vendor/json/LICENSE.MIT": "json licence", "LICENSE": "own licence"},
        'license-files = ["LICENSE"]',
    )
    *warnings, wheel_path = tool("ferrule", "wheel", cwd=source).splitlines()
    assert [each.partition(",")[0] for each in warnings] == ["ferrule: warning: the wheel bundles libunlicensed.so"]
    dist_info = unpacked(source / wheel_path, folder / "site") / "bundle-1.0.dist-info"
    licenses = {
        str(each.relative_to(dist_info)): each.read_text()
        for each in dist_info.rglob("licenses/**/*")
        if each.is_file()
    }
    assert licenses == {
        "licenses/LICENSE": "own licence",
        "licenses/bundled/json/LICENSE.MIT": "json licence",
        "licenses/bundled/shared/LICENSE": "shared licence",
        "licenses/bundled/static/COPYING": "static licence",
    }
    run(sys.executable, "-c", "import ferrule.backend as b; b.prepare_metadata_for_build_wheel('..')", cwd=source)
    assert (folder / dist_info.name / "METADATA").read_bytes() == (dist_info / "METADATA").read_bytes()


def test_record_has_the_hash_and_size_of_every_file(wheel, site):
    (distribution,) = importlib.metadata.distributions(path=[str(site)])
    assert [str(file) for file in distribution.files] == zipfile.ZipFile(wheel).namelist()
    for file in distribution.files[:-1]:
        content = file.read_binary()
        assert base64.urlsafe_b64decode(file.hash.value + "=") == hashlib.new(file.hash.mode, content).digest()
        assert file.size == len(content)


def test_the_projects_own_libraries_are_carried(folder, compile_library):
    header = "int number();\ninline int& shared() { static int n; return n; }\ninline int seen() { return shared(); }\nvoid bump();"
    for name, number in (("first", 1), ("second", 2)):
        source = tiny(folder, name, header, 'libraries = "lib/libcore.so"')
        compile_library(f"{name}/deep/libdeep.so", f"int deep() {{ return {number}; }}", "-Wl,-soname,libdeep.so")
        body = '#include "../a.h"\nint deep();\nint number() { return deep(); }\nvoid bump() { ++shared(); }'
        compile_library(
            f"{name}/lib/libcore.so", body, "-fno-gnu-unique", f"-L{name}/deep", "-ldeep", f"-Wl,-rpath,{source}/deep"
        )
        wheel = wheel_of(source)
        assert not any(
            os.fsencode(folder) in zipfile.ZipFile(wheel).read(each) for each in zipfile.ZipFile(wheel).namelist()
        )
        unpacked(wheel, folder / "site")
        shutil.rmtree(source)
    program = "import first, second; first.bump(); print(first.number(), second.number(), first.seen(), second.seen())"
    assert alone(program, folder / "site") == "1 2 1 0"


def test_a_library_in_a_python_package_is_not_carried(folder, write, compile_library):
    write("packages/frame/__init__.py", "__path__.insert(0, '/plugins')")
    compile_library("packages/frame/lib/libframe.so", "int number() { return 5; }", "-Wl,-soname,libframe.so")
    settings = 'libraries = "../packages/frame/lib/libframe.so"\nimports = "frame"\nrequires = "frame==2"'
    source = tiny(folder, "ops", "int number();", settings, metadata='dynamic = ["dependencies"]')
    site = unpacked(wheel_of(source, PYTHONPATH=folder / "packages"), "site")
    assert "Requires-Dist: frame==2" in (site / "ops-1.0.dist-info/METADATA").read_text()
    assert list(site.rglob("libframe*")) == []
    assert alone("import ops; print(ops.number())", site, (folder / "packages").rename("moved")) == "5"
    os.remove("moved/frame/lib/libframe.so")
    assert "ImportError: the installed frame has no lib/libframe.so" in alone("import ops", site, "moved", fails=True)


def test_inherit_and_a_presets_own_wheel(folder):
    code = "inline Eigen::Vector2d twice(const Eigen::Vector2d& v) { return 2 * v; }"
    wheel = wheel_of(tiny(folder, "fit", code, 'inherit = "eigen"', metadata='dependencies = ["numpy"]'))
    tool("auditwheel", "repair", wheel, PATH=f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    site = unpacked(next(folder.glob("wheelhouse/*")), folder / "site")
    assert "Requires-Dist: numpy" in (site / "fit-1.0.dist-info/METADATA").read_text()
    unpacked(wheel_of(folder, "--preset", "eigen"), site)
    for imports in ("fit, ferrule_eigen", "ferrule_eigen, fit"):
        program = (
            f"import {imports}, sys; print(fit.twice([1, 2]), fit.eigen is ferrule_eigen, 'ferrule' in sys.modules)"
        )
        assert alone(program, site, DEPENDENCIES) == "[2. 4.] True False"


def test_pip_installs_from_an_sdist_and_as_editable(folder, wheel):
    source = geometry(folder / "source")
    (source / ".gitignore").write_text("*.log\n")
    for unwanted in ("notes.log", "env/pyvenv.cfg", "dist/old.whl"):
        (source / unwanted).parent.mkdir(exist_ok=True)
        (source / unwanted).touch()
    sdist = (
        source
        / "dist"
        / run(sys.executable, "-c", "import ferrule.backend as b; print(b.build_sdist('dist'))", cwd=source)
    )
    with tarfile.open(sdist) as archive:
        assert {name.partition("/")[2] for name in archive.getnames()} == {*FILES, "pyproject.toml", "PKG-INFO"} - {
            "src/my_geo/.env"
        }
    pip = ("pip", "--quiet", "--no-cache-dir")
    tool(*pip, "wheel", "--no-build-isolation", "--no-index", sdist)
    assert (folder / wheel.name).read_bytes() == wheel.read_bytes()

    tool(*pip, "install", "--no-build-isolation", "--no-index", "--prefix", "prefix", "--editable", source)
    (site,) = folder.glob("prefix/lib*/*/site-packages")
    assert alone(USE, site) == "4.0"
    extras = source / "src/my_geo/extras.py"
    extras.write_text(extras.read_text().replace("1, 1", "10, 1"))
    assert alone(USE, site) == "22.0"
    (source / "src/my_geo/data/table.txt").write_text("3 4")
    assert alone(READ_DATA, site) == "3 4,3 4,3 4,3 4"
    (source / "src/my_geo/__init__.py").unlink()
    assert alone(READ_DATA, site) == "3 4,3 4,3 4,3 4"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[project]", "[other]", "no [project] table"),
        ('version = "1.0"', "", "project.version"),
        ('version = "1.0"', 'dynamic = ["version"]', "can't work out version"),
        ('"tiny"', '"3d"', "isn't a Python name. Set `name`"),
        ('"tiny"', '"zlib"', "is another module's"),
        ('"a.h"', '"gone.h"', "can't find the header gone.h"),
        ("", "", "has the name of a C++ namespace"),
    ],
)
def test_errors(folder, old, new, message):
    source = tiny(folder, "tiny", "namespace ns { inline void f() {} }", files={"tiny/ns.py": ""})
    pyproject = source / "pyproject.toml"
    pyproject.write_bytes(b"\xef\xbb\xbf" + pyproject.read_text().replace(old, new).replace("\n", "\r\n").encode())
    output = tool("ferrule", "wheel", cwd=source, fails=True)
    assert message in output
    assert "Traceback" not in output
    assert list(source.glob("dist/*")) == []


def test_a_presets_helpers_go_by_reference(folder, write, monkeypatch):
    from ferrule import BuildError, Preset
    from ferrule.wheels.archives import write_wheel
    from ferrule.wheels.projects import make_project

    def build(**helpers):
        preset = Preset(code="struct V { int x; };", helpers={"V": helpers})
        return write_wheel(make_project({"project": {"name": "vs", "version": "1"}}, preset, None, None), folder)

    aids = "def scaled(self, by=2):\n    return by * self.x\ndef same(self, other):\n    return self.x == other"
    monkeypatch.syspath_prepend(write("aids/vector_aids.py", aids).parent)
    from vector_aids import same, scaled

    site = unpacked(build(scaled=scaled, double=property(scaled), unit="m", __eq__=same), folder / "site")
    assert alone("import vs; v = vs.V(2); print(v.scaled(3), v.double, v.unit, v == 2)", site, "aids") == "6 4 m True"
    tool("mypy.stubtest", "vs", MYPYPATH=site, PYTHONPATH=f"{site}:aids")
    with pytest.raises(BuildError, match="can't carry the helper V::f"):
        build(f=lambda self: 0)
