// Strings and characters. Narrow text is UTF-8 with surrogateescape, so any bytes survive a round trip.
#include <cstring>

#include "buffers.h"
#include "frames.h"
#include "parts.h"

namespace ferrule {
namespace {

constexpr int native_order = PY_LITTLE_ENDIAN ? -1 : 1;

// Short ASCII is the usual case, and the codec's own preparations would be most of its cost.
PyObject* decode_narrow(const char* bytes, size_t count) {
    unsigned char bits = count < 2 || count > 32 ? 0x80 : 0;
    for (size_t i = 0; bits < 0x80 && i < count; ++i) bits |= bytes[i];
    if (bits >= 0x80) return PyUnicode_DecodeUTF8(bytes, count, "surrogateescape");
    PyObject* text = PyUnicode_New(count, 0x7F);
    if (text) std::memcpy(PyUnicode_1BYTE_DATA(text), bytes, count);
    return text;
}

void* undecoded(const void* data, size_t count, size_t width) {
    regain_gil();
    return data ? PyBytes_FromStringAndSize(static_cast<const char*>(data), count * width) : Py_NewRef(Py_None);
}

// A BytePointer, or a buffer of bytes other than `bytes` itself.
bool is_byte_memory(PyObject* object) {
    if (is_instance(object)) return as_instance(object)->cls()->code == 'b' || as_instance(object)->cls()->code == 'B';
    Py_buffer buffer;
    if (!PyObject_CheckBuffer(object)) return false;
    if (PyObject_GetBuffer(object, &buffer, PyBUF_RECORDS_RO)) {
        PyErr_Clear();
        return false;
    }
    bool is_bytes = buffer.itemsize == 1 && buffer.ndim && !(buffer.format && std::strchr(buffer.format, '?'));
    PyBuffer_Release(&buffer);
    return is_bytes;
}

// Gives bytes that end in a whole zero unit, which `count` leaves out.
PyObject* encode(PyObject* text, size_t width, unsigned long long& count) {
    if (width == 1) {
        PyObject* bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
        if (bytes) count = PyBytes_GET_SIZE(bytes);
        return bytes;
    }
    Owned str(PyBytes_Check(text) ? PyUnicode_FromEncodedObject(text, "utf-8", "surrogateescape") : Py_NewRef(text));
    Owned zero(PyUnicode_FromOrdinal(0));
    Owned ended(str && zero ? PyUnicode_Concat(str, zero) : nullptr);
    const char* codec =
        PY_LITTLE_ENDIAN ? (width == 2 ? "utf-16-le" : "utf-32-le") : (width == 2 ? "utf-16-be" : "utf-32-be");
    PyObject* bytes = ended ? PyUnicode_AsEncodedString(ended, codec, "surrogatepass") : nullptr;
    if (bytes) count = PyBytes_GET_SIZE(bytes) / width - 1;
    return bytes;
}

struct Text final : Converter {
    size_t width;
    bool refuses_nul, nullable, gives_bytes;
    size_t capacity;  // of a character array, or 0

    bool has_nul(PyObject* object) const {
        if (PyBytes_Check(object)) return std::memchr(PyBytes_AS_STRING(object), 0, PyBytes_GET_SIZE(object));
        return PyUnicode_FindChar(object, 0, 0, PY_SSIZE_T_MAX, 1) >= 0;
    }

    Cost fit(const Argument& argument) const override {
        PyObject* object = argument.object;
        if (object == Py_None && nullable) return tie;
        if (!PyUnicode_Check(object) && !PyBytes_Check(object))
            return width == 1 && is_byte_memory(object) ? conversion + tie : wrong_type;
        return refuses_nul && has_nul(object) ? wrong_value : tie;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        Py_ssize_t size = 0;
        if (object == Py_None && nullable) {
            slot.fr_ptr = nullptr;
        } else if (width != 1) {
            return false;
        } else if (PyBytes_Check(object)) {
            slot.fr_ptr = PyBytes_AS_STRING(object);
            size = PyBytes_GET_SIZE(object);
        } else if (!PyUnicode_Check(object)) {
            return false;
        } else if (!(slot.fr_ptr = const_cast<char*>(PyUnicode_AsUTF8AndSize(object, &size)))) {
            PyErr_Clear();  // has surrogates
            return false;
        }
        slot.fr_size = size;
        if (capacity && slot.fr_size >= capacity) return false;
        return !refuses_nul || !size || !std::memchr(slot.fr_ptr, 0, size);
    }

