// The call itself, in full: the GIL, the result, output arguments and lifetimes.
#include "frames.h"
#include "function.h"
#include "ownership.h"

namespace ferrule {
namespace {

void take_defaults(const Overload& overload, fr_slot* slots, PyObject** arguments, Temporaries& defaults) {
    for (size_t i = 0; i < overload.parameters.size(); ++i)
        if (!arguments[i] && overload.parameters[i].owns_default && slots[i + 1].fr_ptr)
            arguments[i] =
                defaults.add(as_object(new_owner(overload.parameters[i].converter->cls, slots[i + 1].fr_ptr)));
}

bool update_arguments(const Overload& overload, PyObject* const* arguments, const Temporaries& temporaries) {
    for (const Temporaries::Update& update : temporaries.updates) {
        Owned value(update.converter->update(update.target, update.box));
        if (!value || (overload.result_borrows && !lend(overload, arguments, value))) return false;
    }
    return true;
}

ALWAYS_INLINE PyObject* run(Function* function, Frame& frame, fr_thunk thunk, Outcome& outcome) {
    Frame* outer = std::exchange(current_frame, &frame);
    try {
        if (UNLIKELY(*frame.overload->releases_gil)) frame.release_gil();
        thunk(outcome.slots);
        frame.regain_gil();
        current_frame = outer;
        return frame.overload->result->finish(outcome);
    } catch (...) {
        frame.regain_gil();
        current_frame = outer;
        return raise_current_exception(function->source);
    }
}

// A plain view of an object that has stored nothing needs just that object's owners.
ALWAYS_INLINE bool lend_alone(const Overload& overload, PyObject* lender, PyObject* result) {
    if (is_instance(result) && is_instance(lender) && (as_instance(result)->flags & (OWNS | POOLED)) == POOLED) {
        Instance *view = as_instance(result), *source = as_instance(lender);
        PyObject* owners = source->is_root() ? lender : source->owners_field();
        bool is_member = static_cast<size_t>(view->address - source->address) < source->cls()->size;
        bool is_plain =
            owners && is_instance(owners) && !(source->flags & ANCHORED) &&
            (is_member || (!as_instance(owners)->kept() && !(source->flags & OWNS && source->cls()->is_handle)));
        if (LIKELY(is_plain)) return set_owners(view, Py_NewRef(owners)), true;
    }
    PyObject* arguments[most_parameters];
    std::fill_n(arguments, overload.parameters.size(), nullptr);
    arguments[overload.lender] = lender;
    return lend_to_result(overload, arguments, result);
}

}  // namespace

PyObject* invoke_lean(Function* function, Frame& frame, fr_thunk thunk, fr_slot* slots, PyObject* first,
                      PyObject* lender) {
    const Overload& overload = *frame.overload;
    Outcome outcome(slots, first);
    if (UNLIKELY(!overload.result->prepare(outcome))) return nullptr;
    PyObject* result = run(function, frame, thunk, outcome);
    if (lender && result && result != first && UNLIKELY(!lend_alone(overload, lender, result))) Py_CLEAR(result);
    if (result && is_instance(result) && UNLIKELY(as_instance(result)->cls()->exception_type) &&
        overload.role != Role::constructor)
        result = wrap_if_exception(result);
    return UNLIKELY(frame.reentry) ? frame.settle(result) : result;
}

PyObject* invoke(Function* function, const Overload& overload, fr_thunk thunk, fr_slot* slots, PyObject** arguments,
                 Instance* target, Temporaries* temporaries) {
    Outcome outcome(slots, arguments[0], target);
    if (!overload.result->prepare(outcome)) return nullptr;
    if (overload.transfers && !transfer_arguments(overload, arguments, slots)) return nullptr;
    Frame frame{&overload, nullptr, arguments, overload.parameters.size()};
    Owned result(run(function, frame, thunk, outcome));

    Temporaries defaults;
    if (UNLIKELY(overload.owns_defaults)) take_defaults(overload, slots, arguments, defaults);
    if (UNLIKELY(!result)) {
        // C++ may have stored or changed an argument before it threw.
        SavedError saved;
        if (overload.has_lifetimes) apply_lifetimes(overload, arguments, Py_None);
        if (temporaries) update_arguments(overload, arguments, *temporaries);
    } else if ((overload.has_lifetimes && !apply_lifetimes(overload, arguments, result)) ||
               (temporaries && !update_arguments(overload, arguments, *temporaries))) {
        result = Owned();
    }
    if (result && overload.result->gives_opened) result = Owned(PyObject_CallMethod(result, "_open", nullptr));
    if (result && overload.role != Role::constructor) result = Owned(wrap_if_exception(result.release()));
    return UNLIKELY(frame.reentry) ? frame.settle(result.release()) : result.release();
}

}  // namespace ferrule
