// The metaclass: defining a bound class, subclassing it in Python, and calling it.
#include "classes.h"

#include "function.h"
#include "instance.h"
#include "parts.h"
#include "views.h"

namespace ferrule {

PyTypeObject metaclass;

int parse_class(PyObject* type, void* target) {
    if (Py_TYPE(type) != &metaclass) {
        PyErr_Format(PyExc_TypeError, "expected a bound class or a pointer type, got %R", type);
        return 0;
    }
    *static_cast<Class**>(target) = class_of(reinterpret_cast<PyTypeObject*>(type));
    return 1;
}

namespace {

PyObject* new_type(PyTypeObject* meta, PyObject* args, PyObject* kwargs) {
    Owned type(PyType_Type.tp_new(meta, args, kwargs));
    if (!type) return nullptr;
    auto* made = reinterpret_cast<ClassObject*>(type.get());
    if (!PyType_IsSubtype(&made->heap.ht_type, pointer_type))
        return PyErr_Format(PyExc_TypeError, "%R must derive from Pointer", type.get());
    return type.release();
}

// Runs for Python subclasses only: bound classes are made by `define_class`.
int init_type(PyObject* type, PyObject* args, PyObject* kwargs) {
    auto* made = reinterpret_cast<ClassObject*>(type);
    PyObject* order = made->heap.ht_type.tp_mro;
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(order); ++i) {
        PyObject* base = PyTuple_GET_ITEM(order, i);
        if (Py_TYPE(base) != &metaclass) continue;
        PyTypeObject* bound = class_of(reinterpret_cast<PyTypeObject*>(base))->type;
        if (!PyType_IsSubtype(made->cls->type, bound)) {
            PyErr_Format(PyExc_TypeError, "a Python class can't derive from two C++ classes: %s and %s",
                         made->cls->type->tp_name, bound->tp_name);
            return -1;
        }
    }
    return PyType_Type.tp_init(type, args, kwargs);
}

// The class must be known before `__init_subclass__` can make an instance.
PyObject* allocate_type(PyTypeObject* meta, Py_ssize_t items) {
    PyObject* type = PyType_GenericAlloc(meta, items);
    if (type) reinterpret_cast<ClassObject*>(type)->cls = class_of(pointer_type);
    return type;
}

PyObject* new_subclass(PyTypeObject* meta, PyObject* args, PyObject* kwargs) {
    PyObject* type = new_type(meta, args, kwargs);
    if (!type) return nullptr;
    auto* made = reinterpret_cast<ClassObject*>(type);
    PyObject* order = made->heap.ht_type.tp_mro;
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(order); ++i) {
        PyObject* base = PyTuple_GET_ITEM(order, i);
        if (Py_TYPE(base) != &metaclass) continue;
        Class* cls = class_of(reinterpret_cast<PyTypeObject*>(base));
        if (PyType_IsSubtype(cls->type, made->cls->type)) made->cls = cls;
    }
    return type;
}

// Bound classes are marked immutable only because the interpreter specialises calls to such types.
int assign_attribute(PyObject* object, PyObject* name, PyObject* value) {
    auto* type = reinterpret_cast<PyTypeObject*>(object);
    unsigned long immutable = type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE;
    type->tp_flags &= ~Py_TPFLAGS_IMMUTABLETYPE;
    int status = PyType_Type.tp_setattro(object, name, value);
    type->tp_flags |= immutable;
    if (type->tp_new != pointer_type->tp_new || type->tp_init != pointer_type->tp_init) type->tp_vectorcall = nullptr;
    return status;
}

// Assigning to a static member through its class must reach C++.
int set_attribute(PyObject* type, PyObject* name, PyObject* value) {
    PyObject* member = find_class_attribute(reinterpret_cast<PyTypeObject*>(type), name);
    if (member && PyObject_HasAttrString(as_object(Py_TYPE(member)), "_ferrule_static")) {
        Owned held(Py_NewRef(member));
        return Py_TYPE(member)->tp_descr_set(member, type, value);
    }
    return type == as_object(pointer_type) ? PyType_Type.tp_setattro(type, name, value)
                                           : assign_attribute(type, name, value);
}

PyObject* construct(PyObject* type, PyObject* const* args, size_t count, PyObject* names) {
    Function* constructor = class_of(reinterpret_cast<PyTypeObject*>(type))->constructor;
    return call_free(constructor, args, PyVectorcall_NARGS(count), names);
}

void add_ancestors(Class& cls, const Base& base) {
    auto add = [&](Class* target, int distance, std::vector<Base> path) {
        path.insert(path.begin(), base);
        if (path.size() > 1 && !path[0].locate && !path[1].locate) {
            path[1].offset += path[0].offset;
            path.erase(path.begin());
        }
        if (!cls.find_ancestor(target)) cls.ancestors.push_back({target, distance, std::move(path)});
    };
    add(base.cls, 1, {});
    for (const Ancestor& further : base.cls->ancestors) add(further.cls, further.distance + 1, further.path);
}

