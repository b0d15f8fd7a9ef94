"""Eigen: a header of our own, with NumPy on the Python side. Needs NumPy, and Debian's libeigen3-dev."""

from pathlib import Path

import numpy as np

import ferrule

m = ferrule.load(Path(__file__).with_suffix(".h"), preset="eigen")

x = np.arange(5.0)
print("line", m.fit(np.column_stack([x, np.ones(5)]), 2 * x + 1).round(6))

samples = np.array([[1.0, 10], [3, 30]], order="F")
m.centre(samples)
print("centred", samples.tolist(), "trace", m.trace([[1, 2], [3, 4]]))

pose = m.Pose()
pose.rotation = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
print("turned", pose.apply([1, 0, 0]), pose.first_column())
