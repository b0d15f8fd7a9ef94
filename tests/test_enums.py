import enum

import pytest
from support import bind, skipped


@pytest.fixture(scope="module")
def m():
    return bind("""
        enum Flag { Read = 1, Write = 2, Run = 8, Also = 1 };
        enum class Color : unsigned char { Red, Green, None, mro, _A_, __b, name, value };
        enum class Big : unsigned long long { Top = ~0ULL };
        enum class Negative : short { Low = -5 };
        enum class Id : int {};
        typedef enum { North, South } Pole;
        enum { Loose = 42 };
        struct Holder { enum Mode { On, Off }; enum { Count = 3 }; Mode mode = Off; enum { A, B } unnamed = B; };
        enum class Bits { X = 1, Y = 2 };
        inline Bits operator|(Bits a, Bits b) { return Bits(int(a) | int(b)); }
        inline int flags(Flag f) { return f; }
        inline Flag to_flag(int n) { return Flag(n); }
        inline Color color(const Color& c) { return c; }
        inline Color to_color(int n) { return Color(n); }
        inline Big big(Big b) { return b; }
        inline Negative negative(Negative n) { return n; }
        inline Id id(Id i) { return i; }
        inline int number(int n) { return n; }
        inline Pole other(Pole p) { return p == North ? South : North; }
    """)


def test_unscoped_enums_are_ints_in_the_outer_scope(m):
    assert issubclass(m.Flag, enum.IntEnum)
    assert m.Read is m.Flag.Read is m.Also is m.to_flag(1)
    assert m.number(m.Write) == 2
    assert m.other(m.North) is m.Pole.South
    assert (m.Loose, m.Holder.Count, m.Holder.On, m.Holder().unnamed) == (42, 3, 0, 1)
    assert m.Holder().mode is m.Holder.Mode.Off


def test_an_or_of_members_is_accepted_and_nothing_else(m):
    assert m.flags(m.Read | m.Run) == 9
    pytest.raises(TypeError, m.flags, 4)
    pytest.raises(TypeError, m.flags, m.South)
    assert m.flags(m.Flag(4)) == 4


def test_scoped_enums_dont_mix_with_ints(m):
    assert m.color(m.Color.Green) is m.Color.Green
    assert int(m.Color.Green) == 1 != m.Color.Green
    assert m.Color.Red < m.Color.Green
    assert not hasattr(m, "Red")
    pytest.raises(TypeError, m.color, 1)
    pytest.raises(TypeError, m.number, m.Color.Green)


def test_any_value_is_held(m):
    unlisted = m.to_color(200)
    assert isinstance(unlisted, m.Color)
    assert int(m.color(unlisted)) == 200
    assert unlisted == m.Color(200)
    assert len({unlisted, m.Color(200)}) == 1
    assert repr(m.to_flag(7)) == "<Flag: 7>"
    assert int(m.big(m.Big.Top)) == 2**64 - 1
    assert m.negative(m.Negative.Low).value == -5
    assert int(m.id(m.Id(77))) == 77
    pytest.raises(OverflowError, m.Color, 256)


def test_reserved_names_get_an_underscore(m):
    assert list(m.Color.__members__) == ["Red", "Green", "None_", "mro_", "_A__", "__b", "name", "value"]
    assert (int(m.Color.name), m.Color.Green.name) == (6, "Green")


def test_operators_on_enums(m):
    assert m.Bits(3) == m.Bits.X | m.Bits.Y


def test_an_enum_of_128_bits_is_skipped():
    m = bind("enum class Wide : unsigned __int128 { A }; inline int f(Wide) { return 1; } inline int g() { return 2; }")
    assert (skipped(m)["Wide"], m.g()) == ("it is an enum of unsigned __int128", 2)
