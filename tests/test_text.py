import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import bind


@pytest.fixture(scope="module")
def m():
    return bind("""
        inline std::string copy(std::string s) { return s; }
        inline const std::string& same(const std::string& s) { return s; }
        inline std::string_view view(std::string_view s) { return s; }
        inline const char* inside(const std::string& s) { return s.c_str(); }
        inline const char* c_string(const char* s) { return s; }
        inline std::string counted(const char* data, std::size_t size) { return {data, size}; }
        inline std::size_t length(std::string&& s) { return s.size(); }
        inline std::string_view nothing() { return {}; }
        inline std::wstring wide(const std::wstring& s) { return s; }
        inline std::u16string utf16(std::u16string_view s) { return std::u16string(s); }
        inline const char32_t* utf32(const char32_t* s) { return s; }
        inline std::u8string utf8(std::u8string s) { return s; }
        inline std::size_t units(std::u16string s) { return s.size(); }
    """)


@given(st.text())
def test_text_round_trips(m, text):
    for echo in (m.copy, m.same, m.view, m.wide, m.utf16, m.utf8):
        assert echo(text) == text


@given(st.binary())
def test_any_bytes_round_trip(m, data):
    text = m.copy(data)
    assert text.encode(errors="surrogateescape") == data
    assert m.length(text) == len(data)


def test_a_result_may_point_into_an_argument(m):
    assert m.inside("x" * 100) == m.same("x" * 100) == "x" * 100


def test_c_strings(m):
    assert (m.c_string("é"), m.c_string(b"b"), m.c_string(None), m.utf32("😀")) == ("é", "b", None, "😀")
    pytest.raises(ValueError, m.c_string, "a\0b")
    pytest.raises(ValueError, m.utf32, "a\0b")
    assert m.counted(b"a\0b", 3) == "a\0b"


def test_only_pointers_take_none(m):
    pytest.raises(TypeError, m.copy, None)
    pytest.raises(TypeError, m.view, None)
    assert m.nothing() == ""


def test_wide_text(m):
    assert (m.units("😀"), m.wide("é".encode()), m.wide("\ufeff\ud800")) == (2, "é", "\ufeff\ud800")
    pytest.raises(UnicodeEncodeError, m.copy, "\ud800")
