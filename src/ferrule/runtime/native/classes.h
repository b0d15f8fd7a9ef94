// What the runtime knows of a bound C++ class, and how it moves between related classes.
#pragma once
#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "cpython_internals.h"
#include "rtti.h"
#include "thunk.h"

namespace ferrule {

struct Class;
struct Converter;
struct Function;

struct Base {
    Class* cls;
    size_t offset;
    fr_thunk locate;  // for a virtual base, whose offset depends on the object
};

struct Ancestor {
    Class* cls;
    int distance;
    std::vector<Base> path;
};

struct Downcast {
    Class* cls;
    ptrdiff_t offset;
};

// The methods that indexing and iteration call directly, where the class has them.
struct Items {
    Function *length, *get, *set, *locate, *next;
    bool gives_views;  // that follow their elements
    bool has_parts;    // Python sees what its `_open` gives
};

// Lives as long as the process, like the library that it describes.
struct Class {
    PyTypeObject* type = nullptr;
    PyObject* source = nullptr;  // the Python half: finds related classes
    size_t size = 0;             // zero for an incomplete type
    size_t alignment = 1;
    fr_thunk destroy = nullptr;
    fr_thunk copy = nullptr;
    fr_thunk new_array = nullptr;  // for an inline class, it constructs the elements in place
    fr_thunk destroy_array = nullptr;
    fr_thunk find_closures = nullptr;
    const Converter* element = nullptr;  // of a typed pointer
    char code = 0;                       // likewise, in the struct module's notation
    bool is_counted = true;              // in the totals; the runtime's own helpers aren't
    bool may_block = false;              // its destructor may wait for a thread
    bool is_trivial = false;             // trivially copyable
    bool is_inline = false;              // its values are stored inside the Python object
    bool is_polymorphic = false;
    bool is_handle = false;  // has pointers that no destructor looks after
    bool is_plain = false;   // trivially destructible
    std::vector<Ancestor> ancestors;
    mutable const Ancestor* last_ancestor = nullptr;
    Items items{};
    Function* constructor = nullptr;
    Function* converting_constructors = nullptr;
    Function* conversion_operators = nullptr;
    PyObject* subclass_init = nullptr;     // constructs an instance whose class may override virtual methods
    PyObject* exception_type = nullptr;    // what Python sees instead, for a std::exception
    const TypeInfo* named_type = nullptr;  // for asking pybind11
    std::unordered_map<const void*, Downcast> downcasts;  // by virtual table
    const std::pair<const void* const, Downcast>* last_downcast = nullptr;

    const Ancestor* find_ancestor(const Class* target) const {
        auto found = std::find_if(ancestors.begin(), ancestors.end(), [&](auto& each) { return each.cls == target; });
        return found == ancestors.end() ? nullptr : &*found;
    }
    // The same, once the class is complete.
    const Ancestor* recall_ancestor(const Class* target) const {
        return last_ancestor && last_ancestor->cls == target ? last_ancestor : last_ancestor = find_ancestor(target);
    }
};

// An instance of the metaclass. A Python subclass shares the Class of its bound base.
struct ClassObject {
    PyHeapTypeObject heap;
    Class* cls;
};

extern PyTypeObject metaclass;

inline Class* class_of(PyTypeObject* type) { return reinterpret_cast<ClassObject*>(type)->cls; }
inline bool is_instance(PyObject* object) { return Py_TYPE(Py_TYPE(object)) == &metaclass; }

// A typed pointer's tp_vectorcall.
PyObject* construct_typed(PyObject* type, PyObject* const* args, size_t count, PyObject* names);

// An `O&` converter from a bound type to its Class.
int parse_class(PyObject* type, void* target);

inline char* upcast(char* address, const Ancestor& ancestor) {
    for (const Base& step : ancestor.path) {
        if (!step.locate) {
            address += step.offset;
            continue;
        }
        fr_slot slots[2];
        slots[1].fr_ptr = address;
        step.locate(slots);
        address = static_cast<char*>(slots[0].fr_ptr);
    }
    return address;
}

// Moves `cls` and `address` to the most derived bound class. False means that an error is set.
bool downcast(Class*& cls, char*& address);

}  // namespace ferrule
