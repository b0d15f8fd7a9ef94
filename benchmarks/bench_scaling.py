"""How a build and a cached load grow with the header, and how long a very small build takes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import peers
from timing import print_table

SIZES = (1_000, 10_000, 100_000)
TYPES = ("int", "long", "double", "float", "unsigned")
SMALL = "#pragma once\nstruct P { double x, y; };\ninline int add(int a, int b) { return a + b; }\n"
SMALL += "inline double norm2(const P& p) { return p.x * p.x + p.y * p.y; }\nenum class Side { left, right };\n"


def measure(program, cache):
    """Wall seconds, CPU seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-c", program], env=os.environ | {"FERRULE_CACHE": cache})
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert not child.returncode
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def at_size(count):
    header = peers.WORK / f"functions{count}.h"
    line = "inline double f{0}({1} a, {2} b) {{ return a + b + {0}; }}\n"
    header.write_text("".join(line.format(i, TYPES[i % 5], TYPES[i // 5 % 5]) for i in range(count)))
    program = f"import ferrule; assert ferrule.load({str(header)!r}).f7(1, 2) == 10"
    with tempfile.TemporaryDirectory() as cache:
        wall, cpu, memory = measure(program, cache)
        cached = statistics.median(measure(program, cache)[0] for _ in range(9))
    return [f"{count:,}", wall, cpu, f"{cpu / count * 1000:.2f}", round(memory), cached * 1000]


def cold_seconds(program):
    with tempfile.TemporaryDirectory() as cache:
        return measure(program, cache)[0]


def main():
    heading = ["functions", "build, s", "CPU s", "CPU ms a function", "largest process, MB", "cached start, ms"]
    print_table(heading, [at_size(count) for count in SIZES])
    (peers.WORK / "small.h").write_text(SMALL)
    program = f"import ferrule; assert ferrule.load({str(peers.WORK / 'small.h')!r}).add(1, 2) == 3"
    seconds = statistics.median(cold_seconds(program) for _ in range(5))
    print(f"\nA five-line header, from a new process with an empty cache to the first call: {seconds:.2f} s")
