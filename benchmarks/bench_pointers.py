"""Native memory beside cffi and ctypes, and the resident size of an object beside nanobind."""

import ctypes
import subprocess
import sys
from pathlib import Path

import cffi
import peers
from timing import interleaved, print_table

import ferrule

HERE = Path(__file__).parent / "calls"
# For ferrule, cffi and ctypes. Types are looked up beforehand, which is the quickest way in each.
CASES = {
    "a view of one struct in an array": ("vecs.get_pointer(5)", "vecs + 5", "vecs[5]"),
    "a field through such a view": ("vecs.get_pointer(5).x", "vecs[5].x", "vecs[5].x"),
    "a view into ints": ("ints.get_pointer(5)", "ints + 5", "from_buffer(ints, 20)"),
    "reading an int": ("ints[5]",) * 3,
    "writing an int": ("ints[5] = 7",) * 3,
    "reading a double": ("doubles[5]",) * 3,
    "allocating 16 ints": ("IntPointer(16)", "new(int_array, 16)", "(c_int * 16)()"),
    "allocating 100,000 ints": ("IntPointer(100000)", "new(int_array, 100000)", "(c_int * 100000)()"),
    "allocating 16 structs": ("array(Vec, 16)", "new(vec_array, 16)", "(Vec * 16)()"),
}
RESIDENT = """
import os, sys
sys.path.insert(0, {work!r})
{load}
def resident(): return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
objects = [m.Vec(0.0, 0.0)] * 1_000_000
before = resident()
for i in range(len(objects)): objects[i] = m.Vec(1.0, 2.0)
print((resident() - before) / len(objects))
"""


def namespaces():
    vec = ferrule.load(HERE / "subject.h").Vec
    ours = {"Vec": vec, "vecs": ferrule.array(vec, 16), "array": ferrule.array, "IntPointer": ferrule.IntPointer}
    ours.update(ints=ferrule.IntPointer(range(1000, 1016)), doubles=ferrule.DoublePointer(16))

    ffi = cffi.FFI()
    ffi.cdef("typedef struct { double x, y; } Vec;")
    # The backend's own function, which the `ffi` of a compiled module has, and this one wraps in Python.
    with_cffi = {"new": ffi._backend.newp, "int_array": ffi.typeof("int[]"), "vec_array": ffi.typeof("Vec[]")}
    with_cffi.update(
        vecs=ffi.new("Vec[]", 16), ints=ffi.new("int[]", list(range(1000, 1016))), doubles=ffi.new("double[]", 16)
    )

    class Vec(ctypes.Structure):
        _fields_ = (("x", ctypes.c_double), ("y", ctypes.c_double))

    with_ctypes = {"Vec": Vec, "vecs": (Vec * 16)(), "c_int": ctypes.c_int, "from_buffer": ctypes.c_int.from_buffer}
    with_ctypes.update(ints=(ctypes.c_int * 16)(*range(1000, 1016)), doubles=(ctypes.c_double * 16)())
    return {"ferrule": ours, "cffi": with_cffi, "ctypes": with_ctypes}


def bytes_per_object(load):
    return float(subprocess.check_output([sys.executable, "-c", RESIDENT.format(work=str(peers.WORK), load=load)]))


def main():
    tools = namespaces()
    statements = {(case, tool): (CASES[case][i], tools[tool]) for case in CASES for i, tool in enumerate(tools)}
    best = interleaved(statements)
    rows = [
        [
            case,
            *(best[case, tool] for tool in tools),
            *(f"{best[case, peer] / best[case, 'ferrule']:.2f}x" for peer in ("cffi", "ctypes")),
        ]
        for case in CASES
    ]
    print_table(["ns", *tools, "against cffi", "against ctypes"], rows)

    peers.import_extension(HERE / "with_nanobind.cpp", peers.nanobind_core())
    loads = {
        "ferrule": f"import ferrule; m = ferrule.load({str(HERE / 'subject.h')!r})",
        "nanobind": "import with_nanobind as m",
    }
    print_table(
        ["a million objects of two doubles", "resident bytes each"],
        [[tool, bytes_per_object(load)] for tool, load in loads.items()],
    )
