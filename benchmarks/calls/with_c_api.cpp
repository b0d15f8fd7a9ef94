// The floor: written against CPython's C API, with the checks that a careful author would make.
#include <Python.h>
#include <structmember.h>

#include <climits>

#include "subject.h"

namespace {

struct Boxed {
    PyObject_HEAD
    Vec value;
};
PyTypeObject vec_type = {PyVarObject_HEAD_INIT(nullptr, 0)};

Vec& vec(PyObject* object) { return reinterpret_cast<Boxed*>(object)->value; }
bool is_vec(PyObject* object) {
    return PyObject_TypeCheck(object, &vec_type) || PyErr_Format(PyExc_TypeError, "expected a Vec");
}
bool counts(Py_ssize_t given, Py_ssize_t wanted) {
    return given == wanted || PyErr_Format(PyExc_TypeError, "expected %zd arguments", wanted);
}

bool read(PyObject* object, long& value) { return (value = PyLong_AsLong(object)) != -1 || !PyErr_Occurred(); }
bool read(PyObject* object, int& value) {
    long wide;
    return read(object, wide) && ((value = wide) == wide || PyErr_Format(PyExc_OverflowError, "too large"));
}
bool read(PyObject* object, double& value) {
    value = PyFloat_CheckExact(object) ? PyFloat_AS_DOUBLE(object) : PyFloat_AsDouble(object);
    return value != -1 || !PyErr_Occurred();
}

PyObject* boxed(const Vec& value) {
    Boxed* made = PyObject_New(Boxed, &vec_type);
    if (made) made->value = value;
    return reinterpret_cast<PyObject*>(made);
}

template <int (*function)(int, int)> PyObject* of_two_ints(PyObject*, PyObject* const* args, Py_ssize_t count) {
    int a, b;
    return counts(count, 2) && read(args[0], a) && read(args[1], b) ? PyLong_FromLong(function(a, b)) : nullptr;
}

PyObject *name_a, *name_b;

PyObject* add_by_name(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* names) {
    if (!counts(count + (names ? PyTuple_GET_SIZE(names) : 0), 2)) return nullptr;
    PyObject* placed[2] = {};
    for (Py_ssize_t i = 0; i < 2; ++i) {
        PyObject* name = i < count ? nullptr : PyTuple_GET_ITEM(names, i - count);
        if (!name || name == name_a || name == name_b) placed[name ? name == name_b : i] = args[i];
    }
    return placed[0] && placed[1] ? of_two_ints<add>(nullptr, placed, 2) : PyErr_Format(PyExc_TypeError, "wrong names");
}

PyObject* call_mix(PyObject*, PyObject* const* args, Py_ssize_t count) {
    int a, b;
    long c;
    double d, e, f;
    bool ok = counts(count, 6) && read(args[0], a) && read(args[1], b) && read(args[2], c) && read(args[3], d) &&
              read(args[4], e) && read(args[5], f);
    return ok ? PyFloat_FromDouble(mix(a, b, c, d, e, f)) : nullptr;
}

template <int (*function)(const std::string&)> PyObject* of_text(PyObject*, PyObject* text) {
    Py_ssize_t size;
    const char* data = PyUnicode_AsUTF8AndSize(text, &size);
    try {
        return data ? PyLong_FromLong(function(std::string(data, size))) : nullptr;
    } catch (const std::bad_alloc&) {
        return PyErr_NoMemory();
    }
}

PyObject* call_pick(PyObject*, PyObject* value) {
    int number;
    if (PyLong_Check(value)) return read(value, number) ? PyLong_FromLong(pick(number)) : nullptr;
    if (PyUnicode_Check(value)) return of_text<pick>(nullptr, value);
    if (PyFloat_CheckExact(value)) return PyLong_FromLong(pick(PyFloat_AS_DOUBLE(value)));
    return is_vec(value) ? PyLong_FromLong(pick(vec(value))) : nullptr;
}

PyObject* call_nothing(PyObject*, PyObject* const*, Py_ssize_t count) {
    return counts(count, 0) ? (nothing(), Py_NewRef(Py_None)) : nullptr;
}

PyObject* construct(PyObject*, PyObject* const* args, size_t count, PyObject* names) {
    double x, y;
    bool ok = counts(names ? -1 : PyVectorcall_NARGS(count), 2) && read(args[0], x) && read(args[1], y);
    return ok ? boxed(Vec(x, y)) : nullptr;
}

PyObject* norm2(PyObject* self, PyObject*) { return PyFloat_FromDouble(vec(self).norm2()); }
PyObject* dot(PyObject* self, PyObject* other) {
    return is_vec(other) ? PyFloat_FromDouble(vec(self).dot(vec(other))) : nullptr;
}
PyObject* plus(PyObject* self, PyObject* other) { return is_vec(other) ? boxed(vec(self).plus(vec(other))) : nullptr; }

template <class F> PyCFunction any(F function) { return (PyCFunction)(void (*)())function; }

PyMethodDef methods[] = {{"norm2", norm2, METH_NOARGS}, {"dot", dot, METH_O}, {"plus", plus, METH_O}, {}};
PyMemberDef members[] = {{"x", T_DOUBLE, offsetof(Boxed, value.x)}, {}};
PyMethodDef functions[] = {
    {"nothing", any(call_nothing), METH_FASTCALL},
    {"add", any(of_two_ints<add>), METH_FASTCALL},
    {"add_by_name", any(add_by_name), METH_FASTCALL | METH_KEYWORDS},
    {"mix", any(call_mix), METH_FASTCALL},
    {"length", of_text<length>, METH_O},
    {"pick", call_pick, METH_O},
    {},
};
PyMethodDef nested[] = {{"f", any(of_two_ints<ns::f>), METH_FASTCALL}, {}};
PyModuleDef outer = {PyModuleDef_HEAD_INIT, "with_c_api", nullptr, -1, functions};
PyModuleDef inner = {PyModuleDef_HEAD_INIT, "ns", nullptr, -1, nested};

}  // namespace

PyMODINIT_FUNC PyInit_with_c_api() {
    name_a = PyUnicode_InternFromString("a"), name_b = PyUnicode_InternFromString("b");
    vec_type.tp_name = "with_c_api.Vec";
    vec_type.tp_basicsize = sizeof(Boxed);
    vec_type.tp_new = PyType_GenericNew;
    vec_type.tp_vectorcall = construct;
    vec_type.tp_methods = methods;
    vec_type.tp_members = members;
    PyObject* module = PyModule_Create(&outer);
    bool failed = !module || PyModule_AddType(module, &vec_type) || PyModule_AddObject(module, "ns", PyModule_Create(&inner));
    return failed ? nullptr : module;
}
