// The Python objects that C++ holds: callables, and whatever is behind a shared_ptr.
#pragma once

#include "compounds.h"
#include "instance.h"

namespace ferrule {

struct Signature;

// It can be copied and released without the GIL.
struct Closure : fr_holders {
    PyObject* target;
    const Signature* signature;  // null if it is only held
    PyObject* last_result;       // which C++ may still point into
    const fr_share* share;       // weak; if a shared_ptr's control block has it
    Closure** edge;              // where the collector has it, during a collection
    Closure *previous, *next;
};

// All that are in use.
extern Closure* closures;

Closure* new_closure(PyObject* target, const Signature* signature);
fr_holders* hold_callable(const fr_slot& callable);
void release_closure(fr_holders* closure);

// The owners whose classes have room for a closure. They are searched for cycles at each full collection.
void watch_holder(Instance* owner);
void forget_holder(Instance* owner);
PyObject* edges_of(Instance* owner);

}  // namespace ferrule
