// Helpers for CPython's public API.
#pragma once
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#ifdef Py_GIL_DISABLED
#error "ferrule doesn't support free-threaded Python yet"
#endif

#include <stddef.h>

#include <cstdint>
#include <cstring>
#include <iterator>
#include <utility>

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))

namespace ferrule {

// Owns one reference.
class Owned {
public:
    explicit Owned(PyObject* object = nullptr) : object_(object) {}
    Owned(Owned&& other) noexcept : object_(other.release()) {}
    Owned& operator=(Owned&& other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Owned() { Py_XDECREF(object_); }
    operator PyObject*() const { return object_; }
    PyObject* get() const { return object_; }
    PyObject* release() { return std::exchange(object_, nullptr); }

private:
    PyObject* object_;
};

// Sets the current error aside, for code that must run without one.
class SavedError {
public:
    SavedError() { PyErr_Fetch(&type_, &value_, &traceback_); }
    SavedError(const SavedError&) = delete;
    ~SavedError() { PyErr_Restore(type_, value_, traceback_); }

private:
    PyObject *type_, *value_, *traceback_;
};

template <class T> PyObject* as_object(T* object) { return reinterpret_cast<PyObject*>(object); }
template <class F> PyCFunction as_method(F function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// Returns a borrowed reference from the class's MRO without calling a descriptor, or null. Never raises.
// From 3.12 on, the attributes of builtin types aren't found.
inline PyObject* find_class_attribute(PyTypeObject* type, PyObject* name) {
    for (Py_ssize_t i = 0; type->tp_mro && i < PyTuple_GET_SIZE(type->tp_mro); ++i) {
        PyObject* members = reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(type->tp_mro, i))->tp_dict;
        if (PyObject* member = members ? PyDict_GetItem(members, name) : nullptr) return member;
    }
    return nullptr;
}

// An `O&` converter, for addresses that the Python half passes as ints.
inline int parse_address(PyObject* number, void* target) {
    void* address = PyLong_AsVoidPtr(number);
    *static_cast<void**>(target) = address;
    return address || !PyErr_Occurred();
}

inline bool add_type(PyObject* module, PyTypeObject& type) {
    const PyVarObject header[] = {PyVarObject_HEAD_INIT(Py_TYPE(&type), 0)};
    type.ob_base = *header;
    return PyModule_AddType(module, &type) == 0;
}

}  // namespace ferrule
