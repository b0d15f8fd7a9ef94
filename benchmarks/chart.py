"""Draws the chart on the performance page."""

import matplotlib
from matplotlib.figure import Figure


def draw_speeds(speeds, path):
    """Takes each tool's speed as a multiple of nanobind's."""
    tools = sorted(speeds, key=speeds.get)
    figure = Figure(figsize=(6.4, 2.6), layout="constrained")
    axes = figure.subplots()
    colours = ["#c2571a" if tool == "ferrule" else "#8a939b" for tool in tools]
    axes.bar_label(axes.barh(tools, [speeds[tool] for tool in tools], color=colours), fmt="%.2fx", padding=3)
    axes.set_xlabel("speed of a call against nanobind (geometric mean)")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None})
