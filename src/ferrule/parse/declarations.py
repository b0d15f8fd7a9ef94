"""What the headers declare, in C++'s own terms."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum, auto

CODE_FILE = "<code>"
SELF = -1
"""The index of a method's object among its parameters."""
# The members of an instance can mention new instances without end.
DEEPEST_INSTANCE, MOST_INSTANCES = 2, 1000

Path = tuple[str, ...]
"""Enclosing namespaces and classes, then the name. Inline and unnamed namespaces are left out."""


class Kind(Enum):
    VOID = auto()
    BOOL = auto()
    INTEGER = auto()
    CHARACTER = auto()
    REAL = auto()
    NULLPTR = auto()
    POINTER = auto()
    REFERENCE = auto()
    RVALUE_REFERENCE = auto()
    ARRAY = auto()
    RECORD = auto()
    ENUM = auto()
    FUNCTION = auto()
    MEMBER_POINTER = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True, eq=False)
class CppType:
    """A type with its aliases resolved."""

    kind: Kind
    name: str  # without top-level const; identifies a record or an enum
    spelling: str  # the same for generated code, where it is valid in any scope
    const: bool = False
    size: int = 0
    signed: bool = False
    target: CppType | None = None  # of a pointer, reference or array; an enum's underlying type; a function's result
    count: int | None = None  # of an array, or of the array that a parameter was declared as
    template: str = ""  # of a template instance, such as "std::basic_string"
    arguments: tuple[CppType, ...] = ()  # of a template, or the parameters of a function type
    argument_names: tuple[str, ...] = ()  # of a function type, where the header gives them
    equivalents: tuple[CppType, ...] = ()  # a preset has it cross as the first, and come back as the last
    python_type: str = ""  # a preset has it cross as an instance of this `module:Class`
    excess: str = ""  # how it goes past a limit, worded to follow its name

    @property
    def full_spelling(self) -> str:
        return f"{self.spelling} const" if self.const else self.spelling

    @property
    def full_name(self) -> str:
        if not self.const:
            return self.name
        return f"{self.name}const" if self.kind is Kind.POINTER else f"const {self.name}"

    @property
    def is_reference(self) -> bool:
        return self.kind in (Kind.REFERENCE, Kind.RVALUE_REFERENCE)

    @property
    def referent(self) -> CppType:
        """The type without its reference, if it has one."""
        return self.inner if self.is_reference else self

    def pointer(self) -> CppType:
        return CppType(Kind.POINTER, f"{self.full_name} *", f"{self.full_spelling}*", target=self)

    def reference(self) -> CppType:
        return CppType(Kind.REFERENCE, f"{self.full_name} &", f"{self.full_spelling}&", target=self)

    @property
    def inner(self) -> CppType:
        assert self.target is not None
        return self.target


VOID = CppType(Kind.VOID, "void", "void")
BOOL = CppType(Kind.BOOL, "bool", "bool", size=1)
LONG = CppType(Kind.INTEGER, "long", "long", size=8, signed=True)
SIZE = CppType(Kind.INTEGER, "unsigned long", "unsigned long", size=8)
INT128 = CppType(Kind.OTHER, "__int128", "__int128")
DOUBLE = CppType(Kind.REAL, "double", "double", size=8)
# Only the code unit of STRING, where `signed` is unused: the target and the flags decide whether `char` is signed.
_CHAR = CppType(Kind.CHARACTER, "char", "char", size=1)
STRING = CppType(
    Kind.RECORD, "std::basic_string<char>", "::std::string", template="std::basic_string", arguments=(_CHAR,)
)
VARIADIC = "..."
"""The `template` of a function type that takes C varargs."""


def instance_of(template: str, *arguments: CppType) -> CppType:
    name = f"{template}<{', '.join(each.name for each in arguments)}>"
    spelling = f"::{template}<{', '.join(each.spelling for each in arguments)}>"
    plain = tuple(replace(each, const=False) for each in arguments)
    return CppType(Kind.RECORD, name, spelling, template=template, arguments=plain)


@dataclass(frozen=True, slots=True)
class Location:
    file: str
    line: int


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Declaration:
    path: Path
    location: Location
    doc: str = ""

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def qualified_name(self) -> str:
        return "::".join(self.path)


@dataclass(frozen=True, slots=True)
class Default:
    written: str
    spelling: str | None  # valid in any scope; None if it names something inaccessible


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: CppType
    written_type: str = ""
    default: Default | None = None


class Role(Enum):
    FREE = auto()
    FRIEND = auto()  # declared only inside a class, so only its arguments can find it
    MACRO = auto()
    STATIC = auto()
    METHOD = auto()
    CONSTRUCTOR = auto()
    CONVERSION = auto()


