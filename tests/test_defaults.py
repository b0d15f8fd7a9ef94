import pytest
from support import bind


@pytest.fixture(scope="module")
def m():
    return bind(r"""
        #include <memory>
        #include <vector>
        #define BASE 40
        namespace lib {
            inline int ticks = 0;
            inline int tick() { return ++ticks; }
            enum class Mode { Fast = 1, Slow };
            struct Size { int w = 3; Size() = default; Size(int w) : w(w) {} static Size big() { return 9; } };
            constexpr int LIMIT = 5;
            inline int fresh(int n = tick()) { return n; }
            inline std::string all(int a, Mode mode = Mode::Slow, const Size& size = Size::big(), Size other = {},
                                   const std::string& text = "LIMIT\"", int sum = BASE + LIMIT, const Size* p = nullptr, int z = 0) {
                std::string out = text;
                for (int n : {a, int(mode), size.w, other.w, sum, p ? p->w : -1, z}) out += " " + std::to_string(n);
                return out;
            }
            class Secret {
                static constexpr int HIDDEN = 11;
            public:
                enum { OPEN = 22 };
                int f(int a = OPEN, int b = HIDDEN, int c = 1) { return a * 10000 + b * 100 + c; }
                int g(int a = OPEN, int b = 2, int c = HIDDEN) { return a * 10000 + b * 100 + c; }
            };
            inline int partly(int a, __float128 more = 2, int b = 3) { return a + more + b; }
            int later(int, int);
            inline int later(int a, int b = 6) { return a - b; }
        }
    """).lib


def test_cpp_evaluates_a_default_at_each_call(m):
    assert [m.fresh(), m.fresh(), m.fresh(9)] == [1, 2, 9]


def test_keywords_may_skip_defaults(m):
    assert m.all(1) == m.all(a=1) == 'LIMIT" 1 2 9 3 45 -1 0'
    assert m.all(1, z=8) == 'LIMIT" 1 2 9 3 45 -1 8'
    assert m.all(p=m.Size(6), a=2, other=4, text="t") == "t 2 2 9 4 45 6 0"
    assert m.all(**{"".join(["su", "m"]): 1, "a": 0}) == 'LIMIT" 0 2 9 3 1 -1 0'


def test_a_private_default_works_unless_it_is_skipped(m):
    secret = m.Secret()
    assert (secret.f(), secret.f(b=5), secret.g(b=7), secret.g(c=4)) == (221101, 220501, 220711, 220204)
    with pytest.raises(TypeError, match="default of 'b' is private"):
        secret.f(c=2)


def test_a_parameter_of_an_unsupported_type_can_keep_its_default(m):
    assert (m.partly(10), m.partly(10, b=0)) == (15, 12)


def test_a_later_declaration_adds_names_and_defaults(m):
    assert m.later(a=10) == 4


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "'a' is missing"),
        ((1,), {"a": 1}, "'a' is given twice"),
        ((1,), {"q": 1}, "no parameter 'q'"),
        (range(99), {}, "too many"),
    ],
)
def test_wrong_keywords_are_explained(m, args, kwargs, message):
    with pytest.raises(TypeError, match=message):
        m.later(*args, **kwargs)
