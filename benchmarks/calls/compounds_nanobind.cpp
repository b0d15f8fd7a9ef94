#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <nanobind/trampoline.h>

#include "compounds.h"

namespace nb = nanobind;

struct PyVisitor : Visitor {
    NB_TRAMPOLINE(Visitor, 1);
    int visit(int n) override { NB_OVERRIDE(visit, n); }
};

using Doubles = nb::ndarray<double, nb::ndim<1>, nb::c_contig>;

NB_MODULE(compounds_nanobind, m) {
    m.def("first", &first).def("ones", &ones).def("count", &count).def("repeat", &repeat).def("walk", &walk);
    nb::class_<Visitor, PyVisitor>(m, "Visitor").def(nb::init<>()).def("visit", &Visitor::visit);
    // The plain C++ loop that `vectorize` is held against.
    m.def("blend_into", [](Doubles a, Doubles b, Doubles out) {
        const double *left = a.data(), *right = b.data();
        double* target = out.data();
        for (size_t i = 0, n = out.size(); i < n; ++i) target[i] = blend(left[i], right[i]);
    });
}
