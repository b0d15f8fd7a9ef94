// Shortcuts for indexing and iteration. Whatever is unusual goes to the class's own special method, in Python.
#include "elements.h"
#include "frames.h"
#include "function.h"
#include "parts.h"

namespace ferrule {
namespace {

const Overload* only_overload(Function* function) {
    return LIKELY(function->signatures) ? function->signatures->overloads.data() : nullptr;
}

bool is_number(const Converter& converter) {
    return converter.family == Converter::Family::integer || converter.family == Converter::Family::real;
}

Py_ssize_t get_length(PyObject* self) {
    Owned length(call_method(as_instance(self)->cls()->items.length, self, nullptr, 0));
    Py_ssize_t count;
    if (!length || !read_index(length, count)) return -1;
    if (UNLIKELY(count < 0)) PyErr_SetString(PyExc_ValueError, "__len__() should return >= 0");
    return std::max<Py_ssize_t>(count, -1);
}

// The index counted from the start, if it is a plain one within the length. It never raises.
PyObject* position_of(PyObject* self, PyObject* key) {
    long long index;
    if (UNLIKELY(!PyLong_CheckExact(key) || !read_small_int(key, index))) return nullptr;
    Py_ssize_t length = get_length(self);
    if (UNLIKELY(length < 0)) PyErr_Clear();
    return UNLIKELY(index < -length || index >= length || length < 0) ? nullptr
           : index < 0                                                ? make_int(index + length)
                                                                      : Py_NewRef(key);
}

PyObject* view_of_element(Instance* self, const Converter& result, PyObject* key, char* address) {
    Owned view(view_of_part(self, result, address));
    if (!view) return nullptr;
    set_anchor(as_instance(view), self, key);
    return result.cls->items.has_parts ? PyObject_CallMethod(view, "_open", nullptr)
                                       : wrap_if_exception(view.release());
}

// `key` is as `_get` takes it, and `address` is the element's.
ALWAYS_INLINE PyObject* read_element(Instance* self, PyObject* key, char* address) {
    const Items& items = self->cls()->items;
    if (UNLIKELY(!items.get->signatures) && !signatures_of(items.get)) return nullptr;
    const Converter& result = *only_overload(items.get)->result;
    if (is_number(result)) return result.read(address);
    return items.gives_views ? view_of_element(self, result, key, address)
                             : call_method(items.get, as_object(self), &key, 1);
}

ALWAYS_INLINE char* quick_address(Instance* self, PyObject* key) {
    const Items& items = self->cls()->items;
    return LIKELY(items.locate && (!items.length || PyLong_CheckExact(key)) && is_live(self)) ? locate(self, key)
                                                                                              : nullptr;
}

PyObject* get_item(PyObject* object, PyObject* key) {
    Instance* self = as_instance(object);
    const Items& items = self->cls()->items;
    if (char* address = quick_address(self, key)) return read_element(self, key, address);
    if (Owned position{items.length ? position_of(object, key) : nullptr}) {
        PyObject* index = position;
        char* address = quick_address(self, index);
        return address ? read_element(self, index, address) : call_method(items.get, object, &index, 1);
    }
    return PyObject_CallMethod(object, "__getitem__", "(O)", key);
}

PyObject* get_at(PyObject* self, Py_ssize_t index) {
    Owned key(make_int(index));
    return key ? get_item(self, key) : nullptr;
}

// Then views of the old value have to be set aside.
bool is_delicate(const Items& items, PyObject* value) {
    const Overload* get = only_overload(items.get);
    return items.gives_views &&
           (!get || get->result->cls->items.has_parts || (is_instance(value) && as_instance(value)->flags & ANCHORED));
}

int set_item(PyObject* object, PyObject* key, PyObject* value) {
    Instance* self = as_instance(object);
    const Items& items = self->cls()->items;
    if (UNLIKELY(!value)) return Owned(PyObject_CallMethod(object, "__delitem__", "(O)", key)) ? 0 : -1;
    const Overload* set = only_overload(items.set);
    fr_slot slot;
    if (set && items.locate && !(self->flags & CONST) && is_number(*set->parameters[2].converter) &&
        load_exact(set->parameters[2], value, slot))
        if (char* address = quick_address(self, key)) return set->parameters[2].converter->write(address, slot), 0;
    Owned position(is_delicate(items, value) ? nullptr : items.length ? position_of(object, key) : Py_NewRef(key));
    PyObject* args[] = {position, value};
    return Owned(position ? call_method(items.set, object, args, 2)
                          : PyObject_CallMethod(object, "__setitem__", "OO", key, value))
               ? 0
               : -1;
}

PyObject* get_next(PyObject* object) {
    Instance* self = as_instance(object);
    Function* next = self->cls()->items.next;
    Shape shape = next->thunk && !callbacks_alive ? next->expected->result->step_shape : Shape::other;
    fr_slot slots[2];
    if ((shape != Shape::integer && shape != Shape::real) ||
        !load_exact<Shape::object>(next->parameters[0], object, slots[1]))
        return call_method(next, object, nullptr, 0);
    try {
        next->thunk(slots);
    } catch (...) {
        return raise_current_exception(next->source);
    }
    return !slots->fr_size ? nullptr : shape == Shape::integer ? make_int(slots->fr_int) : make_float(slots->fr_real);
}

// (container, key), for a key that Python has checked.
PyObject* get_element(PyObject*, PyObject* args) {
    Instance* self;
    PyObject* key;
    if (!PyArg_ParseTuple(args, "O&O", parse_instance, &self, &key)) return nullptr;
    if (!self->cls()->items.get) return PyErr_Format(PyExc_TypeError, "the elements of this container can't be read");
    char* address = is_live(self) ? locate(self, key) : nullptr;
    return address ? read_element(self, key, address) : call_method(self->cls()->items.get, as_object(self), &key, 1);
}

PyObject* iterate(PyObject*, PyObject* sequence) {
    return is_instance(sequence) && PySequence_Check(sequence) ? PySeqIter_New(sequence) : raise_unusable(sequence);
}

// Comes after the special methods are in place, since setting one resets its slot.
PyObject* use_items(PyObject*, PyObject* args, PyObject* kwargs) {
    static const char* names[] = {"", "length", "get", "set", "locate", "next", "gives_views", "has_parts", nullptr};
    Class* cls;
    Items items{};
    int gives_views = false, has_parts = false;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O&|$O&O&O&O&O&pp", const_cast<char**>(names), parse_class, &cls,
                                     parse_method, &items.length, parse_method, &items.get, parse_method, &items.set,
                                     parse_method, &items.locate, parse_method, &items.next, &gives_views, &has_parts))
        return nullptr;
    items.gives_views = gives_views, items.has_parts = has_parts;
    cls->items = items;
    PyTypeObject* type = cls->type;
    if (items.next) type->tp_iternext = get_next;
    if (items.length) type->tp_as_sequence->sq_length = type->tp_as_mapping->mp_length = get_length;
    if (items.get) type->tp_as_mapping->mp_subscript = get_item;
    if (items.get && items.length) type->tp_as_sequence->sq_item = get_at;
    if (items.get && items.set) type->tp_as_mapping->mp_ass_subscript = set_item;
    Py_RETURN_NONE;
}

PyMethodDef functions[] = {
    {"use_items", as_method(use_items), METH_VARARGS | METH_KEYWORDS, nullptr},
    {"element", get_element, METH_VARARGS, nullptr},
    {"iterate", iterate, METH_O, nullptr},
    {},
};

}  // namespace

bool init_items(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace ferrule
