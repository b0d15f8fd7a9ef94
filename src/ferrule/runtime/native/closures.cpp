#include "closures.h"

#include "frames.h"
#include "ownership.h"

namespace ferrule {

Closure* closures;

namespace {

Closure* spare;

void discard(Closure* closure) {
    --callbacks_alive;
    if (closure->edge) *closure->edge = nullptr;
    (closure->previous ? closure->previous->next : closures) = closure->next;
    if (closure->next) closure->next->previous = closure->previous;
    if (most_reused) std::swap(spare, closure);
    if (closure) delete closure;
}

}  // namespace

Closure* new_closure(PyObject* target, const Signature* signature) {
    ++callbacks_alive;
    if (!signature) add_keeper(target);
    Closure* closure = spare ? std::exchange(spare, nullptr) : new Closure;
    *closure = {{1, 0}, Py_NewRef(target), signature, nullptr, nullptr, nullptr, nullptr, closures};
    if (closures) closures->previous = closure;
    return closures = closure;
}

bool is_shared_through_closure(Instance* self) {
    bool found = false;
    bool is_kept = self->flags & HAS_EXTRA && self->extra->keepers;
    for (Closure* each = is_kept ? closures : nullptr; each && !found; each = each->next) {
        if (each->signature || !is_instance(each->target)) continue;
        found = each->target == as_object(self);
        for_each_owner(as_instance(each->target), [&](Instance* owner) { found |= owner == self; });
    }
    return found;
}

fr_holders* hold_callable(const fr_slot& callable) {
    auto hold = [&] {
        return new_closure(static_cast<PyObject*>(callable.fr_ptr),
                           reinterpret_cast<const Signature*>(callable.fr_size));
    };
    if (LIKELY(is_in_call_with_gil())) return hold();
    Entry entry;
    return entry ? hold() : nullptr;
}

void release_closure(fr_holders* held) {
    auto* closure = static_cast<Closure*>(held);
    bool runs_no_python = is_in_call_with_gil() && closure->signature && !closure->last_result && closure->target &&
                          Py_REFCNT(closure->target) > 1;
    if (LIKELY(runs_no_python)) {
        Py_DECREF(closure->target);
        return discard(closure);
    }
    __atomic_store_n(&closure->fr_count, 0, __ATOMIC_RELEASE);  // a collection may run before this has the GIL
    if (Entry entry{}) {
        SavedError saved;
        Owned target(closure->target), last_result(closure->last_result);
        bool is_kept = !closure->signature;
        discard(closure);
        if (is_kept) remove_keeper(target);
    }
}

}  // namespace ferrule
