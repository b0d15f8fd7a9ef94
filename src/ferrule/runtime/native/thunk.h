// The boundary between generated code and the runtime, with compounds.h. No standard library type is part of it,
// and no exception passes from the runtime into generated code, because the two may use different standard libraries.
// Every name has a prefix, because generated code is compiled under the user's macros.
#pragma once
#include <initializer_list>
#include <new>

using fr_size_t = decltype(sizeof 0);

// Slot 0 is the result, and the arguments follow, `self` first.
// On entry slot 0 holds the result's storage or text sink, and a bit for each argument given.
struct fr_slot {
    union {
        long long fr_int;
        unsigned long long fr_uint;
        double fr_real;
        void* fr_ptr;
    };
    unsigned long long fr_size;
};

using fr_thunk = void (*)(fr_slot*);
using fr_text_sink = void* (*)(const void* fr_data, fr_size_t fr_count, fr_size_t fr_width);

// CPython gives a method descriptor no closure, so each has an entry point that adds one.
struct fr_method {
    void* (*fr_call)(void* fr_self, void* fr_args, long fr_count, void* fr_names, void* fr_function);
    void* fr_function;
};

using fr_entry = void* (*)(void*, void*, long, void*);

// A reference to a thrown object.
struct fr_exception {
    const void* fr_type;  // its std::type_info
    void* fr_object;
    virtual void fr_release() = 0;
};

// What the standard library's classes say about a thrown object. It owns none of the pointers.
struct fr_exception_details {
    bool fr_is_standard;  // it derives from std::exception
    const char* fr_text;  // what(), or the characters of a thrown string
    fr_size_t fr_text_size;
    int fr_errno;
    void* fr_error;  // the Python exception that it carries
};

// All that the runtime needs of a module's standard library. stdlib_bridge.h implements it.
struct fr_stdlib_bridge {
    const void* (*fr_get_cxx_runtime_id)();
    // Calls a thunk. Returns what it threw, which the caller owns, or null.
    fr_exception* (*fr_call_catching)(fr_thunk, fr_slot*);
    // Adds what it knows of one subobject of a thrown object.
    void (*fr_inspect)(const char* fr_mangled_name, const void* fr_subobject, fr_exception_details&);
    const char* const* fr_pybind11_abi_ids;  // ends with null
};

struct fr_index {
    const void* const* fr_thunks;
    const fr_entry* fr_entries;
    fr_method* fr_methods;
    const struct fr_host** fr_runtime_place;
    const fr_stdlib_bridge* fr_stdlib;
};

#define FR_HIDDEN extern "C" __attribute__((visibility("hidden")))
#define FR_THUNK(name) FR_HIDDEN void name(fr_slot* fr_s)
#define FR_FACT(name) FR_HIDDEN const fr_size_t name
#define FR_ENTRY(n)                                                                                    \
    static void* fr_e##n(void* fr_self, void* fr_args, long fr_count, void* fr_names) {                \
        return fr_methods[n].fr_call(fr_self, fr_args, fr_count, fr_names, fr_methods[n].fr_function); \
    }

// Lets any type be spelled as a prefix: `fr_same<int[3]>*`.
template <class fr_T> using fr_same = fr_T;
template <class fr_T> fr_T&& fr_declval();

template <class fr_T> struct fr_strip { using fr_type = fr_T; };
template <class fr_T> struct fr_strip<const fr_T> : fr_strip<fr_T> {};
template <class fr_T> struct fr_strip<fr_T*> : fr_strip<fr_T> {};
template <class fr_T> struct fr_strip<fr_T&> : fr_strip<fr_T> {};
template <class fr_T, fr_size_t fr_N> struct fr_strip<fr_T[fr_N]> : fr_strip<fr_T> {};
template <class fr_T, fr_size_t fr_N> struct fr_strip<const fr_T[fr_N]> : fr_strip<fr_T> {};
// Names a type that has no usable name, through a declaration that mentions it.
template <class fr_T> using fr_innermost = typename fr_strip<fr_T>::fr_type;

// The planner goes by clang's view of a class, so this compiler has to agree that it fits inside an object.
constexpr fr_size_t fr_largest_inline = 128;
template <class fr_T> constexpr fr_size_t fr_checked_size() {
    static_assert(__is_trivially_copyable(fr_T) && sizeof(fr_T) <= fr_largest_inline && alignof(fr_T) <= 16,
                  "clang and this compiler see different classes");
    return sizeof(fr_T);
}

