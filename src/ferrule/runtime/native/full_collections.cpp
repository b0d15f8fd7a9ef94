#include "full_collections.h"

#include "cpython.h"

namespace ferrule {

bool is_full_collection_due;

namespace {

// As in the generational collector: after a hundred young collections, if their objects are a quarter of the heap.
constexpr size_t increments_per_check = 100, objects_per_increment = 2000, heap_divisor = 4;

// The incremental collector reports generation 1 each time. The generational one reports 0 in between.
size_t consecutive_increments;

size_t count_allocated_blocks() {
    PyObject* function = PySys_GetObject("getallocatedblocks");
    Owned count(function ? PyObject_CallNoArgs(function) : nullptr);
    size_t block_count = count ? PyLong_AsSize_t(count) : 0;
    return PyErr_Occurred() ? (PyErr_Clear(), 0) : block_count;
}

}  // namespace

void note_collection(long generation, bool may_have_cycles) {
    consecutive_increments = generation == 1 ? consecutive_increments + 1 : 0;
    if (generation == oldest_generation) is_full_collection_due = false;
    if (is_full_collection_due || !may_have_cycles || !consecutive_increments ||
        consecutive_increments % increments_per_check ||
        consecutive_increments * objects_per_increment < count_allocated_blocks() / heap_divisor)
        return;
    // Only the main thread runs a pending call. Any other collects when it next constructs an object.
    is_full_collection_due = true;
    Py_AddPendingCall([](void*) { return collect_if_due(), 0; }, nullptr);
}

void collect_if_due() {
    if (std::exchange(is_full_collection_due, false)) PyGC_Collect();
}

}  // namespace ferrule
