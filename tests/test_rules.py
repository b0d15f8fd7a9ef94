import pytest
from support import bind, skipped

import ferrule

CODE = """
    namespace lib {
        inline int f(int) { return 1; }
        inline int f(const char* text) { return 2; }
        inline int debug_a() { return 0; }
        inline int debug_b() { return 0; }
        struct S { int x = 3; int get() const { return x; } int operator*(int k) { return x * k; } };
        struct Internal {};
        inline void use(Internal*) {}
        enum E { A, B };
        namespace detail { inline int hidden() { return 0; } }
    }
"""


def test_skip():
    patterns = [
        "lib::f(const char *)",
        "lib::debug_*",
        "lib::Internal",
        "lib::detail",
        "lib::detail::hidden",
        "lib::S::x",
    ]
    m = bind(CODE, rules={pattern: {"skip": True} for pattern in patterns} | {"lib::debug_b": {"skip": False}})
    assert skipped(m).keys() == {f"lib::{name}" for name in ("f", "debug_a", "Internal", "use", "detail", "S::x")}
    assert (m.lib.f(1), m.lib.debug_b(), m.lib.S().get()) == (1, 0, 3)
    pytest.raises(TypeError, m.lib.f, "x")
    with pytest.raises(AttributeError, match="a rule skips it"):
        m.lib.debug_a()


def test_rename():
    names = {
        "lib": "api",
        "lib::f(int)": "number",
        "lib::S": "Thing",
        "lib::S::x": "value",
        "lib::S::get() const": "fetch",
        "lib::S::operator*": "times",
        "lib::E::A": "First",
    }
    api = bind(CODE, rules={pattern: {"rename": name} for pattern, name in names.items()}).api
    thing = api.Thing(value=4)
    assert (api.number(0), api.f(""), thing.fetch(), thing.times(2), api.First) == (1, 2, 4, 8, 0)
    assert api.Thing.__qualname__ == "api.Thing"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"lib::debug_c": {"skip": True}}, "matches nothing. Did you mean 'lib::debug_"),
        ({"use": {"skip": True}}, "Did you mean 'lib::use'"),
        ({"zzz*": {"skip": True}}, "matches nothing"),
        ({"lib::f": {"skipp": True}}, "unknown key 'skipp'. Did you mean 'skip'"),
        ({"lib::f": {"skip": "yes"}}, "must be a bool"),
        ({"lib::f": {"rename": "a b"}}, "must be a Python name"),
        ({"lib::f": "skip"}, "must be a dict"),
        ({"lib::f": {"rename": "S"}}, "the same name"),
    ],
)
def test_a_wrong_rule_is_an_error(rules, message):
    with pytest.raises(ferrule.BuildError, match=message):
        bind(CODE, rules=rules)
