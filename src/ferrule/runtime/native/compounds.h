// What generated code needs for containers, smart pointers and callbacks. Part of the boundary, with thunk.h.
#pragma once
#include "thunk.h"

// Takes the parts of a result one at a time. A null slot means that an error is waiting, so the part is left out.
struct fr_builder {
    virtual fr_slot* fr_next(int fr_child) = 0;
    virtual void fr_expect(fr_size_t fr_count) = 0;  // before the first part
    virtual void fr_numbers(const void* fr_data, fr_size_t fr_count) = 0;
};

// One call into Python. Its arguments are the parts.
struct fr_caller : fr_builder {
    // Both return null if there is no value. They may then set `fr_error` to an error for `fr_throw_error`.
    virtual fr_slot* fr_run(void*& fr_error) = 0;
    // The new value of an argument that was lent as a Ref.
    virtual fr_slot* fr_changed(int fr_child, void*& fr_error) = 0;
    virtual void fr_end() = 0;
};

struct fr_link;

// How many copies of a closure C++ has, and the sum of their addresses, which says where a lone one is.
struct fr_holders {
    fr_size_t fr_count, fr_places;
};

// Is told of each std::function and shared_ptr in an object.
struct fr_finder {
    bool fr_goes_deep;  // no other thread can be changing a container or a pointer
    virtual void fr_found(const void* fr_place) = 0;
};

// A shared_ptr or a weak_ptr on the heap.
struct fr_share {
    virtual long fr_get_use_count() const = 0;
    virtual const void* fr_get_control_block() const = 0;
    virtual fr_share* fr_create_weak() const = 0;  // the caller owns the result
    virtual void fr_release() = 0;
};

// A Python file. A failure leaves its exception to the outer call.
struct fr_file {
    virtual bool fr_write(const char* fr_data, fr_size_t fr_count) = 0;
    // Returns a new get area, which is valid until the next read or seek. False at the end of the file.
    virtual bool fr_read(char*& fr_start, char*& fr_next, char*& fr_end) = 0;
    // Returns the new position, or -1. `fr_unread_count` is how much of the get area is left.
    virtual long long fr_seek(long long fr_offset, int fr_whence, fr_size_t fr_unread_count) = 0;
};

// The C++ stream for an fr_file.
struct fr_stream {
    virtual fr_size_t fr_count_unread() = 0;
    virtual void fr_release() = 0;
};

struct fr_host {
    // Both give null if Python isn't to be called.
    fr_caller* (*fr_begin)(void* fr_storage, void* fr_closure, bool fr_may_unwind);
    fr_caller* (*fr_begin_override)(void* fr_storage, const fr_link*, int fr_method, bool fr_may_unwind,
                                    bool* fr_wants_base);
    void* (*fr_entered_closure)();  // the one whose C function pointer was just called
    // For a function of numbers alone, whose slots are laid out as for a thunk. False if there is no result,
    // and then slot 0 has an error for `fr_throw_error`, or null.
    bool (*fr_call)(void* fr_closure, fr_slot*, bool fr_may_unwind);
    bool (*fr_call_override)(const fr_link*, int fr_method, fr_slot*, bool fr_may_unwind, bool* fr_wants_base);
    fr_holders* (*fr_hold)(const fr_slot& fr_callable);
    void (*fr_release)(fr_holders*);  // once the last has let go
    void (*fr_unlink)(fr_link*);
    // Both return false, and do nothing, if a call is still using the memory.
    bool (*fr_freed)(const void* fr_start, fr_size_t fr_size);
    bool (*fr_emptied)(const void* fr_part, fr_size_t fr_size);  // which spares the views of what is around it
    // Returns an error for `fr_throw_error`, or null if Python can't be reached by unwinding.
    void* (*fr_create_error)(const char* fr_python_class, const char* fr_message);
    void (*fr_release_error)(void* fr_error);
    void (*fr_regain_gil)();  // for the rest of the call
};
FR_HIDDEN const fr_host* fr_runtime;

// Takes ownership of a Python exception and throws it. Without one, throws a std::exception with `fr_message`.
FR_HIDDEN __attribute__((noreturn)) void fr_throw_error(void* fr_error, const char* fr_message);

__attribute__((noreturn)) inline void fr_throw(const char* fr_python_class, const char* fr_message) {
    fr_throw_error(fr_runtime->fr_create_error(fr_python_class, fr_message), fr_message);
}

// Code that is compiled without exceptions runs no destructors during unwinding, so a callback mustn't throw into it.
#ifdef __cpp_exceptions
constexpr bool fr_has_exceptions = true;
#else
constexpr bool fr_has_exceptions = false;
#endif

// Returns whether a callback of numbers alone has a result in `fr_s`, or throws its error.
inline bool fr_check_result(bool fr_has_result, fr_slot* fr_s) {
    if (!fr_has_result && fr_s->fr_ptr) fr_throw_error(fr_s->fr_ptr, nullptr);
    return fr_has_result;
}

