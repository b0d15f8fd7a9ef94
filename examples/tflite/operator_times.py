"""Needs TensorFlow Lite, and TensorFlow to convert the model. Times each operator, and saves a trace for Perfetto."""

import json
import sys
import time

import numpy as np
import tensorflow

import ferrule

tflite = ferrule.load(preset="tflite").tflite


class Tracer(tflite.Profiler):
    """Records events in the Trace Event format."""

    def __init__(self):
        super().__init__()
        self.events = []

    def BeginEvent(self, tag, event_type, metadata1, metadata2):
        start = time.perf_counter() * 1e6
        self.events.append({"name": tag, "cat": event_type.name, "ph": "X", "pid": 0, "tid": 0, "ts": start})
        return len(self.events) - 1

    def EndEvent(self, handle, *metadata):
        self.events[handle]["dur"] = time.perf_counter() * 1e6 - self.events[handle]["ts"]


weights = np.random.default_rng(0).normal(size=(64, 10)).astype(np.float32)


@tensorflow.function(input_signature=[tensorflow.TensorSpec([1, 64])])
def classify(x):
    return tensorflow.nn.softmax(tensorflow.tanh(x @ weights))


converter = tensorflow.lite.TFLiteConverter.from_concrete_functions([classify.get_concrete_function()], classify)
model = tflite.FlatBufferModel.VerifyAndBuildFromBuffer(converter.convert())

# The default delegate would run the whole model as one step.
resolver, made = tflite.ops.builtin.BuiltinOpResolverWithoutDefaultDelegates(), ferrule.Ref()
tflite.InterpreterBuilder(model, resolver)(made)
interpreter, tracer = made.value, Tracer()
interpreter.SetProfiler(tracer)
interpreter.AllocateTensors()

x = np.asarray(interpreter.input_tensor(0))
x[:] = np.linspace(-1, 1, 64)
expected = classify(x)
with tflite.ScopedProfile(tracer, "inference"):
    interpreter.Invoke()
print("matches Python:", np.allclose(interpreter.output_tensor(0), expected, atol=1e-5))

for event in tracer.events:
    if event["cat"] == "OPERATOR_INVOKE_EVENT":
        print(f"{event['name']:16} {event['dur']:6.1f} µs")
with open(sys.argv[1] if len(sys.argv) > 1 else "trace.json", "w") as file:
    json.dump({"traceEvents": tracer.events}, file)
