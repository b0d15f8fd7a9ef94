#include "lifetimes.h"

#include <unordered_set>

#include "buffers.h"
#include "frames.h"
#include "function.h"
#include "ownership.h"
#include "parts.h"
#include "roots.h"

namespace ferrule {
namespace {

void let_go(PyObject* held) {
    remove_keeper(held);
    Py_DECREF(held);
}

// Holds what was replaced until the tables are settled, since letting go runs destructors.
class Replaced {
public:
    void add(PyObject* held) { first_ ? rest_.push_back(held) : void(first_ = held); }
    ~Replaced() {
        if (first_) let_go(first_);
        for (PyObject* held : rest_) let_go(held);
    }

private:
    PyObject* first_ = nullptr;
    std::vector<PyObject*> rest_;
};

void store(Kept& kept, Kept::Key key, PyObject* object, Replaced& replaced) {
    PyObject*& entry = kept.objects[key];
    if (entry == object) return;
    if (entry && !key.first && is_instance(entry))
        return store(kept, {nullptr, object}, object, replaced);  // two at one address
    if (entry) replaced.add(entry);
    entry = Py_NewRef(object);
    if (key.first) for_each_instance(object, [](Instance* each) { each->flags |= WAS_REPLACEABLE; });
    add_keeper(object);
}

// By its memory, so that a view into it can find it, and a buffer that each call locks anew is kept once.
const void* identity_of(PyObject* object) {
    if (is_instance(object) && as_instance(object)->flags & OWNS && as_instance(object)->storage != Storage::shared)
        return as_instance(object)->need_extra().allocation;
    return is_buffer_lock(object) ? buffer_of(object).buf : object;
}

template <class Action> void for_each_table(const Roots& keepers, Action action) {
    bool any = false;
    for (size_t i = 0; i < keepers.size(); ++i) {
        for_each_instance(keepers[i], [&](Instance* keeper) {
            if (keeper->flags & IS_LOAN) return;
            Extra& extra = keeper->need_extra();
            if (!extra.kept) {
                extra.kept = new Kept;
                keeper->track();
            }
            action(*extra.kept);
            any = true;
        });
    }
    if (!any) action(kept_for_ever);
}

bool is_own_buffer(PyObject* object, const Roots& keepers) {
    for (size_t i = 0; is_buffer_lock(object) && i < keepers.size(); ++i)
        if (holds_byte(static_cast<char*>(buffer_of(object).buf), keepers[i])) return true;
    return false;
}

bool hold_result(Instance* result, const Roots& owners) {
    if (!owners.size()) return true;
    PyObject* packed = owners.pack();
    if (!packed) return false;
    set_owners(result, packed);
    if (result->flags & OWNS && (!result->cls()->is_plain || result->storage == Storage::foreign)) pin_owners(result);
    return true;
}

bool lend_to(const Overload& overload, PyObject* const* arguments, Instance* result) {
    if (!(result->flags & POOLED)) return true;  // an overrider, which was there before
    Roots owners;
    for (size_t i = 0; i < overload.parameters.size(); ++i)
        if (arguments[i] && overload.parameters[i].lends) owners.add_source(arguments[i], result);
    return hold_result(result, owners);
}

// A method's object keeps, a constructor's result does, and so does a function's first argument, as in C.
Instance* keeper_of(const Overload& overload, PyObject* const* arguments, PyObject* result, size_t kept) {
    PyObject* keeper = overload.role == Role::constructor ? result : kept ? arguments[0] : nullptr;
    return keeper && is_instance(keeper) && as_instance(keeper)->address ? as_instance(keeper) : nullptr;
}

bool check_transferable(PyObject* object) {
    if (!is_instance(object)) return PyErr_Format(PyExc_TypeError, "C++ can't take over the memory of a Python object");
    Instance* self = as_instance(object);
    if (is_in_use(self->address, 1, self->cls()->size))
        return PyErr_Format(PyExc_ValueError, "a call is still using this %s, so C++ can't take it over",
                            Py_TYPE(object)->tp_name);
    bool is_part = self->flags & OWNS && self->flags & HAS_EXTRA && self->storage != Storage::overrider &&
                   (self->extra->position || self->extra->behind);
    bool is_array = self->storage == Storage::array || self->storage == Storage::raw_array;
    bool is_shared = self->storage == Storage::shared || is_shared_through_closure(self);
    if (self->flags & OWNS && (is_array || is_shared))
        return PyErr_Format(PyExc_ValueError, "this %s is %s, so C++ can't take it over", Py_TYPE(object)->tp_name,
                            is_array ? "an array" : "shared");
    if (!(self->flags & OWNS))
        for_each_owner(self, [&](Instance* owner) { is_part |= holds_byte(self->address, as_object(owner)); });
    if (is_part)
        return PyErr_Format(PyExc_ValueError, "this %s points into another object, so C++ can't take it over",
                            Py_TYPE(object)->tp_name);
    if (self->flags & INLINE && self->flags & HAS_EXTRA && self->extra->keepers) return disown(self);  // which refuses
    return refuse_if_exported(self);
}

// Gives it to C++. False for an overrider, which stays usable until C++ deletes it.
bool move_out(Instance* self, fr_slot& slot) {
    ptrdiff_t to_base = static_cast<char*>(slot.fr_ptr) - self->address;
    disown(self);
    slot.fr_ptr = self->address + to_base;
    return self->storage != Storage::overrider;
}

// A tuple has the parts of a container of unique_ptrs.
template <class Action> void for_each_transferred(const Parameter& parameter, PyObject* argument, Action action) {
    auto unless_null = [&](PyObject* each) {
        if (each != Py_None && !(is_instance(each) && is_plainly_null(as_instance(each)))) action(each);
    };
    if (!is_transfer(parameter.hold) || !argument) return;
    if (!PyTuple_CheckExact(argument)) return unless_null(argument);
    for_each_instance(argument, [&](Instance* each) { unless_null(as_object(each)); });
}

PyObject* keep_contents(PyObject*, PyObject* args) {
    Instance *keeper, *source;
    if (!PyArg_ParseTuple(args, "O&O&", parse_instance, &keeper, parse_instance, &source)) return nullptr;
    return keep(keeper, Hold::contents, as_object(source), nullptr, nullptr) ? Py_NewRef(Py_None) : nullptr;
}

PyMethodDef functions[] = {{"keep_contents", keep_contents, METH_VARARGS, nullptr}, {}};

}  // namespace

bool keep(Instance* keeper, Hold hold, PyObject* object, const void* place, const void* purpose) {
    Roots keepers, roots, foreign;
    if (keeper) keepers.add_owner_of(as_object(keeper));
    // A handle stores into what it points to, which outlives it.
    if (keeper && keeper->cls()->is_handle && hold == Hold::always) keepers.add_owners(keeper);
    if (hold == Hold::contents || hold == Hold::latest_contents)
        roots.add_contents(object);
    else
        roots.add_owner_of(object);
    // C++ can reach through a kept handle, so what that points into must outlive closing too.
    for (size_t i = 0; i < roots.size(); ++i) {
        if (is_instance(roots[i])) roots.add_owners(as_instance(roots[i]));
        if (!keepers.contains(roots[i]) && !is_own_buffer(roots[i], keepers)) foreign.add(roots[i]);
    }

    Replaced replaced;
    if (hold == Hold::latest || hold == Hold::latest_contents) {
        Owned packed(foreign.pack());
        if (!packed) return false;
        for_each_table(keepers, [&](Kept& kept) { store(kept, {place, purpose}, packed, replaced); });
    } else if (foreign.size()) {
        for_each_table(keepers, [&](Kept& kept) {
            for (size_t i = 0; i < foreign.size(); ++i)
                store(kept, {nullptr, identity_of(foreign[i])}, foreign[i], replaced);
        });
    }
    return true;
}

void pin_owners(Instance* self) {
    if (!self->owners_field() || self->flags & PINS_OWNERS) return;
    self->flags |= PINS_OWNERS;
    add_keeper(self->owners_field());
}

bool borrow_from(Instance* result, Instance* source, const char* place) {
    Roots owners;
    if (!owners.add_replaceable(source, place, 1, result)) owners.add_owner_of(as_object(source));
    return hold_result(result, owners);
}

bool transfer_arguments(const Overload& overload, PyObject* const* arguments, fr_slot* slots) {
    std::unordered_set<const void*> seen;
    bool may = true;
    for (size_t i = 0; i < overload.parameters.size(); ++i)
        for_each_transferred(overload.parameters[i], arguments[i], [&](PyObject* object) {
            may = may && check_transferable(object);
            if (may && object != arguments[i] && as_instance(object)->flags & INLINE)
                may = PyErr_Format(PyExc_ValueError, "C++ can take over this %s only on its own",
                                   Py_TYPE(object)->tp_name);
            if (may && !seen.insert(object == arguments[i] ? slots[i + 1].fr_ptr : as_instance(object)->address).second)
                may = PyErr_Format(PyExc_ValueError, "C++ can't take over the same object twice");
        });
    for (size_t i = 0; may && i < overload.parameters.size(); ++i)
        for_each_transferred(overload.parameters[i], arguments[i], [&](PyObject* object) {
            Instance* self = as_instance(object);
            fr_slot unmoved{};
            if (!move_out(self, object == arguments[i] ? slots[i + 1] : unmoved)) return;
            if (overload.parameters[i].hold == Hold::freed)
                note_freed(self->address, std::max<Py_ssize_t>(self->remaining(), 1) * self->cls()->size);
            mark_closed(self);
            add_keeper(object);  // what it holds must last through the call
        });
    return may;
}

bool apply_lifetimes(const Overload& overload, PyObject* const* arguments, PyObject* result) {
    bool kept_all = true;
    for (size_t i = 0; i < overload.parameters.size(); ++i) {
        const Parameter& parameter = overload.parameters[i];
        if (!arguments[i] || parameter.hold == Hold::nothing) continue;
        Instance* keeper = keeper_of(overload, arguments, result, i);
        if (parameter.hold < Hold::taken) {
            // A constructor that threw has stored nothing.
            if (keeper || overload.role != Role::constructor)
                kept_all &= keep(keeper, parameter.hold, arguments[i],
                                 keeper ? static_cast<const void*>(keeper->address) : &parameter, &parameter);
        } else if (!is_transfer(parameter.hold)) {
            bool is_subclass = is_instance(arguments[i]) && as_instance(arguments[i])->storage == Storage::overrider;
            if (parameter.hold == Hold::for_ever || is_subclass)
                kept_all &= keep(nullptr, Hold::always, arguments[i], nullptr, nullptr);
        } else {
            for_each_transferred(parameter, arguments[i], [&](PyObject* object) {
                if (as_instance(object)->storage == Storage::overrider) return;
                if (parameter.hold == Hold::taken) hand_over_held(as_instance(object), keeper);
                remove_keeper(object);
            });
        }
    }
    if (!kept_all || !overload.result_borrows || result == arguments[0]) return kept_all;
    return lend_to_result(overload, arguments, result);
}

bool lend_to_result(const Overload& overload, PyObject* const* arguments, PyObject* result) {
    return is_instance(result) ? lend_to(overload, arguments, as_instance(result)) : lend(overload, arguments, result);
}

bool lend(const Overload& overload, PyObject* const* arguments, PyObject* value) {
    if (is_instance(value)) {
        Instance* part = as_instance(value);
        bool is_whole = part->flags & OWNS && !part->cls()->is_handle && part->storage != Storage::foreign;
        return is_whole || lend_to(overload, arguments, part);
    }
    if (!PyList_CheckExact(value) && !PyTuple_CheckExact(value) && !PyDict_CheckExact(value) &&
        !PyAnySet_CheckExact(value))
        return true;
    Owned parts(PyDict_CheckExact(value) ? PyDict_Items(value) : PySequence_Fast(value, ""));
    for (Py_ssize_t i = 0; parts && i < PySequence_Fast_GET_SIZE(parts.get()); ++i)
        if (!lend(overload, arguments, PySequence_Fast_GET_ITEM(parts.get(), i))) return false;
    return parts;
}

bool take_over(PyObject* object, fr_slot& slot) {
    if (!slot.fr_ptr) return true;
    if (!check_transferable(object)) return false;
    if (!move_out(as_instance(object), slot)) return true;
    hand_over_held(as_instance(object), nullptr);
    mark_closed(as_instance(object));
    return true;
}

void hand_over_held(Instance* self, Instance* keeper) {
    if (self->kept() || self->flags & PINS_OWNERS || self->cls()->is_handle)
        keep(keeper, Hold::contents, as_object(self), nullptr, nullptr);
}

void release_held(Instance* self) {
    Owned owners(std::exchange(self->owners_field(), nullptr));
    if (owners && self->flags & PINS_OWNERS) remove_keeper(owners);
    if (Kept* kept = self->kept()) {
        self->extra->kept = nullptr;
        for (auto& entry : kept->objects) let_go(entry.second);
        delete kept;
    }
}

int visit_held(Instance* self, visitproc visit, void* arg) {
    Py_VISIT(self->owners_field());
    if (Kept* kept = self->kept())
        for (auto& entry : kept->objects) Py_VISIT(entry.second);
    return 0;
}

bool init_lifetimes(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace ferrule
