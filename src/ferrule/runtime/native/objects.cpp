// Bound objects: as arguments, as owned results and as borrowed ones.
#include "callbacks.h"
#include "full_collections.h"
#include "ownership.h"
#include "parts.h"

namespace ferrule {
namespace {

struct ObjectArgument final : Converter {
    bool nullable, temporary_allowed;

    bool is_refused(PyObject* object) const { return as_instance(object)->flags & refused_flags & CONST; }

    // An empty array is as good as null, to a function that is also told the length.
    bool is_nothing(Instance* self) const {
        return is_plainly_null(self) || (!(refused_flags & EXHAUSTED) && is_live(self) && self->flags & EXHAUSTED);
    }

    Cost fit(const Argument& argument) const override {
        PyObject* object = argument.object;
        fr_slot slot;
        if (object == Py_None && nullable) return tie + 1;
        if (!is_instance(object) && address_through_conduit(object, cls)) return promotion + tie;
        if (!is_instance(object))
            return temporary_allowed && acceptor_of(exact_type, object) ? accepted + tie : wrong_type;
        Class* actual = as_instance(object)->cls();
        const Ancestor* ancestor = actual == cls ? nullptr : actual->find_ancestor(cls);
        if (actual != cls && !ancestor) return wrong_type;
        return load_plain(object, slot) ? tie + (ancestor ? ancestor->distance * promotion : 0) : wrong_value;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        if ((slot.fr_ptr = address_as(object, cls)))
            return !is_refused(object) && !has_wrong_stride(as_instance(object));
        return nullable &&
               (object == Py_None || (PyObject_TypeCheck(object, cls->type) && is_nothing(as_instance(object))));
    }

    // C++ would step through an array of a derived class by the size of the base.
    bool has_wrong_stride(Instance* self) const {
        return !(refused_flags & EXHAUSTED) && self->remaining() > 1 && self->cls()->size != cls->size;
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (!is_instance(object) && temporary_allowed && acceptor_of(exact_type, object))
            return load_accepted(*this, object, slot, temporaries);
        if (!is_instance(object) && (slot.fr_ptr = address_through_conduit(object, cls))) return true;
        if (!address_as(object, cls)) return raise_unusable(object, cls);
        if (is_refused(object))
            return PyErr_Format(PyExc_TypeError, "this %s is const, and the call may change it",
                                Py_TYPE(object)->tp_name);
        return PyErr_Format(PyExc_TypeError, "an array of %s can't serve as an array of %s", Py_TYPE(object)->tp_name,
                            cls->type->tp_name);
    }

    bool takes_temporary() const override { return temporary_allowed; }
};

// The thunk constructs a small plain value where slot 0 points, and any other with `new`.
struct OwnedResult final : Converter {
    uint16_t constness;
    bool in_place;

    bool prepare(Outcome& outcome) const override {
        if (cls->is_counted && !may_allocate(cls->size)) return false;
        if (!in_place) return true;
        // An instance of a Python subclass has no room inside.
        Instance* made = outcome.target ? new_view(cls, nullptr, 0) : new_inline(cls);
        if (!made) return false;
        outcome.made = Owned(as_object(made));
        if (outcome.target) {
            made->address = static_cast<char*>(::operator new(cls->size));
            take_ownership(made, Storage::raw, cls->size);
        }
        outcome.slots->fr_ptr = made->address;
        return true;
    }

