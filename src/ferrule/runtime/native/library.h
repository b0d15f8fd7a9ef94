// What the runtime needs to work with a module whose standard library may differ from its own.
#pragma once
#include <exception>
#include <memory>

#include "cpython.h"
#include "thunk.h"

namespace ferrule {

struct ModuleDeleter {
    template <class T> void operator()(T* object) const { object->fr_release(); }
};

// Owns an object that only the code which created it can destroy.
template <class T> using ModuleOwned = std::unique_ptr<T, ModuleDeleter>;

// Thrown in place of an exception that a module caught with its own C++ runtime library.
struct ForwardedException : std::exception {
    explicit ForwardedException(fr_exception* thrown) : original(thrown) {}
    ModuleOwned<fr_exception> original;
};

// `source` is the Python layer of a function or a class. Returns null for the runtime's own classes.
const fr_stdlib_bridge* get_stdlib_bridge(PyObject* source);

}  // namespace ferrule
