// The middle rung of the ladder: keywords, defaults, remembered overloads, and arguments that need no temporary.
#include "shaped_calls.h"

namespace ferrule {
namespace {

ALWAYS_INLINE bool load(const Parameter& parameter, PyObject* object, fr_slot& slot) {
    return LIKELY(load_exact(parameter, object, slot)) || parameter.converter->load_plain(object, slot);
}

template <Shape result>
ALWAYS_INLINE PyObject* invoke_directly(Function* function, const Overload& overload, fr_thunk thunk, fr_slot* slots,
                                        PyObject** arguments, size_t count) {
    if (LIKELY(!callbacks_alive && !overload.needs_frame))
        return invoke_shaped<result>(function, thunk, overload.result->cls, slots);
    return invoke_framed<result>(function, {&overload, nullptr, arguments, count}, thunk, overload.result->cls, slots);
}

// `arguments` has `count` entries, and room for all the parameters.
ALWAYS_INLINE PyObject* invoke_any(Function* function, const Overload& overload, fr_thunk thunk, fr_slot* slots,
                                   PyObject** arguments, size_t count) {
    bool is_direct = LIKELY(!callbacks_alive) || (!overload.keeps_subclasses && !*overload.releases_gil);
    Shape result = is_direct ? overload.direct_result : Shape::other;
    if (result == Shape::integer)
        return invoke_directly<Shape::integer>(function, overload, thunk, slots, arguments, count);
    if (result == Shape::real) return invoke_directly<Shape::real>(function, overload, thunk, slots, arguments, count);
    if (result == Shape::none) return invoke_directly<Shape::none>(function, overload, thunk, slots, arguments, count);
    if (result == Shape::inline_value)
        return invoke_directly<Shape::inline_value>(function, overload, thunk, slots, arguments, count);
    if (overload.is_lean && !overload.keeps_subclasses) {
        Frame frame{&overload, nullptr, arguments, count};
        size_t lender = overload.lender;
        return invoke_lean(function, frame, thunk, slots, count ? arguments[0] : nullptr,
                           lender < count ? arguments[lender] : nullptr);
    }
    std::fill(arguments + count, arguments + std::max<size_t>(overload.parameters.size(), 1), nullptr);
    return invoke(function, overload, thunk, slots, arguments);
}

ALWAYS_INLINE const Overload* recall(const Signatures& signatures, const Call& call) {
    size_t count = call.positional();
    for (const Choice& choice : signatures.choices) {
        if (choice.count != count) continue;
        size_t i = 0;
        while (i < count && Py_TYPE(call[i]) == choice.types[i]) ++i;
        if (i == count) return choice.overload;
    }
    return nullptr;
}

PyObject* call_again(Function* function, const Call& call) {
    if (!call.self) return call_free(function, call.args, call.count, call.names);
    return call_method(function, call.self, call.args, call.count, call.names);
}

// For an argument that didn't load. If a constructor converted its type before, and the rest load, it does so again.
__attribute__((noinline)) PyObject* call_converting(Function* function, Call call, const Parameter* parameters,
                                                    size_t at) {
    const Parameter& parameter = parameters[at];
    PyObject* inputs[most_parameters];
    fr_slot slots[2];
    bool may_convert = Py_TYPE(inputs[0] = call[at]) == parameter.converted_type;
    for (size_t i = at + 1; may_convert && i < call.total(); ++i) may_convert = load(parameters[i], call[i], slots[1]);
    if (!may_convert || !load(parameter.conversion->parameters[0], inputs[0], slots[1]))
        return call_general(function, call);
    Owned made(invoke_any(parameter.converter->cls->converting_constructors, *parameter.conversion,
                          parameter.conversion->thunks[1], slots, inputs, 1));
    if (!made) return locate_error(function, parameter);
    std::copy_n(call.args, call.count, inputs);
    inputs[at - (call.self != nullptr)] = made;
    return call_again(function, {call.self, inputs, call.count, nullptr});
}

bool learn_keywords(Signatures& signatures, const Call& call) {
    Keywords& keywords = signatures.keywords;
    const Overload& overload = signatures.overloads[0];
    Arrangement arrangement;
    if (!signatures.only_one || !arrange(overload, call, arrangement)) return false;
    size_t total = call.total(), placed = 0;
    while (placed < total && arrangement.given >> placed & 1 && arrangement.source[placed] == placed) ++placed;
    keywords = {Owned(Py_NewRef(call.names)), call.count, placed == total, arrangement};
    return true;
}

__attribute__((noinline)) PyObject* call_rearranged(Function* function, Call call) {
    Signatures& signatures = *function->signatures;
    const Keywords& keywords = signatures.keywords;
    if (UNLIKELY(keywords.names != call.names || keywords.positional != call.count) &&
        !learn_keywords(signatures, call))
        return call_general(function, call);
    const Overload& overload = signatures.overloads[0];
    fr_slot slots[most_parameters + 1];
    PyObject* arguments[most_parameters];
    size_t count = overload.parameters.size();
    fr_thunk thunk = keywords.arrangement.thunk;
    uint64_t given = slots->fr_size = keywords.arrangement.given;
    for (size_t i = 0; i < count; ++i) arguments[i] = given >> i & 1 ? call[keywords.arrangement.source[i]] : nullptr;
    for (size_t i = 0; i < count; ++i) {
        slots[i + 1].fr_ptr = nullptr;
        if (arguments[i] && !load(overload.parameters[i], arguments[i], slots[i + 1]))
            return call_general(function, call);
    }
    return invoke_any(function, overload, thunk, slots, arguments, count);
}

template <bool is_method>
__attribute__((noinline)) PyObject* call_by_position(Function* function, PyObject* self, PyObject* const* args,
                                                     size_t given) {
    if (is_method != (self != nullptr)) __builtin_unreachable();
    Call call{self, args, given, nullptr};
    const Signatures& signatures = *function->signatures;
    const Overload* overload = signatures.only_one ? signatures.overloads.data() : recall(signatures, call);
    size_t count = call.positional();
    if (UNLIKELY(!overload || count >= overload->thunks.size() || !overload->thunks[count]))
        return call_general(function, Call(call));
    fr_slot slots[most_parameters + 1];
    PyObject* arguments[most_parameters];
    const Parameter* parameters = overload->parameters.data();
    for (size_t i = 0; i < count; ++i)
        if (UNLIKELY(!load(parameters[i], arguments[i] = call[i], slots[i + 1])))
            return call_converting(function, call, parameters, i);
    return invoke_any(function, *overload, overload->thunks[count], slots, arguments, count);
}

// A call site passes the same tuple each time.
ALWAYS_INLINE bool are_in_order(Function* function, size_t count, PyObject* names) {
    const Keywords& keywords = function->signatures->keywords;
    return keywords.names == names && keywords.positional == count && keywords.are_in_order;
}

}  // namespace

PyObject* plain_free(Function* function, PyObject* const* args, Py_ssize_t count, PyObject* names) {
    if (!names) return call_by_position<false>(function, nullptr, args, count);
    if (are_in_order(function, count, names))
        return call_free(function, args, count + PyTuple_GET_SIZE(names), nullptr);
    return call_rearranged(function, {nullptr, args, static_cast<size_t>(count), names});
}

PyObject* plain_method(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names, Function* function) {
    if (!names) return call_by_position<true>(function, self, args, count);
    if (are_in_order(function, count, names)) return call_method(function, self, args, count + PyTuple_GET_SIZE(names));
    return call_rearranged(function, {self, args, static_cast<size_t>(count), names});
}

}  // namespace ferrule
