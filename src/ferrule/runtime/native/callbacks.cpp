// One call from C++ into Python, and the services that generated code asks of the runtime.
#include "callbacks.h"

#include <pthread.h>

#include <optional>

#include "frames.h"
#include "function.h"
#include "ownership.h"
#include "parts.h"
#include "refs.h"

namespace ferrule {
namespace {

// An argument that is valid only during the callback: a view, or a value in a Ref.
struct Lent final : Converter {
    const Converter *value, *changed = nullptr;

    bool prepare(Outcome& outcome) const override { return value->prepare(outcome); }
    PyObject* finish(Outcome& outcome) const override {
        Owned made(value->finish(outcome));
        return made && changed ? new_ref(made) : made.release();
    }
};

constexpr size_t most_arguments = 32;

__thread uintptr_t stack_end __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) uintptr_t find_stack_end() {
    pthread_attr_t attributes;
    void* lowest;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes)) return 1;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<uintptr_t>(lowest);
}

// Python's recursion limit doesn't count the C++ frames in between.
ALWAYS_INLINE bool is_stack_low() {
    constexpr uintptr_t margin = 48 << 10;
    if (UNLIKELY(!stack_end)) stack_end = find_stack_end();
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack_end < margin;
}

// `values` has the arguments from index 1 on. With a `self`, `callable` is the name of its method.
ALWAYS_INLINE PyObject* call_python(PyObject* self, PyObject* callable, PyObject** values, size_t count) {
    if (UNLIKELY(is_stack_low())) return PyErr_Format(PyExc_RecursionError, "callbacks have used up the stack");
    values[0] = self;
    if (self) return PyObject_VectorcallMethod(callable, values, count + 1, nullptr);
    return PyObject_Vectorcall(callable, values + 1, count | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr);
}

bool load_returned(const Signature& signature, PyObject* culprit, PyObject*& value, fr_slot& slot,
                   Temporaries& temporaries) {
    const Converter& converter = *signature.returned;
    return converter.load_plain(value, slot) ||
           load_value(converter, value, slot, temporaries, converter.description) ||
           add_context("the result of %R: %U", culprit);
}

// A destructor can call back while an exception is on its way.
class ErrorAside {
public:
    ErrorAside() : error_(UNLIKELY(PyErr_Occurred()) ? fetch_error() : nullptr) {}
    ~ErrorAside() {
        if (UNLIKELY(error_)) restore_error(error_);
    }

private:
    Owned error_;
};

class Caller final : public PartTaker<fr_caller> {
public:
    Entry entry;  // first, so that it outlasts the members that need the GIL

    Caller(PyObject* self, PyObject* callable, const Signature& signature, PyObject** last_result, bool may_unwind)
        : PartTaker(signature.arguments),
          self_(self),
          callable_(callable),
          signature_(signature),
          last_result_(last_result),
          may_unwind_(may_unwind) {}

    void start() {
        outer_error_.emplace();
        Py_XINCREF(self_);
        Py_INCREF(callable_);
    }

    fr_slot* fr_run(void*& error) override {
        if (finish_part()) {
            result_ = Owned(call_python(self_, callable_, values_, count_));
            if (result_ && (!signature_.returned || load_result())) return &slot_;
        }
        has_failed = true;
        error = entry.fail(may_unwind_, callable_);
        return nullptr;
    }

    fr_slot* fr_changed(int child, void*& error) override {
        const Converter& converter = *static_cast<const Lent*>(children_[child])->changed;
        PyObject* value = reinterpret_cast<Ref*>(values_[child + 1])->value;
        if (has_failed) return nullptr;
        value = temporaries_.add(Py_NewRef(value ? value : Py_None));
        if (load_value(converter, value, changed_, temporaries_, converter.description)) return &changed_;
        error = entry.fail(may_unwind_, callable_);
        return nullptr;
    }

    void fr_expect(fr_size_t) override {}
    void fr_numbers(const void*, fr_size_t) override {}

    __attribute__((flatten)) void fr_end() override {
        if (loan_) mark_closed(as_instance(loan_));
        for (size_t i = 0; i < count_; ++i) Py_DECREF(values_[i + 1]);
        Py_XDECREF(self_);
        Py_DECREF(callable_);
        outer_error_.reset();
        drop_open_part();  // the base outlasts the entry, and so the GIL
        this->~Caller();
    }

private:
    bool take(PyObject* part) override {
        values_[++count_] = part;
        bool is_lent = children_[count_ - 1]->family == Converter::Family::lent;
        if (!is_lent || !is_instance(part) || as_instance(part)->flags & OWNS || as_instance(part)->owners_field() ||
            !(as_instance(part)->flags & POOLED))
            return true;
        // As their owner, it takes with it the views that are made from them.
        if (!loan_ && !(loan_ = Owned(as_object(new_view(class_of(pointer_type), this, IS_LOAN))))) return false;
        set_owners(as_instance(part), Py_NewRef(loan_));
        return true;
    }

    bool load_result() {
        PyObject* held = result_;
        if (!load_returned(signature_, self_ ? signature_.name : callable_, held, slot_, temporaries_)) return false;
        if (signature_.hold == Hold::taken) return take_over(held, slot_);
        if (signature_.hold == Hold::nothing) return true;
        // An object may be stored, as when it is passed by pointer. Text needs to last only until the next call.
        if (signature_.hold == Hold::always)
            return keep(self_ ? as_instance(self_) : nullptr, Hold::always, held, nullptr, nullptr);
        if (self_) return keep(as_instance(self_), Hold::latest, held, self_, &signature_);
        Py_XSETREF(*last_result_, Py_NewRef(held));
        return true;
    }

