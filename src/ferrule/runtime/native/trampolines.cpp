// C function pointers, without limit. Each is a few instructions that note a closure and jump to typed code.
#include <sys/mman.h>
#include <unistd.h>

#include <deque>

#include "callbacks.h"

namespace ferrule {
namespace {

__thread void* entered __attribute__((tls_model("initial-exec")));

// A page of code is followed by a page of these, so that the code never has to be writable again.
struct alignas(32) Target {
    void* closure;
    void* entry;
    ptrdiff_t tls_offset;  // of `entered`, for code that can't hold it as an immediate operand
};

const size_t page_size = sysconf(_SC_PAGESIZE);

// Oldest first, so that a pointer which C++ wrongly kept does nothing for as long as possible.
auto& unused = *new std::deque<char*>;

Target& target_of(void* trampoline) { return *reinterpret_cast<Target*>(static_cast<char*>(trampoline) + page_size); }

#if defined(__x86_64__) || defined(__aarch64__)

// The initial-exec model makes the offset from the thread pointer the same in every thread.
ptrdiff_t get_tls_offset() {
    return reinterpret_cast<char*>(&entered) - static_cast<char*>(__builtin_thread_pointer());
}

#ifdef __x86_64__

void write_trampoline(char* trampoline) {
    unsigned char code[] = {
        0xF3, 0x0F, 0x1E, 0xFA,                    // endbr64
        0x4C, 0x8B, 0x1D, 0,    0,    0, 0,        // mov r11, [rip + closure]
        0x64, 0x4C, 0x89, 0x1C, 0x25, 0, 0, 0, 0,  // mov fs:[entered], r11
        0xFF, 0x25, 0,    0,    0,    0,           // jmp [rip + entry]
    };
    static_assert(sizeof code <= sizeof(Target));
    write_unaligned<int32_t>(code + 7, page_size + offsetof(Target, closure) - 11);
    write_unaligned<int32_t>(code + 16, get_tls_offset());
    write_unaligned<int32_t>(code + 22, page_size + offsetof(Target, entry) - sizeof code);
    std::memcpy(trampoline, code, sizeof code);
}

#else

// Encodes `ldr x16, <literal>` for the Target's field at `field_offset`. Its range of 1 MiB exceeds every page size.
uint32_t encode_load_x16(size_t instruction_index, size_t field_offset) {
    uint32_t distance_in_words = (page_size + field_offset) / sizeof(uint32_t) - instruction_index;
    return 0x58000010 | distance_in_words << 5;
}

// It clobbers only x16 and x17, which the ABI reserves for veneers. Under BTI, `bti c` accepts a `br` through either.
void write_trampoline(char* trampoline) {
    const uint32_t code[] = {
        0xD503245F,                                        // bti c
        0xD53BD051,                                        // mrs x17, tpidr_el0
        encode_load_x16(2, offsetof(Target, tls_offset)),  // ldr x16, tls_offset
        0x8B100231,                                        // add x17, x17, x16
        encode_load_x16(4, offsetof(Target, closure)),     // ldr x16, closure
        0xF9000230,                                        // str x16, [x17]
        encode_load_x16(6, offsetof(Target, entry)),       // ldr x16, entry
        0xD61F0200,                                        // br x16
    };
    static_assert(sizeof code <= sizeof(Target));
    std::memcpy(trampoline, code, sizeof code);
    target_of(trampoline).tls_offset = get_tls_offset();
}

#endif

bool add_page() {
    auto* page =
        static_cast<char*>(mmap(nullptr, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (page == MAP_FAILED) return PyErr_NoMemory();
    for (size_t at = 0; at < page_size; at += sizeof(Target)) write_trampoline(page + at);
    __builtin___clear_cache(page, page + page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_EXEC)) return PyErr_SetFromErrno(PyExc_OSError);
    for (size_t at = 0; at < page_size; at += sizeof(Target)) unused.push_back(page + at);
    return true;
}

#else

bool add_page() {
    return PyErr_Format(PyExc_NotImplementedError,
                        "a Python callable can serve as a C function pointer only on x86-64 and aarch64");
}

#endif

}  // namespace

void* entered_closure() { return *const_cast<void* volatile*>(&entered); }

void* new_trampoline(void* entry, void* closure) {
    if (unused.empty() && !add_page()) return nullptr;
    char* trampoline = unused.front();
    unused.pop_front();
    target_of(trampoline).closure = closure;
    target_of(trampoline).entry = entry;
    return trampoline;
}

void free_trampoline(void* trampoline) {
    target_of(trampoline).closure = nullptr;
    unused.push_back(static_cast<char*>(trampoline));
}

}  // namespace ferrule
