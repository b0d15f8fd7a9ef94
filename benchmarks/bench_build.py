"""CPU time and size for a large header, beside compiling nanobind bindings that are already written."""

import os
import random
import sys
import tempfile
from pathlib import Path

import peers
from timing import print_table

import ferrule.runtime._native

FUNCTIONS, CLASSES = 720, 252
TYPES = ["int", "long", "unsigned", "short", "float", "double"]


def write_sources():
    rng = random.Random(1)
    header, bindings = ["#pragma once"], []
    for i in range(FUNCTIONS):
        parameters = ", ".join(f"{type_} {name}" for type_, name in zip(rng.sample(TYPES, 6), "abcdef", strict=True))
        header.append(f"inline double f{i}({parameters}) {{ return a + b + c + d + e + f + {i}; }}")
        bindings.append(f'm.def("f{i}", &f{i});')
    for i in range(CLASSES):
        a, b, c = rng.sample(TYPES, 3)
        header.append(
            f"struct C{i} {{ {a} a; {b} b; {c} c; C{i}({a} a, {b} b, {c} c) : a(a), b(b), c(c) {{}} "
            f"double sum() const {{ return a + b + c; }} }};"
        )
        bindings.append(
            f'nb::class_<C{i}>(m, "C{i}").def(nb::init<{a}, {b}, {c}>()).def("sum", &C{i}::sum)'
            + "".join(f'.def_rw("{name}", &C{i}::{name})' for name in "abc")
            + ";"
        )
    (peers.WORK / "large.h").write_text("\n".join(header))
    opening = '#include <nanobind/nanobind.h>\n#include "large.h"\nnamespace nb = nanobind;\nNB_MODULE(large, m) {'
    (peers.WORK / "large.cpp").write_text("\n".join([opening, *bindings, "}"]))


def main():
    write_sources()
    program = f"import ferrule; assert ferrule.load({str(peers.WORK / 'large.h')!r}).f1(1, 1, 1, 1, 1, 1) == 7"
    with tempfile.TemporaryDirectory() as cache:
        ours = peers.cpu_seconds([sys.executable, "-c", program], env=os.environ | {"FERRULE_CACHE": cache})
        size = sum(file.stat().st_size for file in Path(cache).glob("*/build-*/*"))
    runtime = os.path.getsize(ferrule.runtime._native.__file__)
    rows = [["ferrule, from header to first call", ours, size // 1000]]
    for level in ("-Os", "-O3"):
        theirs = peers.cpu_seconds(peers.extension_command(peers.WORK / "large.cpp", level, peers.nanobind_core()))
        their_size = (peers.WORK / "large.so").stat().st_size
        rows.append(
            [
                f"nanobind {level}, compiling and linking",
                f"{theirs:.1f} ({theirs / ours:.1f}x)",
                f"{their_size // 1000} ({their_size / size:.1f}x)",
            ]
        )
    print_table([f"{FUNCTIONS} functions and {CLASSES} classes", "CPU s", "kB"], rows)
    print(f"\nferrule's runtime, which all its modules share, is {runtime // 1000} kB more.")
