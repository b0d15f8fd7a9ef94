// Enumerations, which are `enum` classes in Python.
#include <unordered_map>

#include "converter.h"
#include "parts.h"

namespace ferrule {
namespace {

struct Enumeration final : Converter {
    const Converter* underlying;
    PyObject* type;
    bool scoped;
    std::unordered_map<long long, PyObject*> members;
    std::unordered_map<PyObject*, long long> values;
    // In front of the two maps, whose lookups divide.
    struct Member {
        PyObject* object;
        long long value;
    };
    static constexpr size_t recent = 16;
    mutable Member by_value[recent] = {}, by_address[recent] = {};

    bool is_union_of_members(long long value) const {
        long long covered = 0;
        for (auto& member : members)
            if ((member.first & ~value) == 0) covered |= member.first;
        return covered == value;
    }

    bool has_own_type(PyObject* object) const { return as_object(Py_TYPE(object)) == type; }

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        PyObject* object = argument.object;
        if (!has_own_type(object) && (scoped || !PyLong_CheckExact(object)))
            return acceptor_of(exact_type, object) ? accepted : wrong_type;
        return !load_plain(object, slot) ? wrong_value : has_own_type(object) ? 0 : last_resort;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        // `A | B` is a plain int in Python, as in C++.
        if (!has_own_type(object))
            return !scoped && PyLong_CheckExact(object) && underlying->load_plain(object, slot) &&
                   is_union_of_members(slot.fr_int);
        if (!scoped) return underlying->load_plain(object, slot);
        Member& last = by_address[(reinterpret_cast<uintptr_t>(object) * 0x9E3779B97F4A7C15) >> 32 & (recent - 1)];
        if (last.object != object)
            if (auto known = values.find(object); known != values.end()) last = {object, known->second};
        if (last.object == object) return slot.fr_int = last.value, true;
        Owned value(PyObject_GetAttrString(object, "_value_"));
        if (!value) PyErr_Clear();
        return value && underlying->load_plain(value, slot);
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (has_own_type(object)) return underlying->load_rest(object, slot, temporaries);
        if (acceptor_of(exact_type, object)) return load_accepted(*this, object, slot, temporaries);
        const char* name = reinterpret_cast<PyTypeObject*>(type)->tp_name;
        PyErr_Format(PyExc_TypeError, "the integer is no OR of members of %s: pass %s(value) to force it", name, name);
        return false;
    }

    PyObject* finish(Outcome& outcome) const override {
        long long bits = outcome.slots->fr_int;
        Member& last = by_value[outcome.slots->fr_uint % recent];
        if (!last.object || last.value != bits)
            if (auto known = members.find(bits); known != members.end()) last = {known->second, bits};
        if (last.object && last.value == bits) return Py_NewRef(last.object);
        Owned value(underlying->finish(outcome));
        return value ? PyObject_CallOneArg(type, value) : nullptr;
    }
};

PyObject* enum_converter(PyObject*, PyObject* args) {
    Enumeration spec;
    PyObject* members;
    int scoped;
    if (!PyArg_ParseTuple(args, "O&O!pO!", parse_address, &spec.underlying, &PyType_Type, &spec.type, &scoped,
                          &PyDict_Type, &members))
        return nullptr;
    PyObject *value, *member;
    for (Py_ssize_t at = 0; PyDict_Next(members, &at, &value, &member);) {
        long long bits = PyLong_AsUnsignedLongLongMask(value);
        spec.members[bits] = Py_NewRef(member);
        spec.values[member] = bits;
    }
    spec.scoped = scoped;
    spec.description = reinterpret_cast<PyTypeObject*>(spec.type)->tp_name;
    spec.family = Converter::Family::enumeration;
    spec.exact_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(spec.type));
    if (!scoped) {
        spec.shape = Shape::integer;
        spec.lowest = spec.underlying->lowest;
        spec.highest = spec.underlying->highest;
    }
    return publish(new Enumeration(std::move(spec)));
}

PyMethodDef makers[] = {{"enum", enum_converter, METH_VARARGS, nullptr}, {}};

}  // namespace

bool init_enums(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
