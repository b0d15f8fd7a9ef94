"""Makers of arguments. Each call gets new ones, since it may close or take them."""

import array  # noqa: F401
import contextlib
import ctypes  # noqa: F401
import datetime
import decimal  # noqa: F401
import fractions  # noqa: F401
import io
import pathlib
from collections.abc import Mapping
from types import SimpleNamespace

import numpy  # noqa: F401

import ferrule
from ferrule import Pointer, Ref  # noqa: F401

RULES = {
    "buffers::Slice::Slice(const int *, size_t)": {"buffer": {"ints": "n"}},
    "buffers::read": {"buffer": {"ints": "n"}},
    "buffers::write": {"buffer": {"doubles": "n"}},
    "buffers::raw": {"buffer": {"data": "n"}},
}
with contextlib.chdir(pathlib.Path(__file__).parent):  # the folder is part of the cache's key
    m = ferrule.load("library.h", rules=RULES, flags="-O0", instantiate="std::basic_string<char>")
VIRTUALS = ("area", "name", "notify", "pick", "label", "sides")
WHOLES = []


def makers(text, names=None):
    """One for each expression, by its text, so that a failure reads as the code that repeats it."""
    return {
        each: eval(f"lambda: {each}", names or globals())
        for each in map(str.strip, text.replace("\n", ";").split(";"))
        if each
    }


def whole(owner):
    """Notes an object that an argument is a part of, so that a trap can harm it."""
    WHOLES.append(owner)
    return owner


def closed(pointer, part=lambda whole: whole):
    result = part(pointer)
    pointer.close()
    return result


def changed(value, change):
    change(value)
    return value


def taken():
    return changed(m.Item(), lambda item: m.smart_pointers.two(item, None))


def erased():
    items = m.views.Sequences().items
    return changed(items[2], lambda _: items.clear())


def uninitialised(base):
    return type("Uninitialised", (base,), {"__init__": lambda self: None})()


def subclass(method):
    """A Shape whose virtual methods are all this one."""
    return type("Subclass", (m.Shape,), dict.fromkeys(VIRTUALS, lambda self, *args: method(*args)))()


def fail(*args):
    raise ZeroDivisionError


def liar(base, **results):
    """An object whose special methods give these results, or call them."""
    methods = {f"__{name}__": lambda *_, r=r: r() if callable(r) else r for name, r in results.items()}
    return type("Liar", (base,), methods)()


def file(**results):
    return SimpleNamespace(**{name: lambda *_, r=r: r() if callable(r) else r for name, r in results.items()})


# What suits a parameter or field of each name. The first is the usual value, and the rest are other ways to give one.
GOOD = {
    name: makers(text)
    for name, text in {
        "n": "1",
        "x": "1.5",
        "yes": "True",
        "letter": "'a'",
        "text": "'a'; bytearray(b'some text'); ferrule.BytePointer('some text'); m.std.string('some text' * 9)",
        "texts": "['a' * 40, str(2**200)]",
        "path": "pathlib.Path('a')",
        "date": "datetime.datetime(2000, 1, 1)",
        "flag": "m.Low",
        "colour": "m.Colour.red",
        "item": """m.Item(); whole(m.Shape()).item; whole(m.views.Sequences()).items[1]; whole(m.views.Tables()).by_number[1]
            whole(m.smart_pointers.Holder()).item; whole(m.smart_pointers.Holder()).item2; whole(m.fields.Parts()).item3; m.objects.Both()""",
        "items": "[m.Item(), m.Item()]; whole(m.views.Sequences()).items",
        "plain": "m.Plain(); whole(m.Item()).plain; whole(m.views.Sequences()).plains[0]",
        "other": "m.operators.Money()",
        "shape": "m.Shape(); subclass(lambda *args: 1)",
        "ints": "ferrule.IntPointer([1, 2, 3]); array.array('i', [1, 2, 3]); whole(m.fields.Arrays()).row; whole(m.views.Sequences()).row",
        "doubles": "ferrule.DoublePointer(3); array.array('d', [1, 2, 3])",
        "data": "bytearray(8); ferrule.UBytePointer(8)",
        "row": "[1, 0, 1]; whole(m.views.Sequences()).row",
        "rows": "[[1, 2], [3, 4]]",
        "table": "{'a': 1, 'b': 2}; whole(m.views.Tables()).table",
        "entry": "(m.Item(), 1)",
        "cell": "Ref()",
        "step": "lambda *args: 1; m.Step(lambda n: 1); whole(m.callbacks.Button()).step",
        "make": "lambda: m.Item()",
        "say": "lambda: str(2**200)",
        "out": "io.StringIO(); io.BytesIO()",
        "source": "io.BytesIO(b'some words'); io.StringIO('some words')",
        "slice": "slice(0, 2)",
    }.items()
}

