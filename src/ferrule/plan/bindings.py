"""What Python will see. The table is these records, field for field, and the runtime reads them in order."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum, IntFlag, auto

from ferrule.parse.declarations import Location
from ferrule.reports import Report

HELPER_PREFIX = "fr_h"

Thunk = int
"""The number of a generated function or fact."""


@dataclass(frozen=True, slots=True)
class TypeName:
    """Refers to a Class or an Enum, which may be planned later."""

    name: str


@dataclass(frozen=True, slots=True)
class TypedPointer:
    """Refers to the runtime's pointer class for a code of the struct module, or for none to `Pointer`."""

    code: str


@dataclass(frozen=True, slots=True)
class ThunkAddress:
    thunk: Thunk
    is_fact: bool = False  # then it is the fact's value that is the address


@dataclass(frozen=True, slots=True)
class Adapter:
    """Python code that a converter calls: `module:Class`, made with `details` unless that is None.

    A module that starts with a dot is in the runtime.
    """

    path: str
    details: str | None


@dataclass(frozen=True, slots=True)
class Converter:
    """One of the runtime's converters, with the arguments that make it."""

    kind: str
    arguments: tuple[int | str | Adapter | Converter | TypeName | TypedPointer | ThunkAddress, ...] = ()


class Hold(IntEnum):
    """What a call does with an argument. The runtime has the same values."""

    NOTHING = 0
    ALWAYS = 1
    LATEST = 2
    CONTENTS = 3
    LATEST_CONTENTS = 4
    TAKEN = 5
    FREED = 6
    FOR_EVER = 7
    IF_SUBCLASS = 8


class Gil(IntEnum):
    HOLD = 0
    RELEASE_FOR_CALLBACKS = 1  # while C++ has any, since it may wait for a thread that calls one
    RELEASE = 2


class CallKind(IntEnum):
    FUNCTION = 0
    METHOD = 1
    CONSTRUCTOR = 2


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    converter: Converter
    annotation: str
    default: str | None  # as it is shown
    hold: Hold
    lends: bool  # the result may point into it
    owns_default: bool  # a temporary made for its default is left in its slot
    skippable: bool  # may be left out before a later keyword


@dataclass(frozen=True, slots=True)
class Overload:
    parameters: tuple[Parameter, ...]
    result: Converter
    annotation: str
    required: int
    thunks: tuple[tuple[int, Thunk], ...]  # by the number of arguments
    gap_thunks: tuple[tuple[int, Thunk], ...]  # likewise, but these fill in the defaults left out
    kind: CallKind
    doc: str
    noexcept: bool
    gil: Gil
    scalar_call: tuple[str, ...]  # for `vectorize`: the C++ name, result and parameters, if all are numbers


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    name: str
    overloads: tuple[Overload, ...]
    unavailable: tuple[str, ...] = ()  # the overloads that were skipped, each with its reason
    is_operator: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Method:
    function: Function
    entry: int
    static: Function | None = None  # of the same name, for access through the class


@dataclass(frozen=True, slots=True)
class Place:
    """Where a field lies, and what it is to NumPy."""

    offset: Thunk
    element: str | TypeName | None
    shape: tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Attribute:
    """A field, a global or a static member.

    The accessors of an array take an index for each of `shape`. A row of numbers is read as a typed pointer, and
    written through it, so it has no setter.
    """

    name: str
    annotation: str
    doc: str
    static: bool
    writable: bool
    shape: tuple[int, ...] = ()
    getter: Function | None = None
    setter: Function | None = None
    number: Converter | None = None  # for a field that is read in place
    place: Place | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Literal:
    value: int


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    """An integer that the compiler worked out."""

    thunk: Thunk
    signed: bool


@dataclass(frozen=True, slots=True, eq=False)
class Computed:
    """A constant that is fetched once."""

    getter: Function


