// Pointers to numbers, `void*` and spans, as arguments. The memory is used in place, or refused.
#include "buffers.h"

#include <cstring>

#include "parts.h"

namespace ferrule {
namespace {

struct BufferLock {
    PyObject_HEAD
    Py_buffer buffer;
};

PyTypeObject lock_type;

void unlock(PyObject* lock) {
    PyBuffer_Release(&reinterpret_cast<BufferLock*>(lock)->buffer);
    PyObject_Free(lock);
}

// What an argument offers.
struct Memory {
    char* address = nullptr;
    Py_ssize_t bytes = unknown;
    char kind = 0;  // as from number_kind, or 'v' for untyped memory
    size_t item_size = 1;
    bool is_const = false, is_contiguous = true, is_swapped = false;
    const Class* cls = nullptr;
    bool needs_lock = false;  // the address is invalid once the buffer is released
};

enum class Verdict { fits, wrong_type, unusable, wrong_element, swapped, strided, read_only, misaligned, wrong_length };

// Searches a format of the struct module, in which a field's name stands between colons.
bool has_object_field(const char* format) {
    bool is_in_name = false;
    for (; *format; ++format) {
        is_in_name ^= *format == ':';
        // ctypes allows a colon in a name, and always writes the byte order.
        if ((*format == 'O' && !is_in_name) || !std::strncmp(format, "<O:", 3)) return true;
    }
    return false;
}

// Whether the memory stays valid after PyBuffer_Release, until Python code runs.
// It may instead belong to a temporary that `__buffer__` returned, or be freed or written back on release.
bool outlives_release(PyObject* exporter, const Py_buffer& buffer) {
    PyTypeObject* type = Py_TYPE(exporter);
    if (buffer.obj != exporter) return false;
    // These only count their exports.
    return !type->tp_as_buffer->bf_releasebuffer || type == &PyByteArray_Type || type == &PyMemoryView_Type ||
           (type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE && !std::strcmp(type->tp_name, "array.array"));
}

Memory describe(const Py_buffer& buffer) {
    const char* format = buffer.format ? buffer.format : "B";
    Memory memory{static_cast<char*>(buffer.buf), buffer.len, 0, static_cast<size_t>(buffer.itemsize),
                  buffer.readonly != 0};
    memory.is_contiguous = PyBuffer_IsContiguous(&buffer, 'C');
    memory.is_swapped = buffer.itemsize > 1 && (PY_LITTLE_ENDIAN ? *format == '>' || *format == '!' : *format == '<');
    format += std::strspn(format, "@=<>!");
    memory.kind = has_object_field(format) ? 'O' : *format && !format[1] ? number_kind(*format) : 0;
    return memory;
}

Memory describe(Instance* self) {
    const Class* cls = self->cls();
    Py_ssize_t count = self->remaining();
    char kind = cls->type == pointer_type ? 'v' : number_kind(cls->code);
    Py_ssize_t bytes = count == unknown || !cls->size ? unknown : count * static_cast<Py_ssize_t>(cls->size);
    return {self->address, bytes, kind, cls->size, (self->flags & CONST) != 0, true, false, cls};
}

struct BufferArgument final : Converter {
    char kind;  // 'v' for void; 0 for a span of `cls`
    Py_ssize_t item_size, fewest;
    int mutates, nullable, is_span, is_lasting;

    bool is_bytes() const { return item_size == 1 && (kind == 'i' || kind == 'u'); }

    Verdict judge(const Memory& memory) const {
        bool same =
            kind ? memory.kind == kind && memory.item_size == static_cast<size_t>(item_size) : memory.cls == cls;
        bool any_bytes = is_bytes() && memory.item_size == 1 && (memory.kind == 'i' || memory.kind == 'u');
        bool untyped = (kind == 'v' && memory.kind != 'O') || (kind && memory.kind == 'v');
        if (!same && !any_bytes && !untyped)
            return memory.cls && !memory.kind ? Verdict::wrong_type : Verdict::wrong_element;
        if (memory.is_swapped && kind != 'v') return Verdict::swapped;
        if (!memory.is_contiguous) return Verdict::strided;
        if (memory.is_const && mutates) return Verdict::read_only;
        if (kind && memory.bytes && reinterpret_cast<uintptr_t>(memory.address) % item_size) return Verdict::misaligned;
        if (memory.bytes == unknown) return is_span ? Verdict::wrong_length : Verdict::fits;
        Py_ssize_t count = memory.bytes / item_size;
        return count < fewest || (is_span && fewest && count != fewest) ? Verdict::wrong_length : Verdict::fits;
    }

