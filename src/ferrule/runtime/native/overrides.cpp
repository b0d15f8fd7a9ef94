// Instances of Python subclasses whose C++ half sends virtual calls back to them.
#include <unordered_map>

#include "callbacks.h"
#include "frames.h"
#include "function.h"
#include "ownership.h"
#include "parts.h"

namespace ferrule {
namespace {

struct Overrider {
    fr_link* link;
    char* complete;
    std::string overridden;
    bool is_held_by_cpp = false;
};

auto& overriders = *new std::unordered_map<Instance*, Overrider>;
auto& by_complete_object = *new std::unordered_map<const char*, Instance*>;

// The result of a constructor that makes the generated subclass. Slot 0's size is the address of its link.
struct Overriding final : Converter {
    fr_thunk destroy;
    Converters methods;

    bool prepare(Outcome&) const override { return may_allocate(cls->size); }

    PyObject* finish(Outcome& outcome) const override {
        Instance* self = outcome.target;
        char* complete = self->address = static_cast<char*>(outcome.slots->fr_ptr);
        self->need_extra().destroy = destroy;
        take_ownership(self, Storage::overrider, cls->size);
        auto* link = reinterpret_cast<fr_link*>(outcome.slots->fr_size);
        link->fr_self = self;
        link->fr_methods = methods.data();
        dynamic_type(complete);
        overriders[self] = {link, complete, {}};
        by_complete_object[complete] = self;
        ++callbacks_alive;
        return announce(Py_NewRef(self));
    }
};

// (class, destroy, signatures...)
PyObject* overriding_converter(PyObject*, PyObject* args) {
    Overriding spec;
    Owned head(PyTuple_GetSlice(args, 0, 2));
    if (!head || !PyArg_ParseTuple(head, "O&O&", parse_class, &spec.cls, parse_address, &spec.destroy) ||
        !parse_converters(args, 2, spec.methods))
        return nullptr;
    return publish(new Overriding(std::move(spec)));
}

// One byte for each virtual method, which says whether the Python class has its own.
PyObject* set_overridden(PyObject*, PyObject* args) {
    Instance* self;
    const char* flags;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(args, "O&y#", parse_instance, &self, &flags, &count)) return nullptr;
    if (auto found = overriders.find(self); found != overriders.end())
        found->second.link->fr_overridden = found->second.overridden.assign(flags, count).data();
    Py_RETURN_NONE;
}

// Python reaches the bound method of an overridden name only through `super()` or the base class.
bool is_call_to_base(const fr_link* link, const Signature& signature) {
    Frame* frame = current_frame;
    if (!frame || !frame->overload || frame->overload->role != Role::method || frame->overload->name != signature.name)
        return false;
    if ((frame->self ? frame->self : frame->arguments[0]) != link->fr_self) return false;
    // Only once: the base's own recursive calls are virtual again.
    return !std::exchange(frame->enter().went_to_base, true);
}

PyMethodDef makers[] = {{"overriding", overriding_converter, METH_VARARGS, nullptr}, {}};
PyMethodDef functions[] = {{"set_overridden", set_overridden, METH_VARARGS, nullptr}, {}};

}  // namespace

static const Signature& signature_of(const fr_link* link, int method) {
    return *static_cast<const Signature*>(static_cast<const Converter* const*>(link->fr_methods)[method]);
}

bool call_override(const fr_link* link, int method, fr_slot* slots, bool may_unwind, bool* wants_base) {
    const Signature& signature = signature_of(link, method);
    if ((*wants_base = is_call_to_base(link, signature))) return slots->fr_ptr = nullptr, false;
    return call_with_numbers(static_cast<PyObject*>(link->fr_self), signature.name, signature, slots, may_unwind);
}

fr_caller* begin_override(void* storage, const fr_link* link, int method, bool may_unwind, bool* wants_base) {
    const Signature& signature = signature_of(link, method);
    if ((*wants_base = is_call_to_base(link, signature))) return nullptr;
    return begin_call(storage, static_cast<PyObject*>(link->fr_self), signature.name, signature, nullptr, may_unwind);
}

Instance* find_overrider(char* address) {
    if (by_complete_object.empty()) return nullptr;
    dynamic_type(address);
    auto found = by_complete_object.find(address);
    return found == by_complete_object.end() || found->second->flags & CLOSED || !Py_REFCNT(found->second)
               ? nullptr
               : found->second;
}

void hand_to_cpp(Instance* self) {
    totals.remove(self->extra->bytes);
    self->flags &= ~OWNS;
    self->flags |= IS_ROOT;
    overriders[self].is_held_by_cpp = true;
    Py_INCREF(self);
}

bool take_from_cpp(Instance* self) {
    if (!std::exchange(overriders[self].is_held_by_cpp, false)) return false;
    take_ownership(self, Storage::overrider, self->extra->bytes);
    return true;
}

void sever(Instance* self) {
    auto found = overriders.find(self);
    if (found == overriders.end()) return;
    found->second.link->fr_self = nullptr;
    found->second.link->fr_overridden = nullptr;
    by_complete_object.erase(found->second.complete);
    overriders.erase(found);
    --callbacks_alive;
}

void unlink_overrider(fr_link* link) {
    if (!link->fr_self) return;
    Entry entry;
    auto* self = static_cast<Instance*>(link->fr_self);
    if (!entry || !self) return;
    SavedError saved;
    Owned held(overriders[self].is_held_by_cpp ? as_object(self) : nullptr);
    sever(self);
    if (self->flags & OWNS) totals.remove(self->extra->bytes);
    self->flags &= ~OWNS;
    mark_closed(self);
    // The destructors of its bases are still to run, and may use what it keeps.
    if (held) entry.hold_until_return(self);
}

bool init_overrides(PyObject* module) {
    return add_converter_makers(module, makers) && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ferrule
