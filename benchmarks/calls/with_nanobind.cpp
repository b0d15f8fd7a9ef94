#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "subject.h"

namespace nb = nanobind;

// Named arguments cost nanobind its fastest dispatcher, so only the keyword case has them.
NB_MODULE(with_nanobind, m) {
    m.def("nothing", &nothing);
    m.def("add", &add);
    m.def("add_by_name", &add, nb::arg("a"), nb::arg("b"));
    m.def("mix", &mix);
    m.def("length", &length);
    nb::class_<Vec>(m, "Vec")
        .def(nb::init<double, double>())
        .def(nb::init<>())
        .def_rw("x", &Vec::x)
        .def("norm2", &Vec::norm2)
        .def("dot", &Vec::dot)
        .def("plus", &Vec::plus);
    m.def("pick", nb::overload_cast<int>(&pick));
    m.def("pick", nb::overload_cast<const std::string&>(&pick));
    m.def("pick", nb::overload_cast<double>(&pick));
    m.def("pick", nb::overload_cast<const Vec&>(&pick));
    m.def_submodule("ns").def("f", &ns::f);
}
