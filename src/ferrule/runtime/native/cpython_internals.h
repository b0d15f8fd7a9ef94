// Shortcuts that depend on CPython's internals. Each saves at least 5% of a call, and has a twin on the public API.
#pragma once
#include "cpython.h"

// Raise the version only once `make test-matrix` passes on it. A debug build counts references, which these bypass.
#if PY_VERSION_HEX < 0x03100000 && !defined(Py_REF_DEBUG) && !defined(Py_TRACE_REFS) && !defined(FERRULE_PUBLIC_API)
#define USES_CPYTHON_INTERNALS 1
#else
#define USES_CPYTHON_INTERNALS 0
#endif

namespace ferrule {

#if USES_CPYTHON_INTERNALS

// The interpreter specialises calls to a class only if it has this flag.
constexpr unsigned long specialisable_type_flag = Py_TPFLAGS_IMMUTABLETYPE;

// Reads an int of at most one digit.
ALWAYS_INLINE bool read_small_int(PyObject* object, long long& value) {
    auto* number = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
    if (UNLIKELY(!PyUnstable_Long_IsCompact(number))) return false;
    value = PyUnstable_Long_CompactValue(number);
#else
    Py_ssize_t sign = Py_SIZE(object);
    if (UNLIKELY(static_cast<size_t>(sign + 1) > 2)) return false;
    value = sign * static_cast<long long>(number->ob_digit[0]);
#endif
    return true;
}

// Reads the UTF-8 of a str in place. It may decline, and never raises.
ALWAYS_INLINE bool read_utf8(PyObject* text, void*& data, unsigned long long& size) {
    data = reinterpret_cast<PyASCIIObject*>(text) + 1;
    size = reinterpret_cast<PyASCIIObject*>(text)->length;
    return PyUnicode_IS_COMPACT_ASCII(text);
}

// The ints of which CPython has one instance each.
constexpr long long smallest_shared_int = -5, largest_shared_int = PY_VERSION_HEX >= 0x030F0000 ? 1024 : 256;
inline PyObject* shared_ints[largest_shared_int - smallest_shared_int + 1];

// The last two numbers returned. One that nothing else references is refilled, as `zip` does with its tuple.
struct NumberCache {
    PyObject* objects[2];

    PyObject* find_unused() const {
        return Py_REFCNT(objects[0]) == 1 ? objects[0] : Py_REFCNT(objects[1]) == 1 ? objects[1] : nullptr;
    }

