// The totals of owned memory, and the hooks for memory limits and scopes.
#pragma once
#include "cpython.h"

namespace ferrule {

struct Totals {
    size_t bytes, count;

    void add(size_t size) { bytes += size, ++count; }
    void remove(size_t size) { bytes -= size, --count; }
};
extern Totals totals;

// True while there is a limit or an open scope, so that without them an allocation pays for one test.
extern bool is_watched;

bool check_limits(size_t bytes);
bool offer_to_scopes(PyObject* owner);

// False means that MemoryError is set.
ALWAYS_INLINE bool may_allocate(size_t bytes) { return LIKELY(!is_watched) || check_limits(bytes); }

// Takes over the reference to a new owner, and gives it back, or null with an error.
ALWAYS_INLINE PyObject* announce(PyObject* owner) {
    if (LIKELY(!is_watched) || !owner || offer_to_scopes(owner)) return owner;
    Py_DECREF(owner);
    return nullptr;
}

}  // namespace ferrule