inline bool fr_given(const fr_slot* fr_s, int fr_parameter) { return fr_s->fr_size >> fr_parameter & 1; }

// Initialises like a parameter does, braces included.
template <class fr_T> fr_T fr_as(fr_T fr_value) { return static_cast<fr_T&&>(fr_value); }
template <class fr_T> void* fr_address(fr_T&& fr_object) { return (void*)__builtin_addressof(fr_object); }

FR_HIDDEN __attribute__((noreturn)) void fr_throw_undefined_weak();
template <class fr_T> void fr_present(fr_T* volatile fr_weak) {
    if (!fr_weak) fr_throw_undefined_weak();
}

// For a default that the result may point into: a temporary moves to the heap, and the runtime takes it from the slot.
template <class fr_T> const fr_T& fr_lasting(fr_slot&, const fr_T& fr_existing) { return fr_existing; }
template <class fr_T> const fr_T& fr_lasting(fr_slot& fr_s, fr_same<fr_T>&& fr_made) {
    return *(fr_T*)(fr_s.fr_ptr = new fr_T(static_cast<fr_T&&>(fr_made)));
}
template <class fr_T, class fr_D, int = sizeof(char[__is_base_of(fr_T, fr_D) && !__is_same(fr_T, fr_D) ? 1 : -1])>
const fr_T& fr_lasting(fr_slot& fr_s, fr_D&& fr_made) {
    static_assert(__has_virtual_destructor(fr_T), "the default couldn't be deleted");
    return *(fr_T*)(fr_s.fr_ptr = static_cast<fr_T*>(new fr_D(static_cast<fr_D&&>(fr_made))));
}

template <bool fr_agrees> constexpr fr_size_t fr_checked(fr_size_t fr_value) {
    static_assert(fr_agrees, "clang and this compiler see different types");
    return fr_value;
}

// Text is handed over inside the call's full expression, while the temporaries it may point into live.
template <class fr_C> void fr_chars(fr_slot* fr_s, const fr_C* fr_data, fr_size_t fr_count) {
    fr_s->fr_ptr =
        reinterpret_cast<fr_text_sink>(fr_s->fr_ptr)(fr_data ? fr_data : (const fr_C*)fr_s, fr_count, sizeof(fr_C));
}
template <class fr_S> void fr_string(fr_slot* fr_s, const fr_S& fr_text) {
    fr_chars(fr_s, fr_text.data(), fr_text.size());
}
template <class fr_C> void fr_c_string(fr_slot* fr_s, const fr_C* fr_text, fr_size_t fr_limit = ~fr_size_t(0)) {
    fr_size_t fr_count = 0;
    if (fr_text)
        while (fr_count < fr_limit && fr_text[fr_count]) ++fr_count;
    fr_s->fr_ptr = reinterpret_cast<fr_text_sink>(fr_s->fr_ptr)(fr_text, fr_count, sizeof(fr_C));
}

template <class fr_C, fr_size_t fr_N> void fr_fill(fr_C (&fr_array)[fr_N], const fr_slot& fr_text) {
    __builtin_memset(fr_array, 0, sizeof fr_array);
    __builtin_memcpy(fr_array, fr_text.fr_ptr, fr_text.fr_size * sizeof(fr_C));
}

template <class fr_S> void fr_span(fr_slot* fr_s, const fr_S& fr_elements) {
    fr_s->fr_ptr = (void*)fr_elements.data();
    fr_s->fr_size = fr_elements.size();
}

// The state of one `for` loop over a C++ range.
template <class fr_R> struct fr_range {
    decltype(fr_declval<fr_R&>().begin()) fr_at;
    decltype(fr_declval<fr_R&>().end()) fr_end;
    bool fr_started = false, fr_done = false;

    explicit fr_range(fr_R& fr_whole) : fr_at(fr_whole.begin()), fr_end(fr_whole.end()) {}

    // Steps just before reading, so that the last element stays valid through the loop's body.
    bool fr_step() {
        if (fr_done) return false;
        if (fr_started) ++fr_at;
        fr_started = true;
        fr_done = !(fr_at != fr_end);
        return !fr_done;
    }
};
