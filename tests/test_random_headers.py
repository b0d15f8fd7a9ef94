"""A module gives the same answers as a C++ program, for headers made at random.

COUNT says how many headers, and SEED is that of the first: `make random-headers SEED=1234 COUNT=1` repeats h1234.h.
"""

import os

import pytest
from random_headers.batches import SCENES, compare

FIRST = int(os.environ.get("SEED") or 0)
SEEDS = range(FIRST, FIRST + int(os.environ.get("COUNT") or len(SCENES)))
BATCHES = [SEEDS[i : i + 50] for i in range(0, len(SEEDS), 50)]
if not os.environ.get("COUNT"):
    # These have a class with one virtual base both directly and through another base.
    BATCHES = [[*SEEDS, 818, 1597]]


@pytest.mark.parametrize("seeds", BATCHES, ids=lambda seeds: f"{seeds[0]}-{seeds[-1]}")
def test_the_module_agrees_with_cpp(seeds, tmp_path):
    asked, differences = compare(seeds, tmp_path)
    print(f"{len(seeds)} headers, {asked} answers, {len(differences)} headers differ")
    assert asked > 0
    assert not differences, "\n".join(differences)
