"""The `tflite` preset, on the real TensorFlow Lite."""

import gc
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import ferrule

pytestmark = [pytest.mark.slow, pytest.mark.frameworks]
EXAMPLE = Path(__file__).parent.parent / "examples/tflite/operator_times.py"


@pytest.fixture(scope="module")
def tflite():
    return ferrule.load(preset="tflite").tflite


@pytest.fixture
def recorder(tflite):
    class Recorder(tflite.Profiler):
        def BeginEvent(self, tag, event_type, metadata, _):
            self.heard.append((tag, event_type.name, metadata))
            return 7

        def EndEvent(self, handle, *_):
            self.heard.append(handle)

    made = Recorder()
    made.heard = []
    return made


@pytest.mark.parametrize(
    ("name", "arguments", "event"),
    [
        ("ScopedProfile", (), ("DEFAULT", 0)),
        ("ScopedOperatorProfile", (3,), ("OPERATOR_INVOKE_EVENT", 3)),
        ("ScopedDelegateOperatorProfile", (4,), ("DELEGATE_OPERATOR_INVOKE_EVENT", 4)),
        ("ScopedDelegateProfiledOperatorProfile", (5,), ("DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT", 5)),
    ],
)
def test_a_scoped_profile_spans_its_block(tflite, recorder, name, arguments, event):
    with getattr(tflite, name)(recorder, "step", *arguments) as profile:
        assert isinstance(profile, tflite.ScopedProfile)
        assert recorder.heard == [("step", *event)]
    assert recorder.heard == [("step", *event), 7]
    getattr(tflite, name)(None, "unheard", *arguments).close()


def test_an_exception_in_end_event_comes_out_of_the_block(tflite, recorder):
    with pytest.raises(AttributeError), tflite.ScopedProfile(recorder, "step"):
        del recorder.heard


def test_the_example_and_what_an_interpreter_keeps(tflite, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", str(tmp_path / "trace.json")])
    names = runpy.run_path(str(EXAMPLE))
    matches, *times = capsys.readouterr().out.splitlines()
    assert matches == "matches Python: True"
    assert [line.split()[0] for line in times] == ["FULLY_CONNECTED", "TANH", "SOFTMAX"]
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert "inference" in [event["name"] for event in events]
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)

    interpreter, expected = names["interpreter"], names["expected"]
    names["tracer"].BeginEvent.__func__.__globals__.update(model=None, resolver=None, made=None)
    names.clear()
    gc.collect()
    litter = [bytes(size) for size in range(2000, 5000)]
    interpreter.SetProfiler(None)
    np.asarray(interpreter.input_tensor(0))[:] = np.linspace(-1, 1, 64)
    assert interpreter.Invoke() == 0
    assert np.allclose(interpreter.output_tensor(0), expected, atol=1e-5)
    assert interpreter.typed_output_tensor["float"](0)[0] == pytest.approx(float(expected[0, 0]), abs=1e-5)
    pytest.raises(IndexError, interpreter.input_tensor, len(litter))
    assert tflite.FlatBufferModel.VerifyAndBuildFromBuffer(b"no model at all") is None
