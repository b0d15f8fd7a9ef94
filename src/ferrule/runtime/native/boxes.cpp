// Arguments for which a C++ variable is made: containers, strings that must last, and what a Ref holds.
#include "composites.h"
#include "function.h"
#include "ownership.h"
#include "parts.h"
#include "refs.h"

namespace ferrule {

namespace {

// A native object of `cls` is passed as it is. For anything else the slot's size is 1.
struct Box final : Converter {
    const Converter* contents;
    fr_thunk make;
    int has_pointers;
    // If C++ may change it: how to make an empty one, and how to read it back.
    const Converter* result = nullptr;
    fr_thunk make_empty = nullptr, read = nullptr;

    bool is_native(PyObject* object) const { return PyObject_TypeCheck(object, cls->type); }
    bool is_updatable(PyObject* object) const {
        return PyList_Check(object) || PyDict_Check(object) || PySet_Check(object);
    }

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        PyObject* object = argument.object;
        if (is_native(object)) return load_plain(object, slot) ? 0 : wrong_value;
        if (!result) return contents->fit(argument);
        if (Ref* ref = as_ref(object))
            return value_of(ref) == Py_None ? promotion + tie : fit_part(*contents, value_of(ref));
        Cost cost = contents->fit(argument);
        return cost < 0 || is_updatable(object) ? cost : wrong_value;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        slot.fr_size = 0;
        return (slot.fr_ptr = address_as(object, cls)) && !(result && as_instance(object)->flags & CONST);
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (is_native(object))
            return address_as(object, cls)
                       ? PyErr_Format(PyExc_TypeError, "this %s is const, and the call may change it",
                                      cls->type->tp_name)
                       : raise_unusable(object, cls);
        Ref* ref = result ? as_ref(object) : nullptr;
        if (result && !ref && !is_updatable(object))
            return PyErr_Format(PyExc_TypeError,
                                "C++ may change it, and a %s can't be changed: pass a ferrule.Ref, and read its value",
                                Py_TYPE(object)->tp_name);
        PyObject* value = ref ? temporaries.add(Py_NewRef(value_of(ref))) : object;
        bool is_empty = ref && value == Py_None;
        fr_slot slots[2];
        uint32_t before = closings;
        size_t watched = temporaries.elements.size();
        if (!is_empty &&
            !(has_pointers ? contents->load_plain(value, slots[1])
                           : contents->load_briefly(value, slots[1], temporaries)) &&
            !(ref ? load_value(*contents, value, slots[1], temporaries, contents->description)
                  : contents->load_rest(value, slots[1], temporaries)))
            return false;
        if ((closings != before && !check_still_live(value)) || !check_unmoved(temporaries, watched)) return false;
        if (!has_pointers) temporaries.elements.resize(watched);
        try {
            (is_empty ? make_empty : make)(slots);
        } catch (...) {
            return raise_current_exception(cls->source);
        }
        PyObject* box = temporaries.add(as_object(new_owner(cls, slots->fr_ptr)));
        if (!box || (has_pointers && !keep(as_instance(box), Hold::always, value, nullptr, nullptr))) return false;
        if (result) temporaries.updates.push_back({this, object, box});
        slot.fr_ptr = slots->fr_ptr;
        slot.fr_size = 1;
        object = ref && !has_pointers ? Py_None : box;
        return true;
    }

    PyObject* update(PyObject* target, PyObject* box) const override {
        fr_slot slots[2];
        slots[1].fr_ptr = as_instance(box)->address;
        Outcome outcome(slots, nullptr);
        Owned value;
        try {
            if (!result->prepare(outcome)) return nullptr;
            read(slots);
            value = Owned(result->finish(outcome));
        } catch (...) {
            return raise_current_exception(cls->source);
        }
        if (!value) return nullptr;
        if (Ref* ref = as_ref(target)) {
            if (PyBytes_Check(value_of(ref)) && PyUnicode_Check(value) &&
                !(value = Owned(PyUnicode_AsEncodedString(value, "utf-8", "surrogateescape"))))
                return nullptr;
            Py_XSETREF(ref->box, Py_NewRef(box));
            Py_XSETREF(ref->value, Py_NewRef(value));
        } else if (PyList_Check(target)) {
            if (PyList_SetSlice(target, 0, PY_SSIZE_T_MAX, value)) return nullptr;
        } else if (!Owned(PyObject_CallMethod(target, "clear", nullptr)) ||
                   !Owned(PyObject_CallMethod(target, "update", "(O)", value.get()))) {
            return nullptr;
        }
        return value.release();
    }
};

// A vector in a box, as the pointer and the length of its elements.
struct Spread final : Converter {
    const Converter* box;
    fr_thunk open;

    Cost fit(const Argument& argument) const override { return box->fit(argument); }
    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (!box->load_plain(object, slot) && !box->load_rest(object, slot, temporaries)) return false;
        open(&slot);
        return true;
    }
};

PyObject* box_converter(PyObject*, PyObject* args) {
    Box box;
    if (!PyArg_ParseTuple(args, "O&O&O&p|O&O&O&", parse_class, &box.cls, parse_address, &box.contents, parse_address,
                          &box.make, &box.has_pointers, parse_address, &box.result, parse_address, &box.make_empty,
                          parse_address, &box.read))
        return nullptr;
    box.family = box.result ? Converter::Family::other : box.contents->family;
    box.tie = box.contents->tie;
    box.description = box.contents->description;
    return publish(new Box(box));
}

PyObject* spread_converter(PyObject*, PyObject* args) {
    Spread spread;
    return PyArg_ParseTuple(args, "O&O&", parse_address, &spread.box, parse_address, &spread.open)
               ? publish(new Spread(spread))
               : nullptr;
}

PyMethodDef makers[] = {
    {"box", box_converter, METH_VARARGS, nullptr},
    {"spread", spread_converter, METH_VARARGS, nullptr},
    {},
};

}  // namespace

bool init_boxes(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
