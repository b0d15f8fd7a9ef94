"""Box2D: drops balls on the ground, with a contact listener in Python. Needs Debian's libbox2d-dev."""

import ferrule

module = b2 = ferrule.load("box2d/box2d.h", libraries="box2d", rules={"b2World::DestroyBody": {"frees": "body"}})


class Landings(b2.b2ContactListener):
    def __init__(self):
        super().__init__()
        self.places = []

    def BeginContact(self, contact):
        self.places.append(round(contact.GetFixtureB().GetBody().GetPosition().x))


def add_body(world, kind, shape, x, y):
    definition = b2.b2BodyDef()
    definition.type = kind
    definition.position.Set(x, y)
    body = world.CreateBody(definition)
    body.CreateFixture(shape, 1.0)
    return body


world, landings = b2.b2World(b2.b2Vec2(0, -10)), Landings()
world.SetContactListener(landings)

ground, ball = b2.b2PolygonShape(), b2.b2CircleShape()
ground.SetAsBox(50, 1)
ball.m_radius = 0.5
add_body(world, b2.b2_staticBody, ground, 0, -1)
balls = [add_body(world, b2.b2_dynamicBody, ball, 3 * i, 8 - 2 * i) for i in range(3)]

for _ in range(180):
    world.Step(1 / 60, 8, 3)
print("landed at", landings.places)
print("heights", [round(each.GetPosition().y, 1) for each in balls])

world.DestroyBody(balls.pop())
print(world.GetBodyCount(), "bodies left")