    // The buffer is released at once, so `memory` is valid only until Python code runs, or not at all if it needs a
    // lock.
    Verdict inspect(PyObject* object, Memory& memory) const {
        if (object == Py_None) return nullable ? Verdict::fits : Verdict::wrong_type;
        if (is_instance(object)) {
            Instance* self = as_instance(object);
            bool live = is_live(self);
            Verdict verdict = judge(memory = describe(self));
            if (live || verdict == Verdict::wrong_type) return verdict;
            return nullable && is_plainly_null(self) ? Verdict::fits : Verdict::unusable;
        }
        if (PyUnicode_Check(object) && is_bytes() && !mutates && !is_span) {
            memory.address = const_cast<char*>(PyUnicode_AsUTF8AndSize(object, &memory.bytes));
            if (!memory.address) PyErr_Clear();
            return memory.address ? Verdict::fits : Verdict::wrong_type;
        }
        Py_buffer buffer;
        if (!kind || !PyObject_CheckBuffer(object)) return Verdict::wrong_type;
        if (PyObject_GetBuffer(object, &buffer, PyBUF_RECORDS_RO)) {
            PyErr_Clear();
            return Verdict::wrong_type;
        }
        memory = describe(buffer);
        memory.needs_lock = !outlives_release(object, buffer);
        bool is_scalar = !buffer.ndim && buffer.readonly;  // NumPy's numbers export themselves
        PyBuffer_Release(&buffer);
        return is_scalar ? Verdict::wrong_type : judge(memory);
    }

    Cost fit(const Argument& argument) const override {
        Memory memory;
        Verdict verdict = inspect(argument.object, memory);
        if (verdict != Verdict::fits) return verdict == Verdict::wrong_type ? wrong_type : wrong_value;
        bool is_text = PyBytes_Check(argument.object) || PyUnicode_Check(argument.object);
        if (argument.object == Py_None || (memory.kind == kind && !is_text)) return tie;
        return tie + (kind == 'v' ? 2 * conversion : promotion);
    }

    void fill(const Memory& memory, fr_slot& slot) const {
        slot.fr_ptr = memory.address;
        slot.fr_size = !memory.address ? 0 : memory.bytes == unknown ? unknown : memory.bytes / item_size;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        Memory memory;
        if ((is_lasting && is_lockable(object)) || inspect(object, memory) != Verdict::fits || memory.needs_lock)
            return false;
        fill(memory, slot);
        return true;
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        Memory memory;
        Verdict verdict = inspect(object, memory);
        if (verdict != Verdict::fits) return explain(verdict, object, memory);
        PyObject* lock = temporaries.add(lock_buffer(object));
        if (!lock) return false;
        // An exporter may return other memory each time.
        if ((verdict = judge(memory = describe(buffer_of(lock)))) != Verdict::fits)
            return explain(verdict, object, memory);
        fill(memory, slot);
        object = lock;
        return true;
    }

    static std::string name_of(char kind, size_t size) {
        const char* family = kind == 'i' ? "int" : kind == 'u' ? "uint" : kind == 'f' ? "float" : nullptr;
        return family        ? family + std::to_string(8 * size)
               : kind == '?' ? "bool"
               : kind == 'P' ? "pointers"
               : kind == 'O' ? "Python objects"
                             : "another type";
    }

