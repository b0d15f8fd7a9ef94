#include <pybind11/pybind11.h>

#include "subject.h"

namespace py = pybind11;

PYBIND11_MODULE(with_pybind11, m) {
    py::class_<Vec> vec(m, "Vec");
    vec.def(py::init<double, double>()).def(py::init<>()).def_readwrite("x", &Vec::x);
    vec.def("norm2", &Vec::norm2).def("dot", &Vec::dot).def("plus", &Vec::plus);
    m.def("nothing", &nothing).def("add", &add).def("mix", &mix).def("length", &length);
    m.def("add_by_name", &add, py::arg("a"), py::arg("b"));
    m.def("pick", py::overload_cast<int>(&pick)).def("pick", py::overload_cast<const std::string&>(&pick));
    m.def("pick", py::overload_cast<double>(&pick)).def("pick", py::overload_cast<const Vec&>(&pick));
    m.def_submodule("ns").def("f", &ns::f);
}
