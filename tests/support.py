import os
import shlex

import ferrule

COMPILER = shlex.split(os.environ.get("CXX", "c++"))
STANDARD = "#include <cstdint>\n#include <string>\n#include <string_view>\n"


def bind(code, **options):
    return ferrule.load(code=STANDARD + code if "std::" in code else code, **options)


def skipped(module):
    """The reason for each skipped name."""
    return {each.name: each.reason for each in ferrule.report(module).skipped}


COUNTED = """
struct Counted {
    static inline int alive = 0;
    Counted() { ++alive; }
    Counted(const Counted&) { ++alive; }
    Counted& operator=(const Counted&) = default;
    ~Counted() { --alive; }
};
"""


def growth(step, rounds):
    """By how many bytes the process grows over the rounds, once it has warmed up."""
    for i in range(10_000):
        step(i)
    before = ferrule.Pointer.physical_bytes()
    for i in range(rounds):
        step(i)
    return ferrule.Pointer.physical_bytes() - before