@dataclass(frozen=True, slots=True, eq=False)
class Builtin:
    """An alias for one of Python's own types."""

    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Enumerator:
    enum: TypeName
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Unavailable:
    message: str


@dataclass(frozen=True, slots=True, eq=False)
class Enum:
    qualified_name: str
    cpp_name: str
    doc: str
    scoped: bool
    underlying: Converter
    members: tuple[tuple[str, int], ...]
    operators: tuple[Function, ...]


@dataclass(frozen=True, slots=True)
class Base:
    type: TypeName
    thunk: Thunk  # a fact with the offset, or for a virtual base a function that finds it
    virtual: bool


@dataclass(frozen=True, slots=True)
class Overriding:
    constructor: Function | None  # of the generated subclass
    methods: tuple[tuple[str, bool], ...]  # each name, and whether it is pure
    refused: tuple[tuple[str, str], ...]  # the names that can't be overridden, and why
    reason: str  # why there is no constructor


class Trait(IntFlag):
    """The runtime reads these bits in order."""

    INLINE = auto()
    POLYMORPHIC = auto()
    HANDLE = auto()
    PLAIN = auto()
    TRIVIAL = auto()
    COUNTED = auto()
    MAY_BLOCK = auto()


@dataclass(frozen=True, slots=True)
class Storage:
    size: Thunk | None = None
    alignment: int = 1
    traits: int = 0
    destroy: Thunk | None = None
    new_array: Thunk | None = None
    destroy_array: Thunk | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Class:
    qualified_name: str
    cpp_name: str
    doc: str = ""
    storage: Storage = field(default_factory=Storage)
    copy: Function | None = None
    bases: tuple[Base, ...] = ()
    standard_exceptions: tuple[str, ...] = ()  # its ancestors, if it descends from std::exception
    constructor: Function | None = None
    no_constructor_reason: str = ""
    converting_constructors: Function | None = None
    conversion_operators: Function | None = None
    overriding: Overriding | None = None
    assigned_fields: tuple[str, ...] = ()  # of an aggregate that is filled in after construction
    protocols: tuple[str, ...] = ()  # Python behaviour that the runtime builds from the members
    members: tuple[tuple[str, Member], ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Inherited:
    """A class or an enum that the base module has."""

    cpp_name: str


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    cpp_name: str
    doc: str
    name: str
    kind: CallKind | None  # None for a class
    plain: Function | Method | None = None  # the overloads of its name that aren't templates


@dataclass(frozen=True, slots=True, eq=False)
class Namespace:
    qualified_name: str
    doc: str
    members: dict[str, Member]


Member = (
    Function
    | Method
    | Attribute
    | Literal
    | Fact
    | Computed
    | Builtin
    | Enumerator
    | Unavailable
    | Namespace
    | Template
    | TypeName
    | TypedPointer
    | ThunkAddress
    | Adapter
)


@dataclass(frozen=True, slots=True)
class Source:
    """The C++ of one thunk."""

    text: str  # a function's body, a fact's expression, or a helper's whole definition
    form: str  # "function", "fact" or "helper"
    origin: Location | None = None  # where the compiler reports a failure that it doesn't trace to the thunk
    needs_streams: bool = False
    helpers: tuple[Thunk, ...] = ()  # all that it needs, directly or not
    hidden_macros: tuple[str, ...] = ()  # have the name of a member that the text uses


@dataclass(frozen=True, slots=True)
class Bindings:
    root: Namespace
    types: dict[str, Class | Enum | Inherited]
    shared_types: tuple[str, ...]  # the names of those that a module which inherits from this one can use
    instances: dict[str, Member]
    mangled_names: dict[str, TypeName]
    sources: tuple[Source, ...]
    entry_count: int
    report: Report


BindingRules = tuple[tuple[str, ...], tuple[str, ...]]
"""Two lists of symbols. If the process defines one of the first globally, the loader must search the module's own
libraries first. The module then doesn't load if the process replaces the C library's definition of one of the second.
"""
