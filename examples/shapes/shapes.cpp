#include "shapes.h"

#include <iomanip>
#include <numbers>
#include <sstream>

namespace shapes {
namespace {

double checked(double size) {
    if (size < 0) throw BadSize(size);
    return size;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Point point) { return out << '(' << point.x << ", " << point.y << ')'; }

std::string Shape::describe(const std::string& unit, int digits) const {
    std::ostringstream out;
    out << (fill == Fill::Solid ? "a solid " : "a ") << kind() << " at " << centre;
    out << " of " << std::fixed << std::setprecision(digits) << area() << " square " << unit;
    return out.str();
}

Circle::Circle(double radius) : radius_(checked(radius)) {}

double Circle::area() const { return std::numbers::pi * radius_ * radius_; }

Rectangle::Rectangle(double width, double height) : width_(checked(width)), height_(checked(height)) {}

const Shape& larger(const Shape& a, const Shape& b) { return a.area() < b.area() ? b : a; }

}  // namespace shapes