// A preset specialises this for each type that it converts.
template <class fr_T> struct ferrule_converter;

// Compiled once for all the thunks that use it, where inlining would compile it for each.
#define FR_SHARED __attribute__((noinline)) inline
#define FR_PART(fr_to, fr_child) if (fr_slot* fr_s = (fr_to)->fr_next(fr_child))

inline fr_slot& fr_at(const fr_slot& fr_whole, fr_size_t fr_index) {
    return static_cast<fr_slot*>(fr_whole.fr_ptr)[fr_index];
}

inline void fr_require(bool fr_holds, const char* fr_python_class, const char* fr_message) {
    if (!fr_holds) fr_throw(fr_python_class, fr_message);
}

inline void fr_require_unused(bool fr_is_unused) {
    fr_require(fr_is_unused, "RuntimeError", "a call is still using an object that this would move or destroy");
}

// A part of a temporary is moved from, and any other is copied.
template <class fr_Whole> struct fr_like {
    template <class fr_T> static fr_T&& fr_part(fr_T& fr_it) { return static_cast<fr_T&&>(fr_it); }
};
template <class fr_Whole> struct fr_like<fr_Whole&> {
    template <class fr_T> static fr_T& fr_part(fr_T& fr_it) { return fr_it; }
};

// A container by value: the slot's size says that it was made for this call, and so can be moved from.
template <class fr_T> fr_T fr_take(const fr_slot& fr_s) {
    if (fr_s.fr_size) return static_cast<fr_T&&>(*(fr_T*)fr_s.fr_ptr);
    return *(const fr_T*)fr_s.fr_ptr;
}

template <class fr_I> auto fr_advance(fr_I& fr_it, long fr_count, int) -> decltype(void(fr_it += 1)) {
    fr_it += fr_count;
}
template <class fr_I> void fr_advance(fr_I& fr_it, long fr_count, long) {
    while (fr_count--) ++fr_it;
}

template <class fr_C> auto fr_reserve(fr_C& fr_it, fr_size_t fr_count, int) -> decltype(fr_it.reserve(0)) {
    fr_it.reserve(fr_count);
}
template <class fr_C> void fr_reserve(fr_C&, fr_size_t, long) {}

// For live containers. Python has checked the index, but converting a value can change the length.
template <class fr_C> auto fr_place(fr_C& fr_it, long fr_index) -> decltype(fr_it.begin()) {
    fr_require((fr_size_t)fr_index <= fr_it.size(), "IndexError", "the index is out of range");
    auto fr_found = fr_it.begin();
    fr_advance(fr_found, fr_index, 0);
    return fr_found;
}
template <class fr_C> auto fr_element(fr_C& fr_it, long fr_index) -> decltype(fr_it.begin()) {
    return fr_place(fr_it, (fr_size_t)fr_index < fr_it.size() ? fr_index : -1);
}
template <class fr_C> fr_size_t fr_address_at(fr_C& fr_it, long fr_index) {
    return (fr_size_t)fr_index < fr_it.size() ? (fr_size_t)fr_address(*fr_place(fr_it, fr_index)) : 0;
}
template <class fr_M, class fr_K> fr_size_t fr_address_for(fr_M& fr_it, const fr_K& fr_key) {
    auto fr_found = fr_it.find(fr_key);
    return fr_found == fr_it.end() ? 0 : (fr_size_t)fr_address(fr_found->second);
}
// The standard gives no other way to make one of a length that is known only at run time.
template <class fr_L> fr_L fr_initializer_list(const void* fr_data, fr_size_t fr_count) {
    struct {
        const void* fr_data;
        fr_size_t fr_count;
    } fr_parts{fr_data, fr_count};
    static_assert(sizeof fr_parts == sizeof(fr_L), "std::initializer_list has an unknown layout");
    fr_L fr_list;
    __builtin_memcpy((void*)&fr_list, &fr_parts, sizeof fr_parts);
    return fr_list;
}

// The `buffer` rule: a length that is given must fit the memory, and one that isn't must fit its type.
template <class fr_N> fr_N fr_length_of(const fr_slot& fr_memory) {
    fr_require(~fr_memory.fr_size, "ValueError",
               "the size of the pointer is unknown: set its capacity, or give the length");
    fr_require((unsigned long long)(fr_N)fr_memory.fr_size == fr_memory.fr_size, "OverflowError",
               "the buffer is too long for its length's type");
    return (fr_N)fr_memory.fr_size;
}
template <class fr_N> fr_N fr_length_within(const fr_slot& fr_memory, fr_N fr_given) {
    fr_require((unsigned long long)fr_given <= fr_memory.fr_size, "ValueError", "the length is outside the buffer");
    return fr_given;
}

