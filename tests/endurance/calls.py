"""`python -m endurance.calls COUNT`: calls of every kind, and how much each measure of memory grew over them."""

import ctypes
import gc
import json
import sys

from hostile import values
from hostile.values import m, makers

import ferrule
from ferrule import Pointer

# Arguments that last for the whole run, so that a reference gained or lost shows in their counts.
ARGUMENTS = {
    "big": 2**70,
    "number": 10**6,
    "real": float("1.5"),
    "words": "é" * 50,
    "data": bytearray(8),
    "row": [10**6, 2 * 10**6, 3 * 10**6],
    "table": {"key" * 9: 10**6},
    "item": m.Item(),
    "plain": m.Plain(),
    "gone": values.closed(m.Item()),
    "keeper": m.objects.Keeper(),
    "ints": ferrule.IntPointer(3),
    "doubles": values.numpy.zeros(3),
    "cell": ferrule.Ref(0),
    "step": lambda *args: 1,
    "wrong_step": lambda *args: "wrong",
    "failing_step": values.fail,
    "shape": type("Triangle", (m.Shape,), {"area": lambda self, n: n, "label": lambda self: str(2**99)})(),
    "failing_shape": values.subclass(values.fail),
    "sequences": m.views.Sequences(),
    "tables": m.views.Tables(),
    "holder": m.smart_pointers.Holder(),
    "button": m.callbacks.Button(),
    "money": m.operators.Money(),
    "scalars": m.fields.Scalars(),
    "arrays": m.fields.Arrays(),
    "parts": m.fields.Parts(),
    "label": m.text.Label(),
}
NAMES = {name: getattr(m, name) for name in dir(m) if not name.startswith("_")} | ARGUMENTS

WORKING = """
    numbers.one(number); numbers.reals(real, real, number); numbers.defaults(text=words); numbers.pick(item, number)
    numbers.pick(words, real); numbers.flags(Low | High, 1); numbers.colours(Colour(9)); numbers.letters('a', 'é', 'é', 'é')
    text.string(words, data); text.view(words, 1); text.c_string(words, real); text.wide(words, words); label.set(words)
    text.path(words, item); Item(words, plain); Plain(x=real); objects.by_value(item, 1); objects.by_reference(item, 1).plain
    objects.by_pointer(None, 1); objects.moved(Item(), 1); objects.converted(item, number, item); objects.Both().as_right(1)
    objects.Keeper(Item()).get(); keeper.hold(item, 1); Item().close(); item.__copy__(); repr(item); objects.Failure(words)
    buffers.read(ints); buffers.write(doubles, 3, real); buffers.raw(data); buffers.span(row, 1); buffers.tail(ints, 1)
    buffers.items([item], 1); ints[1:]; memoryview(ints); ferrule.IntPointer(row); ferrule.array(Item, 2)
    containers.vector(row, item); containers.objects(item, [item]); containers.pointers([item, None], 1)
    containers.views([words], 1); containers.nested([row, doubles]); containers.set(row, row); containers.map(item, table)
    containers.optional(item, None); containers.variant(words, number); containers.pair((item, number))
    containers.complex(real); containers.duration(real); sequences.items[1].plain; list(sequences.row)
    sequences.items.append(item) or sequences.items.pop(); sequences.row.assign(row); tables.table.update(table)
    tables.by_number[1].text; outputs.number(cell, None, number); outputs.string(Ref(words), 1); outputs.grow([number], 1)
    outputs.pointer(Ref(), item, 1); outputs.shared(Ref(), 1); outputs.unique(Ref(), 1); outputs.note({}, number)
    smart_pointers.unique(Item(), 1); smart_pointers.shared(item, 1); smart_pointers.weak(item, 1); smart_pointers.small(Plain(), 1)
    smart_pointers.several([Item()], 1); smart_pointers.subclass(type(shape)(), shape); setattr(holder, 'item', Item())
    setattr(holder, 'item2', item); callbacks.function(item, step, words); callbacks.function(item, lambda n: n, words)
    callbacks.pointer(item, step); callbacks.lend(step); callbacks.gives_object(Item); callbacks.gives_unique(Item)
    callbacks.same(step)(1); callbacks.native()(1); button.store_and_press(lambda n: n); Step(step); cycle(callbacks.Button())
    overrides.run(shape, item, 1); overrides.label(shape); overrides.same(shape); overrides.notify(shape); type(shape)().run(1)
    streams.write(io.StringIO(), item, 1); streams.read(io.BytesIO(data), item); money + money; real * money; money < money
    str(money); money(1, real); money.plain; list(operators.Bag()); setattr(scalars, 'n4', number); scalars.x; arrays.rows[1][1]
    setattr(arrays, 'row', row); setattr(parts, 'item2', Item()); setattr(parts, 'ints', ints); parts.item3; parts.entry
    setattr(fields, 'text', words); fields.text
"""
FAILING = """
    numbers.one(big); numbers.one(real); numbers.one(); numbers.one(wrong=number); numbers.pick(row); numbers.colours(number)
    text.string(words, number); text.wide(words, row); Item(words, words); Plain(wrong=item); objects.by_value(gone, 1)
    gone.check(); objects.by_reference(item, big); objects.converted(item, number, words); objects.Keeper(item, words)
    objects.fail(item, 0); objects.fail(item, -1); objects.fail(item, number); buffers.read(doubles); buffers.read(ints, 9)
    buffers.write(doubles, 3, words); ints[3]; containers.vector([number, words], item); containers.objects(item, [item, gone])
    containers.map(item, {words: big}); containers.array([number]); containers.variant(item, real); sequences.items[99]
    sequences.row.append(words); tables.table[words]; outputs.number(cell, cell, words); outputs.grow_after([1], cell, failing_step)
    smart_pointers.two(Item(), gone); smart_pointers.several([Item(), number], 1); smart_pointers.shared(item, words)
    callbacks.function(item, failing_step, words); callbacks.function(item, wrong_step, words); callbacks.function(item, step, real)
    callbacks.pointer(item, failing_step); callbacks.lend(failing_step); callbacks.gives_object(step)
    overrides.run(failing_shape, item, 1); overrides.notify(failing_shape); streams.write(file(write=failing_step), item, 1)
    money + item; operators.Bag()[9]; setattr(scalars, 'n2', number); setattr(arrays, 'row', [number, words, 1]); item.missing
"""


