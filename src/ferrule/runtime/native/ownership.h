// Owning, closing and giving up native memory.
#pragma once
#include "instance.h"

namespace ferrule {

// Makes `self` the owner of `bytes` at its address.
void take_ownership(Instance* self, Storage storage, size_t bytes);

// A new owner of one object from `new`, which is destroyed if that fails.
Instance* new_owner(Class* cls, void* object);

// Makes it unusable, and frees it unless a keeper still needs it. False means that an error is set.
bool close_instance(Instance* self);

// Makes it unusable, and frees nothing.
void mark_closed(Instance* self);

// Frees it now, and then lets go of what it holds. An error from a deallocator is left set.
void dispose(Instance* self);

// The same for an owner that has no Extra and holds nothing.
void destroy_plainly(Instance* self);

// The same, where there is no caller to raise to.
void dispose_quietly(Instance* self);

// Gives up ownership. An inline value moves to the heap, where C++ can delete it.
bool disown(Instance* self);

// For Storage::shared. The second is a thunk.
bool is_shared_with_cpp(Instance* self);
void drop_share(fr_slot* slots);

// Whether a shared_ptr holds it, or a part of it, though its storage is Python's.
bool is_shared_through_closure(Instance* self);

bool refuse_if_exported(Instance* self);

// Calls `action` on each Instance in `held`, which is one object or nested tuples of them.
template <class Action> void for_each_instance(PyObject* held, Action action) {
    std::vector<PyObject*> pending;
    while (held) {
        if (is_instance(held)) action(as_instance(held));
        for (Py_ssize_t i = 0; PyTuple_CheckExact(held) && i < PyTuple_GET_SIZE(held); ++i) {
            PyObject* item = PyTuple_GET_ITEM(held, i);
            if (is_instance(item)) action(as_instance(item));
            if (PyTuple_CheckExact(item)) pending.push_back(item);
        }
        held = pending.empty() ? nullptr : pending.back();
        if (held) pending.pop_back();
    }
}

// Calls `action` on each owner of `self`, and on theirs in turn.
template <class Action> void for_each_owner(Instance* self, Action action) {
    std::vector<Instance*> pending;
    for (Instance* next = self; next;) {
        for_each_instance(next->owners_field(), [&](Instance* owner) {
            action(owner);
            if (owner->owners_field()) pending.push_back(owner);
        });
        next = pending.empty() ? nullptr : pending.back();
        if (next) pending.pop_back();
    }
}

// While an object has keepers, closing it leaves the C++ object alone.
void add_keeper(PyObject* held);
void remove_keeper(PyObject* held);

// Has the collector call a function before and after each collection.
void follow_collections(PyMethodDef& definition);

// For garbage that still has keepers: it is freed after them, or with them if they form a cycle.
void await_keepers(Instance* self);
void forget_awaiting(Instance* self);

}  // namespace ferrule
