// Positions and limits, views and casts.
#include "views.h"

#include "buffers.h"
#include "elements.h"
#include "lifetimes.h"
#include "parts.h"

namespace ferrule {
namespace {

Py_ssize_t rescaled(Py_ssize_t count, Py_ssize_t from, Py_ssize_t to) {
    return count == unknown || !from || !to ? unknown : from == to ? count : count * from / to;
}

void move_to(Instance* self, char* base, Py_ssize_t position, Py_ssize_t limit, Py_ssize_t capacity) {
    Extra& extra = self->need_extra();
    extra.anchor.offset += base - extra.base;
    extra.base = base;
    extra.position = position;
    extra.limit = limit;
    extra.capacity = capacity;
    self->address = base ? base + position * self->cls()->size : nullptr;
    self->flags = (self->flags & ~EXHAUSTED) | (position == limit ? EXHAUSTED : 0);
}

// Keeps alive whatever owns the memory of `source`.
ALWAYS_INLINE PyObject* view_into(Instance* source, Class* cls, char* address, Py_ssize_t limit, Py_ssize_t capacity) {
    uint16_t flags = (source->flags & CONST) | SIZED | (limit ? 0 : EXHAUSTED);
    Instance* view = allocate(cls, 2 * sizeof limit, flags, Storage::none, closings);
    if (UNLIKELY(!view)) return nullptr;
    view->address = address;
    view->sizes()[0] = limit;
    view->sizes()[1] = capacity;
    if (PyObject* owners = source->is_root() ? as_object(source) : source->owners_field())
        set_owners(view, Py_NewRef(owners));
    if (UNLIKELY(source->flags & ANCHORED)) share_anchor(view, source);
    return as_object(view);
}

bool check_alignment(Class* cls, const char* address) {
    if (cls->element || reinterpret_cast<uintptr_t>(address) % cls->alignment == 0) return true;
    PyErr_Format(PyExc_ValueError, "the address %p isn't aligned for a %s", address, cls->type->tp_name);
    return false;
}

// Between related classes the address moves as it does in a C++ cast. Null means that an error is set.
PyObject* cast_related(Instance* self, Class* target, const Ancestor* up) {
    char* address = self->address;
    if (self->flags & EXHAUSTED) return raise_unusable(as_object(self));
    Class* actual = self->cls();
    if (!up && actual->is_polymorphic) {
        if (!downcast(actual, address)) return nullptr;
        up = actual->find_ancestor(target);
        if (actual != target && !up) address = nullptr;
    } else if (!up) {
        const std::vector<Base>& path = target->find_ancestor(actual)->path;
        // An owner's class is exact, and nothing leads back from a virtual base.
        bool is_possible =
            !(self->flags & OWNS && self->storage != Storage::foreign) && path.size() == 1 && !path[0].locate;
        address = is_possible ? address - path[0].offset : nullptr;
    }
    if (!address)
        return PyErr_Format(PyExc_TypeError, "this %s isn't a %s", Py_TYPE(self)->tp_name, target->type->tp_name);
    return view_into(self, target, up ? upcast(address, *up) : address, 1, 1);
}

PyObject* view_at(Instance* self, Class* target, Py_ssize_t index) {
    if (UNLIKELY(!is_live(self))) return raise_unusable(as_object(self));
    Class* cls = self->cls();
    const Ancestor* up = cls == target ? nullptr : cls->find_ancestor(target);
    if (up || (cls != target && target->find_ancestor(cls))) {
        // The elements keep their own stride, so the view is of one alone.
        Owned element(index ? view_at(self, cls, index) : Py_NewRef(self));
        return element ? cast_related(as_instance(element), target, up) : nullptr;
    }
    Py_ssize_t from = cls->size, to = target->size, position = self->flags & HAS_EXTRA ? self->extra->position : 0,
               offset;
    Py_ssize_t limit = rescaled(self->remaining(), from, to), capacity = rescaled(self->room(), from, to);
    if (UNLIKELY(index && (!to || __builtin_mul_overflow(index, to, &offset) || offset < -position * from ||
                           (limit != unknown && index >= limit))))
        return PyErr_Format(PyExc_IndexError, "index %zd is outside this %s", index, Py_TYPE(self)->tp_name);
    char* address = self->address + index * to;
    if (cls != target && !check_alignment(target, address)) return nullptr;
    return view_into(self, target, address, limit == unknown ? unknown : limit - index,
                     capacity == unknown ? unknown : capacity - index);
}

PyObject* view_of_buffer(PyObject* object, Class* target) {
    Owned lock(lock_buffer(object));
    if (!lock) return nullptr;
    const Py_buffer& buffer = buffer_of(lock);
    if (!check_alignment(target, static_cast<char*>(buffer.buf))) return nullptr;
    Instance* view = new_view(target, buffer.buf, buffer.readonly ? CONST : 0);
    if (!view) return nullptr;
    Py_ssize_t count = rescaled(buffer.len, 1, target->size);
    set_size(view, count, count);
    set_owners(view, lock.release());
    return as_object(view);
}

PyObject* cast(PyObject*, PyObject* args) {
    PyObject* object;
    Class* target;
    if (!PyArg_ParseTuple(args, "OO&", &object, parse_class, &target)) return nullptr;
    return is_instance(object) ? view_at(as_instance(object), target, 0) : view_of_buffer(object, target);
}

// A pointer at an address that `owner`, if it isn't None, keeps valid.
PyObject* borrow(PyObject*, PyObject* args) {
    Class* cls;
    char* address;
    PyObject* owner;
    if (!PyArg_ParseTuple(args, "O&O&O", parse_class, &cls, parse_address, &address, &owner) ||
        !check_alignment(cls, address))
        return nullptr;
    Instance* view = new_view(cls, address, owner == Py_None ? UNKNOWN_SIZE : 0);
    if (view && owner != Py_None) set_owners(view, Py_NewRef(owner));
    if (view && !address) view->need_extra();
    return as_object(view);
}

PyObject* size_or_none(Py_ssize_t size) { return size == unknown ? Py_NewRef(Py_None) : make_int(size); }

// (address, position, limit, capacity, how far the address may move back, flags)
PyObject* get_bounds(PyObject*, PyObject* object) {
    Instance* self;
    if (!parse_instance(object, &self)) return nullptr;
    Extra state{};
    if (!is_live(self)) {
        state.limit = state.capacity = 0;
    } else if (self->flags & HAS_EXTRA) {
        state = *self->extra;
    } else {
        state.base = self->address;
        state.limit = self->remaining();
        state.capacity = self->room();
    }
    return Py_BuildValue("NnNNni", PyLong_FromVoidPtr(state.base), state.position, size_or_none(state.limit),
                         size_or_none(state.capacity), state.behind, self->flags);
}

// The Python half has checked them.
PyObject* set_bounds(PyObject*, PyObject* args) {
    Instance* self;
    char* base;
    Py_ssize_t position, limit, capacity, behind;
    if (!PyArg_ParseTuple(args, "O&O&nnnn", parse_instance, &self, parse_address, &base, &position, &limit, &capacity,
                          &behind))
        return nullptr;
    if (!is_live(self) && base) return raise_unusable(as_object(self));
    Extra& extra = self->need_extra();
    if (!base) {  // what it owns is still freed in the end
        self->address = nullptr;
        Py_RETURN_NONE;
    }
    if (self->flags & OWNS && extra.capacity == unknown && capacity != unknown) {
        totals.remove(extra.bytes);
        totals.add(extra.bytes = (capacity + behind) * self->cls()->size);
    }
    extra.behind = behind;
    move_to(self, base, position, limit, capacity);
    Py_RETURN_NONE;
}

PyObject* require_live(PyObject*, PyObject* object) {
    return is_instance(object) && is_live(as_instance(object)) ? Py_NewRef(Py_None) : raise_unusable(object);
}

PyMethodDef functions[] = {
    {"cast", cast, METH_VARARGS, nullptr},           {"borrow", borrow, METH_VARARGS, nullptr},
    {"get_bounds", get_bounds, METH_O, nullptr},     {"set_bounds", set_bounds, METH_VARARGS, nullptr},
    {"require_live", require_live, METH_O, nullptr}, {},
};

}  // namespace

void set_size(Instance* self, Py_ssize_t limit, Py_ssize_t capacity) {
    if (self->flags & HAS_EXTRA || limit != capacity || (limit != 1 && limit != unknown))
        move_to(self, self->address, 0, limit, capacity);
    else if (limit == unknown)
        self->flags |= UNKNOWN_SIZE;
}

__attribute__((noinline)) static PyObject* get_any_pointer(Instance* self, PyObject* const* args, Py_ssize_t count,
                                                           PyObject* names) {
    Class* target = self->cls();
    if (UNLIKELY(names) && PyTuple_GET_SIZE(names) == 1 &&
        !PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "i")) {
        names = nullptr;
        ++count;
    }
    if (count && PyType_Check(*args)) {
        if (!parse_class(*args, &target)) return nullptr;
        ++args, --count;
    }
    if (UNLIKELY(count > 1 || names))
        return PyErr_Format(PyExc_TypeError, "get_pointer() takes a type, an index `i`, or both");
    Py_ssize_t index = 0;
    if (count && !read_index(*args, index)) return nullptr;
    return view_at(self, target, index);
}

static PyObject* get_pointer(PyObject* object, PyObject* const* args, Py_ssize_t count, PyObject* names) {
    Instance* self = as_instance(object);
    long long index;
    if (LIKELY(count == 1 && !names && PyLong_CheckExact(*args) && read_small_int(*args, index) && self->address &&
               self->checked >= closings)) {
        Py_ssize_t limit = self->remaining(), room = self->room();
        if (LIKELY(0 <= index && index < limit && room != unknown))
            return view_into(self, self->cls(), self->address + index * self->cls()->size, limit - index, room - index);
    }
    return get_any_pointer(self, args, count, names);
}

PyMethodDef get_pointer_method = {
    "get_pointer", as_method(get_pointer), METH_FASTCALL | METH_KEYWORDS,
    "get_pointer([type,] i=0)\n\nA view `i` elements past the position, which keeps its owner alive."};

bool init_views(PyObject* module) {
    return PyModule_AddFunctions(module, functions) == 0 && !PyModule_AddIntMacro(module, OWNS) &&
           !PyModule_AddIntMacro(module, CONST) && !PyModule_AddIntMacro(module, CLOSED);
}

}  // namespace ferrule