// A reference that C++ gave out earlier must not outlive what Python now moves, erases or overwrites.
// `fr_inside` does the same for what one element owns, and gives the element back.
struct fr_owns_nothing {
    template <class fr_T> fr_T&& operator()(fr_T&& fr_it) const { return static_cast<fr_T&&>(fr_it); }
};
template <class fr_I, class fr_F> void fr_forget(fr_I fr_first, fr_I fr_last, fr_F fr_inside) {
    const char *fr_start = nullptr, *fr_end = nullptr;
    for (; fr_first != fr_last; ++fr_first) {
        auto&& fr_e = *fr_first;
        if (fr_address(fr_inside(fr_e)) != fr_end)
            fr_require_unused(fr_runtime->fr_freed(fr_start, fr_end - fr_start)),
                fr_start = (const char*)fr_address(fr_e);
        fr_end = (const char*)fr_address(fr_e) + sizeof fr_e;
    }
    fr_require_unused(fr_runtime->fr_freed(fr_start, fr_end - fr_start));
}
template <class fr_C, class fr_F>
auto fr_growing(fr_C& fr_it, fr_F fr_inside, int) -> decltype(fr_it.capacity(), fr_it) {
    if (fr_it.size() == fr_it.capacity()) fr_forget(fr_it.begin(), fr_it.end(), fr_inside);
    return fr_it;
}
template <class fr_C, class fr_F> fr_C& fr_growing(fr_C& fr_it, fr_F, long) { return fr_it; }

// Which other elements move when some are inserted or erased.
enum fr_shifting { fr_none, fr_later, fr_all_unless_at_an_end };
template <class fr_C, class fr_I> fr_I fr_shifted(fr_C& fr_it, fr_I fr_first, fr_I fr_last, fr_shifting fr_how) {
    bool fr_is_inner = fr_how == fr_all_unless_at_an_end && fr_first != fr_it.begin() && fr_last != fr_it.end();
    if (fr_is_inner) fr_forget(fr_it.begin(), fr_first, fr_owns_nothing());
    if (fr_is_inner || fr_how == fr_later) fr_forget(fr_last, fr_it.end(), fr_owns_nothing());
    return fr_first;
}
template <class fr_C> auto fr_gap(fr_C& fr_it, long fr_index, fr_shifting fr_how) -> decltype(fr_it.begin()) {
    return fr_shifted(fr_it, fr_place(fr_it, fr_index), fr_place(fr_it, fr_index), fr_how);
}
template <class fr_C, class fr_F>
void fr_erase(fr_C& fr_it, long fr_start, long fr_stop, fr_shifting fr_how, fr_F fr_inside) {
    auto fr_first = fr_place(fr_it, fr_start), fr_last = fr_place(fr_it, fr_stop);
    fr_forget(fr_first, fr_last, fr_inside);
    fr_it.erase(fr_shifted(fr_it, fr_first, fr_last, fr_how), fr_last);
}
template <class fr_C, class fr_K, class fr_F> bool fr_erase_key(fr_C& fr_it, const fr_K& fr_key, fr_F fr_inside) {
    auto fr_found = fr_it.equal_range(fr_key);
    return fr_forget(fr_found.first, fr_found.second, fr_inside), fr_it.erase(fr_key);
}
template <class fr_M, class fr_K, class fr_V, class fr_F>
void fr_put(fr_M& fr_it, fr_K&& fr_key, fr_V&& fr_value, fr_F fr_inside) {
    auto fr_found = fr_it.find(fr_key);
    if (fr_found == fr_it.end())
        fr_it.emplace(static_cast<fr_K&&>(fr_key), static_cast<fr_V&&>(fr_value));
    else
        fr_inside(fr_found->second) = static_cast<fr_V&&>(fr_value);
}

// For a `const std::unique_ptr<T>&`, which only looks.
template <class fr_U> struct fr_lent_unique {
    fr_U fr_it;
    ~fr_lent_unique() { fr_it.release(); }
};

// A std::function's hold on a Python callable.
struct fr_closure {
    fr_holders* fr_it;
    explicit fr_closure(const fr_slot& fr_callable) : fr_it(fr_runtime->fr_hold(fr_callable)) {
        if (fr_it) fr_it->fr_places = (fr_size_t)this;
    }
    fr_closure(const fr_closure& fr_other) : fr_it(fr_other.fr_it) {
        if (fr_it) __atomic_add_fetch(&fr_it->fr_count, 1, __ATOMIC_RELAXED), fr_moved(nullptr, this);
    }
    fr_closure(fr_closure&& fr_other) : fr_it(fr_other.fr_it) {
        fr_other.fr_it = nullptr;
        if (fr_it) fr_is_alone() ? void(fr_it->fr_places = (fr_size_t)this) : fr_moved(&fr_other, this);
    }
    ~fr_closure() {
        if (fr_it &&
            (fr_is_alone() || (fr_moved(this, nullptr), !__atomic_sub_fetch(&fr_it->fr_count, 1, __ATOMIC_ACQ_REL))))
            fr_runtime->fr_release(fr_it);
    }
    bool fr_is_alone() { return __atomic_load_n(&fr_it->fr_count, __ATOMIC_ACQUIRE) == 1; }
    void fr_moved(void* fr_from, void* fr_to) {
        __atomic_add_fetch(&fr_it->fr_places, (fr_size_t)fr_to - (fr_size_t)fr_from, __ATOMIC_RELAXED);
    }
};

