#include "parts.h"

bool ferrule::add_converter_makers(PyObject* module, PyMethodDef* makers) {
    PyObject* by_kind = PyDict_GetItemString(PyModule_GetDict(module), "converter_makers");
    for (; makers->ml_name; ++makers) {
        Owned maker(PyCFunction_New(makers, nullptr));
        if (!maker || PyDict_SetItemString(by_kind, makers->ml_name, maker)) return false;
    }
    return true;
}

PyMODINIT_FUNC PyInit__native() {
    using namespace ferrule;
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", "The part of ferrule that runs on every call.",
                                     -1};
    Owned module(PyModule_Create(&definition));
    if (!module || PyModule_AddObject(module, "converter_makers", PyDict_New())) return nullptr;
    for (auto init :
         {init_classes,    init_instances,      init_accounting,  init_ownership,      init_lifetimes,  init_views,
          init_allocation, init_typed_pointers, init_buffers,     init_frames,         init_composites, init_boxes,
          init_callbacks,  init_callables,      init_overrides,   init_smart_pointers, init_streams,    init_elements,
          init_items,      init_functions,      init_descriptors, init_library,        init_numbers,    init_exceptions,
          init_text,       init_cycles,         init_foreign,     init_enums,          init_objects,    init_refs,
          init_delegates,  init_placeholders})
        if (!init(module)) return nullptr;
    return module.release();
}