    PyObject *self_, *callable_;
    const Signature& signature_;
    PyObject** last_result_;
    bool may_unwind_;
    size_t count_ = 0;
    PyObject* values_[most_arguments + 1];
    fr_slot slot_, changed_;
    Owned result_, loan_;
    std::optional<ErrorAside> outer_error_;
    Temporaries temporaries_;
};
static_assert(sizeof(Caller) <= fr_caller_size);

__attribute__((flatten)) fr_caller* begin(void* storage, void* held, bool may_unwind) {
    auto* closure = static_cast<Closure*>(held);
    if (!closure || !closure->target) return nullptr;
    return begin_call(storage, nullptr, closure->target, *closure->signature, &closure->last_result, may_unwind);
}

void* create_error(const char* python_class, const char* message) {
    Entry entry;
    if (!entry) return nullptr;
    Owned builtins(PyImport_ImportModule("builtins"));
    if (Owned type{builtins ? PyObject_GetAttrString(builtins, python_class) : nullptr}) PyErr_SetString(type, message);
    // While no callback is alive, a call has no frame.
    return callbacks_alive ? entry.fail(true, nullptr) : fetch_error();
}

template <bool is_part> bool ending(const void* memory, fr_size_t size) {
    auto* start = static_cast<const char*>(memory);
    if (!start) return true;
    regain_gil();
    if (reentries && is_in_use(start, size, is_part ? size : SIZE_MAX)) return false;
    (is_part ? note_emptied : note_freed)(start, size);
    return true;
}

// (name, hold, returned, arguments...)
PyObject* signature_converter(PyObject*, PyObject* args) {
    Signature spec;
    Owned head(PyTuple_GetSlice(args, 0, 3));
    if (!head || !PyArg_ParseTuple(head, "UbO&", &spec.name, &spec.hold, parse_address, &spec.returned) ||
        !parse_converters(args, 3, spec.arguments))
        return nullptr;
    Py_INCREF(spec.name);
    PyUnicode_InternInPlace(&spec.name);
    return publish(new Signature(std::move(spec)));
}

PyObject* lent_converter(PyObject*, PyObject* args) {
    Lent lent;
    lent.family = Converter::Family::lent;
    return PyArg_ParseTuple(args, "O&|O&", parse_address, &lent.value, parse_address, &lent.changed)
               ? publish(new Lent(lent))
               : nullptr;
}

PyMethodDef makers[] = {
    {"signature", signature_converter, METH_VARARGS, nullptr},
    {"lent", lent_converter, METH_VARARGS, nullptr},
    {},
};

}  // namespace

fr_caller* begin_call(void* storage, PyObject* self, PyObject* callable, const Signature& signature,
                      PyObject** last_result, bool may_unwind) {
    auto* caller = new (storage) Caller(self, callable, signature, last_result, may_unwind);
    if (UNLIKELY(!caller->entry || caller->entry.is_spoiled())) {
        caller->~Caller();
        return nullptr;
    }
    caller->start();
    return caller;
}

// The lower rung: numbers need no builder, no loan and no keeping.
ALWAYS_INLINE bool run_with_numbers(PyObject* self, PyObject* callable, const Signature& signature, fr_slot* slots,
                                    bool may_unwind) {
    Entry entry;
    if (UNLIKELY(!entry || entry.is_spoiled())) return slots->fr_ptr = nullptr, false;
    ErrorAside outer_error;
    Owned held(Py_NewRef(self ? self : callable));
    PyObject* values[most_arguments + 1];
    size_t count = 0;
    for (const Converter* argument : signature.arguments) {
        const fr_slot& slot = slots[count + 1];
        Shape shape = argument->result_shape;
        PyObject* value = shape == Shape::integer   ? make_int(slot.fr_int)
                          : shape == Shape::real    ? make_float(slot.fr_real)
                          : shape == Shape::boolean ? PyBool_FromLong(slot.fr_int)
                                                    : make_unsigned(slot.fr_uint);
        if (UNLIKELY(!value)) break;
        values[++count] = value;
    }
    Owned result(count == signature.arguments.size() ? call_python(self, callable, values, count) : nullptr);
    while (count) Py_DECREF(values[count--]);
    if (LIKELY(result && (!signature.returned || load_exact(*signature.returned, result, *slots)))) return true;
    PyObject* value = result;
    Temporaries temporaries;
    if (result && load_returned(signature, self ? signature.name : callable, value, *slots, temporaries)) return true;
    slots->fr_ptr = entry.fail(may_unwind, callable);
    return false;
}

bool call_with_numbers(PyObject* self, PyObject* callable, const Signature& signature, fr_slot* slots,
                       bool may_unwind) {
    return run_with_numbers(self, callable, signature, slots, may_unwind);
}

static bool call_closure(void* held, fr_slot* slots, bool may_unwind) {
    auto* closure = static_cast<Closure*>(held);
    if (UNLIKELY(!closure || !closure->target)) return slots->fr_ptr = nullptr, false;
    return run_with_numbers(nullptr, closure->target, *closure->signature, slots, may_unwind);
}

const fr_host host = {begin,         begin_override,  entered_closure,  call_closure,  call_override,
                      hold_callable, release_closure, unlink_overrider, ending<false>, ending<true>,
                      create_error,  release_error,   regain_gil};

bool init_callbacks(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