    PyObject* finish(Outcome& outcome) const override {
        if (UNLIKELY(is_full_collection_due)) collect_if_due();
        if (!in_place && !(outcome.made = Owned(as_object(new_owner(cls, outcome.slots->fr_ptr))))) return nullptr;
        Instance* made = as_instance(outcome.made);
        made->flags |= constness;
        if (!outcome.target) return cls->is_counted ? announce(outcome.made.release()) : outcome.made.release();
        Instance* target = outcome.target;
        target->address = std::exchange(made->address, nullptr);
        target->storage = made->storage;
        target->checked = made->checked;
        target->flags |= OWNS;
        made->flags &= ~OWNS;
        if (cls->find_closures) forget_holder(made), watch_holder(target);
        return announce(Py_NewRef(target));
    }
};

// A pointer or a reference: to an object, to numbers, or to nothing in particular.
struct PointerResult final : Converter {
    static constexpr Py_ssize_t count_in_slot = -2;
    uint16_t constness;
    bool const_follows_self;  // a member is as const as the object that has it
    Py_ssize_t count;
    fr_thunk destroy;  // if the caller owns it
    bool is_simple;    // a view, with no size to record

    bool prepare(Outcome&) const override { return !destroy || may_allocate(cls->size); }

    PyObject* finish(Outcome& outcome) const override {
        char* returned = static_cast<char*>(outcome.slots->fr_ptr);
        if (LIKELY(returned && is_simple &&
                   (!outcome.self || !is_instance(outcome.self) || as_instance(outcome.self)->flags & POOLED))) {
            Class* actual = cls;
            if (cls->is_polymorphic) {
                if (UNLIKELY(find_overrider(returned))) return finish_any(outcome, returned);
                if (!downcast(actual, returned)) return nullptr;
            }
            uint16_t inherited = const_follows_self && outcome.self ? as_instance(outcome.self)->flags & CONST : 0;
            return as_object(new_view(actual, returned, constness | inherited | (count == unknown ? UNKNOWN_SIZE : 0)));
        }
        return finish_any(outcome, returned);
    }

    __attribute__((noinline)) PyObject* finish_any(Outcome& outcome, char* returned) const {
        Py_ssize_t size = count == count_in_slot ? outcome.slots->fr_size : count;
        if (!returned && count != count_in_slot) Py_RETURN_NONE;
        Instance* self = outcome.self && is_instance(outcome.self) ? as_instance(outcome.self) : nullptr;
        uint16_t flags = constness | (const_follows_self && self ? self->flags & CONST : 0);
        Class* actual = cls;
        char* address =
            returned ? returned : reinterpret_cast<char*>(alignof(max_align_t));  // an empty span isn't null
        if (Instance* overrider = cls->is_polymorphic && count != count_in_slot ? find_overrider(address) : nullptr)
            return destroy && take_from_cpp(overrider) ? as_object(overrider) : Py_NewRef(overrider);
        if (cls->is_polymorphic && count != count_in_slot && !downcast(actual, address)) return nullptr;
        // `*this` of a Python subclass must keep its Python half.
        if (self && Py_TYPE(self) != actual->type && self->address == address && self->cls() == actual && !flags &&
            !destroy)
            return Py_NewRef(self);
        Instance* view = new_view(actual, address, flags);
        if (!view) return nullptr;
        if (!destroy) {
            set_size(view, size, size);
            return as_object(view);
        }
        bool is_object = !actual->element && actual->type != pointer_type && actual->size;
        set_size(view, is_object ? 1 : unknown, is_object ? 1 : unknown);
        Extra& extra = view->need_extra();
        extra.allocation = returned;
        extra.destroy = destroy;
        take_ownership(view, Storage::foreign, is_object ? actual->size : 0);
        return announce(as_object(view));
    }
};

// One step of a loop, whose state is `self`. Slot 0's size is zero at the end.
struct Step final : Converter {
    const Converter* element;
    const Converter* copied;  // for an element that is a reference, or null

    bool prepare(Outcome& outcome) const override { return element->prepare(outcome); }

