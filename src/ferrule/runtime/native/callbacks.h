// C++ calling Python: callables, and the overrides of Python subclasses.
#pragma once

#include "closures.h"
#include "composites.h"
#include "lifetimes.h"

namespace ferrule {

// How the arguments of one function type reach Python, and how its result comes back.
struct Signature : Converter {
    Converters arguments;
    const Converter* returned = nullptr;  // null for void
    Hold hold = Hold::nothing;            // of the result
    PyObject* name = nullptr;             // of a virtual method
};

// A C function pointer for `entry`, which finds `closure` by `entered_closure`. Null means that an error is set.
void* new_trampoline(void* entry, void* closure);
void free_trampoline(void* trampoline);
void* entered_closure();

// The instance of a Python subclass that a polymorphic object belongs to, or null.
Instance* find_overrider(char* address);
// Makes the C++ object keep its Python half alive, or stop doing so.
void hand_to_cpp(Instance* overrider);
bool take_from_cpp(Instance* overrider);
// Python is about to destroy the C++ object.
void sever(Instance* overrider);

fr_caller* begin_override(void* storage, const fr_link* link, int method, bool may_unwind, bool* wants_base);
fr_caller* begin_call(void* storage, PyObject* self, PyObject* callable, const Signature& signature,
                      PyObject** last_result, bool may_unwind);
bool call_override(const fr_link* link, int method, fr_slot* slots, bool may_unwind, bool* wants_base);
bool call_with_numbers(PyObject* self, PyObject* callable, const Signature& signature, fr_slot* slots, bool may_unwind);
void unlink_overrider(fr_link* link);

extern const fr_host host;

}  // namespace ferrule
