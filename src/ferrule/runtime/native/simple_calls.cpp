// The bottom rung of the ladder: one expected overload, with all arguments by position and of their exact types.
#include "shaped_calls.h"

namespace ferrule {
namespace {

constexpr size_t most_simple_parameters = 8;

template <Shape result>
__attribute__((noinline)) PyObject* call_framed(Function* function, PyObject* self, PyObject* const* args,
                                                fr_slot* slots, size_t count) {
    return invoke_framed<result>(function, {function->expected, self, args, count}, function->thunk,
                                 function->result_class, slots);
}

__attribute__((noinline)) PyObject* call_lean(Function* function, PyObject* self, PyObject* const* args, fr_slot* slots,
                                              size_t count) {
    Call call{self, args, count - (self != nullptr), nullptr};
    Frame frame{function->expected, self, args, call.count};
    size_t lender = frame.overload->lender;
    return invoke_lean(function, frame, function->thunk, slots, count ? call[0] : nullptr,
                       lender < count ? call[lender] : nullptr);
}

// `Shape::other` serves for any result. With one shape for all its arguments, the test of each is left out.
template <Shape result, size_t count, Shape each> struct Simple {
    template <size_t first>
    static ALWAYS_INLINE bool load_rest(Function* function, PyObject* const* args, fr_slot* slots) {
#pragma GCC unroll 8
        for (size_t i = first; i < count; ++i)
            if (UNLIKELY(!load_exact<each>(function->parameters[i], args[i - first], slots[i + 1]))) return false;
        return true;
    }

    static ALWAYS_INLINE PyObject* call(Function* function, PyObject* self, PyObject* const* args, fr_slot* slots) {
        if (result != Shape::other && LIKELY(!callbacks_alive))
            return invoke_shaped<result>(function, function->thunk, function->result_class, slots);
        if (result != Shape::other && !*function->expected->releases_gil)
            return call_framed<result>(function, self, args, slots, count - (self != nullptr));
        return call_lean(function, self, args, slots, count);
    }

    static PyObject* free(Function* function, PyObject* const* args, Py_ssize_t given, PyObject* names) {
        fr_slot slots[count + 1];
        if (UNLIKELY(given != count || names || !load_rest<0>(function, args, slots)))
            return plain_free(function, args, given, names);
        return call(function, nullptr, args, slots);
    }

    static PyObject* method(PyObject* self, PyObject* const* args, Py_ssize_t given, PyObject* names,
                            Function* function) {
        fr_slot slots[count + 2];
        if (UNLIKELY(given + 1 != count || names ||
                     !load_exact<Shape::object>(function->parameters[0], self, slots[1]) ||
                     !load_rest<1>(function, args, slots)))
            return plain_method(self, args, given, names, function);
        return call(function, self, args, slots);
    }
};

struct Dispatchers {
    FreeCall free = plain_free;
    MethodCall method = plain_method;
};

template <Shape result, Shape each, size_t... counts>
Dispatchers by_count(size_t count, std::index_sequence<counts...>) {
    static constexpr Dispatchers all[] = {
        {Simple<result, counts, each>::free, Simple<result, counts, each>::method}...};
    return all[count];
}

template <Shape result> Dispatchers by_arguments(size_t count, Shape each) {
    constexpr auto few = std::make_index_sequence<4>();
    if (count < few.size() && each == Shape::integer) return by_count<result, Shape::integer>(count, few);
    if (count < few.size() && each == Shape::real) return by_count<result, Shape::real>(count, few);
    if (count < few.size() && each == Shape::object) return by_count<result, Shape::object>(count, few);
    return by_count<result, Shape::other>(count, std::make_index_sequence<most_simple_parameters + 1>());
}

template <Shape... results> Dispatchers by_result(Shape result, size_t count, Shape each) {
    Dispatchers found;
    ((result == results ? (void)(found = by_arguments<results>(count, each)) : void()), ...);
    return found;
}

void install(Function* function, Dispatchers dispatchers) {
    if (function->method)
        function->method->fr_call = reinterpret_cast<decltype(fr_method::fr_call)>(as_method(dispatchers.method));
    else
        function->definition.ml_meth = as_method(dispatchers.free);
}

}  // namespace

void choose_dispatcher(Function* function) {
    Signatures& signatures = *function->signatures;
    signatures.only_one = signatures.overloads.size() == 1;
    install(function, {});
    if (signatures.only_one) specialise(function, signatures.overloads[0], signatures.overloads[0].parameters.size());
}

void specialise(Function* function, const Overload& overload, size_t count) {
    if (!overload.is_lean || count > most_simple_parameters || !overload.thunks[count]) return;
    size_t first = function->method != nullptr;
    if (first && overload.parameters[0].shape != Shape::object) return;
    Shape each = first < count ? overload.parameters[first].shape : Shape::other;
    for (size_t i = first; i < count; ++i) {
        if (!overload.parameters[i].exact_type) return;
        if (overload.parameters[i].shape != each) each = Shape::other;
    }
    function->expected = &overload;
    function->parameters = overload.parameters.data();
    function->thunk = overload.thunks[count];
    function->result_class = overload.result->cls;
    using S = Shape;
    install(
        function,
        by_result<S::none, S::integer, S::unsigned_integer, S::real, S::boolean, S::text, S::inline_value, S::other>(
            overload.direct_result, count, each));
}

}  // namespace ferrule