    bool explain(Verdict verdict, PyObject* object, const Memory& memory) const {
        const char* reason = verdict == Verdict::swapped      ? "isn't in this machine's byte order"
                             : verdict == Verdict::strided    ? "isn't contiguous in C order"
                             : verdict == Verdict::read_only  ? "is read-only, and the call may write to it"
                             : verdict == Verdict::misaligned ? "isn't aligned"
                                                              : nullptr;
        if (verdict == Verdict::unusable)
            raise_unusable(object);
        else if (reason)
            PyErr_Format(PyExc_TypeError, "the memory of this %s %s", Py_TYPE(object)->tp_name, reason);
        else if (verdict != Verdict::wrong_length)
            PyErr_Format(PyExc_TypeError, "expected elements of %s, got a %s of %s",
                         kind == 'v' ? "plain data"
                         : kind      ? name_of(kind, item_size).c_str()
                                     : cls->type->tp_name,
                         Py_TYPE(object)->tp_name, name_of(memory.kind, memory.item_size).c_str());
        else if (memory.bytes == unknown)
            PyErr_SetString(PyExc_ValueError, "the size of this pointer is unknown: set its capacity");
        else
            PyErr_Format(PyExc_ValueError, "expected %zd element(s), got %zd", fewest, memory.bytes / item_size);
        return false;
    }
};

PyObject* buffer_converter(PyObject*, PyObject* args) {
    BufferArgument spec;
    if (!PyArg_ParseTuple(args, "bnnppppL|O&", &spec.kind, &spec.item_size, &spec.fewest, &spec.mutates, &spec.nullable,
                          &spec.is_span, &spec.is_lasting, &spec.tie, parse_class, &spec.cls))
        return nullptr;
    if (spec.cls) spec.item_size = spec.cls->size;
    spec.borrows_buffer = true;
    spec.description = "a pointer or a buffer";
    return publish(new BufferArgument(spec));
}

PyMethodDef makers[] = {{"buffer", buffer_converter, METH_VARARGS, nullptr}, {}};

}  // namespace

char number_kind(char code) {
    if (!code) return 0;
    if (std::strchr("bhilqncuw", code)) return 'i';
    if (std::strchr("BHILQN", code)) return 'u';
    if (std::strchr("efdg", code)) return 'f';
    return code == '?' || code == 'P' ? code : 0;
}

PyObject* lock_buffer(PyObject* exporter) {
    BufferLock* lock = PyObject_New(BufferLock, &lock_type);
    if (!lock) return nullptr;
    lock->buffer.obj = nullptr;
    Owned held(as_object(lock));
    if (PyObject_GetBuffer(exporter, &lock->buffer, PyBUF_RECORDS_RO)) return nullptr;
    const Py_buffer& buffer = lock->buffer;
    if (describe(buffer).kind == 'O')
        return PyErr_Format(PyExc_TypeError, "this %s holds Python objects", Py_TYPE(exporter)->tp_name);
    if (PyBuffer_IsContiguous(&buffer, 'C')) return held.release();
    return PyErr_Format(PyExc_TypeError, "the memory of this %s isn't contiguous in C order",
                        Py_TYPE(exporter)->tp_name);
}

bool has_elements_of(const Py_buffer& buffer, char kind, size_t size) {
    Memory memory = describe(buffer);
    return buffer.ndim == 1 && memory.is_contiguous && !memory.is_swapped &&
           reinterpret_cast<uintptr_t>(buffer.buf) % size == 0 && memory.kind == kind && memory.item_size == size;
}

bool has_elements_of(PyObject* exporter, char kind, size_t size) {
    Py_buffer buffer;
    if (!PyObject_CheckBuffer(exporter)) return false;
    if (PyObject_GetBuffer(exporter, &buffer, PyBUF_RECORDS_RO)) return PyErr_Clear(), false;
    bool matches = has_elements_of(buffer, kind, size);
    PyBuffer_Release(&buffer);
    return matches;
}

bool is_buffer_lock(PyObject* object) { return Py_TYPE(object) == &lock_type; }

const Py_buffer& buffer_of(PyObject* lock) { return reinterpret_cast<BufferLock*>(lock)->buffer; }

bool init_buffers(PyObject* module) {
    lock_type.tp_name = "ferrule.BufferLock";
    lock_type.tp_basicsize = sizeof(BufferLock);
    lock_type.tp_flags = Py_TPFLAGS_DEFAULT;
    lock_type.tp_dealloc = unlock;
    return add_type(module, lock_type) && add_converter_makers(module, makers);
}

}  // namespace ferrule