    PyObject* replace_oldest(PyObject* fresh) {
        if (UNLIKELY(!fresh)) return nullptr;
        Py_DECREF(std::exchange(objects[0], std::exchange(objects[1], Py_NewRef(fresh))));
        return fresh;
    }
};
inline NumberCache cached_floats, cached_ints;  // the ints are positive, of one digit, and not shared

// Of such an int and of a float, each with one reference. They include every field and flag that the version has.
inline PyVarObject int_header;
inline PyObject float_header;

inline bool init_number_caches() {
    for (long long value = smallest_shared_int; value <= largest_shared_int; ++value)
        if (!(shared_ints[value - smallest_shared_int] = PyLong_FromLongLong(value))) return false;
    for (int i : {0, 1})
        if (!(cached_floats.objects[i] = PyFloat_FromDouble(0)) ||
            !(cached_ints.objects[i] = PyLong_FromLong(PyLong_MASK)))
            return false;
    std::memcpy(&int_header, cached_ints.objects[0], sizeof int_header);
    std::memcpy(&float_header, cached_floats.objects[0], sizeof float_header);
    return true;
}

ALWAYS_INLINE digit& get_only_digit(PyObject* number) {
#if PY_VERSION_HEX >= 0x030C0000
    return reinterpret_cast<PyLongObject*>(number)->long_value.ob_digit[0];
#else
    return reinterpret_cast<PyLongObject*>(number)->ob_digit[0];
#endif
}

// For many at once, when the free list that PyFloat_FromDouble looks in is of no use.
ALWAYS_INLINE PyObject* new_float(double value) {
    auto* number = static_cast<PyFloatObject*>(PyObject_Malloc(sizeof(PyFloatObject)));
    if (UNLIKELY(!number)) return PyErr_NoMemory();
    std::memcpy(number, &float_header, sizeof float_header);
    number->ob_fval = value;
    return as_object(number);
}

// Likewise.
ALWAYS_INLINE PyObject* new_int(long long value) {
    if (value <= largest_shared_int || value > PyLong_MASK) return PyLong_FromLongLong(value);
    auto* number = static_cast<PyObject*>(PyObject_Malloc(sizeof(PyLongObject)));
    if (UNLIKELY(!number)) return PyErr_NoMemory();
    std::memcpy(number, &int_header, sizeof int_header);
    get_only_digit(number) = value;
    return number;
}

// For one result, which the caller is likely to drop soon.
ALWAYS_INLINE PyObject* make_float(double value) {
    PyObject* unused = cached_floats.find_unused();
    if (UNLIKELY(!unused)) return cached_floats.replace_oldest(PyFloat_FromDouble(value));
    reinterpret_cast<PyFloatObject*>(unused)->ob_fval = value;
    return Py_NewRef(unused);
}

// Likewise.
ALWAYS_INLINE PyObject* make_int(long long value) {
    auto index = static_cast<unsigned long long>(value) - smallest_shared_int;
    if (index < std::size(shared_ints)) return Py_NewRef(shared_ints[index]);
    if (static_cast<unsigned long long>(value) > PyLong_MASK) return PyLong_FromLongLong(value);
    PyObject* unused = cached_ints.find_unused();
    if (UNLIKELY(!unused)) return cached_ints.replace_oldest(PyLong_FromLongLong(value));
    get_only_digit(unused) = value;
    return Py_NewRef(unused);
}

inline PyObject* create_empty_list(size_t capacity) {
    PyObject* list = PyList_New(capacity);
    if (list) Py_SET_SIZE(list, 0);
    return list;
}

// Steals the reference to `item`.
ALWAYS_INLINE bool append_to_list(PyObject* object, PyObject* item) {
    auto* list = reinterpret_cast<PyListObject*>(object);
    if (UNLIKELY(Py_SIZE(list) == list->allocated)) return !PyList_Append(object, Owned(item));
    list->ob_item[Py_SIZE(list)] = item;
    Py_SET_SIZE(list, Py_SIZE(list) + 1);
    return true;
}

// Of a code object.
inline int get_argument_count(PyObject* code) { return reinterpret_cast<PyCodeObject*>(code)->co_argcount; }
inline int get_code_flags(PyObject* code) { return reinterpret_cast<PyCodeObject*>(code)->co_flags; }

#else

constexpr unsigned long specialisable_type_flag = 0;

inline bool read_small_int(PyObject* object, long long& value) {
    int overflow;
    value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow && INT32_MIN < value && value < INT32_MAX;
}

inline bool read_utf8(PyObject* text, void*& data, unsigned long long& size) {
    Py_ssize_t length;
    if (!(data = const_cast<char*>(PyUnicode_AsUTF8AndSize(text, &length)))) return PyErr_Clear(), false;
    size = length;
    return true;
}

inline bool init_number_caches() { return true; }
inline PyObject* new_float(double value) { return PyFloat_FromDouble(value); }
inline PyObject* new_int(long long value) { return PyLong_FromLongLong(value); }
inline PyObject* make_float(double value) { return PyFloat_FromDouble(value); }
inline PyObject* make_int(long long value) { return PyLong_FromLongLong(value); }
inline PyObject* create_empty_list(size_t) { return PyList_New(0); }
inline bool append_to_list(PyObject* list, PyObject* item) { return !PyList_Append(list, Owned(item)); }

inline int get_int_attribute(PyObject* object, const char* name) {
    Owned value(PyObject_GetAttrString(object, name));
    return value ? PyLong_AsLong(value) : (PyErr_Clear(), 0);
}
inline int get_argument_count(PyObject* code) { return get_int_attribute(code, "co_argcount"); }
inline int get_code_flags(PyObject* code) { return get_int_attribute(code, "co_flags"); }

#endif

ALWAYS_INLINE bool read_index(PyObject* object, Py_ssize_t& index) {
    long long small;
    if (LIKELY(PyLong_CheckExact(object) && read_small_int(object, small))) {
        index = small;
        return true;
    }
    index = PyNumber_AsSsize_t(object, PyExc_IndexError);
    return index != -1 || !PyErr_Occurred();
}

ALWAYS_INLINE PyObject* make_unsigned(unsigned long long value) {
    return value <= INT64_MAX ? make_int(value) : PyLong_FromUnsignedLongLong(value);
}

}  // namespace ferrule
