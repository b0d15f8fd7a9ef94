// What only the C++ program needs.
#include "oracle.h"

inline void answer(const std::string& text) { printf("%s\t%s\n", text.c_str(), take_trace().c_str()); }
#define ASK(...) answer(oracle::show(__VA_ARGS__))

// The arguments of the latest callback or override.
inline struct { std::string shown; std::string text() const { return "(" + shown + ")"; } } heard;

template <class E> bool is_thrown() {
    try { throw; } catch (const E&) { return true; } catch (...) { return false; }
}
template <class... Es> std::pair<std::string, std::vector<bool>> caught(void (*act)()) {
    try { act(); } catch (const std::exception& error) { return {error.what(), {is_thrown<Es>()...}}; }
    return {};
}
