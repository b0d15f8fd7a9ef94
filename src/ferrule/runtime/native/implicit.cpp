// The one user-defined conversion that C++ allows an argument: a constructor or a conversion operator.
#include "buffers.h"
#include "function.h"

namespace ferrule {
namespace {

using Family = Converter::Family;

struct Route {
    Function* function = nullptr;
    const Overload* overload = nullptr;
    Cost cost = wrong_type;
    bool depends_on_value = false;
};

// How well a conversion operator's result suits the parameter, judged by type alone.
Cost suits(const Converter& result, const Converter& parameter) {
    if (result.family == Family::object) {
        if (parameter.family != Family::object) return wrong_type;
        if (result.cls == parameter.cls) return 0;
        return result.cls->find_ancestor(parameter.cls) ? promotion : wrong_type;
    }
    if (result.family == Family::enumeration) return result.exact_type == parameter.exact_type ? 0 : wrong_type;
    if (result.family == parameter.family && result.family != Family::other)
        return result.tie == parameter.tie ? 0 : 1 + parameter.tie;
    bool whole = result.family == Family::integer || result.family == Family::boolean;
    bool widens =
        parameter.family == Family::real || parameter.family == Family::integer || parameter.family == Family::boolean;
    return whole && widens ? (parameter.family == Family::integer ? promotion : conversion) + parameter.tie
                           : wrong_type;
}

template <class Extra> void consider(Function* function, const Argument& argument, Route& best, Extra extra_cost) {
    Signatures* signatures = function && !PyErr_Occurred() ? signatures_of(function) : nullptr;
    if (!signatures) return;
    for (const Overload& overload : signatures->overloads) {
        Cost cost = overload.parameters[0].converter->fit(argument), extra = extra_cost(overload);
        if (cost == wrong_type || extra == wrong_type || !overload.thunks[1]) continue;
        best.depends_on_value |= cost == wrong_value;
        if (cost != wrong_value) cost += extra + user_conversion;
        if (!best.overload || (cost != wrong_value && (best.cost == wrong_value || cost < best.cost)))
            best = {function, &overload, cost, best.depends_on_value};
    }
}

Route find_route(const Converter& converter, const Argument& argument) {
    Route best;
    if (converter.takes_temporary())
        consider(converter.cls->converting_constructors, argument, best,
                 [&](const Overload&) { return converter.tie; });
    if (!is_instance(argument.object)) return best;
    auto suitability = [&](const Overload& overload) { return suits(*overload.result, converter); };
    Class* cls = as_instance(argument.object)->cls();
    consider(cls->conversion_operators, argument, best, suitability);
    for (const Ancestor& ancestor : cls->ancestors)
        consider(ancestor.cls->conversion_operators, argument, best, suitability);
    return best;
}

// Converting a later argument can run Python code, which could resize a buffer that isn't locked.
bool load_without_temporary(const Converter& converter, PyObject* object, fr_slot& slot) {
    return !(converter.borrows_buffer && is_lockable(object)) && converter.load_plain(object, slot);
}

}  // namespace

bool load_directly(const Converter& converter, PyObject*& object, fr_slot& slot, Temporaries& temporaries) {
    return load_without_temporary(converter, object, slot) || converter.load_rest(object, slot, temporaries);
}

Cost fit_implicitly(const Converter& converter, const Argument& argument) {
    return find_route(converter, argument).cost;
}

const Overload* usual_conversion(const Converter& converter, const Argument& argument) {
    PyObject* object = argument.object;
    bool is_builtin = PyLong_CheckExact(object) || PyFloat_CheckExact(object) || PyUnicode_CheckExact(object);
    if (!is_builtin || argument.scalar_kind || converter.fit(argument) != wrong_type) return nullptr;
    Route route = find_route(converter, argument);
    return route.depends_on_value ? nullptr : route.overload;
}

bool load_implicitly(const Converter& converter, Argument& argument, fr_slot& slot, Temporaries& temporaries) {
    if (load_without_temporary(converter, argument.object, slot)) return true;
    if (converter.fit(argument) == wrong_type) {
        Route route = find_route(converter, argument);
        if (!route.overload) return converter.Converter::load_rest(argument.object, slot, temporaries);
        fr_slot slots[2];
        PyObject* inputs[most_parameters] = {argument.object};
        if (!load_directly(*route.overload->parameters[0].converter, inputs[0], slots[1], temporaries)) return false;
        PyObject* converted =
            temporaries.add(invoke(route.function, *route.overload, route.overload->thunks[1], slots, inputs));
        if (!converted) return false;
        argument = {unwrap_exception(converted)};
        if (converter.fit(argument) == wrong_type)
            return converter.Converter::load_rest(argument.object, slot, temporaries);
    }
    return load_directly(converter, argument.object, slot, temporaries);
}

bool check_still_live(PyObject* loaded) {
    if (is_instance(loaded))
        return is_live(as_instance(loaded)) || !(as_instance(loaded)->flags & CLOSED) || raise_unusable(loaded);
    for (Py_ssize_t i = 0; PyTuple_CheckExact(loaded) && i < PyTuple_GET_SIZE(loaded); ++i)
        if (!check_still_live(PyTuple_GET_ITEM(loaded, i))) return false;
    return true;
}

bool check_unmoved(const Temporaries& temporaries, size_t first) {
    for (size_t i = first; i < temporaries.elements.size(); ++i) {
        auto& [element, address] = temporaries.elements[i];
        if (!is_live(as_instance(element))) return raise_unusable(element);
        if (as_instance(element)->address != address)
            return PyErr_Format(PyExc_ReferenceError, "this %s moved while the arguments were converted",
                                Py_TYPE(element.get())->tp_name);
    }
    return true;
}

bool add_context(const char* format, PyObject* subject) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    // From 3.12 on, the message is already inside an exception. One that Python code raised is left as it is.
    bool is_bare =
        value && PyExceptionInstance_Check(value) && !traceback && !(Py_TYPE(value)->tp_flags & Py_TPFLAGS_HEAPTYPE);
    Owned args(is_bare ? PyObject_GetAttrString(value, "args") : nullptr);
    PyObject* message = args && PyTuple_GET_SIZE(args.get()) == 1 ? PyTuple_GET_ITEM(args.get(), 0) : value;
    if (message && PyUnicode_Check(message))
        if (PyObject* longer = PyUnicode_FromFormat(format, subject, message)) Py_SETREF(value, longer);
    PyErr_Restore(type, value, traceback);
    return false;
}

bool load_value(const Converter& converter, PyObject*& value, fr_slot& slot, Temporaries& temporaries,
                const char* expected) {
    Argument argument;
    if (!normalise(value, argument, temporaries)) return false;
    argument.has_no_rival = true;
    if (converter.fit(argument) != wrong_type)
        return load_directly(converter, value = argument.object, slot, temporaries);
    if (fit_implicitly(converter, argument) == wrong_type)
        return PyErr_Format(PyExc_TypeError, "expected %s, got %s", expected, Py_TYPE(value)->tp_name);
    bool loaded = load_implicitly(converter, argument, slot, temporaries);
    value = argument.object;
    return loaded;
}

}  // namespace ferrule