    PyObject* finish(Outcome& outcome) const override {
        if (!outcome.slots->fr_size) {
            PyErr_SetNone(PyExc_StopIteration);
            return nullptr;
        }
        Instance* state = as_instance(outcome.self);
        void* address = outcome.slots->fr_ptr;
        if (!copied || static_cast<size_t>(static_cast<char*>(address) - state->address) >= state->cls()->size)
            return element->finish(outcome);
        // The next step would overwrite it.
        outcome.slots[1].fr_ptr = address;
        if (!copied->prepare(outcome)) return nullptr;
        copied->cls->copy(outcome.slots);
        return copied->finish(outcome);
    }
};

template <class T> T* new_for_class(Class* cls) {
    auto* converter = new T;
    converter->cls = cls;
    converter->description = cls->type->tp_name;
    converter->family = Converter::Family::object;
    return converter;
}

PyObject* object_converter(PyObject*, PyObject* args) {
    Class* cls;
    int mutates, nullable, temporary_allowed, tie, counted = false;
    if (!PyArg_ParseTuple(args, "O&pppi|p", parse_class, &cls, &mutates, &nullable, &temporary_allowed, &tie, &counted))
        return nullptr;
    auto* converter = new_for_class<ObjectArgument>(cls);
    converter->shape = Shape::object;
    converter->exact_type = cls->type;
    converter->refused_flags = (mutates ? CONST : 0) | (counted ? 0 : EXHAUSTED);
    converter->nullable = nullable;
    converter->temporary_allowed = temporary_allowed;
    converter->tie = tie;
    return publish(converter);
}

// Modules that share a class may differ in whether they store it in place.
OwnedResult* new_owned(Class* cls, bool is_const, bool in_place) {
    auto* converter = new_for_class<OwnedResult>(cls);
    converter->constness = is_const ? CONST : 0;
    converter->in_place = in_place;
    if (in_place && !is_const && !cls->exception_type) converter->result_shape = Shape::inline_value;
    return converter;
}

PyObject* owned_converter(PyObject*, PyObject* args) {
    Class* cls;
    int is_const, in_place = false;
    return PyArg_ParseTuple(args, "O&p|p", parse_class, &cls, &is_const, &in_place)
               ? publish(new_owned(cls, is_const, in_place))
               : nullptr;
}

PyObject* pointer_converter(PyObject*, PyObject* args) {
    Class* cls;
    int is_const, const_follows_self;
    Py_ssize_t count;
    fr_thunk destroy = nullptr;
    if (!PyArg_ParseTuple(args, "O&ppn|O&", parse_class, &cls, &is_const, &const_follows_self, &count, parse_address,
                          &destroy))
        return nullptr;
    auto* converter = new_for_class<PointerResult>(cls);
    converter->constness = is_const ? CONST : 0;
    converter->count = count;
    converter->destroy = destroy;
    converter->is_simple = !destroy && (count == 1 || count == unknown);
    converter->const_follows_self = const_follows_self;
    return publish(converter);
}

PyObject* opened_converter(PyObject*, PyObject* args) {
    const PointerResult* view;
    if (!PyArg_ParseTuple(args, "O&", parse_address, &view)) return nullptr;
    auto* converter = new PointerResult(*view);
    converter->gives_opened = true;
    return publish(converter);
}

PyObject* step_converter(PyObject*, PyObject* args) {
    Step step;
    if (!PyArg_ParseTuple(args, "O&", parse_address, &step.element)) return nullptr;
    step.step_shape = step.element->result_shape;
    bool borrowed = dynamic_cast<const PointerResult*>(step.element);
    step.copied = borrowed && step.element->cls->copy
                      ? new_owned(step.element->cls, false, step.element->cls->is_inline)
                      : nullptr;
    return publish(new Step(step));
}

PyMethodDef makers[] = {
    {"object", object_converter, METH_VARARGS, nullptr},   {"owned", owned_converter, METH_VARARGS, nullptr},
    {"pointer", pointer_converter, METH_VARARGS, nullptr}, {"opened", opened_converter, METH_VARARGS, nullptr},
    {"step", step_converter, METH_VARARGS, nullptr},       {},
};

}  // namespace

bool init_objects(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
