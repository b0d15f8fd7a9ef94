"""Needs ferrule[tensorflow]. Lists and reads a checkpoint that Python wrote."""

import tempfile

import numpy as np
import tensorflow

import ferrule

tf = ferrule.load(preset="tensorflow").tensorflow

with tempfile.TemporaryDirectory() as folder:
    variables = {"bias": tensorflow.Variable([1.5, 2.5]), "step": tensorflow.Variable(7)}
    prefix = tensorflow.train.Checkpoint(**variables).write(f"{folder}/model")

    reader = tf.BundleReader(tf.Env.Default(), prefix)
    reader.Seek("a")  # past the header and the object graph
    while reader.Valid():
        tensor = tf.Tensor()
        reader.ReadCurrent(tensor).check()
        print(reader.key().partition("/")[0], tensor.dtype().name, np.asarray(tensor))
        reader.Next()