@dataclass(frozen=True, slots=True)
class Expansion:
    """A call of a macro, and the list that declares the names in it."""

    parameters: str
    expression: str


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Function(Declaration):
    role: Role
    spelling: str  # what a call names
    parameters: tuple[Parameter, ...]
    result: CppType
    const: bool = False
    needs_rvalue: bool = False
    explicit: bool = False
    variadic: bool = False
    deleted: bool = False
    noexcept: bool = False
    weak: bool = False  # may be left undefined
    defaulted: bool = False
    copies: bool = False  # a copy constructor or copy assignment
    moves: bool = False
    lifetimebound: frozenset[int] = frozenset()  # the parameters that the result is declared to point into
    implicit: bool = False  # supplied by the compiler
    expansion: Expansion | None = None  # of a macro that `spelling` wraps in a lambda
    makes_temporaries: bool = False  # a macro, whose result may be a part of one
    any_numbers: frozenset[int] = frozenset()  # a macro's parameters that are long in one overload, double in another

    @property
    def signature(self) -> str:
        if self.expansion:  # its overloads are one declaration
            return f"{self.name}({', '.join(each.name for each in self.parameters)})"
        types = ", ".join(each.written_type or each.type.full_name for each in self.parameters)
        return f"{self.qualified_name}({types}){' const' * self.const}"


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Variable(Declaration):
    """A global or a static member."""

    spelling: str
    type: CppType


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Constant(Declaration):
    """A macro with a constant value. A list of integers has the type of an array."""

    type: CppType


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Field(Declaration):
    type: CppType
    bits: int | None = None
    default: Default | None = None
    direct: bool = True  # false for a member of an anonymous union or struct, or one from `using`


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Enumerator(Declaration):
    value: int


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Enumeration(Declaration):
    type: CppType
    mangled_name: str = ""
    scoped: bool
    members: tuple[Enumerator, ...]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class TypeAlias(Declaration):
    type: CppType


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class NameAlias(Declaration):
    target: Path


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class UsingNamespace(Declaration):
    """Makes the names of `target` visible in the namespace that holds this declaration."""

    target: Path


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class UsingEnum(Declaration):
    """Brings an enum's members into the scope that holds this declaration."""

    written: Path


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Template(Declaration):
    role: Role | None  # None for a class or an alias
    heading: str
    parameter_count: int = 0


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Namespace(Declaration):
    pass


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Unreadable(Declaration):
    """Something that has a name, but that the declarations can't describe."""

    reason: str


@dataclass(frozen=True, slots=True)
class BaseClass:
    type: CppType
    virtual: bool


@dataclass(frozen=True, slots=True)
class Virtual:
    function: Function
    owner: str  # the spelling of the class that has the final overrider
    pure: bool
    protected: bool
    reference: str  # its reference qualifier


@dataclass(frozen=True, slots=True)
class Range:
    """What `begin` and `end` offer."""

    const: bool
    element: CppType
    random_access: bool


@dataclass(frozen=True, slots=True)
class Traits:
    """The compiler's answers about a class."""

    default_constructible: bool = False
    copyable: bool = False
    copy_assignable: bool = False
    destructible: bool = False
    trivially_copyable: bool = False
    trivially_destructible: bool = False
    polymorphic: bool = False
    abstract: bool = False
    aggregate: bool = False
    hashable: bool = False
    sized: bool = False
    ranges: tuple[Range, ...] = ()


class Route(Enum):
    FUNCTION = auto()  # it is a std::function
    SHARE = auto()  # it is a shared_ptr
    MEMBER = auto()
    ELEMENTS = auto()
    OPTIONAL = auto()
    OWNED = auto()  # what a unique_ptr points to


@dataclass(frozen=True, slots=True)
class Holding:
    """A step from a value toward the std::functions and shared_ptrs in it, private ones too."""

    route: Route
    further: tuple[Holding, ...] = ()
    member: str = ""  # with its class, unless that is the standard library's


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Record(Declaration):
    """A class, struct or union, with its public members."""

    type: CppType
    mangled_name: str = ""
    complete: bool
    union: bool = False
    alignment: int = 1
    bases: tuple[BaseClass, ...] = ()
    standard_bases: tuple[str, ...] = ()  # its ancestors in the standard library, nearest first
    members: tuple[Declaration, ...] = ()
    virtuals: tuple[Virtual, ...] = ()  # inherited ones too
    private_virtuals: tuple[str, ...] = ()  # the names of those that aren't pure
    protected_constructors: tuple[Function, ...] = ()
    viewed: CppType | None = None  # the element, if it is only a pointer and a length
    holdings: tuple[Holding, ...] = ()
    may_store: bool = False  # has room for the address of something else, at any depth
    is_handle: bool = False  # has pointers that no destructor looks after
    move_only: bool = False  # has a member that can't be copied, whatever the traits claim
    hides_new: bool = False  # declares an operator new or delete that outsiders can't use
    declares_constructors: bool = False
    has_hidden_fields: bool = False  # in a base, or in an anonymous union or struct
    traits: Traits = field(default_factory=Traits)


@dataclass(frozen=True, slots=True)
class Instance:
    """What one entry of `instantiate` turned out to be."""

    request: str
    declaration: TypeAlias | Function
    owner: CppType | None = None  # of a method


@dataclass(frozen=True, slots=True)
class Declarations:
    members: tuple[Declaration, ...]  # of namespaces, with the records and enums of every scope
    instances: tuple[Instance, ...]
    files: tuple[str, ...]
    errors: tuple[str, ...]
    shadowed_members: frozenset[str]  # names of members that are also macros
    pruned: frozenset[str]  # the namespaces and classes whose members weren't read
    has_unit_state: bool  # two translation units would get two copies of something
