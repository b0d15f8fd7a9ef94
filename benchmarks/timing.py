"""Times statements against each other, and prints tables."""

import timeit

MOST_REPEATS = 20  # in one pass of the loop, so that the loop itself hardly counts
SECONDS_PER_TURN = 0.001


def _calibrated(statement, names):
    """A timer, the passes that fill a turn, and how many times a pass runs the statement."""
    once = min(timeit.repeat(statement, globals=names, number=1, repeat=3))
    repeats = MOST_REPEATS if once < SECONDS_PER_TURN / MOST_REPEATS else 1
    timer = timeit.Timer("\n".join([statement] * repeats), globals=names)
    return timer, max(int(SECONDS_PER_TURN / min(timer.repeat(5, 1))), 1), repeats


def interleaved(statements, rounds=25):
    """Takes {key: (statement, globals)}, and gives each key's best nanoseconds over the rounds."""
    timers = {key: _calibrated(*each) for key, each in statements.items()}
    best = dict.fromkeys(timers, float("inf"))
    for _ in range(rounds):
        for key, (timer, loops, repeats) in timers.items():
            best[key] = min(best[key], timer.timeit(loops) / loops / repeats * 1e9)
    return best


def print_table(heading, rows):
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
