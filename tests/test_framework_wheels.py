"""Each framework's preset as a typed wheel. With TEST_PORTABLE set, the large ones get a build of their own."""

import os

import pytest
from shipping import DEPENDENCIES, alone, check_stubs, unpacked

from ferrule.cache.entries import Entry
from ferrule.wheels import builds
from ferrule.wheels.archives import write_wheel
from ferrule.wheels.projects import preset_project

pytestmark = [pytest.mark.slow, pytest.mark.frameworks]
PROGRAMS = {
    "pytorch": ("import torch; print(m.at.add(m.at.ones([2], torch.int32), 2).tolist())", "[3, 3]", "torch==2.13.0"),
    "tensorflow": (
        "import numpy as np; print(np.asarray(m.tensorflow.Tensor(np.arange(2))))",
        "[0 1]",
        "tensorflow-cpu==2.22.1",
    ),
    "tflite": ("print(m.tflite.Interpreter().tensors_size())", "0", "numpy"),
}


@pytest.mark.parametrize("preset", PROGRAMS)
def test_it_runs_without_ferrule_and_its_stubs_agree(preset, folder, session_cache, monkeypatch):
    monkeypatch.setenv("FERRULE_CACHE", session_cache)
    if preset != "tflite" and not os.environ.get("TEST_PORTABLE"):
        # A second build takes minutes, and differs from that of `load` only in the paths that it holds.
        monkeypatch.setattr(builds, "Entry", lambda options: Entry({**options, "is_portable": False}))
    site = unpacked(write_wheel(preset_project(preset), folder), folder / "site")
    program, printed, requirement = PROGRAMS[preset]
    assert f"Requires-Dist: {requirement}" in next(site.glob("*.dist-info/METADATA")).read_text()
    assert alone(f"import ferrule_{preset} as m; {program}", site, DEPENDENCIES).splitlines()[-1] == printed
    check_stubs(site, f"ferrule_{preset}")
