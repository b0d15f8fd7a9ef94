// Defines a module's `fr_stdlib_bridge`. It is compiled into each module, against that module's standard library,
// and always with exceptions and RTTI.
#pragma once
#include "compounds.h"
#include "exception_capture.h"

#ifndef __GLIBCXX__
#include <string>
#include <string_view>
#include <system_error>
#endif

// Carries a Python exception through C++. Modules recognise one another's by its name.
struct fr_python_error final : std::exception {
    struct fr_state {
        void* fr_error;
        fr_size_t fr_reference_count;
    } * fr_shared;

    explicit fr_python_error(void* fr_error) : fr_shared(new fr_state{fr_error, 1}) {}
    fr_python_error(const fr_python_error& fr_other) noexcept : fr_shared(fr_other.fr_shared) {
        __atomic_add_fetch(&fr_shared->fr_reference_count, 1, __ATOMIC_RELAXED);
    }
    ~fr_python_error() override {
        if (__atomic_sub_fetch(&fr_shared->fr_reference_count, 1, __ATOMIC_ACQ_REL)) return;
        fr_runtime->fr_release_error(fr_shared->fr_error);
        delete fr_shared;
    }
    const char* what() const noexcept override { return "a Python callback raised an exception"; }
};

// Takes its place on a thread from which no Python call can be reached.
struct fr_detached_error final : std::exception {
    const char* fr_message;
    explicit fr_detached_error(const char* fr_literal) : fr_message(fr_literal) {}
    const char* what() const noexcept override { return fr_message; }
};

void fr_throw_error(void* fr_error, const char* fr_message) {
    if (fr_error) throw fr_python_error(fr_error);
    throw fr_detached_error(fr_message);
}

void fr_throw_undefined_weak() { throw "no library defines this weak function"; }

namespace {

fr_exception* fr_call_catching(fr_thunk fr_function, fr_slot* fr_s) {
    try {
        fr_function(fr_s);
        return nullptr;
    } catch (...) {
        return fr_capture_exception();
    }
}

bool fr_equals(const char* fr_left, const char* fr_right) { return !__builtin_strcmp(fr_left, fr_right); }

// Compares names, since a library may hide its type information.
template <class fr_T> const fr_T* fr_cast_by_name(const char* fr_name, const void* fr_object) {
    return fr_equals(fr_name, typeid(fr_T).name()) ? static_cast<const fr_T*>(fr_object) : nullptr;
}

// By name too, since a library may have another copy of the categories.
int fr_get_errno(const char* fr_category, int fr_value) {
    return fr_equals(fr_category, "generic") || fr_equals(fr_category, "system") ? fr_value : 0;
}

void fr_set_text(fr_exception_details& fr_details, const char* fr_data, fr_size_t fr_size) {
    fr_details.fr_text = fr_data;
    fr_details.fr_text_size = fr_size;
}

#ifdef __GLIBCXX__
// libstdc++'s ABI fixes these layouts. Including their headers would add a quarter of a second to each build.
void fr_inspect_library_class(const char* fr_name, const void* fr_object, fr_exception_details& fr_details) {
    using fr_name_getter = const char* (*)(const void*);
    struct fr_system_error {
        const void *fr_virtual_table, *fr_message;
        int fr_value;
        const fr_name_getter* const* fr_category;  // name() follows the two destructors in its virtual table
    };
    auto* fr_words = static_cast<const char* const*>(fr_object);
    if (fr_equals(fr_name, "St12system_error")) {
        auto& fr_error = *static_cast<const fr_system_error*>(fr_object);
        fr_details.fr_errno = fr_get_errno((*fr_error.fr_category)[2](fr_error.fr_category), fr_error.fr_value);
    } else if (fr_equals(fr_name, "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE")) {
        fr_set_text(fr_details, fr_words[0], (fr_size_t)fr_words[1]);
    } else if (fr_equals(fr_name, "Ss")) {  // the copy-on-write string of _GLIBCXX_USE_CXX11_ABI=0
        fr_set_text(fr_details, fr_words[0], ((const fr_size_t*)fr_words[0])[-3]);
    } else if (fr_equals(fr_name, "St17basic_string_viewIcSt11char_traitsIcEE")) {
        fr_set_text(fr_details, fr_words[1], (fr_size_t)fr_words[0]);
    }
}
#else
void fr_inspect_library_class(const char* fr_name, const void* fr_object, fr_exception_details& fr_details) {
    if (auto* fr_error = fr_cast_by_name<std::system_error>(fr_name, fr_object))
        fr_details.fr_errno = fr_get_errno(fr_error->code().category().name(), fr_error->code().value());
    else if (auto* fr_owner = fr_cast_by_name<std::string>(fr_name, fr_object))
        fr_set_text(fr_details, fr_owner->data(), fr_owner->size());
    else if (auto* fr_view = fr_cast_by_name<std::string_view>(fr_name, fr_object))
        fr_set_text(fr_details, fr_view->data(), fr_view->size());
}
#endif

void fr_inspect(const char* fr_name, const void* fr_object, fr_exception_details& fr_details) {
    if (auto* fr_standard = fr_cast_by_name<std::exception>(fr_name, fr_object)) {
        const char* fr_message = fr_standard->what();
        fr_details.fr_is_standard = true;
        fr_set_text(fr_details, fr_message, fr_message ? __builtin_strlen(fr_message) : 0);
    } else if (auto* fr_python = fr_cast_by_name<fr_python_error>(fr_name, fr_object)) {
        fr_details.fr_error = fr_python->fr_shared->fr_error;
    } else if (!fr_details.fr_is_standard) {
        fr_inspect_library_class(fr_name, fr_object, fr_details);
    }
}

#define FR_QUOTE(fr_tokens) #fr_tokens
#define FR_EXPAND_AND_QUOTE(fr_macro) FR_QUOTE(fr_macro)

// As pybind11 3 spells it, and then as version 2.13 does. The latter doesn't say which of libstdc++'s two ABIs it has,
// so it is taken to mean the default one.
const char* const fr_pybind11_abi_ids[] = {
#ifdef _LIBCPP_VERSION
    "system_libcpp_abi" FR_EXPAND_AND_QUOTE(_LIBCPP_ABI_VERSION),
    "_clang_libcpp_cxxabi" FR_EXPAND_AND_QUOTE(__GXX_ABI_VERSION),
#else
    "system_libstdcpp_gxx_abi_1xxx_use_cxx11_abi_" FR_EXPAND_AND_QUOTE(_GLIBCXX_USE_CXX11_ABI),
#if _GLIBCXX_USE_CXX11_ABI && defined(__clang__)
    "_clang_libstdcpp_cxxabi" FR_EXPAND_AND_QUOTE(__GXX_ABI_VERSION),
#elif _GLIBCXX_USE_CXX11_ABI
    "_gcc_libstdcpp_cxxabi" FR_EXPAND_AND_QUOTE(__GXX_ABI_VERSION),
#endif
#endif
    nullptr,
};

}  // namespace

FR_HIDDEN const fr_stdlib_bridge fr_bridge = {fr_get_cxx_runtime_id, fr_call_catching, fr_inspect, fr_pybind11_abi_ids};
