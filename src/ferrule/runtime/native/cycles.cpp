// Cycles that pass through a std::function or a shared_ptr in a C++ object.
// For the length of a full collection, an owner that has the only copy of a closure is shown to hold its target.
#include "closures.h"
#include "frames.h"
#include "full_collections.h"
#include "ownership.h"
#include "parts.h"

namespace ferrule {
namespace {

// Each with a list of its edges, during a collection.
auto& holders = *new std::unordered_map<Instance*, Owned>;

// Stands for a closure's reference to its target.
struct Edge {
    PyObject_HEAD
    Closure* closure;
};

PyTypeObject edge_type;

Closure* closure_of(PyObject* edge) { return reinterpret_cast<Edge*>(edge)->closure; }

int traverse(PyObject* edge, visitproc visit, void* arg) {
    if (closure_of(edge)) Py_VISIT(closure_of(edge)->target);
    return 0;
}

// The collector is about to clear the callable, so a destructor that still calls it must get nothing.
void finalise(PyObject* edge) {
    if (closure_of(edge) && closure_of(edge)->signature) Py_CLEAR(closure_of(edge)->target);
}

void deallocate(PyObject* edge) {
    PyObject_GC_UnTrack(edge);
    if (closure_of(edge)) closure_of(edge)->edge = nullptr;
    PyObject_GC_Del(edge);
}

class Finder final : public fr_finder {
public:
    Finder() {
        for (Closure* each = closures; each; each = each->next)
            if (__atomic_load_n(&each->fr_count, __ATOMIC_ACQUIRE) == 1 &&
                (!each->share || each->share->fr_get_use_count() == 1))
                lone_[__atomic_load_n(&each->fr_places, __ATOMIC_RELAXED)] = each;
    }

    // Null if it has none.
    Owned search(Instance* owner) {
        if (lone_.empty() || !owner->address || !(owner->flags & OWNS)) return Owned();
        if (owner->storage == Storage::shared && is_shared_with_cpp(owner)) return Owned();
        // In a cycle of shared_ptrs, no order of destruction is safe.
        takes_shares_ = !(owner->flags & HAS_EXTRA && owner->extra->keepers);
        fr_goes_deep = !owner->cls()->may_block && !current_frame && !reentries;
        fr_slot slots[2];
        slots[0].fr_ptr = static_cast<fr_finder*>(this);
        slots[1].fr_ptr = owner->address;
        if (!(owner->flags & EXHAUSTED)) owner->cls()->find_closures(slots);
        return std::move(edges_);
    }

    void fr_found(const void* place) override {
        auto found = lone_.find(reinterpret_cast<uintptr_t>(place));
        if (!place || found == lone_.end() || found->second->edge || (found->second->share && !takes_shares_)) return;
        if (!edges_) edges_ = Owned(PyList_New(0));
        Edge* edge = edges_ ? PyObject_GC_New(Edge, &edge_type) : nullptr;
        if (!edge) return PyErr_Clear();
        edge->closure = found->second;
        edge->closure->edge = &edge->closure;
        PyObject_GC_Track(edge);
        if (PyList_Append(edges_, Owned(as_object(edge)))) PyErr_Clear();
    }

private:
    std::unordered_map<uintptr_t, Closure*> lone_;
    Owned edges_;
    bool takes_shares_;
};

PyObject* around_collection(PyObject*, PyObject* args) {
    const char* phase;
    PyObject* details;
    if (!PyArg_ParseTuple(args, "sO!", &phase, &PyDict_Type, &details)) return nullptr;
    PyObject* generation = PyDict_GetItemString(details, "generation");
    long number = generation ? PyLong_AsLong(generation) : 0;
    bool is_start = !std::strcmp(phase, "start");
    if (!is_start) note_collection(number, closures && !holders.empty());
    if (number != oldest_generation) Py_RETURN_NONE;
    Finder finder;
    for (auto& [owner, edges] : holders)
        if ((edges = is_start && Py_REFCNT(owner) ? finder.search(owner) : Owned())) owner->track();
    Py_RETURN_NONE;
}

PyObject* set_closure_finder(PyObject*, PyObject* args) {
    static PyMethodDef definition = {"find_cycles_through_cpp", around_collection, METH_VARARGS, nullptr};
    static bool is_following = false;
    Class* cls;
    fr_thunk find;
    if (!PyArg_ParseTuple(args, "O&O&", parse_class, &cls, parse_address, &find)) return nullptr;
    cls->find_closures = find;
    if (!std::exchange(is_following, true)) follow_collections(definition);
    Py_RETURN_NONE;
}

PyMethodDef functions[] = {{"set_closure_finder", set_closure_finder, METH_VARARGS, nullptr}, {}};

}  // namespace

void watch_holder(Instance* owner) { holders.try_emplace(owner); }

void forget_holder(Instance* owner) { holders.erase(owner); }

PyObject* edges_of(Instance* owner) {
    auto found = holders.find(owner);
    return found == holders.end() ? nullptr : found->second.get();
}

bool init_cycles(PyObject* module) {
    edge_type.tp_name = "ferrule.Edge";
    edge_type.tp_basicsize = sizeof(Edge);
    edge_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC;
    edge_type.tp_traverse = traverse;
    edge_type.tp_finalize = finalise;
    edge_type.tp_dealloc = deallocate;
    return add_type(module, edge_type) && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ferrule
