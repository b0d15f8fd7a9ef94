"""Builds many headers into one module and one program, since most of the cost of either is fixed."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import ferrule

from . import answers, classes, functions
from .header import Header

SCENES = [
    *(functions.scalars, functions.containers, functions.containers, functions.constants, functions.variables),
    *(functions.overloads, functions.number_overloads, functions.defaults, functions.outputs, functions.callbacks),
    *(functions.exceptions, functions.templates, classes.layout, classes.aggregates, classes.live_views),
    *(classes.conversions, classes.operators, classes.hierarchy, classes.overrides, classes.smart_pointers),
]


def generate(seed):
    """The first scene goes by the seed, so that a short run has them all."""
    header = Header(seed)
    for scene in (SCENES[seed % len(SCENES)], header.choice(SCENES)):
        scene(header)
    return header


def right_answers(headers, folder):
    """For each question, the value and the trace that the C++ program prints."""
    source = ['#include "program.h"', '#include "batch.h"', *(each.program() for each in headers)]
    source.append(f"int main() {{ {' '.join(f'{each.namespace}::run();' for each in headers)} }}")
    (folder / "program.cpp").write_text("\n".join(source))
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    subprocess.run([*compiler, "-std=c++20", "-O0", "-w", "program.cpp", "-o", "program"], cwd=folder, check=True)
    printed = subprocess.run([folder / "program"], capture_output=True, text=True, check=True).stdout
    (folder / "program").unlink()
    return [line.split("\t") for line in printed.splitlines()]


def caught(act, *kinds):
    try:
        act()
    except Exception as error:
        return str(error), [isinstance(error, kind) for kind in kinds]


def first_difference(header, module, right):
    """Later steps depend on earlier ones, so it stops at the first."""

    def hear(arguments, result):
        names["heard"] = answers.plain(arguments, header.records)
        return result

    names = {"m": module, "h": getattr(module, header.namespace), "Ref": ferrule.Ref, "caught": caught, "hear": hear}
    right = iter(right)
    module.take_trace()
    try:
        for code, asks in header.steps:
            if not asks:
                exec(code.python, names)
                continue
            given = repr(answers.plain(eval(code.python, names), header.records)), module.take_trace()
            value, trace = next(right)
            if given != (wanted := (answers.expected(value), trace)):
                return f"{code.python}\n  gave {given}\n  C++: {wanted}"
    except Exception as error:
        return f"{code.python}\n  raised {error!r}"
    finally:
        names.clear()


def compare(seeds, folder):
    """How many questions were asked, and the differences."""
    headers = [generate(seed) for seed in seeds]
    for name in ("oracle.h", "program.h"):
        shutil.copy(Path(__file__).with_name(name), folder)
    for header in headers:
        (folder / f"{header.namespace}.h").write_text(header.text())
    (folder / "batch.h").write_text("".join(f'#include "{each.namespace}.h"\n' for each in headers))
    right = right_answers(headers, folder)
    instances = [name for header in headers for name in header.instances]
    module = ferrule.load(folder / "batch.h", flags="-O0", instantiate=instances, rules={"oracle": {"skip": True}})
    asked, differences = 0, []
    for header in headers:
        count = sum(asks for _, asks in header.steps)
        if difference := first_difference(header, module, right[asked : asked + count]):
            differences.append(f"{folder / header.namespace}.h: {difference}")
        asked += count
    assert asked == len(right)
    return asked, differences
