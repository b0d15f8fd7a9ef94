// Converters through which no value crosses.
#include "converter.h"
#include "parts.h"

namespace ferrule {
namespace {

struct Deleted final : Converter {
    bool prepare(Outcome&) const override {
        return PyErr_Format(PyExc_TypeError, "C++ has deleted the overload for these arguments");
    }
};

struct Nothing final : Converter {
    Nothing() {
        description = "None";
        result_shape = Shape::none;
    }
    Cost fit(const Argument& argument) const override { return argument.object == Py_None ? 0 : wrong_type; }
    bool load_plain(PyObject* object, fr_slot& slot) const override {
        slot.fr_ptr = nullptr;
        return object == Py_None;
    }
};

// Stands for `self` where C++ doesn't need it, and gives it back where Python does (`+=`).
struct Self final : Converter {
    Cost fit(const Argument&) const override { return 1; }
    bool load_plain(PyObject*, fr_slot&) const override { return true; }
    PyObject* finish(Outcome& outcome) const override { return Py_NewRef(outcome.self); }
};

template <class T> PyObject* simple_converter(PyObject*, PyObject*) { return publish(new T); }

PyMethodDef makers[] = {
    {"none", simple_converter<Nothing>, METH_NOARGS, nullptr},
    {"deleted", simple_converter<Deleted>, METH_NOARGS, nullptr},
    {"self", simple_converter<Self>, METH_NOARGS, nullptr},
    {"refusing", simple_converter<Converter>, METH_NOARGS, nullptr},
    {},
};

}  // namespace

bool init_placeholders(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
