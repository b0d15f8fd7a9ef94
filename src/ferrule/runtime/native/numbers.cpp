// Integers, floating-point numbers and bool. Nothing wraps, and nothing is truncated.
#include <cfloat>
#include <cmath>
#include <cstring>

#include "buffers.h"
#include "parts.h"

namespace ferrule {

namespace {

// A scalar with a C type of its own prefers exactly that type.
Cost tie_for(const Argument& argument, char kind, size_t size, Cost tie) {
    if (!argument.scalar_kind) return tie;
    return argument.scalar_kind == kind && argument.scalar_size == size ? 0 : tie + 1;
}

// `Number` is final, so its own functions are inlined into these loops.
template <class Number, class T> struct Arrays : Converter {
    PyObject* read_many(const void* data, size_t count) const override {
        Owned list(PyList_New(count));
        for (size_t i = 0; list && i < count; ++i) {
            T value = read_unaligned<T>(static_cast<const T*>(data) + i);
            PyObject* item = std::is_floating_point_v<T>            ? new_float(value)
                             : std::is_signed_v<T> || sizeof(T) < 8 ? new_int(value)
                                                                    : PyLong_FromUnsignedLongLong(value);
            if (!item) return nullptr;
            PyList_SET_ITEM(list.get(), i, item);
        }
        return list.release();
    }

    size_t write_many(void* data, PyObject* const* items, size_t count) const override {
        const struct {
            PyTypeObject* exact_type;
            long long lowest, highest;
            Shape shape;
            uint16_t refused_flags;
        } wanted{exact_type, lowest, highest};  // a copy, which the stores can't be taken to change
        for (size_t i = 0; i < count; ++i) {
            fr_slot slot;
            if constexpr (std::is_same_v<T, double>) {
                if (LIKELY(PyFloat_CheckExact(items[i]))) {
                    static_cast<T*>(data)[i] = PyFloat_AS_DOUBLE(items[i]);
                    continue;
                }
            }
            bool is_exact = std::is_integral_v<T> && load_exact<Shape::integer>(wanted, items[i], slot);
            if (UNLIKELY(!is_exact && !static_cast<const Number*>(this)->load_plain(items[i], slot))) return i;
            static_cast<const Number*>(this)->write(static_cast<T*>(data) + i, slot);
        }
        return count;
    }
};

template <class T> struct Integer final : Arrays<Integer<T>, T> {
    using Converter::description, Converter::exact_type, Converter::family, Converter::highest, Converter::lowest,
        Converter::result_shape, Converter::shape, Converter::tie;
    static constexpr bool is_signed = std::is_signed_v<T>;
    unsigned long long largest;

    explicit Integer(int bits) {
        largest = ~0ULL >> (64 - bits) >> (is_signed ? 1 : 0);
        highest = largest > INT64_MAX ? INT64_MAX : largest;
        lowest = is_signed ? -highest - 1 : 0;
        shape = Shape::integer;
        result_shape = is_signed ? Shape::integer : Shape::unsigned_integer;
        exact_type = &PyLong_Type;
        family = Converter::Family::integer;
        description = "an int";
    }

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        if (!PyLong_Check(argument.object)) return wrong_type;
        if (!load_plain(argument.object, slot)) return wrong_value;
        return (PyLong_CheckExact(argument.object) ? 0 : promotion) +
               tie_for(argument, is_signed ? 'i' : 'u', sizeof(T), tie);
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        if (!PyLong_Check(object)) return false;
        if (LIKELY(read_small_int(object, slot.fr_int))) return lowest <= slot.fr_int && slot.fr_int <= highest;
        int overflow;
        slot.fr_int = PyLong_AsLongLongAndOverflow(object, &overflow);
        if (!overflow) return lowest <= slot.fr_int && slot.fr_int <= highest;
        if (overflow < 0 || largest != ~0ULL) return false;
        slot.fr_uint = PyLong_AsUnsignedLongLong(object);
        bool too_large = PyErr_Occurred();
        PyErr_Clear();
        return !too_large;
    }

    bool load_rest(PyObject*&, fr_slot&, Temporaries&) const override {
        PyErr_Format(PyExc_OverflowError, "the integer is out of range: it must be from %lld to %llu", lowest, largest);
        return false;
    }

    PyObject* finish(Outcome& outcome) const override {
        return is_signed ? make_int(outcome.slots->fr_int) : make_unsigned(outcome.slots->fr_uint);
    }
    PyObject* read(const void* address) const override {
        return is_signed ? make_int(read_unaligned<T>(address)) : make_unsigned(read_unaligned<T>(address));
    }
    void write(void* address, const fr_slot& slot) const override { write_unaligned<T>(address, slot.fr_int); }
};

template <class T> struct Real final : Arrays<Real<T>, T> {
    using Converter::description, Converter::exact_type, Converter::family, Converter::highest, Converter::result_shape,
        Converter::shape, Converter::tie;
    Real() {
        shape = result_shape = Shape::real;
        exact_type = &PyFloat_Type;
        family = Converter::Family::real;
        description = "a float";
        // As bits without the sign, so that the dispatchers check the range in one comparison.
        double largest = sizeof(T) == sizeof(float) ? FLT_MAX : INFINITY;
        highest = read_unaligned<long long>(&largest);
    }

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        bool is_float = PyFloat_Check(argument.object);
        if (!is_float && !PyLong_Check(argument.object)) return wrong_type;
        if (!load_plain(argument.object, slot)) return wrong_value;
        return is_float ? tie_for(argument, 'f', sizeof(T), tie) : conversion + tie;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        long long small;
        if (PyFloat_Check(object)) {
            slot.fr_real = PyFloat_AS_DOUBLE(object);
        } else if (!PyLong_Check(object)) {
            return false;
        } else if (read_small_int(object, small)) {
            slot.fr_real = small;
        } else if ((slot.fr_real = PyLong_AsDouble(object)) == -1 && PyErr_Occurred()) {
            PyErr_Clear();
            return false;
        }
        return !std::isinf(static_cast<T>(slot.fr_real)) || std::isinf(slot.fr_real);
    }

