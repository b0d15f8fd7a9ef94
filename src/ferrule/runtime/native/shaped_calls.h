// What the two lower rungs share: calling a thunk whose result needs no converter.
#pragma once
#include "frames.h"
#include "function.h"

namespace ferrule {

template <Shape result> ALWAYS_INLINE PyObject* shaped_result(fr_slot* slots, Instance* made) {
    if constexpr (result == Shape::none) Py_RETURN_NONE;
    if constexpr (result == Shape::integer) return make_int(slots->fr_int);
    if constexpr (result == Shape::unsigned_integer) return make_unsigned(slots->fr_uint);
    if constexpr (result == Shape::real) return make_float(slots->fr_real);
    if constexpr (result == Shape::boolean) return Py_NewRef(slots->fr_int ? Py_True : Py_False);
    if constexpr (result == Shape::text) return static_cast<PyObject*>(slots->fr_ptr);
    return announce(as_object(made));
}

// While no callback is alive, C++ has no way to call Python, and so needs no frame.
template <Shape result>
ALWAYS_INLINE PyObject* invoke_shaped(Function* function, fr_thunk thunk, Class* cls, fr_slot* slots) {
    Instance* made = nullptr;
    if constexpr (result == Shape::text) slots->fr_ptr = reinterpret_cast<void*>(decode_text);
    if constexpr (result == Shape::inline_value) {
        if (UNLIKELY(!may_allocate(cls->size) || !(made = new_inline(cls)))) return nullptr;
        slots->fr_ptr = made->address;
    }
    try {
        thunk(slots);
    } catch (...) {
        Py_XDECREF(made);
        return raise_current_exception(function->source);
    }
    return shaped_result<result>(slots, made);
}

// For a call that keeps the GIL.
template <Shape result>
ALWAYS_INLINE PyObject* invoke_framed(Function* function, Frame frame, fr_thunk thunk, Class* cls, fr_slot* slots) {
    Frame* outer = std::exchange(current_frame, &frame);
    PyObject* value = invoke_shaped<result>(function, thunk, cls, slots);
    current_frame = outer;
    return UNLIKELY(frame.reentry) ? frame.settle(value) : value;
}

}  // namespace ferrule
