// Writes C++ values as the Python expressions that answers.py reads. It uses nothing of ferrule.
#pragma once
#include <array>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace oracle {
using std::string;
template <class T, class... Us> constexpr bool is_any = (std::is_same_v<T, Us> || ...);
template <class T> constexpr bool is_character = is_any<T, char, wchar_t, char16_t, char32_t>;

template <class T> string show(const T& x);
template <class... Ts> string all(const Ts&... xs) { string text; ((text += show(xs), text += ','), ...); return text; }
template <class T> string each(const char* kind, const T& xs) {
    string text = kind;
    text += '(';
    for (const auto& x : xs) text += show(x), text += ',';
    return text += ')';
}
template <class T> string units(const T* start, size_t size) {
    string text = sizeof(T) == 1 ? "utf8(" : sizeof(T) == 2 ? "utf16(" : "utf32(";
    while (size--) text += std::to_string(std::make_unsigned_t<T>(*start++)), text += ',';
    return text += ')';
}
inline string real(double x) { char text[50]; snprintf(text, sizeof text, "real('%a')", x); return text; }

template <class T> string show(const T& x) {
    if constexpr (is_any<T, bool>) return x ? "True" : "False";
    else if constexpr (is_any<T, std::vector<bool>::const_reference>) return show(bool(x));
    else if constexpr (is_character<T>) return units(&x, 1);
    else if constexpr (std::is_integral_v<T>) return std::to_string(x);
    else if constexpr (std::is_floating_point_v<T>) return real(x);
    else if constexpr (std::is_enum_v<T>) return "enum(" + std::to_string(std::underlying_type_t<T>(x)) + ")";
    else if constexpr (is_any<T, std::monostate>) return "None";
    else if constexpr (is_any<std::decay_t<T>, const char*, char*>) return x ? show(string(x)) : "None";
    else if constexpr (requires { x.text(); }) return x.text();
    else if constexpr (requires { x.substr(); }) return units(x.data(), x.size());
    else if constexpr (requires { typename T::mapped_type; }) return each("mapping", x);
    else if constexpr (requires { typename T::key_type; }) return each("bag", x);
    else if constexpr (requires { std::begin(x); }) return each("row", x);
    else if constexpr (requires { *x; }) return x ? show(*x) : "None";
    else if constexpr (requires { x.index(); }) return std::visit([](auto& y) { return show(y); }, x);
    else return "(" + std::apply([](auto&... ys) { return all(ys...); }, x) + ")";
}

// What the header's functions were given, so that arguments are compared as well as results.
inline string trace;
template <class... Ts> void saw(const Ts&... xs) { trace += all(xs...); }
}

inline std::string take_trace() { std::string text; text.swap(oracle::trace); return text; }
