// The layout that every bound object shares.
#pragma once
#include "accounting.h"
#include "classes.h"

struct fr_share;

namespace ferrule {

enum Flags : uint16_t {
    OWNS = 1,
    CONST = 2,
    POOLED = 4,               // came from `allocate`, not from tp_alloc
    DEPENDS = 8,              // has owners, whose memory it may point into
    HAS_EXTRA = 16,           // `extra` is the live member of the union
    CLOSED = 32,              // or taken, or a view into something that is
    EXHAUSTED = 64,           // its position is at its limit
    UNKNOWN_SIZE = 128,       // without an Extra, the size is otherwise one element
    PINS_OWNERS = 256,        // its destructor may use its owners, so theirs wait for it
    INLINE = 512,             // the value follows the Instance in memory
    SIZED = 1024,             // a limit and a capacity follow it instead, until it has an Extra
    TRACKED = 2048,           // by the collector
    IS_ROOT = 4096,           // C++ owns it, but says when it ends, so views and kept objects can rely on it
    IS_LOAN = 8192,           // stands for the time of one callback
    ANCHORED = 16384,         // an element that can move, and is found anew at each use
    WAS_REPLACEABLE = 32768,  // was kept as the latest, so there may be views of it that don't hold it
};

// How an owner's memory is given back.
enum class Storage : uint8_t {
    none,
    object,     // by the class's `destroy`
    array,      // by the class's `destroy_array`
    raw,        // plain values, by operator delete
    raw_array,  // plain values, by operator delete[]
    block,      // by free
    malloced,   // by free, which Pointer.free may ask for
    foreign,    // by the Extra's `destroy`, or else only by its deallocator
    overrider,  // by the Extra's `destroy`; it has a Python half
    shared,     // by dropping the Extra's `share`
};

struct Kept;
constexpr Py_ssize_t unknown = -1;

struct Instance;

// How a view finds the element that it lies in.
struct Anchor {
    Instance* holder;  // a container; or with no key, the view of that element, or a copy that has taken its place
    PyObject* key;
    ptrdiff_t offset;  // from the element to the view's base
    size_t hash;       // the rest is for finding all the views of one element, and needs a key
    Instance **link, *next;
};

// Rare state, made on demand.
struct Extra {
    PyObject* owners;
    Kept* kept;
    PyObject* deallocator;
    char* allocation;  // what an owner frees, however its position has moved
    size_t bytes;      // of the allocation
    union {
        fr_thunk destroy;
        fr_share* share;
    };
    char* base;  // element 0; it outlives closing, for the hash
    Py_ssize_t position, limit, capacity;
    Py_ssize_t behind;  // how far `base` may move back
    uint32_t references, keepers, exports;
    Anchor anchor;  // if it is ANCHORED
};

// One size for all classes, which multiple inheritance needs. An inline value lies past its end.
struct Instance {
    PyObject_HEAD
    char* address;  // what C++ receives; null once it is closed
    union {
        PyObject* owners;  // one object, or a tuple of them
        Extra* extra;
    };
    PyObject* weak_references;
    uint16_t flags;
    uint8_t pool;
    Storage storage;
    uint32_t checked;  // the last `closings` at which it was known to be valid

    Class* cls() { return class_of(Py_TYPE(this)); }
    PyObject*& owners_field() { return flags & HAS_EXTRA ? extra->owners : owners; }
    Kept* kept() { return flags & HAS_EXTRA ? extra->kept : nullptr; }
    Extra& need_extra() { return flags & HAS_EXTRA ? *extra : add_extra(); }
    Extra& add_extra();

    // Whether views and kept objects hang on it, and not on its owners.
    bool is_root() { return flags & (OWNS | IS_ROOT); }

    Py_ssize_t* sizes() { return reinterpret_cast<Py_ssize_t*>(this + 1); }

    void track() {
        // An instance of a Python subclass is tracked from the start.
        if ((flags & (TRACKED | POOLED)) == POOLED) PyObject_GC_Track(this);
        flags |= TRACKED;
    }

    // Elements from the position to the capacity, or `unknown`.
    Py_ssize_t room() {
        if (!(flags & HAS_EXTRA)) return flags & SIZED ? sizes()[1] : remaining();
        return extra->capacity == unknown ? unknown : extra->capacity - extra->position;
    }