PyObject* define_class(PyObject*, PyObject* args, PyObject* kwargs) {
    static const char* names[] = {"",       "source",    "size",          "alignment", "destroy",
                                  "copy",   "new_array", "destroy_array", "element",   "code",
                                  "traits", "bases",     nullptr};
    PyObject *type_args, *bases = nullptr;
    Class spec;
    int traits = 0, code = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O!O|nnO&O&O&O&O&CiO!", const_cast<char**>(names), &PyTuple_Type,
                                     &type_args, &spec.source, &spec.size, &spec.alignment, parse_address,
                                     &spec.destroy, parse_address, &spec.copy, parse_address, &spec.new_array,
                                     parse_address, &spec.destroy_array, parse_address, &spec.element, &code, &traits,
                                     &PyList_Type, &bases))
        return nullptr;
    for (Py_ssize_t i = 0; bases && i < PyList_GET_SIZE(bases); ++i) {
        Base base;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(bases, i), "O&nO&", parse_class, &base.cls, &base.offset, parse_address,
                              &base.locate))
            return nullptr;
        add_ancestors(spec, base);
    }
    PyObject* made = new_type(&metaclass, type_args, nullptr);
    if (!made) return nullptr;
    spec.type = reinterpret_cast<PyTypeObject*>(Py_NewRef(made));
    // In the order of the bits that the planner sets.
    for (bool* trait : {&spec.is_inline, &spec.is_polymorphic, &spec.is_handle, &spec.is_plain, &spec.is_trivial,
                        &spec.is_counted, &spec.may_block}) {
        *trait = traits & 1;
        traits >>= 1;
    }
    spec.code = code;
    Py_INCREF(spec.source);
    spec.type->tp_dealloc = pointer_type->tp_dealloc;
    spec.type->tp_flags |= specialisable_type_flag;
    reinterpret_cast<ClassObject*>(made)->cls = new Class(std::move(spec));
    return made;
}

// The interpreter specialises a method only on the very class that has it. One that C++ declares still wins.
bool add_get_pointer(PyTypeObject* type) {
    Owned name(PyUnicode_InternFromString(get_pointer_method.ml_name)),
        method(PyDescr_NewMethod(type, &get_pointer_method));
    if (!name || !method) return false;
    for (Py_ssize_t i = PyTuple_GET_SIZE(type->tp_mro); i--;) {
        PyObject* members = reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(type->tp_mro, i))->tp_dict;
        PyObject* found = members ? PyDict_GetItem(members, name) : nullptr;
        bool is_ours = found && Py_IS_TYPE(found, &PyMethodDescr_Type) &&
                       reinterpret_cast<PyMethodDescrObject*>(found)->d_method->ml_meth == get_pointer_method.ml_meth;
        if (found && !is_ours) method = Owned(Py_NewRef(found));
    }
    return !assign_attribute(as_object(type), name, method);
}

PyObject* complete_class(PyObject*, PyObject* args) {
    Class* cls;
    Function *constructor, *converting, *operators;
    PyObject *exception_type, *subclass_init = Py_None;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O|O", parse_class, &cls, parse_function, &constructor, parse_function,
                          &converting, parse_function, &operators, &exception_type, &subclass_init))
        return nullptr;
    cls->constructor = constructor;
    cls->subclass_init = subclass_init == Py_None ? nullptr : Py_NewRef(subclass_init);
    cls->converting_constructors = converting;
    cls->conversion_operators = operators;
    cls->exception_type = exception_type == Py_None ? nullptr : Py_NewRef(exception_type);
    if (!add_get_pointer(cls->type)) return nullptr;
    if (cls->element) cls->type->tp_vectorcall = construct_typed;
    if (constructor && cls->type->tp_init == pointer_type->tp_init) cls->type->tp_vectorcall = construct;
    Py_RETURN_NONE;
}

PyObject* define_member(PyObject*, PyObject* args) {
    PyObject *type, *name, *value;
    if (!PyArg_ParseTuple(args, "O!UO", &metaclass, &type, &name, &value)) return nullptr;
    return assign_attribute(type, name, value) ? nullptr : Py_NewRef(Py_None);
}

// (size, whether it is trivially copyable, whether it is a handle)
PyObject* describe_class(PyObject*, PyObject* type) {
    Class* cls;
    return parse_class(type, &cls) ? Py_BuildValue("nii", cls->size, cls->is_trivial, cls->is_handle) : nullptr;
}

// None if it depends on the object.
PyObject* offset_of_base(PyObject*, PyObject* args) {
    Class *cls, *base;
    if (!PyArg_ParseTuple(args, "O&O&", parse_class, &cls, parse_class, &base)) return nullptr;
    const Ancestor* ancestor = cls->find_ancestor(base);
    if (cls == base) return make_int(0);
    return ancestor && ancestor->path.size() == 1 && !ancestor->path[0].locate ? make_int(ancestor->path[0].offset)
                                                                               : Py_NewRef(Py_None);
}

PyMethodDef functions[] = {
    {"describe_class", describe_class, METH_O, nullptr},
    {"offset_of_base", offset_of_base, METH_VARARGS, nullptr},
    {"define_class", as_method(define_class), METH_VARARGS | METH_KEYWORDS, nullptr},
    {"complete_class", complete_class, METH_VARARGS, nullptr},
    {"define_member", define_member, METH_VARARGS, nullptr},
    {},
};

}  // namespace

bool init_classes(PyObject* module) {
    metaclass.tp_name = "ferrule.BoundClass";
    metaclass.tp_base = &PyType_Type;
    metaclass.tp_basicsize = sizeof(ClassObject);
    metaclass.tp_flags = Py_TPFLAGS_DEFAULT;
    metaclass.tp_alloc = allocate_type;
    metaclass.tp_new = new_subclass;
    metaclass.tp_init = init_type;
    metaclass.tp_setattro = set_attribute;
    return add_type(module, metaclass) && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ferrule