// A shared_ptr and a weak_ptr end with the address of their control block.
template <class fr_P> const void* fr_control_block_of(const fr_P& fr_it) { return ((const void* const*)&fr_it)[1]; }

template <class fr_P, class fr_Weak> struct fr_share_of final : fr_share {
    fr_P fr_it;

    explicit fr_share_of(fr_P fr_pointer) : fr_it(static_cast<fr_P&&>(fr_pointer)) {}
    long fr_get_use_count() const override { return fr_it.use_count(); }
    const void* fr_get_control_block() const override { return fr_control_block_of(fr_it); }
    fr_share* fr_create_weak() const override { return new fr_share_of<fr_Weak, fr_Weak>(fr_it); }
    void fr_release() override { delete this; }
};

// Neither address is dereferenced, since another thread may be replacing it.
// With an unknown standard library no functor is found, and its cycles aren't collected.
template <class fr_F> void fr_find_function(fr_finder& fr_to, const fr_F& fr_it) {
    auto* fr_words = (const char* const*)&fr_it;
#if defined(__GLIBCXX__) || defined(_LIBCPP_ABI_OPTIMIZED_FUNCTION)
    // It starts with the address of the functor.
    if (fr_it) fr_to.fr_found(fr_words[0]);
#elif defined(_LIBCPP_VERSION)
    // An inline buffer is followed by the address of a polymorphic wrapper of the functor.
    if (fr_it) fr_to.fr_found(fr_words[(sizeof fr_it - alignof(fr_F)) / sizeof(void*)] + sizeof(void*));
#endif
}
template <class fr_P> void fr_find_share(fr_finder& fr_to, const fr_P& fr_it) {
    fr_to.fr_found(fr_control_block_of(fr_it));
}

// Joins a C++ object to the instance of a Python subclass that overrides its methods.
struct fr_link {
    void* fr_self = nullptr;
    const void* fr_methods = nullptr;
    const char* fr_overridden = nullptr;  // one for each method

    fr_link() = default;
    fr_link(const fr_link&) = delete;
    bool fr_has(int fr_method) const { return fr_overridden && fr_overridden[fr_method]; }
    ~fr_link() { fr_runtime->fr_unlink(this); }
};

// What a callback returns by reference stays in one place, as a member would, since C++ may hold on to it.
template <class fr_T> struct fr_store {
    fr_T* fr_it = nullptr;

    fr_store() = default;
    fr_store(const fr_store&) {}
    ~fr_store() { delete fr_it; }
    const fr_T& operator()(const fr_T& fr_value) { return fr_it ? *fr_it = fr_value : *(fr_it = new fr_T(fr_value)); }
};

constexpr fr_size_t fr_caller_size = 768;

struct fr_callback {
    alignas(16) char fr_storage[fr_caller_size];
    bool fr_wants_base = true;
    fr_caller* fr_it;

    fr_callback(void* fr_closure, bool fr_may_unwind)
        : fr_it(fr_runtime->fr_begin(fr_storage, fr_closure, fr_may_unwind)) {}
    fr_callback(const fr_link& fr_to, int fr_method, bool fr_may_unwind)
        : fr_it(fr_to.fr_has(fr_method)
                    ? fr_runtime->fr_begin_override(fr_storage, &fr_to, fr_method, fr_may_unwind, &fr_wants_base)
                    : nullptr) {}
    ~fr_callback() {
        if (fr_it) fr_it->fr_end();
    }

    // Both may throw, to unwind to the outer call.
    fr_slot* fr_run() { return fr_check(fr_it->fr_run(fr_error)); }
    fr_slot* fr_changed(int fr_child) { return fr_check(fr_it->fr_changed(fr_child, fr_error)); }

private:
    fr_slot* fr_check(fr_slot* fr_value) {
        if (fr_error) fr_throw_error(fr_error, nullptr);
        return fr_value;
    }

    void* fr_error = nullptr;
};

// What a callback gives when Python has no result for it.
template <class fr_T> auto fr_zero(int) -> decltype(fr_T()) { return fr_T(); }
template <class fr_T> fr_T fr_zero(long) {
    fr_throw("RuntimeError", "a callback failed, and its result has no zero value");
}
