"""Cold loads of real libraries with no rules, and how much of each is bound."""

import os
import tempfile
import time
from unittest.mock import patch

from timing import print_table

import ferrule

LIBRARIES = {
    "tinyxml2": ("tinyxml2.h", {"pkg_config": "tinyxml2"}),
    "yaml-cpp": ("yaml-cpp/yaml.h", {"pkg_config": "yaml-cpp"}),
    "RE2": ("re2/re2.h", {"pkg_config": "re2"}),
    "Box2D": ("box2d/box2d.h", {"libraries": "box2d"}),
    "SQLite": ("sqlite3.h", {"pkg_config": "sqlite3"}),
    "zlib": ("zlib.h", {"pkg_config": "zlib"}),
}


def main():
    rows = []
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, FERRULE_CACHE=cache):
        for name, (header, options) in LIBRARIES.items():
            start = time.perf_counter()
            module = ferrule.load(header, **options)
            seconds = time.perf_counter() - start
            bound, total = ferrule.report(module).callables
            rows.append([name, f"{bound} of {total}", f"{bound / total:.1%}", seconds])
    print_table(["library", "functions and methods bound", "share", "cold load, s"], rows)
