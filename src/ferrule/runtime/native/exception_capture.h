// Takes a reference to the exception that is being handled.
// Only the C++ runtime library that caught an exception can do that, so the runtime and each module compile this.
#pragma once
#include <exception>
#include <typeinfo>

#include "thunk.h"

// Declared here, because libc++ can be installed without <cxxabi.h>.
namespace __cxxabiv1 {
extern "C" std::type_info* __cxa_current_exception_type()
#ifdef __GLIBCXX__
    noexcept
#endif
    ;
}  // namespace __cxxabiv1

namespace {

struct fr_captured_exception final : fr_exception {
    std::exception_ptr fr_pointer = std::current_exception();
    void fr_release() override { delete this; }
};

// Must be called inside a handler. The caller owns the result.
// Rethrows what isn't a C++ exception, because a cancelled thread must continue to unwind.
inline fr_exception* fr_capture_exception() {
    if (!std::current_exception()) throw;
    auto* fr_captured = new fr_captured_exception;
    fr_captured->fr_type = __cxxabiv1::__cxa_current_exception_type();
    // In every implementation of the Itanium ABI, an exception_ptr is the address of the thrown object.
    __builtin_memcpy(&fr_captured->fr_object, (const void*)&fr_captured->fr_pointer, sizeof(void*));
    return fr_captured;
}

// Equal in two shared libraries if they use the same copy of the C++ runtime library.
inline const void* fr_get_cxx_runtime_id() { return (const void*)&__cxxabiv1::__cxa_current_exception_type; }

}  // namespace
