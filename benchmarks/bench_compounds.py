"""Containers, callbacks and overrides beside nanobind; `vectorize`; and a template instance on demand."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import peers
from timing import interleaved, print_table

import ferrule

HERE = Path(__file__).parent / "calls"
CASES = {
    "a list of 1,000 floats to a vector": "m.first(floats)",
    "a vector of 1,000 to a list": "m.ones(1000)",
    "a dict of 100 to a map": "m.count(entries)",
    "a NumPy array of 1,000 to a vector": "m.first(array)",
    "a callback, once": "m.repeat(identity, 1)",
    "a callback, 100 times": "m.repeat(identity, 100)",
    "a virtual override, once": "m.walk(visitor, 1)",
    "a virtual override, 100 times": "m.walk(visitor, 100)",
}


def names_of(m):
    class Doubler(m.Visitor):
        def visit(self, n):
            return 2 * n

    names = {"m": m, "floats": [i + 0.5 for i in range(1000)], "array": np.arange(1000.0), "visitor": Doubler()}
    names.update(entries={f"key{i}": i for i in range(100)}, identity=lambda n: n)
    assert [eval(CASES[case], names) for case in list(CASES)[2:]] == [100, 0, 1, 100, 2, 200]
    return names


def time_vectorize(ours, theirs):
    names = {"blend": ferrule.vectorize(ours.blend), "blend_into": theirs.blend_into, "np": np}
    loops = {"vectorize": "blend(a, b)", "plain": "blend_into(a, b, np.empty(len(a)))"}
    rows = []
    for size in (1_000, 100_000, 1_000_000):
        names = names | {"a": np.ones(size), "b": np.ones(size)}
        best = interleaved({key: (statement, names) for key, statement in loops.items()}, rounds=50)
        rows.append(
            [f"{size:,}", best["vectorize"] / 1000, best["plain"] / 1000, f"{best['vectorize'] / best['plain']:.2f}x"]
        )
    print_table(["elements", "vectorize, µs", "the plain C++ loop, µs", "ratio"], rows)


def time_instances():
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, FERRULE_CACHE=cache):
        m = ferrule.load(
            code="#include <string>\ntemplate <class T> struct Box { T value; T get() const { return value; } };"
        )
        seconds = []
        for type_ in ("int", "short", "float", "double", "long"):
            start = time.perf_counter()
            m.Box[type_](1).get()
            seconds.append(time.perf_counter() - start)
    print(f"\nA small template instance, compiled on demand: {statistics.median(seconds):.2f} s")


def main():
    modules = {
        "ferrule": ferrule.load(HERE / "compounds.h"),
        "nanobind": peers.import_extension(HERE / "compounds_nanobind.cpp", peers.nanobind_core()),
    }
    best = interleaved({(case, tool): (CASES[case], names_of(m)) for case in CASES for tool, m in modules.items()})
    rows = [
        [case, *(best[case, tool] for tool in modules), f"{best[case, 'nanobind'] / best[case, 'ferrule']:.2f}x"]
        for case in CASES
    ]
    print_table(["ns per call", *modules, "against nanobind"], rows)
    time_vectorize(*modules.values())
    time_instances()
