// The `Pointer` type: allocation, collection and identity of bound objects.
#include "instance.h"

#include "closures.h"
#include "elements.h"
#include "function.h"
#include "ownership.h"
#include "parts.h"
#include "views.h"

namespace ferrule {

static_assert(sizeof(Instance) % 16 == 0, "an inline value must be aligned like memory from malloc");

namespace {
ClassObject pointer_class_object;
Class pointer_class;
PyTypeObject sized_types[largest_inline / pool_step + 1];  // only tell CPython how much to allocate
Extra* spare_extras[pool_depth];
size_t spare_extra_count;
}  // namespace

PyTypeObject* const pointer_type = &pointer_class_object.heap.ht_type;
Pool pools[largest_inline / pool_step + 1];

int parse_instance(PyObject* object, void* target) {
    *static_cast<PyObject**>(target) = object;
    return is_instance(object) || raise_unusable(object);
}

Instance* allocate_fresh(size_t pool) {
    Instance* self = PyObject_GC_New(Instance, &sized_types[pool]);
    if (!self) return nullptr;
    self->owners = self->weak_references = nullptr;
    self->pool = pool;
    return self;
}

Extra& Instance::add_extra() {
    Py_ssize_t limit = address ? remaining() : unknown, capacity = address ? room() : unknown;
    Extra* made = spare_extra_count ? spare_extras[--spare_extra_count] : new Extra;
    *made = {owners, nullptr, nullptr, address, cls()->size, {nullptr}, address, 0, limit, capacity, 0, 1, 0, 0, {}};
    flags |= HAS_EXTRA;
    return *(extra = made);
}

namespace {

bool has_deallocator(Instance* self) { return self->flags & HAS_EXTRA && self->extra->deallocator; }
bool has_keepers(Instance* self) { return self->flags & HAS_EXTRA && self->extra->keepers; }

// A deallocator has to run before the collector starts to clear the Python objects that it needs.
void finalise(PyObject* object) {
    Instance* self = as_instance(object);
    if (!has_deallocator(self)) return;
    mark_closed(self);
    if (!has_keepers(self)) dispose_quietly(self);
}

int traverse(PyObject* object, visitproc visit, void* arg) {
    Instance* self = as_instance(object);
    // One that can't run in time stays out of the collector's sight, and so is never cleared.
    if (has_deallocator(self) && !(self->flags & CLOSED) && Py_TYPE(object)->tp_finalize == finalise)
        Py_VISIT(self->extra->deallocator);
    if (self->flags & ANCHORED) Py_VISIT(self->extra->anchor.holder);
    if (self->flags & ANCHORED) Py_VISIT(self->extra->anchor.key);
    if (self->cls()->find_closures) Py_VISIT(edges_of(self));
    return visit_held(self, visit, arg);
}

int clear(PyObject* object) {
    Instance* self = as_instance(object);
    if (has_keepers(self)) {
        await_keepers(self);
    } else {
        mark_closed(self);
        dispose_quietly(self);
    }
    return 0;
}

ALWAYS_INLINE void free_memory(Instance* self, bool may_reuse) {
    PyTypeObject* type = Py_TYPE(self);
    bool is_pooled = self->flags & POOLED;
    Pool& pool = pools[self->pool];
    if (LIKELY(is_pooled && may_reuse && pool.count < most_reused))
        pool.free[pool.count++] = self;
    else
        PyObject_GC_Del(self);
    if (LIKELY(type->tp_flags & Py_TPFLAGS_HEAPTYPE)) Py_DECREF(type);
}

void finish(Instance* self, bool may_reuse) {
    if (self->cls()->find_closures) forget_holder(self);
    if (self->flags & ANCHORED) drop_anchor(self);
    if (self->weak_references) PyObject_ClearWeakRefs(as_object(self));
    dispose_quietly(self);
    if (self->flags & HAS_EXTRA) {
        forget_awaiting(self);
        Extra* extra = std::exchange(self->extra, nullptr);
        if (spare_extra_count < most_reused)
            spare_extras[spare_extra_count++] = extra;
        else
            delete extra;
    }
    free_memory(self, may_reuse);
}

void deallocate(PyObject* object);

__attribute__((noinline, flatten)) void deallocate_in_full(PyObject* object) {
    Instance* self = as_instance(object);
    bool is_tracked = (self->flags & (TRACKED | POOLED)) != POOLED;
    if (is_tracked) PyObject_GC_UnTrack(object);
    // The collector's mark that it has finalised an object would pass to the next one in its memory.
    bool may_reuse = !is_tracked || !PyObject_GC_IsFinalized(object);
    PyObject* owners = self->owners_field();
    if (!self->kept() && (!owners || Py_REFCNT(owners) > 1)) return finish(self, may_reuse);
    Py_TRASHCAN_BEGIN(object, deallocate)
    finish(self, may_reuse);
    Py_TRASHCAN_END
}

// A view that isn't the last to hold its owner, or an owner that holds nothing.
__attribute__((noinline)) void deallocate_simply(Instance* self) {
    if (self->flags & OWNS) {
        destroy_plainly(self);
        return free_memory(self, true);
    }
    if (self->flags & TRACKED) PyObject_GC_UnTrack(self);
    PyObject* owner = std::exchange(self->owners, nullptr);
    free_memory(self, !(self->flags & TRACKED && PyObject_GC_IsFinalized(as_object(self))));
    Py_XDECREF(owner);
}

void deallocate(PyObject* object) {
    Instance* self = as_instance(object);
    if (UNLIKELY(self->weak_references)) return deallocate_in_full(object);
    if (LIKELY((self->flags & ~CONST) == (OWNS | INLINE | POOLED))) {
        totals.remove(self->cls()->size);
        return free_memory(self, true);
    }
    bool is_simple = self->flags & OWNS ? (self->flags & ~CONST) == (OWNS | POOLED) && !self->cls()->find_closures
                                        : (self->flags & (HAS_EXTRA | POOLED)) == POOLED &&
                                              !(self->flags & TRACKED && self->owners && Py_REFCNT(self->owners) == 1);
    is_simple ? deallocate_simply(self) : deallocate_in_full(object);
}

// Reached by Python subclasses. Calling a bound class goes straight to its constructor.
int initialise(PyObject* object, PyObject* args, PyObject* kwargs) {
    Instance* self = as_instance(object);
    if (PyObject* subclass_init = self->cls()->subclass_init) {
        Owned keywords(kwargs ? Py_NewRef(kwargs) : PyDict_New());
        return keywords && Owned(PyObject_CallFunctionObjArgs(subclass_init, object, args, keywords.get(), nullptr))
                   ? 0
                   : -1;
    }
    if (self->cls()->constructor) return construct_in(self, self->cls()->constructor, args, kwargs) ? 0 : -1;
    if (self->cls() != &pointer_class || PyTuple_GET_SIZE(args) || kwargs) {
        PyErr_Format(PyExc_TypeError, "%s can't be constructed this way: see ferrule.cast", Py_TYPE(object)->tp_name);
        return -1;
    }
    self->need_extra();  // a null pointer
    return 0;
}

PyObject* compare(PyObject* left, PyObject* right, int operation) {
    if ((operation != Py_EQ && operation != Py_NE) || !is_instance(right)) Py_RETURN_NOTIMPLEMENTED;
    Instance *a = as_instance(left), *b = as_instance(right);
    // A struct and its first member share an address without being the same object.
    bool related = PyType_IsSubtype(a->cls()->type, b->cls()->type) || PyType_IsSubtype(b->cls()->type, a->cls()->type);
    if (!related) Py_RETURN_NOTIMPLEMENTED;
    is_live(a), is_live(b);
    bool same = a == b || (!((a->flags | b->flags) & CLOSED) && a->address == b->address);
    return PyBool_FromLong(same == (operation == Py_EQ));
}

Py_hash_t hash(PyObject* object) {
    Instance* self = as_instance(object);
    char* address =
        self->flags & CLOSED ? self->extra->base + self->extra->position * self->cls()->size : self->address;
    return reinterpret_cast<uintptr_t>(address) >> 2;
}

PyObject* get_class(PyObject* object, void*) { return Py_NewRef(Py_TYPE(object)); }

// Read-only, because the type says what the address points to.
PyGetSetDef properties[] = {{"__class__", get_class, nullptr, nullptr, nullptr}, {}};

}  // namespace

bool init_instances(PyObject* module) {
    for (size_t i = 0; i < std::size(sized_types); ++i) {
        sized_types[i].tp_basicsize = sizeof(Instance) + i * pool_step;
        sized_types[i].tp_flags = Py_TPFLAGS_HAVE_GC;
    }
    PyTypeObject& type = *pointer_type;
    pointer_class.type = &type;
    pointer_class.size = 1;
    pointer_class.is_trivial = pointer_class.is_plain = true;
    pointer_class_object.cls = &pointer_class;
    Py_SET_TYPE(&type, &metaclass);
    type.tp_name = "ferrule.Pointer";
    type.tp_doc = "The base class of every bound object, and an untyped pointer in its own right.";
    type.tp_basicsize = sizeof(Instance);
    type.tp_weaklistoffset = offsetof(Instance, weak_references);
    type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC;
    type.tp_new = PyType_GenericNew;
    type.tp_init = initialise;
    type.tp_dealloc = deallocate;
    type.tp_finalize = finalise;
    type.tp_traverse = traverse;
    type.tp_clear = clear;
    type.tp_richcompare = compare;
    type.tp_hash = hash;
    static PyMethodDef methods[] = {get_pointer_method, {}};
    type.tp_methods = methods;
    type.tp_getset = properties;
    return add_type(module, type);
}

}  // namespace ferrule