    // Elements from the position to the limit, or `unknown`.
    Py_ssize_t remaining() {
        if (!(flags & HAS_EXTRA)) return flags & SIZED ? sizes()[0] : flags & UNKNOWN_SIZE ? unknown : 1;
        return extra->limit == unknown ? unknown : extra->limit - extra->position;
    }
};

inline Instance* as_instance(PyObject* object) { return reinterpret_cast<Instance*>(object); }

extern PyTypeObject* const pointer_type;

// An `O&` converter that accepts any Pointer.
int parse_instance(PyObject* object, void* target);

// Counts the times that something was closed. Until it changes, no view needs to look at its owners.
extern uint32_t closings;
constexpr uint32_t always_valid = UINT32_MAX;

// Looks at its owners, and closes it if one of them is closed.
bool revalidate(Instance* self);

// Invalidates the views that exist now into memory that is given up, whoever they think owns it.
void note_freed(const char* start, size_t size);
// The same for a part of an object, which may share its address with the whole.
void note_emptied(const char* part, size_t size);

// Whether it leads to live memory. It may still be at its limit.
ALWAYS_INLINE bool is_live(Instance* self) {
    return self->address && (LIKELY(self->checked >= closings) || revalidate(self));
}

// Null on purpose, as against closed or never constructed. C++ gets nullptr for it.
inline bool is_plainly_null(Instance* self) {
    return !self->address && (self->flags & (CLOSED | HAS_EXTRA)) == HAS_EXTRA;
}

constexpr size_t pool_step = 16, largest_inline = fr_largest_inline, pool_depth = 64;
#ifdef __SANITIZE_ADDRESS__
constexpr size_t most_reused = 0;  // reuse would hide a use after free
#else
constexpr size_t most_reused = pool_depth;
#endif

// Freed objects of one size, ready for reuse.
struct Pool {
    size_t count;
    Instance* free[pool_depth];
};
extern Pool pools[largest_inline / pool_step + 1];

Instance* allocate_fresh(size_t pool);

ALWAYS_INLINE Instance* allocate(Class* cls, size_t inline_size, uint16_t flags, Storage storage, uint32_t checked) {
    size_t index = (inline_size + pool_step - 1) / pool_step;
    Pool& pool = pools[index];
    Instance* self = LIKELY(pool.count) ? pool.free[--pool.count] : allocate_fresh(index);
    if (UNLIKELY(!self)) return nullptr;
    PyObject_Init(as_object(self), cls->type);
    self->flags = flags | POOLED;
    self->storage = storage;
    self->checked = checked;
    return self;
}

// The caller constructs the value at `address`.
ALWAYS_INLINE Instance* new_inline(Class* cls) {
    Instance* self = allocate(cls, cls->size, OWNS | INLINE, Storage::none, always_valid);
    if (UNLIKELY(!self)) return nullptr;
    self->address = reinterpret_cast<char*>(self + 1);
    totals.add(cls->size);
    return self;
}

ALWAYS_INLINE Instance* new_view(Class* cls, void* address, uint16_t flags) {
    Instance* self = allocate(cls, 0, flags, Storage::none, closings);
    if (LIKELY(self)) self->address = static_cast<char*>(address);
    return self;
}

// Gives a pointer that is at its start a size, which may be `unknown`.
void set_size(Instance* self, Py_ssize_t limit, Py_ssize_t capacity);

// The address of `object` as a `target`, or null if it is no such thing or can't be used.
ALWAYS_INLINE char* address_as(PyObject* object, const Class* target) {
    if (!is_instance(object)) return nullptr;
    Instance* self = as_instance(object);
    if (UNLIKELY(!is_live(self) || self->flags & EXHAUSTED)) return nullptr;
    if (LIKELY(self->cls() == target)) return self->address;
    const Ancestor* ancestor = self->cls()->recall_ancestor(target);
    return ancestor ? upcast(self->address, *ancestor) : nullptr;
}

// Explains why `object` can't be used as a `target`, and gives null.
PyObject* raise_unusable(PyObject* object, const Class* target = nullptr);

}  // namespace ferrule
