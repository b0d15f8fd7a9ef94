"""What differs between x86-64 and aarch64: the sign of `char`, `long double`, `va_list` and trampolines."""

import math
import mmap
import platform

import numpy as np
import pytest
from support import bind, skipped

import ferrule

IS_AARCH64 = platform.machine() == "aarch64"

CHARACTERS = r"""
    #include <functional>
    #include <span>
    #include <vector>
    #define HIGH_CHARACTER '\xc8'
    #define HIGH_NUMBER ('\xc8' + 0)
    enum class Mark : char { low = 1, high = '\xc8' };
    struct Record { char letter = '\xc8'; Mark marks[2] = {Mark::low, Mark::high}; };
    inline int to_number(char letter) { return letter; }
    inline int get_default(char letter = '\xc8') { return letter; }
    inline Mark echo_mark(Mark mark) { return mark; }
    inline int get_first(const std::vector<char>& letters) { return letters[0]; }
    inline int call_back(std::function<char(char)> callback) { return callback('\xc8'); }
    inline std::span<char> get_span() { static char letters[] = {'\xc8', 'a'}; return letters; }
    inline int read_first(char* letters) { return *letters; }
    inline std::string choose_overload(char*) { return "char"; }
    inline std::string choose_overload(unsigned char*) { return "unsigned char"; }
"""
# Each platform's default, and the flag for the other sign.
CHAR_OPTIONS = [([], not IS_AARCH64), (["-fsigned-char" if IS_AARCH64 else "-funsigned-char"], IS_AARCH64)]


@pytest.fixture(scope="module", params=CHAR_OPTIONS, ids=lambda option: "signed" if option[1] else "unsigned")
def characters(request):
    """The module, and the range of its `char`."""
    flags, is_signed = request.param
    return bind(CHARACTERS, flags=flags), np.iinfo(np.int8 if is_signed else np.uint8)


def convert_to_char(byte, limits):
    return byte if byte <= limits.max else byte - 256


def test_char_accepts_the_integers_of_its_range(characters):
    m, limits = characters
    assert (m.to_number(limits.min), m.to_number(limits.max)) == (limits.min, limits.max)
    for value in (limits.min - 1, limits.max + 1):
        with pytest.raises(OverflowError, match=f"from {limits.min} to {limits.max}"):
            m.to_number(value)


def test_char_is_the_same_text_for_either_sign(characters):
    m, limits = characters
    expected = convert_to_char(0xC8, limits)
    assert m.HIGH_CHARACTER == m.Record().letter == "\udcc8"
    assert m.to_number(b"\xc8") == m.to_number("\udcc8") == m.get_default() == expected
    assert m.get_first(["\udcc8"]) == expected
    assert m.call_back({"\udcc8": "\udcc9"}.get) == expected + 1


def test_constants_and_enums_have_the_sign_of_char(characters):
    m, limits = characters
    assert m.HIGH_NUMBER == m.Mark.high.value == m.Record().marks[1].value == convert_to_char(0xC8, limits)
    assert m.echo_mark(m.Mark.high) is m.Mark.high


def test_char_memory_has_the_sign_of_char(characters):
    m, limits = characters
    letters = m.get_span()
    assert np.asarray(letters).dtype == limits.dtype
    assert letters[0] == m.to_number(letters[0]) == m.read_first(letters) == convert_to_char(0xC8, limits)


def test_char_pointer_parameters_are_independent_of_the_sign(characters):
    m, limits = characters
    for buffer in (ferrule.BytePointer(b"\xc8"), ferrule.UBytePointer(b"\xc8"), bytearray(b"\xc8")):
        assert m.read_first(buffer) == convert_to_char(0xC8, limits)
    assert m.choose_overload(ferrule.BytePointer(1)) == "char"
    assert m.choose_overload(ferrule.UBytePointer(1)) == m.choose_overload(bytearray(1)) == "unsigned char"


