// Converters that hand their work to another one.
#include "converter.h"
#include "parts.h"

namespace ferrule {
namespace {

// The first if it takes this type of argument at all, and otherwise the second.
struct Either final : Converter {
    const Converter *first, *second;

    const Converter& choose(const Argument& argument) const {
        Cost cost = first->fit(argument);
        return cost >= 0 || (cost == wrong_value && second->fit(argument) < 0) ? *first : *second;
    }
    Cost fit(const Argument& argument) const override { return choose(argument).fit(argument); }
    bool load_plain(PyObject* object, fr_slot& slot) const override { return first->load_plain(object, slot); }
    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        return load_directly(choose({object}), object, slot, temporaries);
    }
    bool takes_temporary() const override { return first->takes_temporary(); }
};

// A type that Python code turns into another one first, or makes from another one afterwards.
struct Adapted final : Converter {
    const Converter* inner;
    PyObject* adapter;

    Cost fit(const Argument& argument) const override {
        Owned verdict(PyObject_CallMethod(adapter, "fit", "(O)", argument.object));
        if (!verdict) return PyErr_Clear(), wrong_value;
        return verdict == Py_None           ? wrong_type
               : PyLong_AsLong(verdict) < 0 ? wrong_value
                                            : PyLong_AsLong(verdict) * conversion + 1;
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        object = temporaries.add(PyObject_CallMethod(adapter, "to_cpp", "(O)", object));
        return object && load_value(*inner, object, slot, temporaries, inner->description);
    }

    bool prepare(Outcome& outcome) const override { return inner->prepare(outcome); }
    PyObject* finish(Outcome& outcome) const override {
        Owned plain(inner->finish(outcome));
        return plain ? PyObject_CallMethod(adapter, "to_python", "(O)", plain.get()) : nullptr;
    }
};

PyObject* either_converter(PyObject*, PyObject* args) {
    Either either;
    if (!PyArg_ParseTuple(args, "O&O&", parse_address, &either.first, parse_address, &either.second)) return nullptr;
    static_cast<Converter&>(either) = *either.first;
    return publish(new Either(either));
}

PyObject* adapted_converter(PyObject*, PyObject* args) {
    Adapted adapted;
    if (!PyArg_ParseTuple(args, "O&O", parse_address, &adapted.inner, &adapted.adapter)) return nullptr;
    Py_INCREF(adapted.adapter);
    adapted.asks_python = true;
    return publish(new Adapted(adapted));
}

// A result that may be missing, and then slot 0's size is zero.
struct Optional final : Converter {
    const Converter* value;

    bool prepare(Outcome& outcome) const override { return value->prepare(outcome); }
    PyObject* finish(Outcome& outcome) const override {
        return outcome.slots->fr_size ? value->finish(outcome) : Py_NewRef(Py_None);
    }
};

PyObject* optional_converter(PyObject*, PyObject* args) {
    Optional optional;
    return PyArg_ParseTuple(args, "O&", parse_address, &optional.value) ? publish(new Optional(optional)) : nullptr;
}

PyMethodDef makers[] = {
    {"either", either_converter, METH_VARARGS, nullptr},
    {"adapted", adapted_converter, METH_VARARGS, nullptr},
    {"optional", optional_converter, METH_VARARGS, nullptr},
    {},
};

}  // namespace

bool init_delegates(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
