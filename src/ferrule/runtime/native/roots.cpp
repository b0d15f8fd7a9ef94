#include "roots.h"

#include <cstring>

#include "buffers.h"
#include "elements.h"

namespace ferrule {

Kept& kept_for_ever = *new Kept;

namespace {

// Beyond this many, owners are shared as one tuple, so that a long builder chain stays linear.
constexpr Py_ssize_t most_owners_copied = 8;

bool is_text(PyObject* object) { return PyUnicode_Check(object) || PyBytes_Check(object); }

bool points_into(Instance* result, PyObject* target) {
    if (!(result->flags & OWNS)) return is_inside(result->address, target);
    for (size_t at = 0; at + sizeof(char*) <= result->cls()->size; at += sizeof(char*)) {
        char* word;
        std::memcpy(&word, result->address + at, sizeof word);
        if (is_inside(word, target)) return true;
    }
    return false;
}

// Where the objects that are stored in `source` are kept.
Kept* table_of(Instance* source) {
    PyObject* root = source->is_root() ? as_object(source) : source->owners_field();
    if (root && PyTuple_CheckExact(root)) {
        PyObject **items = PySequence_Fast_ITEMS(root), **end = items + PyTuple_GET_SIZE(root);
        PyObject** found = std::find_if(items, end, is_instance);
        root = found == end ? nullptr : *found;
    }
    return root && is_instance(root) ? as_instance(root)->kept() : &kept_for_ever;
}

}  // namespace

bool holds_byte(const char* address, PyObject* object) {
    bool is_start =
        is_instance(object) && address == as_instance(object)->address;  // which is all that an opaque one has
    return is_start || (is_inside(address, object) && is_inside(address + 1, object));
}

bool is_inside(const char* address, PyObject* object) {
    Py_ssize_t size = 0;
    const char* start = nullptr;
    if (is_instance(object)) {
        Instance* self = as_instance(object);
        bool is_allocation = (self->flags & (OWNS | HAS_EXTRA)) == (OWNS | HAS_EXTRA);
        start = is_allocation ? self->extra->allocation : self->address;
        size = is_allocation ? self->extra->bytes : self->cls()->size;
    } else if (PyBytes_Check(object)) {
        start = PyBytes_AS_STRING(object);
        size = PyBytes_GET_SIZE(object);
    } else if (PyUnicode_Check(object)) {
        start = PyUnicode_AsUTF8AndSize(object, &size);  // cached, since C++ was given it
    } else if (is_buffer_lock(object)) {
        start = static_cast<char*>(buffer_of(object).buf);
        size = buffer_of(object).len;
    }
    return start && static_cast<size_t>(address - start) <= static_cast<size_t>(size);
}

void Roots::add_owners(Instance* self) {
    PyObject* owners = self->owners_field();
    if (!owners) return;
    if (!PyTuple_CheckExact(owners) || PyTuple_GET_SIZE(owners) > most_owners_copied) return add(owners);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(owners); ++i) add(PyTuple_GET_ITEM(owners, i));
}

void Roots::add_contents(PyObject* object) {
    if (!is_instance(object)) return add_owner_of(object);
    Instance* self = as_instance(object);
    add_owners(self);
    if (!self->is_root() && self->address) add_replaceable(self, self->address, self->cls()->size, nullptr);
    if (Kept* kept = self->kept())
        for (auto& entry : kept->objects) add(entry.second);
}

void Roots::add_owner_of(PyObject* object) {
    if (is_instance(object) && as_instance(object)->flags & ANCHORED)
        if (Instance* copy = copy_behind(as_instance(object))) add(as_object(copy));
    if (is_instance(object) && !as_instance(object)->is_root()) return add_owners(as_instance(object));
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object)) return;
    if (!PyTuple_CheckExact(object)) return add(object);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); ++i)
        add_owner_of(PyTuple_GET_ITEM(object, i));  // the parts of a composite
}

void Roots::add_source(PyObject* object, Instance* result) {
    if (!is_instance(object)) {
        bool is_searchable = !(result->flags & OWNS) || result->cls()->is_trivial;
        if (!is_searchable || !is_text(object) || points_into(result, object)) add_owner_of(object);
        return;
    }
    Instance* source = as_instance(object);
    if (source->flags & ANCHORED) {
        share_anchor(result, source);
        if (Instance* copy = copy_behind(source)) add(as_object(copy));
    }
    bool is_view = !(result->flags & OWNS);
    Class* cls = source->cls();
    bool is_member = is_view && static_cast<size_t>(result->address - source->address) < cls->size;
    if (!is_member && add_replaceable(source, source->address, cls->size, result)) return;
    if (!is_member && is_view) add_stored_around(source, result->address);
    // A plain result can be searched for pointers, and plain memory leads nowhere else.
    bool is_leaf = cls->is_trivial && !cls->is_handle && source->flags & OWNS && !source->kept() &&
                   source->storage != Storage::foreign;
    if (is_leaf && !is_view && result->cls()->is_trivial && !points_into(result, object)) return;
    // A handle is passed over unless the result points into it, so that stepping builds no chain.
    // One that has stored objects is a container, of which a view needs the whole.
    size_t stored = source->kept() ? source->kept()->objects.size() : 0;
    bool steps = source->flags & OWNS && cls->is_handle && (cls->is_plain || cls == result->cls()) &&
                 source->storage != Storage::foreign && stored <= (is_view ? 0 : most_owners_copied);
    if (steps && !points_into(result, object)) return add_contents(object);
    add_owner_of(object);
}

// An object that was stored owns its own memory, so what is stored through a view of it must stay with it.
void Roots::add_stored_around(Instance* source, const char* address) {
    Kept* kept = table_of(source);
    if (!kept || kept->objects.empty()) return;
    auto after = kept->objects.upper_bound({nullptr, address});
    if (after == kept->objects.begin()) return;
    PyObject* stored = std::prev(after)->second;
    if (is_instance(stored) && !(as_instance(stored)->flags & CLOSED) && holds_byte(address, stored)) add(stored);
}

// A pointer field can be assigned again, so a result can't rely on its owner to go on keeping the target.
bool Roots::add_replaceable(Instance* source, const char* place, size_t size, Instance* result) {
    Kept* kept = table_of(source);
    if (!kept || kept->objects.empty()) return false;
    auto first = kept->objects.lower_bound({place, nullptr}),
         end = kept->objects.lower_bound({place + std::max<size_t>(size, 1), nullptr});
    bool is_view = result && !(result->flags & OWNS);
    for (auto entry = first; is_view && entry != end; ++entry) {
        if (!holds_byte(result->address, entry->second)) continue;
        add(entry->second);
        return true;
    }
    for (auto entry = first; entry != end; ++entry) {
        bool is_closed = is_instance(entry->second) && as_instance(entry->second)->flags & CLOSED;
        if (!is_view || (!is_text(entry->second) && !is_closed)) add(entry->second);
    }
    return false;
}

PyObject* Roots::pack() const {
    if (count_ < 2) return Py_NewRef(count_ ? first_[0] : Py_None);
    PyObject* tuple = PyTuple_New(count_);
    for (size_t i = 0; tuple && i < count_; ++i) PyTuple_SET_ITEM(tuple, i, Py_NewRef((*this)[i]));
    return tuple;
}

}  // namespace ferrule
