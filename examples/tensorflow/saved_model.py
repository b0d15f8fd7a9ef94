"""Needs ferrule[tensorflow]. Runs a SavedModel with C++'s loader and session."""

import tempfile

import numpy as np
import tensorflow

import ferrule

tf = ferrule.load(preset="tensorflow").tensorflow


class Scaler(tensorflow.Module):
    def __init__(self):
        self.weights = tensorflow.Variable([[1.0, 2.0], [3.0, 4.0]])

    @tensorflow.function(input_signature=[tensorflow.TensorSpec([None, 2], name="x")])
    def __call__(self, x):
        return {"y": tensorflow.tanh(x @ self.weights / 10)}


model, bundle = Scaler(), tf.SavedModelBundle()
with tempfile.TemporaryDirectory() as folder:
    tensorflow.saved_model.save(model, folder)
    tf.LoadSavedModel(tf.SessionOptions(), tf.RunOptions(), folder, {"serve"}, bundle).check()

signature = dict(bundle.GetSignatures())["serving_default"]
feed, fetch = dict(signature.inputs())["x"].name(), dict(signature.outputs())["y"].name()


def run(x):
    outputs = []
    bundle.GetSession().Run([(feed, x)], [fetch], [], outputs).check()
    return np.asarray(outputs[0])


x = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
print("matches Python:", np.allclose(run(x), model(x)["y"]))
for wrong in (x.astype(np.int32), x.T):
    try:
        run(wrong)
    except RuntimeError as error:
        print("refused:", str(error).partition(":")[0])
