"""The `pytorch` preset, on the real PyTorch."""

import io
import runpy
from pathlib import Path

import pytest

import ferrule

pytestmark = [pytest.mark.slow, pytest.mark.frameworks]
EXAMPLES = Path(__file__).parent.parent / "examples/pytorch"


@pytest.fixture(scope="module")
def torch():
    """Imported late, so that the other tests can be collected without it."""
    import torch

    return torch


@pytest.fixture(scope="module")
def m():
    return ferrule.load(preset="pytorch")


def test_it_is_broad(m):
    assert ferrule.report(m).callables[0] >= 10_000


@pytest.mark.parametrize("form", ["callable", "wrapped", "subclass"])
def test_a_metadata_logger_hears_pythons_save_and_load(m, torch, form):
    heard = {}

    class Logger(m.MetadataLogger):
        def call(self, context, metadata):
            heard[context] = metadata

    loggers = {"callable": heard.__setitem__, "wrapped": m.MetadataLogger(heard.__setitem__), "subclass": Logger()}
    m.c10.SetAPIUsageMetadataLogger(loggers.pop(form))
    file = io.BytesIO()
    torch.save(torch.ones(2), file)
    torch.load(io.BytesIO(file.getvalue()))
    m.c10.LogAPIUsageMetadata("mine", {"a": "b"})
    assert type(heard["mine"]) is dict
    assert heard["mine"] == {"a": "b"}
    written, read = heard["pytorch.stream.writer.metadata"], heard["torch.load.metadata"]
    assert written["serialization_id"] == read["serialization_id"]
    pytest.raises(m.c10.Error, m.c10.SetAPIUsageMetadataLogger, None)


def test_a_placement_copier_from_cpp(m):
    copier = m.caffe2.TypeMeta.Make["std::string"]().copy()
    source, target = ferrule.array(m.std.string, 3), ferrule.array(m.std.string, 3)
    for i in range(3):
        source.get_pointer(i).assign(str(i) * 40)
    copier(source, target, 2)
    assert type(copier) is m.PlacementCopier
    assert m.PlacementCopier.__name__ == "PlacementCopier"
    assert [str(target.get_pointer(i)) for i in range(3)] == ["0" * 40, "1" * 40, ""]
    assert m.caffe2.TypeMeta.Make["float"]().copy() is None


def test_a_placement_copier_from_python(m):
    class Copier(m.PlacementCopier):
        def call(self, source, target, count):
            ferrule.Pointer.memcpy(target, source, 4 * count)

    identifier = m.caffe2.TypeMeta.Make["float"]().id()
    data = m.caffe2.detail.TypeMetaData(4, None, None, Copier(), None, None, identifier, "mine")
    target = ferrule.IntPointer(3)
    data.copy_(ferrule.IntPointer([1, 2, 3]), target, 2)
    assert target == [1, 2, 0]


def test_a_tensor_is_pythons_own_in_both_directions(m, torch):
    x = torch.ones(2, 3, requires_grad=True)
    assert m.at.Tensor.contiguous(x) is x
    assert m.at.transpose(x, 0, 1).data_ptr() == x.data_ptr() == m.at.Tensor.const_data_ptr(x).address
    m.at.Tensor.backward(m.at.sum(m.at.mul(x, 3)))
    assert x.grad.tolist() == [[3] * 3] * 2
    out = torch.empty(2, 3)
    assert m.at.add_out(out, x.detach(), x.detach()) is out
    assert (out.sum(), m.at.Tensor.sizes(out), m.at.Tensor.grad(out)) == (12, [2, 3], None)
    assert type(m.at.relu(torch.nn.Parameter(out))) is torch.Tensor
    assert isinstance(x, m.at.Tensor)
    assert not isinstance([], m.at.Tensor)


