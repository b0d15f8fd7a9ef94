#include "ownership.h"

#include <cstring>

#include "callbacks.h"
#include "frames.h"
#include "function.h"
#include "parts.h"

namespace ferrule {
namespace {

// Whether the next destructor is the one that an explicit close asked for.
__thread bool is_next_explicit __attribute__((tls_model("initial-exec")));

void report_destructor_exception(Class* cls) {
    SavedError saved;
    raise_current_exception(cls->source);
    PyErr_WriteUnraisable(as_object(cls->type));
}

__attribute__((noinline)) void run_framed_destructor(Class* cls, fr_thunk destroy, void* address) {
    fr_slot slots[2];
    slots[1].fr_ptr = address;
    bool is_closing = std::exchange(is_next_explicit, false);
    Frame frame{nullptr, nullptr, nullptr, 0};
    Frame* outer = std::exchange(current_frame, &frame);
    try {
        if (UNLIKELY(cls->may_block)) frame.release_gil();
        destroy(slots);
        frame.regain_gil();
    } catch (...) {
        frame.regain_gil();
        report_destructor_exception(cls);
    }
    current_frame = outer;
    if (LIKELY(!frame.reentry)) return;
    // `close` has a caller to raise to.
    if (is_closing && frame.reentry->error) return void(frame.settle(Py_NewRef(Py_None)));
    SavedError saved;
    if (!Owned(frame.settle(Py_NewRef(Py_None)))) PyErr_WriteUnraisable(as_object(cls->type));
}

void run_destructor(Class* cls, fr_thunk destroy, void* address) {
    if (UNLIKELY(callbacks_alive)) return run_framed_destructor(cls, destroy, address);
    fr_slot slots[2];
    slots[1].fr_ptr = address;
    try {
        destroy(slots);
    } catch (...) {
        report_destructor_exception(cls);
    }
}

void free_storage(Class* cls, Storage storage, void* allocation, fr_thunk destroy) {
    switch (storage) {
        case Storage::none:
            break;
        case Storage::object:
            return run_destructor(cls, cls->destroy, allocation);
        case Storage::array:
            return run_destructor(cls, cls->destroy_array, allocation);
        case Storage::raw:
            return ::operator delete(allocation);
        case Storage::raw_array:
            return ::operator delete[](allocation);
        case Storage::block:
        case Storage::malloced:
            return free(allocation);
        case Storage::shared:
            return run_destructor(cls, drop_share, reinterpret_cast<void*>(destroy));
        case Storage::overrider:
        case Storage::foreign:
            if (destroy) run_destructor(cls, destroy, allocation);
    }
}

// The deallocator gets a pointer of its own, which is closed again when it returns.
void run_deallocator(Instance* self, PyObject* deallocator, bool is_malloced) {
    Extra& extra = *self->extra;
    Owned view(as_object(new_view(self->cls(), extra.base - extra.behind * self->cls()->size, self->flags & CONST)));
    if (!view) return;
    Instance* lent = as_instance(view);
    Py_ssize_t capacity = extra.capacity == unknown ? unknown : extra.capacity + extra.behind;
    set_size(lent, capacity, capacity);
    if (is_malloced) take_ownership(lent, Storage::malloced, extra.bytes);
    Owned result(PyObject_CallOneArg(deallocator, view));
    if (lent->flags & OWNS) totals.remove(lent->extra->bytes);
    lent->flags &= ~OWNS;
    mark_closed(lent);
}

void destroy(Instance* self) {
    if (!(self->flags & HAS_EXTRA)) return destroy_plainly(self);
    self->flags &= ~OWNS;
    Class* cls = self->cls();
    Extra& extra = *self->extra;
    if (cls->is_counted) totals.remove(extra.bytes);
    self->address = nullptr;
    Storage storage = self->storage;
    if (storage == Storage::overrider) sever(self);
    if (storage == Storage::shared && is_shared_with_cpp(self)) hand_over_held(self, nullptr);
    if (Owned deallocator{std::exchange(extra.deallocator, nullptr)}) {
        run_deallocator(self, deallocator, storage == Storage::malloced);
        // It frees in ferrule's place whatever C++ could free.
        if (storage == Storage::object || storage == Storage::malloced || storage == Storage::foreign)
            storage = Storage::none;
    }
    ++extra.keepers;  // or a second close, from a callback or another thread, would free what the destructor uses
    free_storage(cls, storage, extra.allocation, extra.destroy);
    --extra.keepers;
    if (self->storage == Storage::foreign || (self->flags & WAS_REPLACEABLE && self->storage != Storage::shared))
        note_freed(extra.allocation, extra.bytes);
}

PyObject* deallocate(PyObject*, PyObject* object) {
    Instance* self;
    return parse_instance(object, &self) && close_instance(self) ? Py_NewRef(Py_None) : nullptr;
}

PyObject* give_up(PyObject*, PyObject* object) {
    Instance* self;
    if (!parse_instance(object, &self)) return nullptr;
    if (self->flags & CLOSED) Py_RETURN_NONE;
    if (!disown(self)) return nullptr;
    hand_over_held(self, nullptr);
    Py_RETURN_NONE;
}

// Adds to an owner's reference count, and gives the new one. Anything else has none.
PyObject* count_references(PyObject*, PyObject* args) {
    Instance* self;
    int change;
    if (!PyArg_ParseTuple(args, "O&i", parse_instance, &self, &change)) return nullptr;
    if ((self->flags & (OWNS | CLOSED)) != OWNS) return make_int(0);
    return make_int(change || self->flags & HAS_EXTRA ? self->need_extra().references += change : 1);
}

PyObject* get_deallocator(PyObject*, PyObject* object) {
    Instance* self;
    if (!parse_instance(object, &self)) return nullptr;
    return Py_NewRef(self->flags & HAS_EXTRA && self->extra->deallocator ? self->extra->deallocator : Py_None);
}

PyObject* set_deallocator(PyObject*, PyObject* args) {
    Instance* self;
    PyObject* deallocator;
    int always_frees;
    if (!PyArg_ParseTuple(args, "O&Op", parse_instance, &self, &deallocator, &always_frees)) return nullptr;
    if (!is_live(self)) return raise_unusable(as_object(self));
    Extra& extra = self->need_extra();
    bool is_new_owner = !(self->flags & OWNS);
    if (always_frees && !disown(self)) return nullptr;
    if (!(self->flags & OWNS)) {
        extra.allocation = extra.base - extra.behind * self->cls()->size;
        extra.destroy = nullptr;
        take_ownership(self, Storage::foreign, std::max<Py_ssize_t>(extra.capacity, 0) * self->cls()->size);
        pin_owners(self);
    }
    self->track();
    Py_XSETREF(extra.deallocator, Py_NewRef(deallocator));
    return is_new_owner ? announce(Py_NewRef(self)) : Py_NewRef(self);
}

PyMethodDef functions[] = {
    {"deallocate", deallocate, METH_O, nullptr},
    {"give_up", give_up, METH_O, nullptr},
    {"count_references", count_references, METH_VARARGS, nullptr},
    {"get_deallocator", get_deallocator, METH_O, nullptr},
    {"set_deallocator", set_deallocator, METH_VARARGS, nullptr},
    {},
};

}  // namespace

__attribute__((flatten)) void destroy_plainly(Instance* self) {
    self->flags &= ~OWNS;
    Class* cls = self->cls();
    if (cls->is_counted) totals.remove(cls->size);
    free_storage(cls, self->storage, std::exchange(self->address, nullptr), nullptr);
}

void take_ownership(Instance* self, Storage storage, size_t bytes) {
    if (bytes != self->cls()->size || self->flags & HAS_EXTRA) self->need_extra().bytes = bytes;
    if (!(self->flags & DEPENDS)) self->checked = always_valid;
    self->flags |= OWNS;
    self->storage = storage;
    if (self->cls()->is_counted) totals.add(bytes);
    if (self->cls()->find_closures) watch_holder(self);
}

__attribute__((flatten)) Instance* new_owner(Class* cls, void* object) {
    Instance* self = new_view(cls, object, 0);
    if (self)
        take_ownership(self, cls->destroy ? Storage::object : Storage::raw, cls->size);
    else
        free_storage(cls, cls->destroy ? Storage::object : Storage::raw, object, nullptr);
    return self;
}

bool refuse_if_exported(Instance* self) {
    if (!(self->flags & HAS_EXTRA) || !self->extra->exports) return true;
    PyErr_Format(PyExc_BufferError, "this %s can't be freed while a buffer or an array uses its memory",
                 Py_TYPE(self)->tp_name);
    return false;
}

void mark_closed(Instance* self) {
    self->need_extra();
    self->address = nullptr;
    self->flags |= CLOSED;
    if (closings < always_valid - 1) ++closings;
}

bool close_instance(Instance* self) {
    if (!refuse_if_exported(self)) return false;
    mark_closed(self);
    is_next_explicit = true;
    if (!self->extra->keepers) dispose(self);
    is_next_explicit = false;
    return !PyErr_Occurred();
}

void dispose(Instance* self) {
    if (self->flags & OWNS) destroy(self);
    is_next_explicit = false;
    if (!self->owners_field() && !self->kept()) return;
    SavedError saved;
    release_held(self);
}

__attribute__((flatten)) void dispose_quietly(Instance* self) {
    if (!(self->flags & HAS_EXTRA) || !self->extra->deallocator) return dispose(self);
    SavedError saved;
    dispose(self);
    if (PyErr_Occurred()) PyErr_WriteUnraisable(as_object(Py_TYPE(self)));
}

bool disown(Instance* self) {
    if (!(self->flags & OWNS)) return true;
    if (self->storage == Storage::overrider) return hand_to_cpp(self), true;
    Extra& extra = self->need_extra();
    if (self->flags & INLINE) {
        if (!refuse_if_exported(self)) return false;
        if (extra.keepers)
            return PyErr_Format(PyExc_ValueError, "this %s would have to move, and another object points to it",
                                Py_TYPE(self)->tp_name);
        auto* moved = static_cast<char*>(std::memcpy(::operator new(extra.bytes), extra.allocation, extra.bytes));
        note_freed(extra.allocation, extra.bytes);
        if (self->address) self->address = moved + (self->address - extra.allocation);
        extra.base = moved + (extra.base - extra.allocation);
    }
    if (self->cls()->is_counted) totals.remove(extra.bytes);
    self->flags &= ~(OWNS | INLINE);
    self->storage = Storage::none;
    self->checked = closings;
    Py_CLEAR(extra.deallocator);
    return true;
}

bool init_ownership(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace ferrule