HOSTILE = {text: make for group in GOOD.values() for text, make in group.items()} | makers(r"""
    None; ...; NotImplemented; object(); int; m; m.Item; m.numbers.one; False
    0; -1; 2; 127; 128; -129; 256; 65536; 0xD800; 0x110000; 2**31 - 1; 2**31; -2**31; -2**31 - 1; 2**32; 2**61
    2**63 - 1; 2**63; -2**63; -2**63 - 1; 2**64 - 1; 2**64; 10**400; -10**400
    -0.0; 1e39; -1e308; 5e-324; 9.3e18; float('inf'); float('-inf'); float('nan'); complex('nan'); 1e300j
    decimal.Decimal('NaN'); fractions.Fraction(10**400, 3); numpy.uint64(2**64 - 1); numpy.float16('inf'); numpy.True_
    ''; '\0'; 'a\0b'; '\ud800'; '\udc80'; '\U0010ffff'; 'é' * 5000; b''; b'\xff\xfe\0'; bytearray()
    datetime.timedelta.max; datetime.timedelta.min; datetime.datetime.max; datetime.datetime.min
    m.Colour(255); m.Flag(3)
    []; (); {}; set(); [None]; [None] * 3; [[]]; [2**64]; [1, 'a', 3]; (None, None); {None: None}; {'a': 2**64}; {1, 2, 3}
    [(1, 2)]; {1: m.Item()}; [m.Item()] * 2; range(3); range(2**64); iter([1, 2, 3]); map(fail, [1])
    changed([], lambda row: row.append(row)); [closed(m.Item())]; [m.Item(), taken()]; (closed(m.Item()), 1)
    slice(None); slice(None, None, -1); slice(-2**70, 2**70, 2**63); slice(2, 0); slice(0, 0, 0); slice('a')
    numpy.zeros(0, 'i'); numpy.zeros(3, '>i4'); numpy.zeros(6, 'i')[::2]; numpy.zeros(3)[::-1]; numpy.zeros((2, 2)).T
    numpy.zeros((), 'i'); numpy.zeros(3, object); numpy.zeros(3, 'i,d'); numpy.full(3, 7, 'B').view(bool)
    numpy.frombuffer(bytes(12), 'i'); numpy.frombuffer(bytearray(13), 'i', offset=1); numpy.broadcast_to(1.0, 3)
    changed(memoryview(b'abcd'), memoryview.release); (ctypes.c_int * 3)(); ctypes.c_void_p()
    ferrule.IntPointer(); ferrule.IntPointer(0); ferrule.IntPointer(1); ferrule.IntPointer(3)[3:]; ferrule.BytePointer([65, 66])
    ferrule.BytePointer(); ferrule.PointerPointer(1); ferrule.PointerPointer(0); Pointer(); Pointer.malloc(1)
    closed(ferrule.IntPointer(3)); closed(ferrule.DoublePointer(3), lambda p: p[1:]); closed(ferrule.BytePointer('a'))
    closed(m.Item()); closed(m.Plain()); closed(m.Shape()); closed(m.operators.Money()); closed(m.std.string('a'))
    closed(m.Item(), lambda item: item.plain); closed(m.Shape(), lambda shape: shape.item); closed(m.Step(abs))
    closed(m.views.Sequences(), lambda s: s.row); closed(m.views.Sequences(), lambda s: s.items[0])
    closed(m.views.Tables(), lambda t: t.table); closed(subclass(abs)); closed(m.objects.Both()); taken(); erased()
    changed(m.Item(), Pointer.set_null); changed(m.Plain(), Pointer.set_null); changed(m.objects.Both(), Pointer.set_null)
    ferrule.array(m.Item, 2); ferrule.array(m.Item, 0); changed(ferrule.array(m.Item, 2), lambda p: setattr(p, 'position', 2))
    m.objects.by_const(0, m.Item()); m.objects.Failure(); m.objects.Failure.__new__(m.objects.Failure)
    uninitialised(m.Item); uninitialised(m.Plain); uninitialised(m.Shape); uninitialised(m.objects.Both)
    uninitialised(m.Step); uninitialised(m.CStep); uninitialised(ferrule.IntPointer); m.Item.__new__(m.Item)
    Ref(1); Ref(2**64); Ref('a'); Ref(b'\xff'); Ref(m.Item()); Ref(m.Plain()); Ref(closed(m.Item())); Ref(Ref()); Ref([1])
    Ref.__new__(Ref); m.CStep(abs); m.callbacks.native()
    fail; lambda: 1; lambda *args: None; lambda *args: 2**64; lambda *args: 'a\0'; lambda *args: args
    lambda *args: closed(m.Item()); lambda *args: m.Item(); lambda *args: uninitialised(m.Item); lambda *args: m.Shape().item
    lambda *args: [each.close() for each in args]; lambda *args: [setattr(each, 'value', ...) for each in args[2:]]
    subclass(fail); subclass(lambda *args: None); subclass(lambda *args: m.Item()); subclass(lambda *args: closed(m.Item()))
    subclass(lambda *args: str(2**200)); subclass(lambda *args: [1, None]); subclass(lambda item: item.close())
    liar(object, index='a'); liar(object, index=fail); liar(object, float='a'); liar(object, complex=1); liar(object, bool=fail)
    liar(object, fspath=1); liar(list, len=9); liar(list, len=-1); liar(list, iter=fail); liar(tuple, len=2, getitem=1)
    liar(dict, len=9, iter=lambda: iter('ab')); liar(str, len=99); liar(m.Item, getattribute=fail); liar(object, repr=fail)
    changed(io.BytesIO(), io.BytesIO.close); file(read=None, write=None); file(read=fail, write=fail); file(read=1, write=-1)
    file(read=lambda: b'a ' * 99999, write=2**64); file(read='\ud800 '); file(read=b'a ', seek=fail, tell='a', seekable=True)
    file(read=b' a ', peek=1); file(read=b'a ', seek=-2**63, tell=2**63 - 1, seekable=True); file(write=1, flush=fail)
""")


