"""Nanoseconds per call, beside hand-written bindings of the same header."""

from pathlib import Path
from statistics import geometric_mean

import peers
from chart import draw_speeds
from timing import interleaved, print_table

import ferrule

HERE = Path(__file__).parent / "calls"
CASES = {
    "no arguments": "nothing()",
    "two ints": "add(1, 2)",
    "six numbers": "mix(1, 2, 3, 4.0, 5.0, 6.0)",
    "keywords": "add_by_name(a=1, b=2)",
    "a method": "v.norm2()",
    "an object argument": "v.dot(w)",
    "construction": "Vec(1.0, 2.0)",
    "an object returned by value": "v.plus(w)",
    "a field": "v.x",
    "an overload set": "pick(1); pick(2.5); pick(v)",
    "a short string": "length('hello')",
    "`m.ns.f(1, 2)`": "m.ns.f(1, 2)",
}


def names_of(m):
    names = {name: getattr(m, name) for name in ("nothing", "add", "mix", "length", "pick", "Vec")}
    names.update(m=m, v=m.Vec(1.0, 2.0), w=m.Vec(3.0, 4.0), add_by_name=getattr(m, "add_by_name", m.add))
    check = "add_by_name(b=1, a=2), mix(1, 2, 3, 4.0, 5.0, 6.0), v.plus(w).dot(v), pick(2.5), pick(v), m.ns.f(1, 2)"
    assert eval(check, names) == (3, 21, 16, 3, 4, -1)
    return names


def load_cppyy():
    import cppyy

    cppyy.include(str(HERE / "subject.h"))
    return cppyy.gbl


def main():
    modules = {
        "ferrule": ferrule.load(HERE / "subject.h"),
        "nanobind": peers.import_extension(HERE / "with_nanobind.cpp", peers.nanobind_core()),
        "C API": peers.import_extension(HERE / "with_c_api.cpp"),
        "Cython": peers.import_cython(HERE / "with_cython.pyx"),
        "SWIG": peers.import_swig(HERE / "with_swig.i"),
        "pybind11": peers.import_extension(HERE / "with_pybind11.cpp"),
        "cppyy": load_cppyy(),
    }
    statements = {(case, tool): (CASES[case], names_of(m)) for case in CASES for tool, m in modules.items()}
    # Variables and skipped names take a namespace off the interpreter's fastest path, as in most real libraries.
    guarded = ferrule.load(HERE / "subject.h", code="inline int count; namespace ns { inline int count; }")
    statements["guarded"] = ("m.ns.f(1, 2)", names_of(guarded))
    best = interleaved(statements)

    ratios = {case: best[case, "nanobind"] / best[case, "ferrule"] for case in CASES}
    rows = [
        [case, *(best[case, tool] / (CASES[case].count(";") + 1) for tool in modules), f"{ratios[case]:.2f}x"]
        for case in CASES
    ]
    print_table(["ns per call", *modules, "ferrule against nanobind"], rows)
    print(
        f"\nGeometric mean against nanobind: {geometric_mean(ratios.values()):.2f}x; worst: {min(ratios.values()):.2f}x"
    )
    speeds = {tool: geometric_mean(best[case, "nanobind"] / best[case, tool] for case in CASES) for tool in modules}
    draw_speeds(speeds, peers.WORK / "calls.svg")
    floor = speeds["C API"]
    rivals = modules.keys() - {"ferrule", "C API"}
    margin = min(best[case, tool] / best[case, "ferrule"] for case in CASES for tool in rivals)
    print(f"The C API against nanobind: {floor:.2f}x. ferrule against the fastest other tool, at worst: {margin:.2f}x")
    print(f"`m.ns.f(1, 2)` where both namespaces have variables: {best['guarded']:.1f} ns")
