// Opens a generated library, and reads its index.
#include "library.h"

#include <dlfcn.h>

// From GCC 13 on, a module's <iostream> doesn't initialise std::cout, and an older libstdc++ doesn't either.
#include <iostream>
#include <unordered_map>

#include "callbacks.h"
#include "exception_capture.h"
#include "parts.h"

namespace ferrule {
namespace {

// Returns the first symbol in a tuple that the process's global scope defines other than `library` does, or null.
// With no library, that is any which it defines.
const char* find_global_symbol(PyObject* symbols, const char* library = nullptr) {
    static void* global_scope = dlopen(nullptr, RTLD_NOW);
    void* handle = library ? dlopen(library, RTLD_NOW | RTLD_NOLOAD) : nullptr;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(symbols); ++i) {
        const char* name = PyUnicode_AsUTF8(PyTuple_GET_ITEM(symbols, i));
        if (dlsym(global_scope, name) != (handle ? dlsym(handle, name) : nullptr)) return name;
    }
    return nullptr;
}

// Never closed: objects and exceptions from it can outlive any module. The two tuples are the table's BindingRules.
PyObject* open_library(PyObject*, PyObject* args) {
    PyObject *encoded, *conflicting_symbols, *libc_symbols;
    const char* name;
    if (!PyArg_ParseTuple(args, "O&sO!O!", PyUnicode_FSConverter, &encoded, &name, &PyTuple_Type, &conflicting_symbols,
                          &PyTuple_Type, &libc_symbols))
        return nullptr;
    Owned path(encoded);
    bool binds_deeply = find_global_symbol(conflicting_symbols);
    if (const char* replaced = binds_deeply ? find_global_symbol(libc_symbols, "libc.so.6") : nullptr)
        return PyErr_Format(PyExc_ImportError,
                            "it uses libc++, but this process has libstdc++ in its global scope. Bypassing that would "
                            "also bypass the process's own %s. Build the module with libstdc++, or load it before "
                            "libstdc++ is preloaded or opened with RTLD_GLOBAL.",
                            replaced);
    binds_deeply &= !dlsym(RTLD_DEFAULT, "__asan_init");  // AddressSanitizer would end the process
    void* library = dlopen(PyBytes_AS_STRING(encoded), RTLD_NOW | RTLD_LOCAL | (binds_deeply ? RTLD_DEEPBIND : 0));
    void* index = library ? dlsym(library, name) : nullptr;
    if (index) *static_cast<const fr_index*>(index)->fr_runtime_place = &host;
    return index ? PyLong_FromVoidPtr(index) : PyErr_Format(PyExc_OSError, "%s", dlerror());
}

// A thunk of a module that has its own C++ runtime library, whose exceptions the runtime can't catch.
struct GuardedThunk {
    const fr_stdlib_bridge* bridge;
    fr_thunk thunk;
    void* trampoline;
};

void call_guarded_thunk(fr_slot* slots) {
    auto* guarded = static_cast<const GuardedThunk*>(entered_closure());
    if (fr_exception* thrown = guarded->bridge->fr_call_catching(guarded->thunk, slots))
        throw ForwardedException(thrown);
}

// Returns a function that calls `thunk` and forwards its exceptions, or null with an error set.
void* guard_thunk(const fr_stdlib_bridge* bridge, fr_thunk thunk) {
    static auto& guarded_thunks = *new std::unordered_map<fr_thunk, GuardedThunk>;
    GuardedThunk& guarded = guarded_thunks.try_emplace(thunk, GuardedThunk{bridge, thunk, nullptr}).first->second;
    if (!guarded.trampoline) guarded.trampoline = new_trampoline(reinterpret_cast<void*>(call_guarded_thunk), &guarded);
    return guarded.trampoline;
}

const void* find_symbol(PyObject* args, const fr_index*& index) {
    Py_ssize_t number;
    if (!PyArg_ParseTuple(args, "O&n", parse_address, &index, &number)) return nullptr;
    const void* symbol = index->fr_thunks[number];
    if (!symbol) PyErr_Format(PyExc_SystemError, "the table names thunk %zd, which was dropped", number);
    return symbol;
}

PyObject* thunk_address(PyObject*, PyObject* args) {
    const fr_index* index;
    void* thunk = const_cast<void*>(find_symbol(args, index));
    if (thunk && index->fr_stdlib->fr_get_cxx_runtime_id() != fr_get_cxx_runtime_id())
        thunk = guard_thunk(index->fr_stdlib, reinterpret_cast<fr_thunk>(thunk));
    return thunk ? PyLong_FromVoidPtr(thunk) : nullptr;
}

PyObject* read_fact(PyObject*, PyObject* args) {
    const fr_index* index;
    const void* fact = find_symbol(args, index);
    return fact ? PyLong_FromSize_t(*static_cast<const size_t*>(fact)) : nullptr;
}

// Takes an index, and returns a name for the ABI of its module's standard library.
PyObject* get_stdlib_abi(PyObject*, PyObject* address) {
    const fr_index* index;
    return parse_address(address, &index) ? PyUnicode_FromString(*index->fr_stdlib->fr_pybind11_abi_ids) : nullptr;
}

PyObject* read_number(PyObject*, PyObject* args) {
    const Converter* converter;
    void* address;
    return PyArg_ParseTuple(args, "O&O&", parse_address, &converter, parse_address, &address) ? converter->read(address)
                                                                                              : nullptr;
}

PyMethodDef functions[] = {
    {"open_library", open_library, METH_VARARGS, nullptr}, {"thunk_address", thunk_address, METH_VARARGS, nullptr},
    {"read_fact", read_fact, METH_VARARGS, nullptr},       {"get_stdlib_abi", get_stdlib_abi, METH_O, nullptr},
    {"read_number", read_number, METH_VARARGS, nullptr},   {},
};

}  // namespace

const fr_stdlib_bridge* get_stdlib_bridge(PyObject* source) {
    static PyObject* name = PyUnicode_InternFromString("index");
    Owned address(source == Py_None ? nullptr : PyObject_GetAttr(source, name));
    return address ? static_cast<const fr_index*>(PyLong_AsVoidPtr(address))->fr_stdlib : nullptr;
}

bool init_library(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace ferrule
