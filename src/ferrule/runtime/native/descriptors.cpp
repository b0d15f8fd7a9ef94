// The two descriptors that sit on a hot path: fields, and the functions of a guarded namespace.
#include "function.h"
#include "parts.h"
#include "structmember.h"

namespace ferrule {
namespace {

// A number is read in place. Anything else goes through a getter and a setter.
struct Field {
    PyObject_HEAD
    Class* cls;
    PyTypeObject* type;
    bool is_double;
    int is_view;
    const Converter *number, *view;  // for a field that is reached in place
    size_t offset;
    PyObject* getter;
    Function* direct_getter;  // the same, unless it is written in Python
    PyObject* setter;         // None if read-only
    PyObject* name;
    PyObject* annotation;
    PyObject* doc;
    PyObject* layout;  // for the Python half
};

PyTypeObject field_type;

__attribute__((noinline)) PyObject* get_any_field(Field* field, PyObject* object) {
    if (field->direct_getter) {
        PyObject* value = call_free(field->direct_getter, &object, 1, nullptr);
        // Only now, since the class of the field may need the class that has it.
        if (value && field->is_view && !field->view)
            field->view = field->direct_getter->signatures->overloads[0].result;
        return value;
    }
    if (!field->number) return PyObject_Vectorcall(field->getter, &object, 1, nullptr);
    char* address = address_as(object, field->cls);
    return LIKELY(address) ? field->number->read(address + field->offset) : raise_unusable(object, field->cls);
}

__attribute__((noinline)) PyObject* get_view(Field* field, Instance* self, char* place) {
    PyObject* view = view_of_part(self, *field->view, place);
    return view && UNLIKELY(field->view->cls->exception_type) ? wrap_if_exception(view) : view;
}

PyObject* get_field(PyObject* descriptor, PyObject* object, PyObject*) {
    auto* field = reinterpret_cast<Field*>(descriptor);
    if (UNLIKELY(!object)) return Py_NewRef(descriptor);
    Instance* self = as_instance(object);
    bool is_plain =
        Py_TYPE(object) == field->type && self->address && self->checked >= closings && !(self->flags & EXHAUSTED);
    if (UNLIKELY(!is_plain)) return get_any_field(field, object);
    char* place = self->address + field->offset;
    if (!field->number) return field->view ? get_view(field, self, place) : get_any_field(field, object);
    return field->is_double ? make_float(read_unaligned<double>(place)) : field->number->read(place);
}

int set_field(PyObject* descriptor, PyObject* object, PyObject* value) {
    auto* field = reinterpret_cast<Field*>(descriptor);
    const char* refusal = !value                                                      ? "can't be deleted"
                          : field->setter == Py_None                                  ? "is read-only"
                          : is_instance(object) && as_instance(object)->flags & CONST ? "is read-only in a const object"
                                                                                      : nullptr;
    if (UNLIKELY(refusal)) {
        PyErr_Format(PyExc_AttributeError, "%s.%U %s", field->cls->type->tp_name, field->name, refusal);
        return -1;
    }
    if (!field->number) {
        PyObject* args[] = {object, value};
        return Owned(PyObject_Vectorcall(field->setter, args, 2, nullptr)) ? 0 : -1;
    }
    fr_slot slot;
    Temporaries temporaries;
    if (!field->number->load_plain(value, slot) &&
        !load_value(*field->number, value, slot, temporaries, PyUnicode_AsUTF8(field->annotation)))
        return -1;
    char* address = address_as(object, field->cls);
    if (UNLIKELY(!address)) {
        raise_unusable(object, field->cls);
        return -1;
    }
    field->number->write(address + field->offset, slot);
    return 0;
}

PyObject* define_field(PyObject*, PyObject* args) {
    Field spec{};
    if (!PyArg_ParseTuple(args, "O&UUOOO&nOO|p", parse_class, &spec.cls, &spec.name, &spec.annotation, &spec.doc,
                          &spec.layout, parse_address, &spec.number, &spec.offset, &spec.getter, &spec.setter,
                          &spec.is_view))
        return nullptr;
    Field* field = PyObject_New(Field, &field_type);
    if (!field) return nullptr;
    spec.ob_base = field->ob_base;
    spec.type = spec.cls->type;
    spec.is_double = spec.number && spec.number->family == Converter::Family::real && !spec.number->tie;
    spec.direct_getter = function_behind(spec.getter);
    *field = spec;
    for (PyObject* part : {spec.name, spec.annotation, spec.doc, spec.layout, spec.getter, spec.setter})
        Py_INCREF(part);
    return Py_NewRef(field);  // lives as long as its class
}

PyMemberDef field_members[] = {
    {"__doc__", T_OBJECT, offsetof(Field, doc), READONLY, nullptr},
    {"_layout", T_OBJECT, offsetof(Field, layout), READONLY, nullptr},
    {"__name__", T_OBJECT, offsetof(Field, name), READONLY, nullptr},
    {},
};

// CPython 3.11 specialises `namespace.f(...)` on a module subclass only if `f` looks like a method.
// This one does, and ignores the namespace that it is called with.
struct NamespaceFunction {
    PyObject_HEAD
    vectorcallfunc call;
    Function* function;
    PyObject* builtin;
};

PyTypeObject namespace_function_type;

PyObject* call_without_namespace(PyObject* descriptor, PyObject* const* args, size_t count, PyObject* names) {
    if (UNLIKELY(!PyVectorcall_NARGS(count))) return PyErr_Format(PyExc_TypeError, "the namespace is missing");
    return call_free(reinterpret_cast<NamespaceFunction*>(descriptor)->function, args + 1,
                     PyVectorcall_NARGS(count) - 1, names);
}

PyObject* get_builtin(PyObject* descriptor, PyObject*, PyObject*) {
    return Py_NewRef(reinterpret_cast<NamespaceFunction*>(descriptor)->builtin);
}

PyObject* as_namespace_member(PyObject*, PyObject* args) {
    PyObject* builtin;
    Function* function;
    if (!PyArg_ParseTuple(args, "O!", &PyCFunction_Type, &builtin) ||
        !parse_function(PyCFunction_GET_SELF(builtin), &function))
        return nullptr;
    NamespaceFunction* member = PyObject_New(NamespaceFunction, &namespace_function_type);
    if (!member) return nullptr;
    member->call = call_without_namespace;
    member->function = function;
    member->builtin = Py_NewRef(builtin);
    return Py_NewRef(member);
}

PyMethodDef functions[] = {
    {"define_field", define_field, METH_VARARGS, nullptr},
    {"as_namespace_member", as_namespace_member, METH_VARARGS, nullptr},
    {},
};

}  // namespace

bool init_descriptors(PyObject* module) {
    field_type.tp_name = "ferrule.Field";
    field_type.tp_basicsize = sizeof(Field);
    field_type.tp_flags = Py_TPFLAGS_DEFAULT;
    field_type.tp_descr_get = get_field;
    field_type.tp_descr_set = set_field;
    field_type.tp_members = field_members;

    PyTypeObject& member = namespace_function_type;
    member.tp_name = "ferrule.NamespaceFunction";
    member.tp_basicsize = sizeof(NamespaceFunction);
    member.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_HAVE_VECTORCALL;
    member.tp_vectorcall_offset = offsetof(NamespaceFunction, call);
    member.tp_call = PyVectorcall_Call;
    member.tp_descr_get = get_builtin;
    return add_type(module, field_type) && add_type(module, member) && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ferrule
