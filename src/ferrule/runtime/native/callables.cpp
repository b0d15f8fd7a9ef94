// Python callables as arguments: for a std::function, or for a C function pointer.
#include <map>

#include "callbacks.h"
#include "parts.h"

namespace ferrule {
namespace {

// A bound method is a new object each time, so it is known by its parts.
using Key = std::pair<const void*, const void*>;

Key key_of(PyObject* callable) {
    if (PyMethod_Check(callable)) return {PyMethod_GET_FUNCTION(callable), PyMethod_GET_SELF(callable)};
    if (PyCFunction_Check(callable))
        return {reinterpret_cast<PyCFunctionObject*>(callable)->m_ml, PyCFunction_GET_SELF(callable)};
    return {callable, nullptr};
}

// The only hold on the closure of a trampoline. Whoever keeps this keeps the pointer valid.
struct Held {
    PyObject_HEAD
    Closure* closure;
    void* trampoline;
    std::map<Key, Held*>* registry;
    Key key;
};

PyTypeObject held_type;

// The collector is about to clear the callable, so a destructor that still calls it must get nothing.
void finalise(PyObject* object) {
    auto* self = reinterpret_cast<Held*>(object);
    if (!self->registry) return;
    std::exchange(self->registry, nullptr)->erase(self->key);
    Py_CLEAR(self->closure->target);
}

void deallocate(PyObject* object) {
    auto* self = reinterpret_cast<Held*>(object);
    PyObject_GC_UnTrack(object);
    finalise(object);
    if (self->trampoline) free_trampoline(self->trampoline);
    release_closure(self->closure);
    PyObject_GC_Del(object);
}

int traverse(PyObject* object, visitproc visit, void* arg) {
    Py_VISIT(reinterpret_cast<Held*>(object)->closure->target);
    return 0;
}

// For a std::function the slot has either a native one, or a callable with its signature as the size.
struct Callable final : Converter {
    const Signature* signature;
    void* entry = nullptr;  // for a C function pointer
    mutable std::map<Key, Held*> trampolines;

    // As against a FunctionPointer that Python implements, which has no address.
    bool is_native(PyObject* object) const {
        return PyObject_TypeCheck(object, cls->type) &&
               (as_instance(object)->address || as_instance(object)->flags & HAS_EXTRA);
    }

    Cost fit(const Argument& argument) const override {
        fr_slot slot;
        PyObject* object = argument.object;
        if (object == Py_None || is_native(object)) return load_plain(object, slot) ? tie : wrong_value;
        if (PyObject_TypeCheck(object, cls->type)) return 0;
        if (!PyCallable_Check(object)) return wrong_type;
        return promotion + tie + (takes(object, signature->arguments.size()) ? 0 : conversion);
    }

    // Tells apart overloads for callbacks of different lengths, where that is cheap to see.
    static bool takes(PyObject* callable, int count) {
        if (PyMethod_Check(callable)) return takes(PyMethod_GET_FUNCTION(callable), count + 1);
        if (!PyFunction_Check(callable)) return true;
        PyObject* code = PyFunction_GET_CODE(callable);
        PyObject* defaults = PyFunction_GET_DEFAULTS(callable);
        return count >= get_argument_count(code) - (defaults ? PyTuple_GET_SIZE(defaults) : 0) &&
               (count <= get_argument_count(code) || get_code_flags(code) & CO_VARARGS);
    }

    // As against one that an overload of another length could take as well.
    static bool takes_just(PyObject* callable, int count) {
        if (PyMethod_Check(callable)) return takes_just(PyMethod_GET_FUNCTION(callable), count + 1);
        if (!PyFunction_Check(callable)) return !is_instance(callable) && PyCallable_Check(callable);
        PyObject* code = PyFunction_GET_CODE(callable);
        return count == get_argument_count(code) && !PyFunction_GET_DEFAULTS(callable) &&
               !(get_code_flags(code) & CO_VARARGS);
    }

    bool lend(PyObject* callable, fr_slot& slot) const {
        slot.fr_ptr = callable;
        return (slot.fr_size = reinterpret_cast<uintptr_t>(signature));
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        if (!entry && takes_just(object, signature->arguments.size())) return lend(object, slot);
        slot.fr_size = 0;
        return (slot.fr_ptr = address_as(object, cls)) || object == Py_None ||
               (is_native(object) && is_plainly_null(as_instance(object)));
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (is_native(object)) return raise_unusable(object, cls);
        if (!entry) return lend(object, slot);
        Key key = key_of(object);
        auto known = trampolines.find(key);
        Held* held = known == trampolines.end() ? hold(object, key) : reinterpret_cast<Held*>(Py_NewRef(known->second));
        if (!(object = temporaries.add(as_object(held)))) return false;
        return (slot.fr_ptr = held->trampoline);
    }

    Held* hold(PyObject* callable, Key key) const {
        Held* held = PyObject_GC_New(Held, &held_type);
        if (!held) return nullptr;
        held->closure = new_closure(callable, signature);
        held->trampoline = new_trampoline(entry, held->closure);
        held->registry = held->trampoline ? &trampolines : nullptr;
        held->key = key;
        if (held->trampoline) {
            trampolines[key] = held;
            PyObject_GC_Track(held);
        }
        return held;
    }
};

PyObject* callable_converter(PyObject*, PyObject* args) {
    Callable spec;
    if (!PyArg_ParseTuple(args, "O&O&|O&", parse_class, &spec.cls, parse_address, &spec.signature, parse_address,
                          &spec.entry))
        return nullptr;
    spec.takes_callable = !spec.entry;
    spec.tie = spec.entry ? 2 : 1;
    spec.description = "a callable";
    return publish(new Callable(std::move(spec)));
}

PyMethodDef makers[] = {{"callable", callable_converter, METH_VARARGS, nullptr}, {}};

}  // namespace

bool init_callables(PyObject* module) {
    held_type.tp_name = "ferrule.HeldCallable";
    held_type.tp_basicsize = sizeof(Held);
    held_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC;
    held_type.tp_traverse = traverse;
    held_type.tp_finalize = finalise;
    held_type.tp_dealloc = deallocate;
    return add_type(module, held_type) && add_converter_makers(module, makers);
}

}  // namespace ferrule
