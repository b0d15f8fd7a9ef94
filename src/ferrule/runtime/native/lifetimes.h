// Who keeps whom alive after a call.
#pragma once
#include "instance.h"

namespace ferrule {

struct Overload;

// What a call does with one argument. The planner decides.
enum class Hold : uint8_t {
    nothing,
    always,    // C++ may have stored it
    latest,    // C++ may have stored it, in place of the last one
    contents,  // C++ may have copied it, with the pointers inside
    latest_contents,
    taken,  // C++ owns it from now on
    freed,
    for_ever,     // a C callback, of which nothing says when C++ is done with it
    if_subclass,  // likewise, but only for an instance of a Python subclass
};

// `arguments` has the object behind each parameter, or null for one left out.
// Before the call: closes the arguments that C++ takes or frees.
bool transfer_arguments(const Overload& overload, PyObject* const* arguments, fr_slot* slots);
// After the call.
bool apply_lifetimes(const Overload& overload, PyObject* const* arguments, PyObject* result);

// Lets the views and handles in `value`, at any depth, hold the arguments that they may point into.
bool lend(const Overload& overload, PyObject* const* arguments, PyObject* value);

// The same for a result, which holds them even if it owns its own memory.
bool lend_to_result(const Overload& overload, PyObject* const* arguments, PyObject* result);

// For the result of a callback that C++ takes.
bool take_over(PyObject* object, fr_slot& slot);

inline bool is_transfer(Hold hold) { return hold == Hold::taken || hold == Hold::freed; }

// Has the owner of `keeper`'s memory hold `object`. The latest for one `place` and `purpose` replaces the last.
bool keep(Instance* keeper, Hold hold, PyObject* object, const void* place, const void* purpose);

// Makes `result` hold what it may point into, given that it was read from `place` in `source`.
bool borrow_from(Instance* result, Instance* source, const char* place);

// Takes over the reference to `owners`.
ALWAYS_INLINE void set_owners(Instance* self, PyObject* owners) {
    self->owners_field() = owners;
    self->flags |= DEPENDS;
    self->checked = std::min(self->checked, closings);
    // Plain memory that holds nothing can't lead back here, so the collector needn't know.
    Instance* owner = is_instance(owners) ? as_instance(owners) : nullptr;
    if (!owner || (owner->flags & (TRACKED | POOLED)) != POOLED || !owner->cls()->is_trivial || owner->cls()->is_handle)
        self->track();
}

// Makes the destructors of its owners wait for its own.
void pin_owners(Instance* self);

// What `self` holds goes to `keeper`, or is held for ever, since C++ decides when `self` ends.
void hand_over_held(Instance* self, Instance* keeper);

void release_held(Instance* self);
int visit_held(Instance* self, visitproc visit, void* argument);

}  // namespace ferrule
