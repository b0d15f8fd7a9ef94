"""The `tensorflow` preset, on the real TensorFlow."""

import gc
import runpy
from pathlib import Path

import numpy as np
import pytest

import ferrule

pytestmark = [pytest.mark.slow, pytest.mark.frameworks]
EXAMPLES = Path(__file__).parent.parent / "examples/tensorflow"


@pytest.fixture(scope="module")
def module():
    return ferrule.load(preset="tensorflow")


@pytest.fixture
def tf(module):
    return module.tensorflow


def session_of(tf, scope):
    graph, session = tf.GraphDef(), tf.NewSession(tf.SessionOptions())
    scope.ToGraphDef(graph).check()
    session.Create(graph).check()
    return session


def run(session, output, feeds=()):
    outputs = []
    session.Run(feeds, [output.name()], [], outputs).check()
    return np.asarray(outputs[0])


def test_it_is_broad(module):
    report = ferrule.report(module)
    assert report.callables[0] >= 5_000
    assert sum(name.endswith("::Attrs") for name in report.bound) >= 300


def test_the_attrs_of_print(tf):
    plain = tf.ops.Print.Attrs()
    changed = plain.Message("".join(["seed", ": "])).FirstN(2).Summarize(5)
    gc.collect()
    assert (plain.message_, plain.first_n_, plain.summarize_) == ("", -1, 3)
    assert (changed.message_, changed.first_n_, changed.summarize_) == ("seed: ", 2, 5)
    plain.message_, plain.first_n_ = "x" * 50, 1
    assert (plain.message_, plain.first_n_) == ("x" * 50, 1)
    assert ferrule.array(tf.ops.Print.Attrs, 2).get_pointer(1).summarize_ == 3


def test_a_graph_prints_as_its_attrs_say(tf, capfd):
    scope = tf.Scope.NewRootScope()
    a = tf.ops.Const(scope, np.array([[1, 2], [3, 4]], np.float32))
    total = tf.ops.Add(scope, tf.ops.MatMul(scope, a, a), a)
    printed = tf.ops.Print(scope, total, [total], tf.ops.Print.Attrs().Message("seed: ").FirstN(2).Summarize(3))
    session = session_of(tf, scope)
    for _ in range(4):
        assert run(session, printed.output).tolist() == [[8, 12], [18, 26]]
    assert capfd.readouterr().err.count("seed: [[8 12][18...]...]") == 2


def test_arrays_and_literals_serve_as_inputs(tf):
    scope = tf.Scope.NewRootScope()
    x = tf.ops.Placeholder(scope.WithOpName("x"), tf.DT_FLOAT)
    y = tf.ops.Sum(scope, tf.ops.Multiply(scope, tf.ops.Add(scope, x, 1.0), np.float32([1, 10])), [0])
    feeds = [("x", np.float32([1, 2]))]
    assert run(session_of(tf, scope), y.output, feeds) == 32


def test_slice_info(tf):
    SliceInfo, half = tf.checkpoint.TensorSliceSet.SliceInfo, tf.TensorSlice.ParseOrDie("0,2:-")
    made = SliceInfo(half, "mine", 10)
    assert (made.slice.DebugString(), made.tag, made.num_floats) == ("0,2:-", "mine", 10)
    pytest.raises(AttributeError, setattr, made, "tag", "other")
    many = ferrule.array(SliceInfo, 3)
    many.get_pointer(2).num_floats = 7
    assert [many.get_pointer(i).num_floats for i in range(3)] == [0, 0, 7]

    slices = tf.checkpoint.TensorSliceSet([4, 5], tf.DT_FLOAT)
    assert slices.Register(half, "top").ok()
    status = slices.Register(tf.TensorSlice.ParseOrDie("1,2:-"), "overlap")
    assert not status
    assert "Overlapping" in str(status)
    (info,) = slices.Slices().values()
    del slices
    assert (type(info), info.tag, info.num_floats) == (SliceInfo, "top", 10)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "f2", "f4", ">f8", "c16"])
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_an_array_makes_a_tensor_and_back(tf, dtype, shape):
    array = np.arange(int(np.prod(shape))).reshape(shape).astype(dtype).T
    back = np.asarray(tf.Tensor(array))
    assert (back.dtype, back.shape, back.tolist()) == (array.dtype.newbyteorder("="), array.shape, array.tolist())


def test_an_array_of_a_tensor_is_a_view_that_lasts(tf):
    tensor = tf.Tensor(tf.DT_FLOAT, [2])
    view = np.asarray(tensor)
    view[:] = 1, 2
    assert tensor.vec["float"]().tolist() == tensor.flat[np.float32]().tolist() == [1, 2]
    tensor.assign(tf.Tensor(np.zeros(2, np.float32)))
    tensor.close()
    assert view.tolist() == [1, 2]
    assert np.asarray(tf.Tensor(np.array([b"\xff", "é"], object))).tolist() == [b"\xff", "é".encode()]


@pytest.mark.parametrize(
    "mistake",
    [
        "t.vec['int']()",
        "t.matrix['float']()",
        "t.scalar['float']()",
        "t.dim_size(1)",
        "t.shape().dim_size(-1)",
        "t.Slice(1, 9)",
        "t.SubSlice(2)",
        "tf.Tensor(tf.DT_INVALID, [1])",
        "tf.Tensor(tf.DT_FLOAT, [-2])",
        "tf.Tensor(np.zeros(1, 'M8[s]'))",
        "tf.TensorShape([2, -3])",
        "tf.TensorShape([2**62, 2**62])",
        "tf.TensorShape([2]).RemoveDim(1)",
        "tf.TensorShape([2]).RemoveLastDims(2)",
        "tf.TensorShape([2]).set_dim(3, 1)",
        "tf.TensorSlice.ParseOrDie('nonsense')",
        "tf.ops.Add(tf.Scope.NewRootScope(), [1], [1.0]).z.name()",
        "tf.BundleReader(tf.Env.Default(), '/no/such/checkpoint').Seek('')",
        "tf.BundleReader(tf.Env.Default(), '/no/such/checkpoint').ReadCurrent(t)",
        "tf.Tensor().RefCount()",
    ],
)
def test_what_would_abort_raises(tf, mistake):
    with pytest.raises((TypeError, ValueError, IndexError)):
        eval(mistake, {"tf": tf, "np": np, "t": tf.Tensor(np.zeros(2, np.float32))})


@pytest.mark.parametrize(
    ("name", "printed"),
    {
        "checkpoint.py": ["bias DT_FLOAT [1.5 2.5]", "step DT_INT32 7"],
        "saved_model.py": ["matches Python: True", "refused: INVALID_ARGUMENT", "refused: INVALID_ARGUMENT"],
    }.items(),
)
def test_an_example(module, name, printed, capsys):
    runpy.run_path(str(EXAMPLES / name))
    assert capsys.readouterr().out.splitlines() == printed
