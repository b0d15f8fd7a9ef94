// The Itanium C++ ABI's type information, which has the same layout in libstdc++ and libc++.
#pragma once
#include <cstddef>
#include <vector>

#include "cpython.h"

namespace ferrule {

struct TypeInfo {
    const void* virtual_table;
    const char* raw_name;

    // GCC marks the name of a type that has internal linkage with an asterisk.
    const char* get_mangled_name() const { return raw_name + (*raw_name == '*'); }
};

struct Subobject {
    const char* mangled_name;
    char* address;
};

// Moves `address` from a polymorphic object to the complete one. Null for code compiled with -fno-rtti.
const TypeInfo* dynamic_type(char*& address);

// A complete object and its public bases, derived first.
std::vector<Subobject> list_subobjects(const TypeInfo& type, char* address);

// Returns a new list of (mangled name, address), or null with an error set.
PyObject* build_lineage(const std::vector<Subobject>& subobjects);

}  // namespace ferrule