def cycle(button):
    button.step = lambda n: button


class Statistics(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


LIBC = ctypes.CDLL(None)
LIBC.mallinfo2.restype = Statistics


def heap_bytes():
    """What malloc has handed out, which shows a far smaller leak than resident memory does."""
    counts = LIBC.mallinfo2().counts
    return counts[4] + counts[7]  # hblkhd and uordblks


def fill_holes():
    """ferrule notes each address at which an element has ended. With no spare heap, warming up meets them all."""
    for _ in range(LIBC.mallinfo2().counts[8] // 32):  # fordblks
        LIBC.malloc(24)


def measure(watched):
    sys._clear_type_cache()
    gc.collect()
    return {
        "resident bytes": Pointer.physical_bytes(),
        "heap bytes": heap_bytes(),
        "Python blocks": sys.getallocatedblocks(),
        "total_bytes": Pointer.total_bytes(),
        "total_count": Pointer.total_count(),
    } | {f"references to {name}": sys.getrefcount(value) for name, value in watched.items()}


def run(working, failing, rounds):
    for i in range(rounds):
        if i % 20 == 0:
            gc.collect()
        for call in working.values():
            call()
        for text, call in failing.items():
            try:
                call()
            except (NameError, SystemError):
                raise
            except Exception:
                continue
            raise AssertionError(f"{text} didn't fail")


def main(count):
    names = vars(values) | NAMES | {"cycle": cycle}
    working, failing = makers(WORKING, names), makers(FAILING, names)
    rounds = -(-count // (len(working) + len(failing)))
    watched = ARGUMENTS | {
        f"the type of {name}": type(each) for name, each in ARGUMENTS.items() if isinstance(each, Pointer)
    }
    watched |= {"an element": ARGUMENTS["row"][1], "a member": m.Low}
    watched |= {
        cls.__name__: cls for cls in (m.Step, m.CStep, m.Colour, m.objects.Failure, ferrule.Ref, ferrule.CppError)
    }
    run(working, failing, 1)
    for i in range(200_000):  # CPython's table of interned strings takes its final size
        sys.intern(f"passing {i}")
    gc.freeze()
    fill_holes()
    run(working, failing, 2000)
    measure(watched)
    before = measure(watched)
    run(working, failing, rounds)
    growth = {name: after - before[name] for name, after in measure(watched).items()}
    counts = {"rounds": rounds, "working": rounds * len(working), "failing": rounds * len(failing)}
    print(json.dumps(counts | {"growth": growth}))


main(int(sys.argv[1]))
