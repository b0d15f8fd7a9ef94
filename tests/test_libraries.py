"""The examples, on Debian's real libraries."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import ferrule

EXAMPLES = Path(__file__).parent.parent / "examples"
PRINTED = {
    "yaml_config.py": [
        "probe 3 [80, 443]",
        "{name: probe, retries: 5, ports: [80, 443, 8080]}",
        "line 2: illegal flow end",
        "bad conversion",
    ],
    "re2_search.py": ["True {'host': 1, 'port': 2}", "True example.org 8080", "False", "2 1@a.org, 2@b.org"],
    "box2d_falling.py": ["landed at [6, 3, 0]", "heights [0.5, 0.5, 0.5]", "3 bodies left"],
    "sqlite_query.py": ["TWO 2", "THREE 3"],
    "zlib_stream.py": ["8890 bytes; smaller: True same: True"],
}
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", PRINTED)
def test_an_example_works_and_nearly_all_of_its_library_is_bound(name, capsys):
    module = runpy.run_path(str(EXAMPLES / name))["module"]
    assert capsys.readouterr().out.splitlines() == PRINTED[name]
    bound, total = ferrule.report(module).callables
    assert bound >= 0.95 * total


def test_the_eigen_example(capsys):
    runpy.run_path(str(EXAMPLES / "eigen/fit.py"))
    assert capsys.readouterr().out.splitlines() == [
        "line [2. 1.]",
        "centred [[-1.0, -10.0], [1.0, 10.0]] trace 5.0",
        "turned [0. 1. 0.] [0. 1. 0.]",
    ]


def test_eigen_never_misreads_or_loses_a_write():
    m = ferrule.load(
        code="""
        #include <vector>
        using namespace Eigen;
        using Rows = Matrix<int, Dynamic, Dynamic, RowMajor>;
        inline Rows same(const Rows& m) { return m; }
        inline void twice(MatrixXd& m) { m *= 2; }
        inline void grow(VectorXd& v) { v.resize(9); }
        inline void zero(Ref<VectorXd> v) { v.setZero(); }
        inline void stepped(Ref<VectorXd, 0, InnerStride<>> v) { v.setOnes(); }
        inline int size(const Vector2d&) { return 2; }
        inline int size(const Vector3d&) { return 3; }
        inline std::vector<Vector2d> both(std::vector<Vector2d> all) { return all; }
        struct S { Vector2d v{1, 2}; };
        """,
        inherit="eigen",
    )
    grid, line = np.arange(6).reshape(2, 3), np.zeros(4)
    for layout in (grid, grid.T, grid[:, ::-1], grid[:0]):
        assert np.array_equal(m.same(layout), layout)
    real = grid.astype(float)
    m.twice(real)
    m.stepped(line[::2])
    assert (real[1, 2], line.tolist(), m.size([1, 2]), m.size(np.ones(3))) == (10, [1, 0, 1, 0], 2, 3)
    assert [each.tolist() for each in m.both([[1, 2], (3, 4)])] == [[1, 2], [3, 4]]
    for function, value in ((m.twice, grid), (m.zero, line[::2]), (m.zero, [1.0]), (m.same, real)):
        pytest.raises(TypeError, function, value)
    for function, value in ((m.grow, line), (m.size, line)):
        pytest.raises(ValueError, function, value)
    pytest.raises(OverflowError, m.same, [[2**40]])
    pytest.raises(ValueError, m.S().v.fill, 0)
