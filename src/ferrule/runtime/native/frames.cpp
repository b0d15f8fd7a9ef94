#include "frames.h"

#include <pthread.h>
#include <unistd.h>

#include <thread>

#include "buffers.h"
#include "function.h"
#include "ownership.h"
#include "parts.h"

namespace ferrule {

size_t callbacks_alive;
Reentry* reentries;
std::atomic<bool> is_gate_closed;
__thread Frame* current_frame __attribute__((tls_model("initial-exec")));

namespace {

std::atomic<size_t> inside_gate;
thread_local size_t own_entries;

Reentry* spare_reentry;  // saves most calls two allocations

PyObject* close_gate(PyObject*, PyObject*) {
    is_gate_closed = true;
    PyThreadState* state = PyEval_SaveThread();
    while (inside_gate > own_entries) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

void pin_instance(Instance* self, std::vector<Owned>& pinned) {
    pinned.emplace_back(Py_NewRef(self));
    ++self->need_extra().keepers;
}

__attribute__((noinline)) void pin_any(PyObject* object, std::vector<Owned>& pinned) {
    if (PyTuple_CheckExact(object)) {
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); ++i) pin_any(PyTuple_GET_ITEM(object, i), pinned);
    } else if (is_instance(object)) {
        pin_instance(as_instance(object), pinned);
        if (as_instance(object)->owners_field())
            for_each_owner(as_instance(object), [&](Instance* each) { pin_instance(each, pinned); });
    } else if (is_lockable(object)) {
        SavedError saved;
        if (PyObject* lock = lock_buffer(object)) pinned.emplace_back(lock);
    }
}

ALWAYS_INLINE void pin(PyObject* object, std::vector<Owned>& pinned) {
    if (Py_TYPE(object)->tp_as_buffer || is_instance(object) || PyTuple_CheckExact(object)) pin_any(object, pinned);
}

}  // namespace

// Before 3.14, CPython calls pthread_exit. That would run destructors without the GIL, and the frames of a module
// that has its own unwinder can't take part in it.
void restore_thread(PyThreadState* state) {
    try {
        PyEval_RestoreThread(state);
    } catch (...) {
        for (;;) pause();
    }
}

void release_error(void* error) {
    if (Entry entry{}) Py_DECREF(static_cast<PyObject*>(error));
}

Reentry& Frame::enter_first() {
    reentry = spare_reentry ? std::exchange(spare_reentry, nullptr) : new Reentry;
    reentry->link = &reentries;
    if ((reentry->next = std::exchange(reentries, reentry))) reentry->next->link = &reentry->next;
    if (self) pin(self, reentry->pinned);
    for (size_t i = 0; i < count; ++i)
        if (arguments[i]) pin(arguments[i], reentry->pinned);
    return *reentry;
}

PyObject* Frame::settle(PyObject* result) {
    Reentry* state = std::exchange(reentry, nullptr);
    if ((*state->link = state->next)) state->next->link = state->link;
    // Most are still open, and held by the caller, so letting go runs no code.
    for (auto& pinned = state->pinned; !pinned.empty(); pinned.pop_back()) {
        PyObject* last = pinned.back();
        if (!is_instance(last) || as_instance(last)->flags & CLOSED || Py_REFCNT(last) == 1) break;
        --as_instance(last)->extra->keepers;
    }
    if (!state->pinned.empty()) {
        SavedError saved;
        for (PyObject* each : state->pinned) {
            // The result may be a view that was made after its owner was closed.
            if (is_instance(each) && as_instance(each)->flags & CLOSED) mark_closed(as_instance(each));
            remove_keeper(each);
        }
        state->pinned.clear();
    }
    Owned error = std::move(state->error);
    state->went_to_base = false;
    delete std::exchange(spare_reentry, state);
    if (!error) return result;
    PyErr_Clear();
    Py_XDECREF(result);
    restore_error(error);
    return nullptr;
}

bool is_in_use(const char* start, size_t size, size_t largest) {
    for (Reentry* call = reentries; call; call = call->next)
        for (PyObject* each : call->pinned)
            if (is_instance(each) && (!current_frame || call != current_frame->reentry) &&
                static_cast<size_t>(as_instance(each)->address - start) < size &&
                as_instance(each)->cls()->size <= largest)
                return true;
    return false;
}

PyObject* fetch_error() {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback) PyException_SetTraceback(value, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

void restore_error(PyObject* error) {
    PyErr_Restore(Py_NewRef(Py_TYPE(error)), Py_NewRef(error), PyException_GetTraceback(error));
}

bool Entry::take_gil() {
    ++inside_gate, ++own_entries;
    if (is_gate_closed) return false;
    state_ = PyGILState_Ensure();
    return true;
}

void Entry::give_gil_back() {
    if (is_open_) PyGILState_Release(state_);
    --inside_gate, --own_entries;
}

void Entry::hold_until_return(Instance* object) {
    if (outer_) pin(as_object(object), outer_->reentry->pinned);
}

PyObject* Entry::fail(bool may_unwind, PyObject* culprit) {
    if (!outer_) return PyErr_WriteUnraisable(culprit), nullptr;
    Owned error(fetch_error());
    if (may_unwind && outer_->overload && !outer_->overload->is_noexcept) return error.release();
    if (!outer_->reentry->error) outer_->reentry->error = std::move(error);
    return nullptr;
}

bool init_frames(PyObject*) {
    static PyMethodDef definition = {"wait_for_callbacks", close_gate, METH_NOARGS, nullptr};
    // The other threads don't come along into a child.
    pthread_atfork(nullptr, nullptr, [] { inside_gate = own_entries; });
    Owned atexit(PyImport_ImportModule("atexit")), function(PyCFunction_New(&definition, nullptr));
    return atexit && function && Owned(PyObject_CallMethod(atexit, "register", "O", function.get()));
}

}  // namespace ferrule
