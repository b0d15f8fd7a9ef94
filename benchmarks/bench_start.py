"""Wall time of a new process that loads a cached module and makes one call."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import bench_build
import peers
from timing import print_table

SMALL = str(Path(__file__).parent / "calls" / "subject.h")
LARGE = str(peers.WORK / "large.h")
XML = "ferrule.load('tinyxml2.h', pkg_config='tinyxml2').tinyxml2"
PROGRAMS = {
    "a bare interpreter": "pass",
    "ferrule, the call benchmark's header": f"import ferrule; ferrule.load({SMALL!r}).add(1, 2)",
    "ferrule, the build benchmark's header": f"import ferrule; ferrule.load({LARGE!r}).f1(1, 1, 1, 1, 1, 1)",
    "ferrule, tinyxml2": f"import ferrule; {XML}.XMLDocument().Parse('<a/>')",
    "cppyy, the call benchmark's header": f"import cppyy; cppyy.include({SMALL!r}); cppyy.gbl.add(1, 2)",
}


def milliseconds(program):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True)
    return (time.perf_counter() - start) * 1000


def main():
    bench_build.write_sources()
    rounds = [{name: milliseconds(program) for name, program in PROGRAMS.items()} for _ in range(16)][1:]
    medians = {name: statistics.median(each[name] for each in rounds) for name in PROGRAMS}
    bare = medians["a bare interpreter"]
    print_table(
        ["start and one call", "ms", "against bare"],
        [[name, ms, f"{ms / bare:.1f}x"] for name, ms in medians.items()],
    )
