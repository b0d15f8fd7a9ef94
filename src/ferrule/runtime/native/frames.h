// The call into C++ that a thread is in. It costs a few stores until C++ calls back or the GIL is released.
#pragma once
#include <atomic>

#include "converter.h"

namespace ferrule {

struct Overload;

// How many Python callables and subclass instances C++ can reach.
extern size_t callbacks_alive;

// The calls into C++, on all threads, that have let Python code run and haven't returned.
struct Reentry;
extern Reentry* reentries;

// Whether one of them, the current one aside, was given an object that starts in this memory, and is no larger than
// `largest`.
bool is_in_use(const char* start, size_t size, size_t largest);

// Asking whether Python is still running would be a race, so exit closes a gate and waits for those inside.
extern std::atomic<bool> is_gate_closed;

// What a call needs once Python code can run during it.
struct Reentry {
    std::vector<Owned> pinned;
    Owned error;                     // from a callback that couldn't unwind
    PyThreadState* saved = nullptr;  // while the GIL is released
    bool went_to_base = false;       // of a virtual method, for `super()`
    Reentry **link, *next;
};

// Like PyEval_RestoreThread, but a daemon thread that finalisation stops is blocked instead of unwound.
void restore_thread(PyThreadState* state);

struct Frame {
    const Overload* overload;  // null for a destructor
    PyObject* self;
    PyObject* const* arguments;  // may have nulls
    size_t count;
    Reentry* reentry = nullptr;

    // Keeps the arguments from being freed or resized until `settle`.
    Reentry& enter() { return reentry ? *reentry : enter_first(); }
    Reentry& enter_first();
    void release_gil() {
        enter();
        reentry->saved = PyEval_SaveThread();
    }
    void regain_gil() {
        if (reentry && reentry->saved) restore_thread(std::exchange(reentry->saved, nullptr));
    }
    // Takes over `result`, and gives it back, or null with the error that a callback left.
    PyObject* settle(PyObject* result);
};

extern __thread Frame* current_frame __attribute__((tls_model("initial-exec")));

// Generated code hands over a result from inside the call, where the GIL may be released.
inline void regain_gil() {
    if (UNLIKELY(current_frame && current_frame->reentry)) current_frame->regain_gil();
}

inline bool is_in_call_with_gil() {
    return current_frame && !(current_frame->reentry && current_frame->reentry->saved);
}

// Takes the error that is set.
PyObject* fetch_error();
void restore_error(PyObject* error);
// Releases a reference from any thread.
void release_error(void* error);

// Entering Python from C++, on any thread. After exit has begun it is refused.
class Entry {
public:
    Entry() : outer_(current_frame), took_gil_(!is_in_call_with_gil()) {
        if (UNLIKELY(!(is_open_ = took_gil_ ? take_gil() : !is_gate_closed))) return;
        if (outer_) outer_->enter();
        current_frame = nullptr;
    }
    Entry(const Entry&) = delete;
    ~Entry() {
        current_frame = outer_;
        if (took_gil_) give_gil_back();
    }

    explicit operator bool() const { return is_open_; }
    // Whether an earlier callback of this call failed.
    bool is_spoiled() const { return outer_ && outer_->reentry->error; }
    // Takes the error that is set. Returns it if generated code is to throw it.
    // Otherwise returns null, and leaves it for the outer call or reports it.
    PyObject* fail(bool may_unwind, PyObject* culprit);

    // Keeps an object until the outer call returns, if there is one.
    void hold_until_return(Instance* object);

private:
    bool take_gil();
    void give_gil_back();

    Frame* outer_;
    bool took_gil_, is_open_;
    PyGILState_STATE state_;
};

}  // namespace ferrule