    bool load_rest(PyObject*&, fr_slot&, Temporaries&) const override {
        PyErr_Format(PyExc_OverflowError, "the number is too large for a C++ %s", sizeof(T) == 4 ? "float" : "double");
        return false;
    }

    PyObject* finish(Outcome& outcome) const override { return make_float(outcome.slots->fr_real); }
    PyObject* read(const void* address) const override { return make_float(read_unaligned<T>(address)); }
    void write(void* address, const fr_slot& slot) const override { write_unaligned<T>(address, slot.fr_real); }
};

struct Boolean final : Converter {
    Boolean() {
        shape = result_shape = Shape::boolean;
        exact_type = &PyBool_Type;
        family = Family::boolean;
        description = "a bool";
    }

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        if (PyBool_Check(argument.object)) return 0;
        if (!PyLong_Check(argument.object)) return wrong_type;
        return load_plain(argument.object, slot) ? conversion + tie : wrong_value;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        return PyLong_Check(object) && read_small_int(object, slot.fr_int) && slot.fr_uint <= 1;
    }

    bool load_rest(PyObject*&, fr_slot&, Temporaries&) const override {
        PyErr_SetString(PyExc_OverflowError, "the integer is out of range for a bool: it must be 0 or 1");
        return false;
    }

    PyObject* finish(Outcome& outcome) const override { return PyBool_FromLong(outcome.slots->fr_int); }
    PyObject* read(const void* address) const override { return PyBool_FromLong(read_unaligned<uint8_t>(address)); }
    void write(void* address, const fr_slot& slot) const override { write_unaligned<bool>(address, slot.fr_int); }
};

template <class Signed> Converter* new_integer(bool is_signed, int bits) {
    if (is_signed) return new Integer<Signed>(bits);
    return new Integer<std::make_unsigned_t<Signed>>(bits);
}

PyObject* integer_converter(PyObject*, PyObject* args) {
    int size, is_signed, bits, tie;
    if (!PyArg_ParseTuple(args, "ipii", &size, &is_signed, &bits, &tie)) return nullptr;
    Converter* converter = size == 1   ? new_integer<int8_t>(is_signed, bits)
                           : size == 2 ? new_integer<int16_t>(is_signed, bits)
                           : size == 4 ? new_integer<int32_t>(is_signed, bits)
                                       : new_integer<int64_t>(is_signed, bits);
    converter->tie = tie;
    return publish(converter);
}

PyObject* real_converter(PyObject*, PyObject* args) {
    int size, tie;
    if (!PyArg_ParseTuple(args, "ii", &size, &tie)) return nullptr;
    Converter* converter = size == sizeof(float)    ? static_cast<Converter*>(new Real<float>)
                           : size == sizeof(double) ? static_cast<Converter*>(new Real<double>)
                                                    : new Real<long double>;
    converter->tie = tie;
    return publish(converter);
}

PyObject* bool_converter(PyObject*, PyObject* args) {
    int tie;
    if (!PyArg_ParseTuple(args, "i", &tie)) return nullptr;
    Converter* converter = new Boolean;
    converter->tie = tie;
    return publish(converter);
}

PyMethodDef makers[] = {
    {"integer", integer_converter, METH_VARARGS, nullptr},
    {"real", real_converter, METH_VARARGS, nullptr},
    {"bool", bool_converter, METH_VARARGS, nullptr},
    {},
};

// The struct module's code for a scalar that exports its C type, as NumPy's do.
char scalar_code(PyObject* object, size_t& size) {
    Py_buffer view;
    if (!PyObject_CheckBuffer(object)) return 0;
    if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO)) {
        PyErr_Clear();
        return 0;
    }
    char code = view.ndim == 0 && view.format ? view.format[0] : 'x';
    size = view.itemsize;
    PyBuffer_Release(&view);
    return code;
}

}  // namespace

bool normalise(PyObject* object, Argument& argument, Temporaries& temporaries) {
    argument = {object};
    PyNumberMethods* number = Py_TYPE(object)->tp_as_number;
    if (PyExceptionInstance_Check(object)) argument.object = unwrap_exception(object);
    if (!number || (!number->nb_index && !number->nb_float)) return true;
    if (PyLong_Check(object) || is_instance(object) || PyFloat_Check(object) || PySequence_Check(object) ||
        stands_for_cpp_object(object))
        return true;

    char code = scalar_code(object, argument.scalar_size);
    if (code == '?') {
        argument.object = PyObject_IsTrue(object) > 0 ? Py_True : Py_False;
    } else if (number->nb_index) {
        argument.object = temporaries.add(PyNumber_Index(object));
        argument.scalar_kind = number_kind(code);
    } else if (!code || number_kind(code) == 'f') {  // not a complex number or a date
        argument.object = temporaries.add(PyNumber_Float(object));
        argument.scalar_kind = code ? 'f' : 0;
    }
    return argument.object;
}

bool init_numbers(PyObject* module) { return init_number_caches() && add_converter_makers(module, makers); }

}  // namespace ferrule
