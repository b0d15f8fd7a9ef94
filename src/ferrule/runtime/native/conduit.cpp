// Objects that pybind11 has bound, which give their C++ address through `_pybind11_conduit_v1_`.
#include <cstring>
#include <typeinfo>

#include "converter.h"
#include "library.h"

namespace ferrule {
namespace {

// pybind11 compares types by name, so a record of the same name serves where a library hides the real one.
const TypeInfo* type_of(Class* cls) {
    if (cls->named_type || cls->source == Py_None) return cls->named_type;
    Owned name(PyObject_CallMethod(cls->source, "mangled_name_of", "O", cls->type));
    const char* text = name ? PyUnicode_AsUTF8(name) : nullptr;
    auto* model = reinterpret_cast<const TypeInfo*>(&typeid(Class));
    return text ? cls->named_type = new TypeInfo{model->virtual_table, strdup(text)} : nullptr;
}

}  // namespace

void* address_through_conduit(PyObject* object, Class* cls) {
    static PyObject* name = PyUnicode_InternFromString("_pybind11_conduit_v1_");
    bool is_heap_type = PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE);
    PyObject* method = name && is_heap_type ? find_class_attribute(Py_TYPE(object), name) : nullptr;
    // Python code could give any address.
    if (!method || !PyInstanceMethod_Check(method) || !PyCFunction_Check(PyInstanceMethod_GET_FUNCTION(method)))
        return nullptr;
    const TypeInfo* type = type_of(cls);
    const fr_stdlib_bridge* bridge = type ? get_stdlib_bridge(cls->source) : nullptr;
    Owned question(bridge ? PyCapsule_New(const_cast<TypeInfo*>(type), typeid(std::type_info).name(), nullptr)
                          : nullptr);
    if (!question) return PyErr_Clear(), nullptr;
    // pybind11 answers only if the ABI is its own.
    for (const char* const* abi_id = bridge->fr_pybind11_abi_ids; *abi_id; ++abi_id) {
        Owned answer(PyObject_CallFunction(method, "OyOy", object, *abi_id, question.get(), "raw_pointer_ephemeral"));
        if (answer && PyCapsule_IsValid(answer, type->raw_name)) return PyCapsule_GetPointer(answer, type->raw_name);
        PyErr_Clear();
    }
    return nullptr;
}

}  // namespace ferrule
