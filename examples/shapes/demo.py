"""Uses the C++ library beside this file, with no binding code."""

from pathlib import Path

import ferrule

here = Path(__file__).parent
module = ferrule.load(here / "shapes.h", sources=here / "shapes.cpp")
shapes = module.shapes

circle = shapes.Circle(radius=2)
circle.centre = shapes.Point(1, 1) + shapes.Point(y=2)
circle.fill = shapes.Fill.Solid
print(circle.describe(digits=4))

# The result refers to a temporary, which lives on for as long as the result does.
winner = shapes.larger(circle, shapes.Rectangle(4, 5))
print(f"The larger is a {type(winner).__name__}: {winner.describe('m')}")

try:
    shapes.Circle(-1)
except shapes.BadSize as error:
    print(f"C++ threw BadSize for {error.size}: {error}")

print(ferrule.report(module))
