// The hot half of the typed pointers: indexing, the buffer protocol, and addresses as elements.
#include <cstring>

#include "buffers.h"
#include "lifetimes.h"
#include "ownership.h"
#include "parts.h"
#include "views.h"

namespace ferrule {
namespace {

ClassObject typed_class_object;
PyTypeObject& typed_type = typed_class_object.heap.ht_type;

// Null means that an error is set.
ALWAYS_INLINE char* element_at(Instance* self, Py_ssize_t index) {
    if (UNLIKELY(!is_live(self) || !self->cls()->element))
        return reinterpret_cast<char*>(raise_unusable(as_object(self)));
    Py_ssize_t count = self->remaining(), at = index < 0 && count != unknown ? index + count : index;
    if (LIKELY(at >= 0 && (at < count || count == unknown))) return self->address + at * self->cls()->size;
    PyErr_Format(PyExc_IndexError, "index %zd is outside this %s", index, Py_TYPE(self)->tp_name);
    return nullptr;
}

// The elements of a PointerPointer are plain pointers, each of which keeps alive what was stored there.
PyObject* read_address(Instance* self, char* place) {
    char* address;
    std::memcpy(&address, place, sizeof address);
    if (!address) Py_RETURN_NONE;
    Owned view(as_object(new_view(class_of(pointer_type), address, UNKNOWN_SIZE)));
    return view && borrow_from(as_instance(view), self, place) ? view.release() : nullptr;
}

__attribute__((noinline)) PyObject* get_any_item(PyObject* object, PyObject* key) {
    Instance* self = as_instance(object);
    Py_ssize_t index;
    if (UNLIKELY(PySlice_Check(key))) return PyObject_CallMethod(object, "_get_slice", "(O)", key);
    char* place = read_index(key, index) ? element_at(self, index) : nullptr;
    if (UNLIKELY(!place)) return nullptr;
    return self->cls()->code == 'P' ? read_address(self, place) : self->cls()->element->read(place);
}

__attribute__((noinline)) int set_any_item(PyObject* object, PyObject* key, PyObject* value) {
    Instance* self = as_instance(object);
    const Converter* element = self->cls()->element;
    if (UNLIKELY(!value || !element || self->flags & CONST)) {
        PyErr_Format(PyExc_TypeError, value ? "this %s is read-only" : "a %s has a fixed size",
                     Py_TYPE(object)->tp_name);
        return -1;
    }
    if (UNLIKELY(PySlice_Check(key)))
        return Owned(PyObject_CallMethod(object, "_set_slice", "OO", key, value)) ? 0 : -1;
    Py_ssize_t index;
    fr_slot slot;
    Temporaries temporaries;
    // Converting can run Python code, so the place is found last.
    if (!read_index(key, index)) return -1;
    if (!element->load_plain(value, slot) && !load_value(*element, value, slot, temporaries, element->description))
        return -1;
    char* place = element_at(self, index);
    if (UNLIKELY(!place)) return -1;
    if (self->cls()->code != 'P') {
        element->write(place, slot);
        return 0;
    }
    std::memcpy(place, &slot.fr_ptr, sizeof slot.fr_ptr);
    return keep(self, Hold::latest, value, place, &typed_type) ? 0 : -1;
}

// The usual case, with no call at all: a small index that is in range. Null leaves it to the general way.
ALWAYS_INLINE char* quick_place(Instance* self, PyObject* key) {
    long long index;
    bool fits = PyLong_CheckExact(key) && read_small_int(key, index) && self->address && self->checked >= closings &&
                index >= 0 && static_cast<size_t>(index) < static_cast<size_t>(self->remaining());
    return LIKELY(fits) ? self->address + index * self->cls()->size : nullptr;
}

PyObject* get_item(PyObject* object, PyObject* key) {
    const Class* cls = as_instance(object)->cls();
    char* place = quick_place(as_instance(object), key);
    if (UNLIKELY(!place || !cls->element || cls->code == 'P')) return get_any_item(object, key);
    return cls->code == 'i' ? make_int(read_unaligned<int>(place)) : cls->element->read(place);
}

int set_item(PyObject* object, PyObject* key, PyObject* value) {
    Instance* self = as_instance(object);
    const Converter* element = self->cls()->element;
    char* place = quick_place(self, key);
    fr_slot slot;
    if (UNLIKELY(!place || !value || !element || self->flags & CONST)) return set_any_item(object, key, value);
    bool is_small = element->shape == Shape::integer && PyLong_CheckExact(value) &&
                    read_small_int(value, slot.fr_int) && element->lowest <= slot.fr_int &&
                    slot.fr_int <= element->highest;
    if (UNLIKELY(!is_small && (self->cls()->code == 'P' || !element->load_plain(value, slot))))
        return set_any_item(object, key, value);
    element->write(place, slot);
    return 0;
}

Py_ssize_t length(PyObject* object) {
    Instance* self = as_instance(object);
    if (!is_live(self))
        raise_unusable(object);
    else if (self->remaining() == unknown)
        PyErr_Format(PyExc_TypeError, "the size of this %s is unknown: set its capacity", Py_TYPE(object)->tp_name);
    else
        return self->remaining();
    return -1;
}

void count_exports(Instance* self, int change) {
    self->need_extra().exports += change;
    for_each_owner(self, [&](Instance* owner) { owner->need_extra().exports += change; });
}

// The position may move while a buffer is out, so each has its own shape.
struct Export {
    Py_ssize_t count;
    char format[2];
};

int get_buffer(PyObject* object, Py_buffer* buffer, int flags) {
    Instance* self = as_instance(object);
    Py_ssize_t count = length(object), size = self->cls()->size;
    buffer->obj = nullptr;
    if (count < 0 || PyBuffer_FillInfo(buffer, object, self->address, count * size, self->flags & CONST, flags))
        return -1;
    auto* details = new Export{count, {self->cls()->code, 0}};
    buffer->internal = details;
    if (flags & PyBUF_FORMAT) {
        buffer->format = details->format;
        buffer->itemsize = size;  // which `strides` points at
        if (buffer->shape) buffer->shape = &details->count;
    }
    count_exports(self, 1);
    return 0;
}

void release_buffer(PyObject* object, Py_buffer* buffer) {
    delete static_cast<Export*>(buffer->internal);
    count_exports(as_instance(object), -1);
}

PyObject* read_string(PyObject*, PyObject* object) {
    if (!is_instance(object) || !is_live(as_instance(object))) return raise_unusable(object);
    Instance* self = as_instance(object);
    size_t size = strnlen(self->address, self->remaining() == unknown ? PY_SSIZE_T_MAX : self->remaining());
    return PyUnicode_DecodeUTF8(self->address, size, "surrogateescape");
}

PyMethodDef functions[] = {{"read_string", read_string, METH_O, nullptr}, {}};
PyMappingMethods mapping = {length, get_item, set_item};
PySequenceMethods sequence = {length};
PyBufferProcs buffer_procedures = {get_buffer, release_buffer};

}  // namespace

bool init_typed_pointers(PyObject* module) {
    typed_class_object.cls = class_of(pointer_type);
    Py_SET_TYPE(&typed_type, &metaclass);
    typed_type.tp_name = "ferrule.IndexedPointer";
    typed_type.tp_base = pointer_type;
    typed_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
    typed_type.tp_as_mapping = &mapping;
    typed_type.tp_as_sequence = &sequence;
    typed_type.tp_as_buffer = &buffer_procedures;
    return add_type(module, typed_type) && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ferrule
