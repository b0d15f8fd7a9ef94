// The order of destruction: a keeper goes before what it keeps, also when the collector finds them both.
#include <unordered_set>

#include "lifetimes.h"
#include "ownership.h"

namespace ferrule {
namespace {

// Garbage whose keepers hadn't gone when the collector reached it. Holds no references.
auto& awaiting = *new std::unordered_set<Instance*>;

// Closed objects that have lost their last keeper. A queue, so that a long chain doesn't recurse.
auto& ready = *new std::vector<Owned>;
bool is_draining;

void drain() {
    if (std::exchange(is_draining, true)) return;
    while (!ready.empty()) {
        Owned next = std::move(ready.back());
        ready.pop_back();
        dispose_quietly(as_instance(next));
    }
    is_draining = false;
}

// Each keeper comes after all that it keeps, cycles aside.
std::vector<Owned> kept_first(std::unordered_set<Instance*> unvisited) {
    std::vector<Owned> order;
    std::vector<std::pair<Instance*, bool>> stack;
    for (Instance* start : unvisited) stack.emplace_back(start, false);
    while (!stack.empty()) {
        auto [next, is_finished] = stack.back();
        stack.pop_back();
        if (is_finished) order.emplace_back(Py_NewRef(next));
        if (is_finished || !unvisited.erase(next)) continue;
        stack.emplace_back(next, true);
        visit_held(
            next,
            [](PyObject* held, void* pending) {
                for_each_instance(
                    held, [&](Instance* kept) { static_cast<decltype(stack)*>(pending)->emplace_back(kept, false); });
                return 0;
            },
            &stack);
    }
    return order;
}

// Whatever still waits after a collection is in a cycle of keepers, or is kept by one.
PyObject* after_collection(PyObject*, PyObject*) {
    if (awaiting.empty()) Py_RETURN_NONE;
    std::vector<Owned> order = kept_first(std::exchange(awaiting, {}));
    for (auto next = order.rbegin(); next != order.rend(); ++next) dispose_quietly(as_instance(*next));
    Py_RETURN_NONE;
}

}  // namespace

void follow_collections(PyMethodDef& definition) {
    SavedError saved;
    Owned gc(PyImport_ImportModule("gc")), callback(PyCFunction_New(&definition, nullptr));
    Owned callbacks(gc ? PyObject_GetAttrString(gc, "callbacks") : nullptr);
    if (!callbacks || !callback || PyList_Append(callbacks, callback)) PyErr_WriteUnraisable(nullptr);
}

void add_keeper(PyObject* held) {
    static PyMethodDef definition = {"free_cycles_of_keepers", after_collection, METH_VARARGS, nullptr};
    static bool is_following = false;
    for_each_instance(held, [](Instance* kept) { ++kept->need_extra().keepers; });
    if ((is_instance(held) || PyTuple_CheckExact(held)) && !std::exchange(is_following, true))
        follow_collections(definition);
}

void remove_keeper(PyObject* held) {
    for_each_instance(held, [](Instance* kept) {
        if (!--kept->extra->keepers && kept->flags & CLOSED) ready.emplace_back(Py_NewRef(kept));
    });
    if (!ready.empty()) drain();
}

void await_keepers(Instance* self) {
    mark_closed(self);
    awaiting.insert(self);
}

void forget_awaiting(Instance* self) {
    if (!awaiting.empty()) awaiting.erase(self);
}

}  // namespace ferrule
