#include "refs.h"

#include "parts.h"
#include "structmember.h"

namespace ferrule {
namespace {

int initialise_ref(PyObject* self, PyObject* args, PyObject* kwargs) {
    static const char* names[] = {"value", nullptr};
    PyObject* value = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:Ref", const_cast<char**>(names), &value)) return -1;
    Py_XSETREF(as_ref(self)->value, Py_NewRef(value));
    return 0;
}

int traverse_ref(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(as_ref(self)->value);
    Py_VISIT(as_ref(self)->box);
    return 0;
}

int clear_ref(PyObject* self) {
    Py_CLEAR(as_ref(self)->value);
    Py_CLEAR(as_ref(self)->box);
    return 0;
}

void deallocate_ref(PyObject* self) {
    PyObject_GC_UnTrack(self);
    Py_TRASHCAN_BEGIN(self, deallocate_ref)
    clear_ref(self);
    PyObject_GC_Del(self);
    Py_TRASHCAN_END
}

PyObject* represent_ref(PyObject* self) { return PyUnicode_FromFormat("Ref(%R)", value_of(as_ref(self))); }

PyMethodDef ref_methods[] = {{"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, nullptr}, {}};
PyMemberDef ref_members[] = {{"value", T_OBJECT, offsetof(Ref, value), 0, "What C++ last left in it."}, {}};

}  // namespace

PyTypeObject ref_type;

PyObject* new_ref(PyObject* value) { return PyObject_CallOneArg(as_object(&ref_type), value); }

bool init_refs(PyObject* module) {
    ref_type.tp_name = "ferrule.Ref";
    ref_type.tp_doc =
        "Ref(value=None)\n--\n\nA cell for an output parameter: pass it for a T*, T& or T**, and then read `value`.";
    ref_type.tp_basicsize = sizeof(Ref);
    ref_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC;
    ref_type.tp_new = PyType_GenericNew;
    ref_type.tp_init = initialise_ref;
    ref_type.tp_traverse = traverse_ref;
    ref_type.tp_clear = clear_ref;
    ref_type.tp_dealloc = deallocate_ref;
    ref_type.tp_repr = represent_ref;
    ref_type.tp_methods = ref_methods;
    ref_type.tp_members = ref_members;
    return add_type(module, ref_type);
}

}  // namespace ferrule
