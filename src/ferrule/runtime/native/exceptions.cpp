// Takes a C++ exception apart, so that the Python half can choose what to raise.
#include <cxxabi.h>

#include <map>

#include "exception_capture.h"
#include "frames.h"
#include "function.h"
#include "library.h"
#include "parts.h"

namespace ferrule {
namespace {

PyObject* decode(const char* text, size_t size) { return PyUnicode_DecodeUTF8(text, size, "surrogateescape"); }

PyObject *native_name, *args_name;

void release_exception(PyObject* capsule) {
    static_cast<fr_exception*>(PyCapsule_GetPointer(capsule, nullptr))->fr_release();
}

template <class T> bool read_as(const char* mangled_name, const void* address, PyObject*& value) {
    if (strcmp(mangled_name, typeid(T).name())) return false;
    const T& thrown = *static_cast<const T*>(address);
    if constexpr (std::is_same_v<T, bool>)
        value = PyBool_FromLong(thrown);
    else if constexpr (std::is_same_v<T, char>)
        value = decode(&thrown, 1);
    else if constexpr (std::is_floating_point_v<T>)
        value = PyFloat_FromDouble(thrown);
    else if constexpr (std::is_signed_v<T>)
        value = make_int(thrown);
    else if constexpr (std::is_unsigned_v<T>)
        value = make_unsigned(thrown);
    else
        value = thrown ? decode(thrown, strlen(thrown)) : Py_NewRef(Py_None);
    return true;
}

template <class... T> PyObject* read_builtin(const char* mangled_name, const void* address) {
    PyObject* value = nullptr;
    return (read_as<T>(mangled_name, address, value) || ...) ? value : Py_NewRef(Py_None);
}

fr_exception_details inspect_object(const fr_stdlib_bridge& bridge, const std::vector<Subobject>& subobjects) {
    fr_exception_details details{};
    for (const Subobject& subobject : subobjects) bridge.fr_inspect(subobject.mangled_name, subobject.address, details);
    return details;
}

PyObject* decode_message(const fr_exception_details& details) {
    return decode(details.fr_text ? details.fr_text : "", details.fr_text_size);
}

// Returns a capsule that keeps the thrown object alive.
PyObject* create_keeper(ModuleOwned<fr_exception> thrown) {
    PyObject* capsule = PyCapsule_New(thrown.get(), nullptr, release_exception);
    if (capsule) thrown.release();
    return capsule;
}

ModuleOwned<fr_exception> capture_exception() {
    ModuleOwned<fr_exception> thrown(fr_capture_exception());
    if (*static_cast<const std::type_info*>(thrown->fr_type) != typeid(ForwardedException)) return thrown;
    return std::move(static_cast<ForwardedException*>(thrown->fr_object)->original);
}

// What the Python half made of a std::exception of one type, thrown by one function.
struct Translation {
    PyTypeObject* type;
    Class* cls;  // for a library's own
    ptrdiff_t offset;
};
auto& translations = *new std::map<std::pair<PyObject*, const TypeInfo*>, Translation>;

Translation translation_of(PyObject* error, char* thrown) {
    PyObject* native = unwrap_exception(error);
    Py_INCREF(Py_TYPE(error));
    if (native == error) return {Py_TYPE(error), nullptr, 0};
    return {Py_TYPE(error), as_instance(native)->cls(), as_instance(native)->address - thrown};
}

PyObject* raise_as_before(const Translation& known, PyObject* message, ModuleOwned<fr_exception> thrown) {
    Owned args(PyTuple_Pack(1, message));
    if (args && !known.cls) PyErr_SetObject(as_object(known.type), args);
    if (!args || !known.cls) return nullptr;
    char* address = static_cast<char*>(thrown->fr_object);
    Owned error(known.type->tp_new(known.type, args, nullptr)), keeper(create_keeper(std::move(thrown)));
    Owned native(error && keeper ? as_object(new_view(known.cls, address + known.offset, 0)) : nullptr);
    if (!native) return nullptr;
    set_owners(as_instance(native), keeper.release());
    if (!PyObject_GenericSetAttr(error, args_name, args) && !PyObject_GenericSetAttr(error, native_name, native))
        PyErr_SetObject(as_object(known.type), error);
    return nullptr;
}

PyObject* demangle(const char* name) {
    char* readable = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
    PyObject* text = PyUnicode_FromString(readable ? readable : name);
    free(readable);
    return text;
}

// what() of a bound object whose class descends from std::exception.
PyObject* exception_message(PyObject*, PyObject* object) {
    if (!is_instance(object) || !is_live(as_instance(object))) return raise_unusable(object);
    char* address = as_instance(object)->address;
    const TypeInfo* type = dynamic_type(address);
    const fr_stdlib_bridge* bridge = get_stdlib_bridge(as_instance(object)->cls()->source);
    return decode_message(type && bridge ? inspect_object(*bridge, list_subobjects(*type, address))
                                         : fr_exception_details{});
}

PyMethodDef functions[] = {{"exception_message", exception_message, METH_O, nullptr}, {}};

}  // namespace

bool init_exceptions(PyObject* module) {
    return (native_name = PyUnicode_InternFromString("_native")) && (args_name = PyUnicode_InternFromString("args")) &&
           PyModule_AddFunctions(module, functions) == 0;
}

PyObject* raise_current_exception(PyObject* source) {
    ModuleOwned<fr_exception> thrown = capture_exception();
    const fr_stdlib_bridge* bridge = get_stdlib_bridge(source);
    if (!bridge) return PyErr_NoMemory();  // the runtime's own classes throw nothing else
    const auto& type = *static_cast<const TypeInfo*>(thrown->fr_type);
    char* address = static_cast<char*>(thrown->fr_object);
    std::vector<Subobject> subobjects = list_subobjects(type, address);
    fr_exception_details details = inspect_object(*bridge, subobjects);
    if (details.fr_error) {
        Owned error(Py_NewRef(static_cast<PyObject*>(details.fr_error)));
        thrown.reset();
        restore_error(error);
        return nullptr;
    }
    Owned value(details.fr_is_standard || details.fr_text
                    ? decode_message(details)
                    : read_builtin<bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
                                   unsigned long, long long, unsigned long long, float, double, long double,
                                   const char*, char*>(type.get_mangled_name(), address));
    if (!value) return nullptr;
    bool is_cacheable = details.fr_is_standard && !details.fr_errno;
    auto known = is_cacheable ? translations.find({source, &type}) : translations.end();
    if (known != translations.end()) return raise_as_before(known->second, value, std::move(thrown));
    Owned name(details.fr_is_standard ? Py_NewRef(Py_None) : demangle(type.get_mangled_name()));
    Owned lineage(build_lineage(subobjects));
    Owned keeper(create_keeper(std::move(thrown)));
    if (!name || !lineage || !keeper) return nullptr;
    Owned error(PyObject_CallMethod(source, "translate", "OOOiO", lineage.get(), name.get(), value.get(),
                                    details.fr_errno, keeper.get()));
    if (error && is_cacheable) translations[{source, &type}] = translation_of(error, address);
    if (error) PyErr_SetObject(as_object(Py_TYPE(error.get())), error);
    return nullptr;
}

PyObject* unwrap_exception(PyObject* object) {
    if (!PyExceptionInstance_Check(object)) return object;
    Owned attributes(PyObject_GenericGetDict(object, nullptr));
    if (!attributes) PyErr_Clear();
    PyObject* native = attributes ? PyDict_GetItem(attributes, native_name) : nullptr;
    return native && is_instance(native) ? native : object;
}

PyObject* wrap_if_exception(PyObject* result) {
    PyObject* type = is_instance(result) ? as_instance(result)->cls()->exception_type : nullptr;
    if (LIKELY(!type)) return result;
    Owned native(result);
    return PyObject_CallMethod(type, "_wrap", "O", result);
}

}  // namespace ferrule
