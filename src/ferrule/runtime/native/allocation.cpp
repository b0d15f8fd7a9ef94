// Native arrays and blocks that Python asks for.
#include <cstring>
#include <memory>

#include "function.h"
#include "ownership.h"
#include "parts.h"

namespace ferrule {
namespace {

// Null, or a C++ exception, if it can't be had.
void* construct_elements(Class* cls, size_t count, Storage storage) {
    fr_slot slots[2];
    size_t bytes = count * cls->size;
    if (storage == Storage::array) {
        slots[1].fr_uint = count;
        cls->new_array(slots);
        return slots->fr_ptr;
    }
    if (storage != Storage::raw_array) {
        // calloc has no thread cache, but it knows which large blocks are zero already.
        if (bytes > 1024) return calloc(bytes, 1);
        void* block = malloc(bytes + !bytes);
        asm("" : "+r"(block));  // or the compiler makes it a calloc again
        return block ? std::memset(block, 0, bytes) : nullptr;
    }
    std::unique_ptr<char, void (*)(void*)> elements(static_cast<char*>(::operator new[](bytes)), ::operator delete[]);
    slots->fr_ptr = elements.get();
    slots[1].fr_uint = count;
    cls->new_array(slots);
    return elements.release();
}

// Makes `self`, which is null, the owner of `count` new elements.
bool allocate_into(Instance* self, Py_ssize_t count, Storage storage) {
    Class* cls = self->cls();
    Py_ssize_t bytes;
    if (count < 0) return PyErr_Format(PyExc_ValueError, "a size can't be negative: %zd", count);
    if (__builtin_mul_overflow(count, cls->size, &bytes)) return PyErr_NoMemory();
    if (!may_allocate(bytes)) return false;
    try {
        self->address = static_cast<char*>(construct_elements(cls, count, storage));
    } catch (...) {
        return raise_current_exception(cls->source);
    }
    if (!self->address) return PyErr_NoMemory();
    set_size(self, count, count);
    take_ownership(self, storage, bytes);
    return true;
}

PyObject* new_elements(Class* cls, Py_ssize_t count, Storage storage) {
    Owned self(as_object(new_view(cls, nullptr, 0)));
    return self && allocate_into(as_instance(self), count, storage) ? announce(self.release()) : nullptr;
}

PyObject* new_array(PyObject*, PyObject* const* args, Py_ssize_t given) {
    Class* cls;
    Py_ssize_t count;
    if (given != 2) return PyErr_Format(PyExc_TypeError, "array() takes a class and a count");
    if (!parse_class(args[0], &cls) || !read_index(args[1], count)) return nullptr;
    if (cls->element || cls->type == pointer_type) return new_elements(cls, count, Storage::block);
    if (!cls->new_array)
        return PyErr_Format(PyExc_TypeError, "an array of %s needs a public default constructor", cls->type->tp_name);
    return new_elements(cls, count, cls->is_inline ? Storage::raw_array : Storage::array);
}

// For a typed pointer's __init__.
PyObject* allocate_in(PyObject*, PyObject* args) {
    Instance* self;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(args, "O&n", parse_instance, &self, &count)) return nullptr;
    if (self->address || self->flags & HAS_EXTRA)
        return PyErr_Format(PyExc_TypeError, "this %s is already constructed", Py_TYPE(self)->tp_name);
    return allocate_into(self, count, Storage::block) ? announce(Py_NewRef(self)) : nullptr;
}

PyObject* new_block(PyObject*, PyObject* size) {
    Py_ssize_t bytes = PyNumber_AsSsize_t(size, PyExc_MemoryError);
    return bytes == -1 && PyErr_Occurred() ? nullptr : new_elements(class_of(pointer_type), bytes, Storage::malloced);
}

// The block from Pointer.malloc that starts where `object` points, or None.
PyObject* find_block(PyObject*, PyObject* object) {
    Instance *self, *found = nullptr;
    if (!parse_instance(object, &self)) return nullptr;
    auto consider = [&](Instance* each) {
        if (each->flags & OWNS && each->storage == Storage::malloced &&
            (each == self || each->need_extra().allocation == self->address))
            found = each;
    };
    consider(self);
    for_each_owner(self, consider);
    return Py_NewRef(found ? as_object(found) : Py_None);
}

PyObject* fill_buffer(PyObject*, PyObject* args) {
    Py_buffer buffer;
    unsigned char value;
    if (!PyArg_ParseTuple(args, "w*b", &buffer, &value)) return nullptr;
    std::memset(buffer.buf, value, buffer.len);
    PyBuffer_Release(&buffer);
    Py_RETURN_NONE;
}

PyMethodDef functions[] = {
    {"array", as_method(new_array), METH_FASTCALL,
     "array(cls, count, /)\n--\n\nMakes `count` default-constructed objects, and gives the pointer that owns them."},
    {"allocate_in", allocate_in, METH_VARARGS, nullptr},
    {"new_block", new_block, METH_O, nullptr},
    {"find_block", find_block, METH_O, nullptr},
    {"fill_buffer", fill_buffer, METH_VARARGS, nullptr},
    {},
};

}  // namespace

PyObject* construct_typed(PyObject* type, PyObject* const* args, size_t flagged_count, PyObject* names) {
    Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    long long size;
    if (LIKELY(count == 1 && !names && PyLong_CheckExact(*args) && read_small_int(*args, size)))
        return new_elements(class_of(reinterpret_cast<PyTypeObject*>(type)), size, Storage::block);
    Owned self(as_object(new_view(class_of(reinterpret_cast<PyTypeObject*>(type)), nullptr, 0)));
    Owned initialise(self ? PyObject_GetAttrString(self, "__init__") : nullptr);
    return initialise && Owned(PyObject_Vectorcall(initialise, args, count, names)) ? self.release() : nullptr;
}

bool init_allocation(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace ferrule
