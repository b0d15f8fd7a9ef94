// std::unique_ptr and std::shared_ptr.
#include <memory>

#include "callbacks.h"
#include "library.h"
#include "ownership.h"
#include "parts.h"

namespace ferrule {
namespace {

// Takes only what Python owns, since C++ will delete it.
struct UniqueArgument final : Converter {
    const Converter* pointer;
    int deletes_derived;

    bool is_sliced(Instance* self) const {
        return !deletes_derived && (self->cls() != pointer->cls || self->storage == Storage::overrider);
    }

    bool can_give(PyObject* object) const {
        if (!is_instance(object)) return object == Py_None;
        if (is_plainly_null(as_instance(object))) return true;
        Instance* self = as_instance(object);
        Storage storage = self->storage;
        return self->flags & OWNS && storage != Storage::shared && storage != Storage::array &&
               storage != Storage::raw_array && !is_sliced(self) && !is_shared_through_closure(self);
    }

    Cost fit(const Argument& argument) const override {
        Cost cost = pointer->fit(argument);
        return cost < 0 ? cost : can_give(argument.object) ? cost + tie : wrong_value;
    }
    bool load_plain(PyObject* object, fr_slot& slot) const override {
        return pointer->load_plain(object, slot) && can_give(object);
    }
    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (!pointer->load_plain(object, slot) && !pointer->load_rest(object, slot, temporaries)) return false;
        return PyErr_Format(PyExc_TypeError, "a unique_ptr can't take this %s, because %s", Py_TYPE(object)->tp_name,
                            is_instance(object) && is_sliced(as_instance(object)) ? "its base has no virtual destructor"
                                                                                  : "Python isn't its only owner");
    }
};

// The slot's size is the address of an fr_share that the new shared_ptr joins.
struct SharedArgument final : Converter {
    const Converter* pointer;
    fr_thunk adopt;  // makes an fr_share that deletes a T, and which enable_shared_from_this learns of

    Cost fit(const Argument& argument) const override {
        Cost cost = pointer->fit(argument);
        return cost < 0 ? cost : cost + tie;
    }

    bool load_plain(PyObject* object, fr_slot& slot) const override {
        if (!pointer->load_plain(object, slot)) return false;
        slot.fr_size = 0;
        if (!slot.fr_ptr) return true;
        Instance* self = as_instance(object);
        if (self->storage != Storage::shared) return false;
        slot.fr_size = reinterpret_cast<uintptr_t>(self->extra->share);
        return true;
    }

    static void delete_share(PyObject* capsule) {
        static_cast<fr_share*>(PyCapsule_GetPointer(capsule, nullptr))->fr_release();
    }

    bool load_rest(PyObject*& object, fr_slot& slot, Temporaries& temporaries) const override {
        if (!pointer->load_plain(object, slot) && !pointer->load_rest(object, slot, temporaries)) return false;
        Instance* self = as_instance(object);
        // An ordinary owner joins the shared_ptr. Anything else has a Python half or owners, so the shared_ptr holds
        // it.
        bool joins = is_instance(object) && self->flags & OWNS && self->flags & POOLED &&
                     self->storage == Storage::object && !self->need_extra().deallocator;
        auto* end = joins ? new Ending{self->cls()->destroy, self->extra->allocation, nullptr}
                          : new Ending{nullptr, nullptr, new_closure(as_object(self), nullptr)};
        fr_slot slots[3];
        slots[1].fr_ptr = slot.fr_ptr;
        slots[2].fr_ptr = end;
        slots[2].fr_size = reinterpret_cast<uintptr_t>(Ending::run);
        adopt(slots);
        auto* share = static_cast<fr_share*>(slots->fr_ptr);
        slot.fr_size = reinterpret_cast<uintptr_t>(share);
        if (!joins) {
            if (is_instance(object)) pin_owners(self);  // a share of a part needs the whole
            end->weak.reset(share->fr_create_weak());
            end->closure->share = end->weak.get();
            end->closure->fr_places = reinterpret_cast<uintptr_t>(share->fr_get_control_block());
            return temporaries.add(PyCapsule_New(share, nullptr, delete_share));
        }
        self->extra->share = share;
        self->storage = Storage::shared;
        return true;
    }

    struct Ending {
        fr_thunk destroy;
        void* object;
        Closure* closure;
        ModuleOwned<fr_share> weak = {};

        static void run(void* self) {
            std::unique_ptr<Ending> end(static_cast<Ending*>(self));
            fr_slot slots[2];
            slots[1].fr_ptr = end->object;
            end->destroy ? end->destroy(slots) : release_closure(end->closure);
        }
    };
};

// Slot 0 has the pointer, and as its size the address of a new fr_share.
struct SharedResult final : Converter {
    uint16_t constness;

    bool prepare(Outcome&) const override { return may_allocate(cls->size); }

    PyObject* finish(Outcome& outcome) const override {
        ModuleOwned<fr_share> share(reinterpret_cast<fr_share*>(outcome.slots->fr_size));
        char* address = static_cast<char*>(outcome.slots->fr_ptr);
        if (!address) Py_RETURN_NONE;
        Class* actual = cls;
        if (cls->is_polymorphic) {
            if (Instance* overrider = find_overrider(address)) return Py_NewRef(overrider);
            if (!downcast(actual, address)) return nullptr;
        }
        Instance* self = outcome.target ? outcome.target : new_view(actual, address, constness);
        if (!self) return nullptr;
        self->address = address;
        self->need_extra().share = share.release();
        take_ownership(self, Storage::shared, actual->size);
        return announce(outcome.target ? Py_NewRef(self) : as_object(self));
    }
};

template <class T> T* wrapping(const Converter* pointer, Cost tie) {
    auto* converter = new T;
    converter->pointer = pointer;
    converter->tie = tie;
    converter->description = pointer->description;
    return converter;
}

PyObject* unique_converter(PyObject*, PyObject* args) {
    const Converter* pointer;
    int deletes_derived;
    if (!PyArg_ParseTuple(args, "O&p", parse_address, &pointer, &deletes_derived)) return nullptr;
    auto* converter = wrapping<UniqueArgument>(pointer, 16);
    converter->deletes_derived = deletes_derived;
    return publish(converter);
}

PyObject* shared_converter(PyObject*, PyObject* args) {
    const Converter* pointer;
    fr_thunk adopt;
    if (!PyArg_ParseTuple(args, "O&O&", parse_address, &pointer, parse_address, &adopt)) return nullptr;
    auto* converter = wrapping<SharedArgument>(pointer, 8);
    converter->adopt = adopt;
    return publish(converter);
}

PyObject* share_converter(PyObject*, PyObject* args) {
    SharedResult result;
    int is_const;
    if (!PyArg_ParseTuple(args, "O&p", parse_class, &result.cls, &is_const)) return nullptr;
    result.constness = is_const ? CONST : 0;
    return publish(new SharedResult(result));
}

PyMethodDef makers[] = {
    {"unique", unique_converter, METH_VARARGS, nullptr},
    {"shared", shared_converter, METH_VARARGS, nullptr},
    {"share", share_converter, METH_VARARGS, nullptr},
    {},
};

}  // namespace

bool is_shared_with_cpp(Instance* self) { return self->extra->share->fr_get_use_count() > 1; }

void drop_share(fr_slot* slots) { static_cast<fr_share*>(slots[1].fr_ptr)->fr_release(); }

bool init_smart_pointers(PyObject* module) { return add_converter_makers(module, makers); }

}  // namespace ferrule
