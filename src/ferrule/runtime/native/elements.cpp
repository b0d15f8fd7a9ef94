#include "elements.h"

#include "function.h"
#include "parts.h"

namespace ferrule {
namespace {

// The views that have a key, chained by their hashes.
auto& chains = *new std::vector<Instance*>(64);
size_t chained;

Anchor& anchor_of(Instance* view) { return view->extra->anchor; }

void link(Instance* view) {
    Anchor& anchor = anchor_of(view);
    anchor.link = &chains[anchor.hash & (chains.size() - 1)];
    anchor.next = std::exchange(*anchor.link, view);
    if (anchor.next) anchor_of(anchor.next).link = &anchor.next;
}

void add_chains() {
    for (Instance* view : std::exchange(chains, std::vector<Instance*>(4 * chains.size())))
        while (view) link(std::exchange(view, anchor_of(view).next));
}

// The view of the element itself, for one that lies in it.
Instance* element_of(Instance* view) {
    Anchor& anchor = anchor_of(view);
    return !anchor.key && anchor.holder->flags & ANCHORED ? anchor.holder : view;
}

// By the way to the element, since its address can change.
size_t hash_of(Instance* container, PyObject* key) {
    long long index = 0;
    if (PyLong_CheckExact(key) ? !read_small_int(key, index) : PyUnicode_CheckExact(key)) index = PyObject_Hash(key);
    size_t outer = container->flags & ANCHORED ? anchor_of(element_of(container)).hash
                                               : reinterpret_cast<uintptr_t>(container->address) / 8;
    return outer * 1000003 + index;
}

char* address_of_element(Instance* view) {
    Anchor& anchor = anchor_of(element_of(view));
    return !is_live(anchor.holder) ? nullptr : anchor.key ? locate(anchor.holder, anchor.key) : anchor.holder->address;
}

// (view, container, key), which does nothing unless the view is of that element; or (view, copy).
PyObject* anchor(PyObject*, PyObject* args) {
    Instance *view, *holder;
    PyObject* key = nullptr;
    if (!PyArg_ParseTuple(args, "O&O&|O", parse_instance, &view, parse_instance, &holder, &key)) return nullptr;
    if (!key || (!view->is_root() && is_live(holder) && locate(holder, key) == view->address))
        set_anchor(view, holder, key);
    return Py_NewRef(view);
}

PyObject* other_views(PyObject*, PyObject* object) {
    Instance* view;
    if (!parse_instance(object, &view)) return nullptr;
    std::vector<Owned> alike;
    Owned found(PyList_New(0));
    if (view->flags & ANCHORED && anchor_of(view).key && is_live(view))
        for (Instance* each = chains[anchor_of(view).hash & (chains.size() - 1)]; each; each = anchor_of(each).next)
            if (each != view && Py_REFCNT(each) && anchor_of(each).hash == anchor_of(view).hash &&
                each->cls() == view->cls())
                alike.emplace_back(Py_NewRef(each));
    // Apart, since finding an element can run Python code that changes the chains.
    for (PyObject* each : alike)
        if (found && address_of_element(as_instance(each)) == view->address && PyList_Append(found, each))
            return nullptr;
    return found.release();
}

PyMethodDef functions[] = {
    {"anchor", anchor, METH_VARARGS, nullptr}, {"other_views", other_views, METH_O, nullptr}, {}};

__attribute__((noinline)) char* locate_any(Function* function, Instance* container, PyObject* key) {
    SavedError saved;
    Owned found(call_method(function, as_object(container), &key, 1));
    return static_cast<char*>(found ? PyLong_AsVoidPtr(found) : nullptr);
}

}  // namespace

char* locate(Instance* container, PyObject* key) {
    Function* function = container->cls()->items.locate;
    fr_slot slots[3];
    if (UNLIKELY(!function)) return nullptr;
    if (UNLIKELY(!function->thunk || container->flags & EXHAUSTED ||
                 !load_exact(function->parameters[1], key, slots[2])))
        return locate_any(function, container, key);
    slots[1].fr_ptr = container->address;
    try {
        function->thunk(slots);
    } catch (const std::exception&) {
        return nullptr;
    }
    return static_cast<char*>(slots->fr_ptr);
}

void set_anchor(Instance* view, Instance* holder, PyObject* key) {
    Anchor& anchor = view->need_extra().anchor;
    Owned held(Py_NewRef(holder));
    ptrdiff_t offset = key ? 0 : anchor.offset;
    if (view->flags & ANCHORED) drop_anchor(view);
    anchor = {as_instance(held.release()), Py_XNewRef(key), offset, key ? hash_of(holder, key) : anchor.hash};
    view->flags |= ANCHORED;
    view->checked = 0;
    view->track();
    if (key && UNLIKELY(++chained > chains.size())) add_chains();
    if (key) link(view);
}

void drop_anchor(Instance* view) {
    Anchor& anchor = anchor_of(view);
    view->flags &= ~ANCHORED;
    if (anchor.key) {
        --chained;
        if ((*anchor.link = anchor.next)) anchor_of(anchor.next).link = anchor.link;
    }
    Owned holder(as_object(anchor.holder)), key(anchor.key);
}

void share_anchor(Instance* view, Instance* source) {
    size_t size = std::max<Py_ssize_t>(source->remaining(), 1) * source->cls()->size;
    if (view->is_root() || static_cast<size_t>(view->address - source->address) >= size) return;
    set_anchor(view, element_of(source), nullptr);
    anchor_of(view).offset = anchor_of(source).offset + (view->address - source->extra->base);
}

bool relocate(Instance* view) {
    char* element = address_of_element(view);
    if (!element) return false;
    Extra& extra = *view->extra;
    extra.base = element + extra.anchor.offset;
    view->address = extra.base + extra.position * view->cls()->size;
    return true;
}

Instance* copy_behind(Instance* view) {
    while (view->flags & ANCHORED) view = anchor_of(view).holder;
    return view->flags & OWNS ? view : nullptr;
}

bool init_elements(PyObject* module) {
    return PyModule_AddFunctions(module, functions) == 0 && !PyModule_AddIntMacro(module, ANCHORED);
}

}  // namespace ferrule
