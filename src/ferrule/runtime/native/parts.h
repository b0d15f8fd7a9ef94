// Each part of the runtime adds its own types and functions to the extension module.
#pragma once
#include "cpython.h"

namespace ferrule {

// Adds to the module's `converter_makers`, which has one for each kind of converter in a table.
bool add_converter_makers(PyObject* module, PyMethodDef* makers);

bool init_classes(PyObject* module);
bool init_instances(PyObject* module);
bool init_accounting(PyObject* module);
bool init_ownership(PyObject* module);
bool init_lifetimes(PyObject* module);
bool init_views(PyObject* module);
bool init_allocation(PyObject* module);
bool init_typed_pointers(PyObject* module);
bool init_buffers(PyObject* module);
bool init_frames(PyObject* module);
bool init_composites(PyObject* module);
bool init_boxes(PyObject* module);
bool init_refs(PyObject* module);
bool init_delegates(PyObject* module);
bool init_placeholders(PyObject* module);
bool init_callbacks(PyObject* module);
bool init_callables(PyObject* module);
bool init_cycles(PyObject* module);
bool init_foreign(PyObject* module);
bool init_overrides(PyObject* module);
bool init_smart_pointers(PyObject* module);
bool init_streams(PyObject* module);
bool init_elements(PyObject* module);
bool init_items(PyObject* module);
bool init_functions(PyObject* module);
bool init_descriptors(PyObject* module);
bool init_exceptions(PyObject* module);
bool init_library(PyObject* module);
bool init_numbers(PyObject* module);
bool init_text(PyObject* module);
bool init_enums(PyObject* module);
bool init_objects(PyObject* module);

}  // namespace ferrule
