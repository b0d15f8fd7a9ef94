// Guards for the calls on which TensorFlow Lite would crash.
#pragma once
#include <stdexcept>

namespace ferrule_tflite {

inline void require_index(size_t index, size_t count) {
    if (index >= count) throw std::out_of_range("the index is out of range");
}
template <class Interpreter> void input(const Interpreter& self, size_t index) { require_index(index, self.inputs().size()); }
template <class Interpreter> void output(const Interpreter& self, size_t index) { require_index(index, self.outputs().size()); }

// Given null, an interpreter frees its root profiler, and leaves its subgraphs pointing there.
template <class Interpreter, class Profiler> void set_profiler(Interpreter& self, const Profiler& profiler) {
    for (size_t i = 0; !profiler && i < self.subgraphs_size(); ++i) self.subgraph(i)->SetProfiler(nullptr, i);
}

}  // namespace ferrule_tflite
