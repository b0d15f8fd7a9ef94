// Python's own objects, where a preset has them serve for C++ types.
#include <algorithm>

#include "converter.h"
#include "parts.h"

namespace ferrule {
namespace {

auto& python_types = *new std::vector<PyTypeObject*>;
PyObject* accepts_name;

// The slot has the object itself, for the preset's C++ to open or make.
struct PythonObject final : Converter {
    Cost fit(const Argument& argument) const override {
        return PyObject_TypeCheck(argument.object, exact_type) ? 0 : wrong_type;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        slot.fr_ptr = object;
        return PyObject_TypeCheck(object, exact_type);
    }

    PyObject* finish(Outcome& outcome) const override { return static_cast<PyObject*>(outcome.slots->fr_ptr); }
};

PyObject* python_object_converter(PyObject*, PyObject* args) {
    PythonObject spec;
    if (!PyArg_ParseTuple(args, "O!", &PyType_Type, &spec.exact_type)) return nullptr;
    Py_INCREF(spec.exact_type);
    spec.description = spec.exact_type->tp_name;
    if (!std::count(python_types.begin(), python_types.end(), spec.exact_type)) python_types.push_back(spec.exact_type);
    return publish(new PythonObject(spec));
}

PyMethodDef makers[] = {{"python_object", python_object_converter, METH_VARARGS, nullptr}, {}};

}  // namespace

bool stands_for_cpp_object(PyObject* object) {
    return std::any_of(python_types.begin(), python_types.end(),
                       [&](auto* type) { return PyObject_TypeCheck(object, type); });
}

PyObject* acceptor_of(PyTypeObject* type, PyObject* object) {
    PyObject *table = PyDict_GetItem(type->tp_dict, accepts_name), *accepted, *function;
    for (Py_ssize_t at = 0; table && PyDict_Check(table) && PyDict_Next(table, &at, &accepted, &function);)
        if (PyType_Check(accepted) && PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(accepted)))
            return function;
    return nullptr;
}

bool load_accepted(const Converter& converter, PyObject*& object, fr_slot& slot, Temporaries& temporaries) {
    Owned function(Py_NewRef(acceptor_of(converter.exact_type, object)));
    PyObject* made = temporaries.add(PyObject_CallFunctionObjArgs(function, converter.exact_type, object, nullptr));
    return made &&
           (converter.load_plain(object = made, slot) || converter.Converter::load_rest(made, slot, temporaries));
}

bool init_foreign(PyObject* module) {
    return (accepts_name = PyUnicode_InternFromString("__accepts__")) && add_converter_makers(module, makers);
}

}  // namespace ferrule
