// The top rung of the ladder: ranks every overload, converts the arguments, and explains failures.
#include <algorithm>

#include "function.h"

namespace ferrule {
namespace {

struct Candidate {
    const Overload* overload = nullptr;
    Arrangement arrangement;
    Cost cost = 0;
};

struct Ranking {
    Candidate best;
    Candidate nearest;  // its types fit but a value doesn't, so loading it tells why
    bool depends_on_values = false;
};

bool is_given(uint64_t given, size_t parameter) { return given >> parameter & 1; }

Ranking rank(const Signatures& signatures, const Call& call, const Argument* arguments) {
    Ranking ranking;
    for (const Overload& overload : signatures.overloads) {
        Candidate candidate;
        candidate.overload = &overload;
        if (!arrange(overload, call, candidate.arrangement)) continue;
        Cost wrong_values = 0;
        size_t i = 0;
        for (; i < overload.parameters.size(); ++i) {
            if (!is_given(candidate.arrangement.given, i)) continue;
            const Converter& converter = *overload.parameters[i].converter;
            const Argument& argument = arguments[candidate.arrangement.source[i]];
            Cost cost = converter.fit(argument);
            if (cost == wrong_type && (i || overload.role != Role::method)) cost = fit_implicitly(converter, argument);
            if (cost == wrong_type) break;
            if (cost == wrong_value)
                ++wrong_values;
            else
                candidate.cost += cost;
        }
        if (i < overload.parameters.size()) continue;
        ranking.depends_on_values |= wrong_values > 0;
        if (wrong_values) candidate.cost = wrong_values;
        Candidate& leader = wrong_values ? ranking.nearest : ranking.best;
        if (!leader.overload || candidate.cost < leader.cost) leader = candidate;
    }
    return ranking;
}

void remember(Function* function, const Call& call, const Overload* winner) {
    Signatures& signatures = *function->signatures;
    if (call.names || call.positional() > Choice::most_arguments) return;
    Choice choice{winner, call.positional(), {}};
    for (size_t i = 0; i < choice.count; ++i) choice.types[i] = Py_TYPE(call[i]);
    auto same = [&](const Choice& other) {
        return other.overload && other.count == choice.count &&
               std::equal(other.types, other.types + other.count, choice.types);
    };
    if (std::any_of(std::begin(signatures.choices), std::end(signatures.choices), same)) return;
    bool is_exact = true;
    for (size_t i = 0; i < choice.count; ++i) is_exact &= choice.types[i] == winner->parameters[i].exact_type;
    if (is_exact) specialise(function, *winner, choice.count);
    // The types are held, so that no other type can come to have their addresses.
    for (size_t i = 0; i < choice.count; ++i) Py_INCREF(choice.types[i]);
    std::swap(choice, signatures.choices[signatures.next_choice++ % std::size(signatures.choices)]);
    for (size_t i = 0; choice.overload && i < choice.count; ++i) Py_DECREF(choice.types[i]);
}

// Raises, unless a template of the same name takes the call.
PyObject* raise_mismatch(Function* function, const Call& call, bool may_retry = false) {
    Owned values(PyTuple_New(call.total()));
    if (!values) return nullptr;
    for (size_t i = 0; i < call.total(); ++i) PyTuple_SET_ITEM(values.get(), i, Py_NewRef(call[i]));
    Owned error(PyObject_CallMethod(function->source, "mismatch", "OOi", values.get(),
                                    call.names ? call.names : Py_None, may_retry));
    if (error && PyList_Check(error)) return Py_NewRef(PyList_GET_ITEM(error.get(), 0));
    if (error) PyErr_SetObject(as_object(Py_TYPE(error.get())), error);
    return nullptr;
}

}  // namespace

PyObject* locate_error(Function* function, const Parameter& parameter) {
    Owned name(PyUnicode_FromString(function->definition.ml_name));
    add_context("argument %R: %U", parameter.name);
    if (name) add_context("%U(), %U", name);
    return nullptr;
}

bool arrange(const Overload& overload, const Call& call, Arrangement& arrangement) {
    size_t count = overload.parameters.size(), end = call.positional(), total = call.total();
    if (total > count || total < overload.required) return false;
    arrangement.given = 0;
    for (size_t i = 0; i < total; ++i) {
        size_t at = i;
        if (i >= call.positional()) {
            PyObject* name = PyTuple_GET_ITEM(call.names, i - call.positional());
            for (at = 0; at < count && name != overload.parameters[at].name;) ++at;
            if (at == count)
                for (at = 0; at < count && PyUnicode_Compare(name, overload.parameters[at].name);) ++at;
            if (at == count || is_given(arrangement.given, at)) return false;
        }
        arrangement.source[at] = i;
        arrangement.given |= uint64_t(1) << at;
        end = std::max(end, at + 1);
    }
    if (end == total && (arrangement.thunk = overload.thunks[total])) return true;
    for (size_t i = 0; i <= count; ++i) {
        if (i >= end && (arrangement.thunk = overload.gap_thunks[i])) return true;
        if (i < count && !is_given(arrangement.given, i) && !overload.parameters[i].skippable) break;
    }
    return false;
}

bool needs_user_conversion(Function* function, const Call& call) {
    Signatures* signatures = signatures_of(function);
    if (!signatures || call.total() > most_parameters) return false;
    Temporaries temporaries;
    Argument arguments[most_parameters];
    for (size_t i = 0; i < call.total(); ++i)
        if (!normalise(call[i], arguments[i], temporaries)) return false;
    return rank(*signatures, call, arguments).best.cost >= conversion;
}

PyObject* call_general(Function* function, const Call& call, Instance* target) {
    Signatures* signatures = signatures_of(function);
    if (!signatures) return nullptr;
    if (call.total() > most_parameters) return raise_mismatch(function, call);

    Temporaries temporaries;
    Argument arguments[most_parameters];
    bool as_passed = true;
    for (size_t i = 0; i < call.total(); ++i) {
        if (!normalise(call[i], arguments[i], temporaries)) return nullptr;
        arguments[i].has_no_rival = signatures->only_one && !function->is_operator;
        as_passed &= arguments[i].object == call[i];
    }
    Ranking ranking = rank(*signatures, call, arguments);
    if (PyErr_Occurred()) return nullptr;
    const Candidate& chosen = ranking.best.overload ? ranking.best : ranking.nearest;
    if (!chosen.overload)
        return function->is_operator ? Py_NewRef(Py_NotImplemented) : raise_mismatch(function, call, !target);
    const Overload& overload = *chosen.overload;
    if (as_passed && !ranking.depends_on_values && chosen.cost < user_conversion) remember(function, call, &overload);

    fr_slot slots[most_parameters + 1];
    PyObject* loaded[most_parameters];
    loaded[0] = nullptr;
    uint32_t before = closings;
    bool is_direct = ranking.best.overload && chosen.cost < user_conversion;
    for (size_t i = 0; i < overload.parameters.size(); ++i) {
        loaded[i] = nullptr;
        slots[i + 1].fr_ptr = nullptr;
        if (!is_given(chosen.arrangement.given, i)) continue;
        Argument& argument = arguments[chosen.arrangement.source[i]];
        const Converter& converter = *overload.parameters[i].converter;
        if (!is_direct && signatures->only_one && !function->is_operator)
            if (const Overload* conversion = usual_conversion(converter, argument))
                overload.parameters[i].converted_type = Py_TYPE(argument.object),
                overload.parameters[i].conversion = conversion;
        if (!(is_direct ? load_directly(converter, argument.object, slots[i + 1], temporaries)
                        : load_implicitly(converter, argument, slots[i + 1], temporaries)))
            return locate_error(function, overload.parameters[i]);
        temporaries.watch(loaded[i] = argument.object);
    }
    // Converting one argument can run Python code that closes another.
    for (size_t i = 0; closings != before && i < overload.parameters.size(); ++i)
        if (loaded[i] && !check_still_live(loaded[i])) return locate_error(function, overload.parameters[i]);
    if (!temporaries.elements.empty() && !check_unmoved(temporaries)) return nullptr;
    if (target && (target->address || target->flags & (OWNS | CLOSED | DEPENDS) ||
                   (target->flags & HAS_EXTRA && target->extra->allocation)))
        return PyErr_Format(PyExc_TypeError, "this %s is already constructed", Py_TYPE(target)->tp_name);
    if (target && target->cls() != overload.result->cls)
        return PyErr_Format(PyExc_TypeError, "%s's constructor can't make a %s", overload.result->cls->type->tp_name,
                            Py_TYPE(target)->tp_name);
    slots->fr_size = chosen.arrangement.given;
    return invoke(function, overload, chosen.arrangement.thunk, slots, loaded, target, &temporaries);
}

bool construct_in(Instance* target, Function* constructor, PyObject* args, PyObject* kwargs) {
    Owned values(PySequence_List(args)), names;
    if (!values) return false;
    if (kwargs && PyDict_GET_SIZE(kwargs)) {
        Owned keywords(PyDict_Values(kwargs));
        if (!PyArg_ValidateKeywordArguments(kwargs) || !keywords || !(names = Owned(PySequence_Tuple(kwargs))) ||
            PyList_SetSlice(values, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, keywords))
            return false;
    }
    Call call{nullptr, PySequence_Fast_ITEMS(values.get()), static_cast<size_t>(PyTuple_GET_SIZE(args)), names};
    return Owned(call_general(constructor, call, target));
}

}  // namespace ferrule
