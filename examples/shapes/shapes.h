#pragma once
#include <iosfwd>
#include <stdexcept>
#include <string>

namespace shapes {

struct Point {
    double x = 0, y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
std::ostream& operator<<(std::ostream& out, Point point);

enum class Fill { None, Solid };

/// Thrown for a size that is negative.
struct BadSize : std::invalid_argument {
    explicit BadSize(double size) : invalid_argument("a size can't be negative"), size(size) {}
    double size;
};

class Shape {
public:
    virtual ~Shape() = default;
    virtual double area() const = 0;
    /// Says what the shape is, with its area rounded to `digits`.
    std::string describe(const std::string& unit = "cm", int digits = 2) const;

    Point centre;
    Fill fill = Fill::None;

private:
    virtual const char* kind() const = 0;
};

class Circle : public Shape {
public:
    explicit Circle(double radius);
    double area() const override;

private:
    const char* kind() const override { return "circle"; }
    double radius_;
};

class Rectangle : public Shape {
public:
    explicit Rectangle(double side) : Rectangle(side, side) {}
    Rectangle(double width, double height);
    double area() const override { return width_ * height_; }

private:
    const char* kind() const override { return "rectangle"; }
    double width_, height_;
};

const Shape& larger(const Shape& a, const Shape& b);

}  // namespace shapes