def traps(value, spring):
    """Stand-ins for the value that call `spring` while they are being converted, or when C++ calls them."""

    def then(result):
        def act(*args):
            spring()
            return result

        return act

    if type(value) is int:
        yield liar(object, index=then(value))
    elif type(value) is float:
        yield liar(object, float=then(value))
        yield liar(object, complex=then(complex(value)))
    elif type(value) is slice:
        yield slice(liar(object, index=then(value.start)), value.stop)
    elif isinstance(value, pathlib.Path):
        yield liar(object, fspath=then(str(value)))
    elif isinstance(value, datetime.datetime):
        zone = type("Zone", (datetime.tzinfo,), {"utcoffset": then(datetime.timedelta())})
        yield value.replace(tzinfo=zone())
    elif type(value) in (list, tuple):
        kind = type(value)
        yield type("Trap", (kind,), {"__iter__": then(iter(value))})(value)
        yield map(lambda each: then(each)(), value)  # noqa: C417
        for i, each in enumerate(value):
            for trap in traps(each, spring):
                yield kind([*value[:i], trap, *value[i + 1 :]])
    elif type(value) is dict:
        methods = {"__iter__": then(iter(value)), "__len__": value.__len__, "__getitem__": value.__getitem__}
        yield type("Trap", (Mapping,), methods)()
        yield {key: trap for key, each in value.items() for trap in traps(each, spring)}
    elif isinstance(value, io.IOBase):
        yield file(write=then(1), read=then(b"a "), flush=then(None))
    elif isinstance(value, m.Shape):
        for result in (1, "a", None, [1]):
            yield subclass(then(result))
    elif callable(value) and not isinstance(value, Pointer):
        yield then(value())
