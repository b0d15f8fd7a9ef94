// One small use of each feature that the call benchmark leaves out.
#pragma once
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

enum class Colour { red, green, blue };
enum Flag { quiet = 1, loud = 2 };
inline Colour after(Colour colour) { return Colour((int(colour) + 1) % 3); }
inline int bits(Flag flag) { return flag; }

struct Trouble : std::runtime_error {
    using std::runtime_error::runtime_error;
};
inline void fail() { throw std::out_of_range("no such thing"); }
inline void fail_in_own_way() { throw Trouble("no such thing"); }

struct Point {
    double x, y;
    Point(double x, double y) : x(x), y(y) {}
    Point operator+(const Point& other) const { return {x + other.x, y + other.y}; }
    bool operator==(const Point& other) const { return x == other.x && y == other.y; }
};

struct Row {
    int cells[100] = {};
    const int* begin() const { return cells; }
    const int* end() const { return cells + 100; }
    size_t size() const { return 100; }
    int operator[](size_t i) const { return cells[i]; }
};

struct Shape {
    std::string name = "shape";
    Point centre{0, 0};
    std::vector<int> ids = std::vector<int>(100);
    std::vector<Point> corners = std::vector<Point>(100, Point(1, 2));
    std::map<int, double> weights{{1, 2}};
    Point& middle() { return centre; }
};

struct Node {
    std::string label;
    int id = 1;
};
inline std::unique_ptr<Node> make_unique_node() { return std::make_unique<Node>(); }
inline std::shared_ptr<Node> make_shared_node() { return std::make_shared<Node>(); }
inline int id_of(std::shared_ptr<Node> node) { return node->id; }

template <int depth> struct Level : Level<depth - 1> {};
template <> struct Level<0> {
    virtual ~Level() = default;
    int id() const { return 1; }
};
using Deepest = Level<10>;
inline int id_of_base(const Level<0>& base) { return base.id(); }
inline Level<0>* as_base(Deepest& object) { return &object; }

template <int n> struct Tag {};
#define TAGS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)
#define OVERLOAD(n) \
    inline int which(const Tag<n>&) { return n; }
TAGS(OVERLOAD)
using LastTag = Tag<19>;

inline double scaled(double value, double factor = 2, int offset = 1) { return value * factor + offset; }

struct Metres {
    double value;
    Metres(double value) : value(value) {}
};
inline double twice(const Metres& length) { return 2 * length.value; }

inline size_t text_size(const std::string& text) { return text.size(); }
inline std::string text_of(size_t size) { return std::string(size, 'x'); }
inline size_t count_ints(const std::vector<long>& values) { return values.size(); }
inline std::vector<long> ints(int count) { return std::vector<long>(count, 1000); }
inline size_t count_texts(const std::vector<std::string>& values) { return values.size(); }
inline std::vector<std::string> texts(int count) { return std::vector<std::string>(count, "text"); }

struct Listeners {
    std::function<void()> listener;
};
