"""Runs the benchmarks that are named, or all of them."""

import compileall
import importlib
import os
import subprocess
import sys

import peers

import ferrule

USUAL = ("calls", "features", "pointers", "compounds", "libraries", "build", "scaling", "start", "frameworks")

if len(sys.argv) == 2:
    peers.WORK.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(ferrule.__path__[0], quiet=1)  # as installing it does
    os.environ["FERRULE_CACHE"] = str(peers.WORK / "cache")
    importlib.import_module(f"bench_{sys.argv[1]}").main()
else:
    # Each has a process of its own, since a child's peak memory starts at its parent's.
    for name in sys.argv[1:] or USUAL:
        subprocess.run([sys.executable, __file__, name], check=True)
