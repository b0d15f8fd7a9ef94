#pragma once
#include <functional>
#include <map>
#include <string>
#include <vector>

inline double first(const std::vector<double>& values) { return values[0]; }
inline std::vector<double> ones(int count) { return std::vector<double>(count, 1.0); }
inline int count(const std::map<std::string, int>& entries) { return static_cast<int>(entries.size()); }

inline int repeat(const std::function<int(int)>& f, int times) {
    int total = 0;
    while (times--) total += f(1);
    return total;
}

struct Visitor {
    virtual ~Visitor() = default;
    virtual int visit(int n) { return n; }
};

inline int walk(Visitor& visitor, int times) {
    int total = 0;
    while (times--) total += visitor.visit(1);
    return total;
}

inline double blend(double a, double b) { return 0.25 * a + 0.75 * b; }
