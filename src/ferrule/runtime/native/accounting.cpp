#include "accounting.h"

#include "parts.h"

namespace ferrule {

Totals totals;
bool is_watched;

namespace {

// Asking the system for the resident size costs as much as a thousand small allocations.
constexpr size_t bytes_between_physical_checks = 64 << 10;

PyObject *limit_hook, *scope_hook;
size_t max_bytes = SIZE_MAX, unchecked_bytes;
bool has_physical_limit;

void replace_hook(PyObject*& hook, PyObject* value) {
    Py_XSETREF(hook, value == Py_None ? nullptr : Py_NewRef(value));
    is_watched = limit_hook || scope_hook;
}

PyObject* watch_limits(PyObject*, PyObject* args) {
    PyObject* hook;
    Py_ssize_t most;
    int physical;
    if (!PyArg_ParseTuple(args, "Onp", &hook, &most, &physical)) return nullptr;
    max_bytes = most;
    has_physical_limit = physical;
    unchecked_bytes = bytes_between_physical_checks;
    replace_hook(limit_hook, hook);
    Py_RETURN_NONE;
}

PyObject* watch_owners(PyObject*, PyObject* hook) {
    replace_hook(scope_hook, hook);
    Py_RETURN_NONE;
}

PyObject* get_totals(PyObject*, PyObject*) { return Py_BuildValue("nn", totals.bytes, totals.count); }

PyMethodDef functions[] = {
    {"watch_limits", watch_limits, METH_VARARGS, nullptr},
    {"watch_owners", watch_owners, METH_O, nullptr},
    {"totals", get_totals, METH_NOARGS, nullptr},
    {},
};

}  // namespace

bool check_limits(size_t bytes) {
    bool is_due = has_physical_limit && (unchecked_bytes += bytes) >= bytes_between_physical_checks;
    if (!limit_hook || (!is_due && totals.bytes + bytes <= max_bytes)) return true;
    Owned hook(Py_NewRef(limit_hook));
    if (!Owned(PyObject_CallFunction(hook, "n", bytes))) return false;
    unchecked_bytes = 0;
    return true;
}

bool offer_to_scopes(PyObject* owner) {
    return !scope_hook || Owned(PyObject_CallOneArg(Owned(Py_NewRef(scope_hook)), owner));
}

bool init_accounting(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace ferrule
