// Python's buffers, as memory for C++.
#pragma once
#include "converter.h"

namespace ferrule {

// An object that keeps a contiguous buffer from being freed or resized. Unlike a memoryview, nothing can release it.
PyObject* lock_buffer(PyObject* exporter);
// Whether it exports memory that Python code could free or resize.
inline bool is_lockable(PyObject* object) {
    return !is_instance(object) && !PyBytes_CheckExact(object) && PyObject_CheckBuffer(object);
}
bool is_buffer_lock(PyObject* object);
const Py_buffer& buffer_of(PyObject* lock);

// Whether it exports one row of exactly these numbers.
bool has_elements_of(PyObject* exporter, char kind, size_t size);
bool has_elements_of(const Py_buffer& buffer, char kind, size_t size);

// For a code of the struct module: 'i' or 'u' for integers, 'f', '?', 'P', or 0 for anything else.
char number_kind(char code);

}  // namespace ferrule
