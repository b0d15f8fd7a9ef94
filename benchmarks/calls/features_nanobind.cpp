#include <nanobind/make_iterator.h>
#include <nanobind/nanobind.h>
#include <nanobind/operators.h>
#include <nanobind/stl/bind_map.h>
#include <nanobind/stl/bind_vector.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "assorted.h"

namespace nb = nanobind;

NB_MAKE_OPAQUE(std::vector<int>)
NB_MAKE_OPAQUE(std::vector<Point>)

template <int depth> void bind_levels(nb::module_& m) {
    if constexpr (depth) {
        bind_levels<depth - 1>(m);
        nb::class_<Level<depth>, Level<depth - 1>>(m, depth == 10 ? "Deepest" : typeid(Level<depth>).name())
            .def(nb::init<>());
    } else {
        nb::class_<Level<0>>(m, "Base").def("id", &Level<0>::id);
    }
}

NB_MODULE(features_nanobind, m) {
    nb::enum_<Colour>(m, "Colour").value("red", Colour::red).value("green", Colour::green).value("blue", Colour::blue);
    nb::enum_<Flag>(m, "Flag", nb::is_arithmetic()).value("quiet", quiet).value("loud", loud);
    m.def("after", &after).def("bits", &bits);
    nb::exception<Trouble>(m, "Trouble");
    m.def("fail", &fail).def("fail_in_own_way", &fail_in_own_way);
    nb::class_<Point>(m, "Point")
        .def(nb::init<double, double>())
        .def_rw("x", &Point::x)
        .def(nb::self + nb::self)
        .def(nb::self == nb::self);
    nb::class_<Row>(m, "Row")
        .def(nb::init<>())
        .def("__len__", &Row::size)
        .def("__getitem__",
             [](const Row& row, size_t i) {
                 if (i >= row.size()) throw nb::index_error();
                 return row[i];
             })
        .def(
            "__iter__", [](const Row& row) { return nb::make_iterator(nb::type<Row>(), "Iterator", row); },
            nb::keep_alive<0, 1>());
    nb::bind_vector<std::vector<int>>(m, "Ints");
    nb::bind_vector<std::vector<Point>, nb::rv_policy::reference_internal>(m, "Points");
    nb::bind_map<std::map<int, double>>(m, "Weights");
    nb::class_<Shape>(m, "Shape")
        .def(nb::init<>())
        .def_rw("name", &Shape::name)
        .def_rw("centre", &Shape::centre)
        .def_rw("ids", &Shape::ids)
        .def_rw("corners", &Shape::corners)
        .def_rw("weights", &Shape::weights)
        .def("middle", &Shape::middle, nb::rv_policy::reference_internal);
    nb::class_<Node>(m, "Node").def(nb::init<>());
    m.def("make_unique_node", &make_unique_node).def("make_shared_node", &make_shared_node).def("id_of", &id_of);
    bind_levels<10>(m);
    m.def("id_of_base", &id_of_base).def("as_base", &as_base, nb::rv_policy::reference);
#define BIND(n)                                                             \
    nb::class_<Tag<n>>(m, n == 19 ? "LastTag" : "Tag" #n).def(nb::init<>()); \
    m.def("which", nb::overload_cast<const Tag<n>&>(&which));
    TAGS(BIND)
    m.def("scaled", &scaled, nb::arg("value"), nb::arg("factor") = 2.0, nb::arg("offset") = 1);
    nb::class_<Metres>(m, "Metres").def(nb::init_implicit<double>());
    m.def("twice", &twice).def("text_size", &text_size).def("text_of", &text_of);
    m.def("count_ints", &count_ints).def("ints", &ints).def("count_texts", &count_texts).def("texts", &texts);
}