@pytest.fixture(scope="module")
def m():
    code = """
        #include <cfloat>
        #include <cstdarg>
        #include <span>
        #include <thread>
        #include <vector>

        enum class WideMark : wchar_t { all_bits = wchar_t(-1) };
        inline WideMark echo_wide_mark(WideMark mark) { return mark; }
        inline wchar_t echo_wide(wchar_t letter) { return letter; }
        inline std::span<wchar_t> get_wide_span() { static wchar_t letters[] = {0x1F600}; return letters; }

        constexpr int mantissa_bits = LDBL_MANT_DIG;
        struct Extended { char padding; long double value = 0.25L; };
        inline long double get_third() { return 1.0L / 3; }
        inline long double get_largest() { return LDBL_MAX; }
        inline long double get_value(const Extended& extended) { return extended.value; }
        inline std::vector<long double> echo_extended(std::vector<long double> values) { return values; }

        inline double add_varargs(int first, ...) {
            va_list arguments;
            va_start(arguments, first);
            double sum = first + va_arg(arguments, long);
            sum += va_arg(arguments, double);
            sum += va_arg(arguments, long double);
            va_end(arguments);
            return sum;
        }
        inline int take_list(va_list) { return 0; }
        inline int take_list_pointer(va_list*) { return 0; }
        inline int take_list_callback(void (*)(const char*, va_list)) { return 0; }
        struct Logger {
            virtual ~Logger() = default;
            virtual int log(const char*, va_list) { return 0; }
            virtual int get_level() const { return 1; }
            va_list arguments;
            int count = 7;
        };
        inline int read_level(const Logger& logger) { return logger.get_level(); }

        struct Large { long first, second, third, fourth; };
        struct Vector { double x, y, z, w; };
        using Mixed = Large (*)(long, long, long, long, long, long, long, long, long, double, double, double, double,
                                double, double, double, double, double, long double);
        inline Large call_mixed(Mixed callback) {
            return callback(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5L);
        }
        inline Vector call_with_vector(Vector (*callback)(Vector)) { return callback({1, 2, 3, 4}); }
        using Producer = int (*)();
        inline int call_producer(Producer producer) { return producer(); }
        inline int call_on_thread(Producer producer) {
            int result = 0;
            std::thread([&] { result = producer(); }).join();
            return result;
        }
    """
    return bind(code, instantiate=["add_varargs(int, long, double, long double)"])


def test_wchar_t(m):
    assert (m.echo_wide("\U0010ffff"), m.echo_wide(0xE9)) == ("\U0010ffff", "é")
    assert (type(m.get_wide_span()), list(m.get_wide_span())) == (ferrule.IntPointer, [0x1F600])


def test_enums_have_the_sign_of_wchar_t(m):
    assert m.WideMark.all_bits.value == (2**32 - 1 if IS_AARCH64 else -1)
    assert m.echo_wide_mark(m.WideMark.all_bits) is m.WideMark.all_bits


def test_long_double_rounds_to_float(m):
    assert m.mantissa_bits == (113 if IS_AARCH64 else 64)
    assert (m.get_third(), m.get_largest()) == (1 / 3, math.inf)
    assert m.echo_extended([0.1, -1e300]) == [0.1, -1e300]
    extended = m.Extended()
    assert extended.value == 0.25
    extended.value = 0.1
    assert m.get_value(extended) == 0.1


def test_varargs_of_each_register_class(m):
    assert m.add_varargs(1, 2**40, 0.5, 0.25) == 2**40 + 1.75


def test_only_declarations_with_va_list_are_skipped(m):
    reasons = skipped(m)
    for name in ("take_list", "take_list_pointer", "Logger::log", "Logger::arguments"):
        assert "va_list" in reasons[name]
    pytest.raises(TypeError, m.take_list_callback, print)

    class VerboseLogger(m.Logger):
        def get_level(self):
            return 2

    assert (m.read_level(VerboseLogger()), VerboseLogger().count) == (2, 7)


def test_trampoline_preserves_argument_registers_and_the_result_address(m):
    received = []

    def record_arguments(*arguments):
        received.extend(arguments)
        return m.Large(10, 20, 30, 40)

    result = m.call_mixed(record_arguments)
    assert received == [*range(1, 10), *(index + 0.5 for index in range(10))]
    assert (result.first, result.second, result.third, result.fourth) == (10, 20, 30, 40)


def test_trampoline_preserves_a_floating_point_aggregate(m):
    result = m.call_with_vector(lambda vector: m.Vector(vector.w, vector.z, vector.y, vector.x))
    assert (result.x, result.y, result.z, result.w) == (4, 3, 2, 1)


def test_trampolines_on_several_pages_have_their_own_closures(m):
    count = mmap.PAGESIZE // 8  # a trampoline has more than 16 bytes
    producers = [m.Producer(lambda index=index: index) for index in range(count)]
    assert list(map(m.call_producer, producers)) == list(range(count))
    assert (m.call_on_thread(producers[1]), m.call_on_thread(producers[-1])) == (1, count - 1)
