"""The other features beside nanobind: through `load`, through a wheel, and while C++ holds a callback."""

import importlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import peers
from timing import interleaved, print_table

import ferrule

HERE = Path(__file__).parent / "calls"
CASES = {
    "a scoped enum, in and out": "after(green)",
    "an unscoped enum": "bits(loud)",
    "a standard exception": "try: fail()\nexcept IndexError: pass",
    "a library's exception": "try: fail_in_own_way()\nexcept Trouble: pass",
    "`a + b`": "a + b",
    "`a == b`": "a == b",
    "`row[5]`": "row[5]",
    "iterating over 100 ints": "for _ in row: pass",
    "a view of a field": "shape.centre",
    "a view of a vector": "shape.ids",
    "reading an int through it": "ids[5]",
    "writing one": "ids[5] = 1",
    "iterating over its 100 ints": "for _ in ids: pass",
    "a field of an object in a vector": "corners[5].x",
    "iterating over 100 objects": "for _ in corners: pass",
    "a value through a view of a map": "weights[1]",
    "a string field": "shape.name",
    "constructing a class with a destructor": "Node()",
    "a `unique_ptr` result": "make_unique_node()",
    "a `shared_ptr` result": "make_shared_node()",
    "a `shared_ptr` argument": "id_of(shared)",
    "a borrowed result": "shape.middle()",
    "a method 10 bases up": "deepest.id()",
    "an argument 10 bases up": "id_of_base(deepest)",
    "a result 10 classes down": "as_base(deepest)",
    "the last of 20 overloads": "which(tag)",
    "two defaults": "scaled(1.0)",
    "a default skipped by a keyword": "scaled(1.0, offset=2)",
    "an implicit conversion": "twice(1.5)",
    "a 1 MB string in": "text_size(text)",
    "a 1 MB string out": "text_of(1_000_000)",
    "a million ints in": "count_ints(numbers)",
    "a million ints out": "ints(1_000_000)",
    "a million strings in": "count_texts(words)",
    "a million strings out": "texts(1_000_000)",
}
LARGE = {"text": "x" * 1_000_000, "numbers": list(range(1_000_000)), "words": [f"w{i}" for i in range(1_000_000)]}
PROJECT = '[project]\nname = "features_wheel"\nversion = "1"\n[tool.ferrule]\nheaders = ["assorted.h"]\n'


def names_of(m):
    names = {name: getattr(m, name) for name in dir(m) if name.isidentifier() and name[0] != "_" and name != "TAGS"}
    shape = m.Shape()
    names.update(LARGE, green=m.Colour.green, loud=m.Flag.loud, a=m.Point(1.0, 2.0), b=m.Point(1.0, 3.0), row=m.Row())
    names.update(shape=shape, ids=shape.ids, corners=shape.corners, weights=shape.weights, tag=m.LastTag())
    names.update(shared=m.make_shared_node(), deepest=m.Deepest())
    check = "(a + b).x, a == b, corners[5].x, weights[1], id_of(shared), which(tag), scaled(1.0, offset=2), twice(1.5)"
    assert eval(check, names) == (2, False, 1, 2, 1, 19, 4, 3)
    return names


def import_wheel():
    project = peers.WORK / "features_wheel_project"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    shutil.copy(HERE / "assorted.h", project)
    (project / "pyproject.toml").write_text(PROJECT)
    subprocess.run([sys.executable, "-m", "ferrule", "wheel"], cwd=project, check=True, stdout=subprocess.DEVNULL)
    with zipfile.ZipFile(next(project.glob("dist/*.whl"))) as wheel:
        wheel.extractall(project / "site")
    sys.path.insert(0, str(project / "site"))
    return importlib.import_module("features_wheel")


def compare(cases, modules):
    names = {tool: names_of(m) for tool, m in modules.items()}
    return interleaved({(case, tool): (CASES[case], names[tool]) for case in cases for tool in modules})


def main():
    ours = ferrule.load(HERE / "assorted.h")
    theirs = peers.import_extension(HERE / "features_nanobind.cpp", peers.nanobind_core())
    best = compare(CASES, {"load": ours, "wheel": import_wheel(), "nanobind": theirs})
    listeners = ours.Listeners(print)
    alive = compare(CASES, {"load": ours, "nanobind": theirs})
    listeners.close()
    rows = [
        [
            *(case, best[case, "load"], best[case, "nanobind"]),
            *(f"{each[case, 'nanobind'] / each[case, tool]:.2f}x" for each, tool in columns),
        ]
        for case in CASES
        for columns in [((best, "load"), (best, "wheel"), (alive, "load"))]
    ]
    print_table(["ns", "ferrule", "nanobind", "through `load`", "through a wheel", "with a callback alive"], rows)
