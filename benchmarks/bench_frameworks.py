"""The three framework presets: what they bind, how long they take to build and load, and PyTorch's calls."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter

from timing import interleaved, print_table

import ferrule

IMPORTS = {"pytorch": "torch", "tensorflow": "tensorflow", "tflite": "numpy"}
REASONS = {
    "a rule": "rule",
    "a macro with no value": "macro",
    "deleted or abstract": "deleted$|abstract|no public destructor",
    "no symbol": "no library defines",
    "doesn't compile": "compile",
    "unsupported": "",
}
CALLS = {
    "add": "f.add(a, b)",
    "relu": "f.relu(a)",
    "matmul": "f.matmul(a, b)",
    "transpose": "f.transpose(a, 0, 1)",
    "mul by a number": "f.mul(a, 2.0)",
    "sum over a list": "f.sum(a, [0])",
    "reshape": "f.reshape(a, [4])",
    "cat": "f.cat([a, b])",
    "zeros": "f.zeros([2, 2])",
    "a dtype": "f.softmax(a, 0, dtype)",
}
ONE_LINE = "at::Tensor twice(const at::Tensor& x) { return x + x; }"


def timed(module, statement):
    """In a new process, once `module` is imported: the seconds, and the most GB that any one process used."""
    program = f"""
import json, time, {module}
from resource import *
start = time.perf_counter()
{statement}
seconds = time.perf_counter() - start
print(json.dumps([seconds, max(getrusage(who).ru_maxrss for who in (RUSAGE_SELF, RUSAGE_CHILDREN)) / 2**20]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def time_presets():
    rows, skips = [], []
    for preset, module in IMPORTS.items():
        load = f"import ferrule; ferrule.load(preset={preset!r})"
        cold, memory = timed(module, load)
        cached = statistics.median(timed(module, load)[0] for _ in range(5))
        report = ferrule.report(ferrule.load(preset=preset))
        rows.append(
            [preset, f"{report.callables[0]:,}", f"{len(report.bound):,}", f"{cold:.0f}", memory, cached * 1000]
        )
        counts = Counter(
            next(key for key, words in REASONS.items() if re.search(words, each.reason)) for each in report.skipped
        )
        skips.append([preset, len(report.skipped), *(counts[key] for key in REASONS)])
    print_table(["preset", "callables bound", "names bound", "cold build, s", "GB a process", "cached load, ms"], rows)
    print_table(["preset", "skipped", *REASONS], skips)


def time_calls():
    import torch

    values = {"a": torch.rand(2, 2), "b": torch.rand(2, 2), "dtype": torch.float64}
    sides = {"at": ferrule.load(preset="pytorch").at, "torch": torch}
    best = interleaved({(case, key): (CALLS[case], values | {"f": f}) for case in CALLS for key, f in sides.items()})
    rows = [
        [case, best[case, "at"], best[case, "torch"], f"{best[case, 'torch'] / best[case, 'at']:.2f}x"]
        for case in CALLS
    ]
    print_table(["ns per call", "m.at", "torch", "against torch"], rows)


def time_an_operator(folder):
    code = f"#include <torch/torch.h>\ninline {ONE_LINE}"
    ours, _ = timed("torch", f"import ferrule; ferrule.load(code={code!r}, inherit='pytorch').twice(torch.ones(1))")
    os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)  # for ninja
    options = f"'one_line', {ONE_LINE!r}, functions=['twice'], build_directory={folder!r}"
    theirs, _ = timed(
        "torch.utils.cpp_extension", f"torch.utils.cpp_extension.load_inline({options}).twice(torch.ones(1))"
    )
    print(f"\nA one-line operator: {ours:.1f} s with inherit, and {theirs:.1f} s with load_inline")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FERRULE_CACHE"] = os.environ.get("TEST_CACHE") or folder
        time_presets()
        time_calls()
        time_an_operator(folder)