    // In place, unless C++ would look for a terminator that isn't there.
    bool load_memory(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const {
        Py_ssize_t size;
        bool has_spare = false;  // a terminator may lie just past the limit
        bool is_pointer = is_instance(object);
        if (is_pointer) {
            Instance* self = as_instance(object);
            slot.fr_ptr = nullptr;
            if (!is_live(self)) return (nullable && is_plainly_null(self)) || raise_unusable(object);
            slot.fr_ptr = self->address;
            size = self->remaining();
            has_spare = self->flags & HAS_EXTRA && self->extra->capacity > self->extra->limit;
        } else {
            if (!(object = temporaries.add(lock_buffer(object)))) return false;
            slot.fr_ptr = buffer_of(object).buf;
            size = buffer_of(object).len;
        }
        auto* text = static_cast<const char*>(slot.fr_ptr);
        slot.fr_size = size;
        if (nullable && !refuses_nul) return true;  // its length is another argument
        slot.fr_size = is_pointer || refuses_nul ? strnlen(text, size == unknown ? PY_SSIZE_T_MAX : size) : size;
        bool lacks_terminator =
            refuses_nul && static_cast<Py_ssize_t>(slot.fr_size) == size && !(has_spare && !text[size]);
        if (!lacks_terminator && !capacity) return true;
        object = temporaries.add(PyBytes_FromStringAndSize(text, slot.fr_size));
        return object && load_rest(object, slot, temporaries);
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (!PyUnicode_Check(object) && !PyBytes_Check(object)) return load_memory(object, slot, temporaries);
        if (refuses_nul && has_nul(object)) {
            PyErr_SetString(PyExc_ValueError, "the text has an embedded NUL, where a C string would end");
            return false;
        }
        if (width == 1 && PyBytes_Check(object))
            slot.fr_size = PyBytes_GET_SIZE(object);
        else if (!(object = temporaries.add(encode(object, width, slot.fr_size))))
            return false;
        slot.fr_ptr = PyBytes_AS_STRING(object);
        if (!capacity || slot.fr_size < capacity) return true;
        PyErr_Format(PyExc_ValueError, "the text is too long: %zu characters fit before the terminator", capacity - 1);
        return false;
    }

    bool prepare(Outcome& outcome) const override {
        outcome.slots->fr_ptr = reinterpret_cast<void*>(gives_bytes ? undecoded : decode_text);
        return true;
    }
    PyObject* finish(Outcome& outcome) const override { return static_cast<PyObject*>(outcome.slots->fr_ptr); }
};

// One code unit. It also takes an integer, as in C++.
struct Character final : Converter {
    size_t width;

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        PyObject* object = argument.object;
        bool is_number = PyLong_Check(object);
        if (!is_number && !PyUnicode_Check(object) && !PyBytes_Check(object)) return wrong_type;
        return !load_plain(object, slot) ? wrong_value : is_number ? conversion + tie : tie;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        long long& unit = slot.fr_int;
        if (PyLong_Check(object)) return read_small_int(object, unit) && lowest <= unit && unit <= highest;
        if (PyBytes_Check(object) && PyBytes_GET_SIZE(object) == 1) {
            unit = static_cast<unsigned char>(PyBytes_AS_STRING(object)[0]);
            return true;
        }
        if (!PyUnicode_Check(object) || PyUnicode_GetLength(object) != 1) return false;
        unit = PyUnicode_ReadChar(object, 0);
        if (width > 1) return unit <= highest;
        bool escaped = 0xDC80 <= unit && unit <= 0xDCFF;
        if (escaped) unit -= 0xDC00;
        return escaped || unit < 0x80;
    }

    bool load_rest(PyObject*& object, fr_slot&, Temporaries&) const override {
        if (PyLong_Check(object))
            PyErr_Format(PyExc_OverflowError, "the integer is out of range: it must be from %lld to %lld", lowest,
                         highest);
        else
            PyErr_Format(PyExc_ValueError, "the text must be a single character that fits in %zu byte(s)", width);
        return false;
    }

    PyObject* finish(Outcome& outcome) const override {
        if (width > 1) return PyUnicode_FromOrdinal(outcome.slots->fr_int);
        char unit = outcome.slots->fr_int;
        return static_cast<PyObject*>(decode_text(&unit, 1, 1));
    }
};

PyObject* text_converter(PyObject*, PyObject* args) {
    int width, refuses_nul, nullable, tie, gives_bytes = false;
    Py_ssize_t capacity;
    if (!PyArg_ParseTuple(args, "ippni|p", &width, &refuses_nul, &nullable, &capacity, &tie, &gives_bytes))
        return nullptr;
    auto* text = new Text;
    text->width = width;
    text->refuses_nul = refuses_nul;
    text->nullable = nullable;
    text->capacity = capacity;
    text->tie = tie;
    text->description = "a str";
    text->gives_bytes = gives_bytes;
    text->result_shape = gives_bytes ? Shape::other : Shape::text;
    text->family = Converter::Family::text;
    if (width == 1 && !refuses_nul && !capacity) {
        text->shape = Shape::text;
        text->exact_type = &PyUnicode_Type;
    }
    return publish(text);
}

PyObject* character_converter(PyObject*, PyObject* args) {
    int width, is_signed, tie;
    if (!PyArg_ParseTuple(args, "ipi", &width, &is_signed, &tie)) return nullptr;
    auto* character = new Character;
    character->width = width;
    character->highest = width == 4 ? 0x10FFFF : (1LL << (8 * width - is_signed)) - 1;
    character->lowest = width == 1 && is_signed ? -128 : 0;
    character->tie = tie;
    return publish(character);
}

PyMethodDef makers[] = {
    {"text", text_converter, METH_VARARGS, nullptr},
    {"character", character_converter, METH_VARARGS, nullptr},
    {},
};

}  // namespace

void* decode_text(const void* data, size_t count, size_t width) {
    auto* bytes = static_cast<const char*>(data);
    regain_gil();
    int order = native_order;
    if (!data) return Py_NewRef(Py_None);
    if (width == 1) return decode_narrow(bytes, count);
    if (width == 2) return PyUnicode_DecodeUTF16(bytes, count * 2, "surrogatepass", &order);
    return PyUnicode_DecodeUTF32(bytes, count * 4, "surrogatepass", &order);
}

bool init_text(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
