// The one header that every tool binds. The bodies are trivial, so that the binding is what is timed.
#pragma once
#include <string>

inline void nothing() {}
inline int add(int a, int b) { return a + b; }
inline double mix(int a, int b, long c, float d, double e, double f) { return a + b + c + d + e + f; }
inline int length(const std::string& text) { return static_cast<int>(text.size()); }

struct Vec {
    double x, y;
    Vec() : x(0), y(0) {}
    Vec(double x, double y) : x(x), y(y) {}
    double norm2() const { return x * x + y * y; }
    double dot(const Vec& other) const { return x * other.x + y * other.y; }
    Vec plus(const Vec& other) const { return Vec(x + other.x, y + other.y); }
};

inline int pick(int) { return 1; }
inline int pick(const std::string&) { return 2; }
inline int pick(double) { return 3; }
inline int pick(const Vec&) { return 4; }

namespace ns {
inline int f(int a, int b) { return a - b; }
}
