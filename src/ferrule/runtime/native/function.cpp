// Makes callables, and reads their overloads on first use.
#include "function.h"

#include <cstring>
#include <memory>

#include "frames.h"
#include "parts.h"

namespace ferrule {
namespace {

PyTypeObject function_type;

PyObject* first_free_call(Function* function, PyObject* const* args, Py_ssize_t count, PyObject* names) {
    return signatures_of(function) ? call_free(function, args, count, names) : nullptr;
}

void* first_method_call(void* self, void* args, long count, void* names, void* closure) {
    auto* function = static_cast<Function*>(closure);
    return signatures_of(function) ? function->method->fr_call(self, args, count, names, function) : nullptr;
}

bool parse_thunks(PyObject* list, std::vector<fr_thunk>& thunks) {
    thunks.resize(PyList_GET_SIZE(list));
    for (size_t i = 0; i < thunks.size(); ++i)
        if (!parse_address(PyList_GET_ITEM(list, i), &thunks[i])) return false;
    return true;
}

bool parse_parameter(PyObject* description, Parameter& parameter) {
    int lends, owns_default, skippable;
    if (!PyArg_ParseTuple(description, "UO&bppp", &parameter.name, parse_address, &parameter.converter, &parameter.hold,
                          &lends, &owns_default, &skippable))
        return false;
    Py_INCREF(parameter.name);
    PyUnicode_InternInPlace(&parameter.name);
    parameter.converted_type = nullptr;
    parameter.lends = lends;
    parameter.owns_default = owns_default;
    parameter.skippable = skippable;
    const Converter& converter = *parameter.converter;
    parameter.shape = converter.shape;
    parameter.exact_type = converter.shape == Shape::other ? nullptr : converter.exact_type;
    parameter.lowest = converter.lowest;
    parameter.highest = converter.highest;
    parameter.refused_flags = converter.refused_flags;
    return true;
}

bool parse_overload(PyObject* description, Overload& overload) {
    PyObject *parameters, *thunks, *gap_thunks;
    int is_noexcept, gil;
    if (!PyArg_ParseTuple(description, "O!O&nO!O!bpi", &PyList_Type, &parameters, parse_address, &overload.result,
                          &overload.required, &PyList_Type, &thunks, &PyList_Type, &gap_thunks, &overload.role,
                          &is_noexcept, &gil))
        return false;
    // In the order of the planner's Gil.
    static const size_t never = 0, always = 1, *const conditions[] = {&never, &callbacks_alive, &always};
    overload.releases_gil = conditions[gil];
    overload.is_noexcept = is_noexcept;
    overload.is_lean = !overload.result->gives_opened;
    overload.keeps_subclasses = false;
    overload.lender = -1;
    overload.parameters.resize(PyList_GET_SIZE(parameters));
    overload.result_borrows = overload.has_lifetimes = overload.transfers = overload.owns_defaults = false;
    for (size_t i = 0; i < overload.parameters.size(); ++i) {
        Parameter& parameter = overload.parameters[i];
        if (!parse_parameter(PyList_GET_ITEM(parameters, i), parameter)) return false;
        if (parameter.converter->takes_callable && gil) overload.releases_gil = &always;
        overload.owns_defaults |= parameter.owns_default;
        overload.transfers |= is_transfer(parameter.hold);
        overload.is_lean &= !(parameter.lends && overload.result_borrows) &&
                            (parameter.hold == Hold::nothing || parameter.hold == Hold::if_subclass);
        overload.keeps_subclasses |= parameter.hold == Hold::if_subclass;
        if (parameter.lends) overload.lender = i;
        overload.result_borrows |= parameter.lends;
        overload.has_lifetimes |= parameter.lends || parameter.hold != Hold::nothing;
    }
    overload.is_lean &= !overload.owns_defaults;
    bool is_direct = overload.is_lean && !overload.result_borrows && overload.releases_gil != &always;
    overload.needs_frame = std::any_of(overload.parameters.begin(), overload.parameters.end(),
                                       [](auto& each) { return each.converter->takes_callable; });
    overload.direct_result = is_direct ? overload.result->result_shape : Shape::other;
    return parse_thunks(thunks, overload.thunks) && parse_thunks(gap_thunks, overload.gap_thunks);
}

PyObject* define_function(PyObject*, PyObject* args) {
    const char *name, *doc;
    PyObject* source;
    int is_operator;
    if (!PyArg_ParseTuple(args, "ssOp", &name, &doc, &source, &is_operator)) return nullptr;
    Owned no_args(PyTuple_New(0));
    auto* function = reinterpret_cast<Function*>(PyModule_Type.tp_new(&function_type, no_args, nullptr));
    if (!function) return nullptr;
    function->definition = {strdup(name), as_method(first_free_call), METH_FASTCALL | METH_KEYWORDS, strdup(doc)};
    function->source = Py_NewRef(source);
    function->is_operator = is_operator;
    return Py_NewRef(function);
}

PyObject* as_builtin(PyObject*, PyObject* args) {
    Function* function;
    PyObject* module_name;
    if (!PyArg_ParseTuple(args, "O&O", parse_function, &function, &module_name)) return nullptr;
    return PyCFunction_NewEx(&function->definition, as_object(function), module_name);
}

PyObject* as_descriptor(PyObject*, PyObject* args) {
    Function* function;
    Class* cls;
    const fr_index* index;
    Py_ssize_t entry;
    if (!PyArg_ParseTuple(args, "O&O&O&n", parse_function, &function, parse_class, &cls, parse_address, &index, &entry))
        return nullptr;
    function->method = &index->fr_methods[entry];
    *function->method = {first_method_call, function};
    function->definition.ml_meth = as_method(index->fr_entries[entry]);
    return PyDescr_NewMethod(cls->type, &function->definition);
}

PyObject* construct(PyObject*, PyObject* args) {
    Function* constructor;
    PyObject *target, *positional, *keywords;
    if (!PyArg_ParseTuple(args, "O&O!O!O!", parse_function, &constructor, pointer_type, &target, &PyTuple_Type,
                          &positional, &PyDict_Type, &keywords))
        return nullptr;
    return construct_in(as_instance(target), constructor, positional, keywords) ? Py_NewRef(Py_None) : nullptr;
}

PyObject* converts(PyObject*, PyObject* args) {
    Function* function;
    PyObject* values;
    if (!PyArg_ParseTuple(args, "O&O!", parse_function, &function, &PyTuple_Type, &values)) return nullptr;
    Call call{nullptr, PySequence_Fast_ITEMS(values), static_cast<size_t>(PyTuple_GET_SIZE(values)), nullptr};
    bool needs = function && needs_user_conversion(function, call);
    return PyErr_Occurred() ? nullptr : PyBool_FromLong(needs);
}

// The Python half of a bound function, or None for anything else.
PyObject* source_of(PyObject*, PyObject* builtin) {
    return Py_NewRef(function_behind(builtin) ? function_behind(builtin)->source : Py_None);
}

PyMethodDef functions[] = {
    {"source_of", source_of, METH_O, nullptr},
    {"define_function", define_function, METH_VARARGS, nullptr},
    {"as_builtin", as_builtin, METH_VARARGS, nullptr},
    {"as_descriptor", as_descriptor, METH_VARARGS, nullptr},
    {"construct", construct, METH_VARARGS, nullptr},
    {"converts", converts, METH_VARARGS, nullptr},
    {},
};

}  // namespace

int parse_function(PyObject* object, void* target) {
    if (object != Py_None && Py_TYPE(object) != &function_type) {
        PyErr_Format(PyExc_TypeError, "expected a Function, got %R", object);
        return 0;
    }
    *static_cast<Function**>(target) = object == Py_None ? nullptr : reinterpret_cast<Function*>(object);
    return 1;
}

Function* function_behind(PyObject* builtin) {
    PyObject* holder = PyCFunction_Check(builtin) ? PyCFunction_GET_SELF(builtin) : nullptr;
    return holder && Py_TYPE(holder) == &function_type ? reinterpret_cast<Function*>(holder) : nullptr;
}

int parse_method(PyObject* object, void* target) {
    Function*& function = *static_cast<Function**>(target) = nullptr;
    if (!Py_IS_TYPE(object, &PyMethodDescr_Type)) return 1;
    auto* definition = reinterpret_cast<char*>(reinterpret_cast<PyMethodDescrObject*>(object)->d_method);
    function = reinterpret_cast<Function*>(definition - offsetof(Function, definition));
    return 1;
}

Signatures* signatures_of(Function* function) {
    if (LIKELY(function->signatures)) return function->signatures;
    Owned descriptions(PyObject_CallMethod(function->source, "describe", nullptr));
    if (!descriptions) return nullptr;
    auto signatures = std::make_unique<Signatures>();
    signatures->overloads.resize(PyList_GET_SIZE(descriptions.get()));
    for (size_t i = 0; i < signatures->overloads.size(); ++i)
        if (!parse_overload(PyList_GET_ITEM(descriptions.get(), i), signatures->overloads[i])) return nullptr;
    for (Overload& overload : signatures->overloads)
        if (!(overload.name = PyUnicode_InternFromString(function->definition.ml_name))) return nullptr;
    if (!function->signatures) {  // another thread may have been first
        function->signatures = signatures.release();
        choose_dispatcher(function);
    }
    return function->signatures;
}

bool init_functions(PyObject* module) {
    if (PyModule_Type.tp_basicsize > static_cast<Py_ssize_t>(offsetof(Function, expected))) {
        PyErr_SetString(PyExc_ImportError, "this Python's module objects are larger than ferrule expects");
        return false;
    }
    function_type.tp_name = "ferrule.Function";
    function_type.tp_base = &PyModule_Type;
    function_type.tp_basicsize = sizeof(Function);
    function_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION;
    return add_type(module, function_type) && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ferrule