def test_pythons_values_serve_for_cpps(m, torch):
    at, x = m.at, torch.arange(6.0).reshape(2, 3)
    assert at.zeros([2, 1], torch.int16).dtype == torch.int16
    assert at.ones(x.shape, torch.device("meta")).device == torch.device("meta")
    assert at.Tensor.to(x, torch.device("cpu"), torch.float64).dtype == at.Tensor.to(x, torch.float64).dtype
    assert at.sum(x, [0], dtype=torch.float64).tolist() == at.sum(x, 0).tolist() == [3, 5, 7]
    assert at.cat([x, x], 1).shape == (2, 6)
    assert at.index(x, [None, torch.tensor([2])]).tolist() == [[2], [5]]
    assert [each.shape for each in at.split(x, 2, 1)] == [(2, 2), (2, 1)]
    assert at.Tensor.scalar_type(x) == torch.float32
    assert at.Tensor.device(x) == torch.device("cpu")
    for number in (True, 2**40, 0.1, 1j):
        assert at.full([1], number).dtype == torch.full([1], number).dtype
    assert [at.Tensor.item(torch.tensor(each)) for each in (True, 3, 0.5, 1j)] == [True, 3, 0.5, 1j]


def test_bad_input_raises(m, torch):
    x = torch.ones(2, 3)
    with pytest.raises(m.c10.Error, match="cannot be multiplied"):
        m.at.mm(x, x)
    for function, arguments in ((m.at.relu, [None]), (m.at.cat, [[x, 1]]), (m.at.reshape, [x, [1.5]]), (m.at.cat, [x])):
        pytest.raises(TypeError, function, *arguments)


@pytest.mark.filterwarnings("ignore::UserWarning")  # of the deprecated ones
def test_200_operators_agree_with_pythons(m, torch):
    torch.manual_seed(0)
    a, b, whole = torch.rand(4, 4) + 0.1, torch.rand(4, 4) + 0.1, torch.randint(1, 4, (4, 4))
    forms = [(a,), (a, b), (a, 1), (whole, whole.T), (a, [0, 1]), ([a, b],), (a, b, a), (a, 0, 1), (a, 1, whole)]
    public = {name for name in dir(m.at) if hasattr(torch._C._VariableFunctions, name) and hasattr(torch, name)}
    # Left out: those that change their arguments or give unwritten memory, and those that Python wraps or reorders.
    names = sorted(
        each
        for each in public
        if not each.startswith(("_", "empty", "fbgemm", "mkldnn", "q"))
        and each[-1] != "_"
        and "entropy" not in each
        and "loss" not in each
        and each != "kl_div"
    )
    agreeing = set()
    for name in names:
        for arguments in forms:
            try:
                torch.manual_seed(1)
                expected = getattr(torch._C._VariableFunctions, name)(*arguments)
                torch.manual_seed(1)
                actual = getattr(m.at, name)(*arguments)
            except (TypeError, RuntimeError, IndexError, ValueError):
                continue
            expected = list(expected) if isinstance(expected, tuple) else expected
            actual = list(actual) if isinstance(actual, tuple) else actual
            if not isinstance(expected, torch.dtype):
                torch.testing.assert_close(
                    actual, expected, equal_nan=True, msg=lambda text, name=name: f"{name}: {text}"
                )
            agreeing.add(name)
            break
    assert len(agreeing) >= 200


def test_a_modules_parameters_are_live(m, torch):
    linear = m.torch.nn.Linear(m.torch.nn.LinearOptions(2, 1).bias(False))
    with torch.no_grad():
        linear.weight.fill_(2)
    assert (linear(torch.ones(2)).item(), linear.bias) == (4, None)
    convolution = m.torch.nn.Conv2d(m.torch.nn.Conv2dOptions(1, 2, [3, 1]).padding(1))
    assert convolution(torch.ones(1, 1, 4, 4)).shape == (1, 2, 4, 6)


@pytest.mark.parametrize(
    ("name", "printed"),
    {
        "train.py": [
            "['hidden.weight', 'hidden.bias', 'last.weight', 'last.bias']",
            "learnt [0, 1, 1, 0] with a small loss: True",
        ],
        "script.py": ["['0.weight', '0.bias']", "(2, 3) matches Python: True"],
        "my_ops.py": ["gradient [0.5, 0.5]"],
    }.items(),
)
def test_an_example(m, name, printed, capsys):
    runpy.run_path(str(EXAMPLES / name))
    assert capsys.readouterr().out.splitlines() == printed
