// `Ref`, the cell for an output parameter.
#pragma once
#include "cpython.h"

namespace ferrule {

extern PyTypeObject ref_type;

struct Ref {
    PyObject_HEAD
    PyObject* value;
    PyObject* box;  // the C++ variable of the last call, which C++ may still point to
};

PyObject* new_ref(PyObject* value);

inline Ref* as_ref(PyObject* object) { return Py_TYPE(object) == &ref_type ? reinterpret_cast<Ref*>(object) : nullptr; }
inline PyObject* value_of(Ref* ref) { return ref->value ? ref->value : Py_None; }

}  // namespace ferrule
