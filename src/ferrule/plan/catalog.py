"""The classes and enums of a module: which are bound, what they are called, and how they are stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from ferrule.parse.declarations import (
    DEEPEST_INSTANCE,
    MOST_INSTANCES,
    CppType,
    Declaration,
    Enumeration,
    Field,
    Function,
    Kind,
    Namespace,
    Path,
    Record,
    Role,
    TypeAlias,
    Variable,
)
from ferrule.plan.bindings import Class, Thunk
from ferrule.plan.names import python_name
from ferrule.plan.rules import Rules
from ferrule.plan.thunks import Thunks, Unsupported

_LARGEST_INLINE = 64
_STRICTEST_INLINE_ALIGNMENT = 16
RULE_REASON = "a rule skips it"


def unsupported(type_: CppType) -> Unsupported:
    inner = type_
    while inner.target and not inner.excess:
        inner = inner.target
    if inner.template.startswith(("std::", "__")) and inner.template.endswith("iterator"):
        return Unsupported(f"Python couldn't tell when a {inner.name} is valid: iterate over the object instead")
    if inner.excess:
        return Unsupported(f"the type {inner.name} {inner.excess}")
    return Unsupported(f"the type {type_.full_name} isn't supported")


def is_small_and_plain(record: Record) -> bool:
    return (
        record.traits.trivially_copyable
        and record.traits.trivially_destructible
        and record.type.size <= _LARGEST_INLINE
        and record.alignment <= _STRICTEST_INLINE_ALIGNMENT
    )


def _stored_types(declarations: Sequence[Declaration]) -> set[str]:
    """The classes that a method or a constructor takes by pointer, or anything takes by smart pointer."""
    members = (member for each in declarations if isinstance(each, Record) for member in each.members)
    methods = (
        each for each in members if isinstance(each, Function) and not each.const and each.role is not Role.STATIC
    )
    types = (parameter.type for method in methods for parameter in method.parameters)
    stored = {type_.inner.name for type_ in types if type_.kind is Kind.POINTER and not type_.inner.const}
    for each in _with_members(declarations):
        taken = (
            [parameter.type for parameter in each.parameters]
            if isinstance(each, Function)
            else [each.type]
            if isinstance(each, Field)
            else []
        )
        stored.update(name for type_ in taken for name in _smartly_pointed(type_))
    return stored


def _with_members(declarations: Sequence[Declaration]) -> Iterator[Declaration]:
    for each in declarations:
        yield from (each, *each.members) if isinstance(each, Record) else (each,)


def _alias_key(type_: CppType) -> str:
    return type_.inner.name if type_.kind is Kind.POINTER else type_.name


def _smartly_pointed(type_: CppType) -> Iterator[str]:
    if type_.template.endswith("_ptr"):
        yield type_.arguments[0].name
    for part in (*type_.arguments, *filter(None, [type_.target])):
        yield from _smartly_pointed(part)


class Catalog:
    def __init__(
        self,
        declarations: Sequence[Declaration],
        rules: Rules,
        thunks: Thunks,
        converters: Mapping[str, str],
        inherited: Container[str],
    ) -> None:
        self.converters = converters  # a preset's: the adapter for each pattern of type names
        self.inherited = inherited  # the types that another module binds
        self.views: dict[str, CppType] = {}  # the containers that Python can hold a view of
        self.functions: dict[str, CppType] = {}
        aliases = (each for each in _with_members(declarations) if isinstance(each, TypeAlias))
        self._aliases = {_alias_key(each.type): each for each in sorted(aliases, key=lambda each: len(each.path))[::-1]}
        self.rules = rules
        self.thunks = thunks
        self.helpers: dict[str, Class] = {}  # classes that the plan needs, and no header declares
        self.entry_count = 0
        self._types = {
            each.type.name: each
            for each in declarations
            if isinstance(each, Record | Enumeration)
            and not each.type.python_type
            and not any(fnmatchcase(each.type.name, pattern) for pattern in converters)
        }
        self._scopes = {each.path: each for each in declarations if isinstance(each, Record | Namespace)}
        self._siblings: dict[Path, set[str]] = defaultdict(set)
        self._hiding: set[Path] = set()
        for declaration in declarations:
            members = declaration.members if isinstance(declaration, Record) else ()
            for each in (declaration, *members):
                self._siblings[each.path[:-1]].add(each.name)
                if isinstance(each, Function | Variable):
                    self._hiding.add(each.path)
        self._stored = _stored_types(declarations)
        self._adoptable: dict[Record, bool] = {}
        self._refusals: dict[str, str] = {}

    def check_rules(self, declaration: Declaration) -> None:
        if self.rules.of(declaration).get("skip"):
            raise Unsupported(RULE_REASON)
        for length in range(1, len(declaration.path)):
            scope = self._scopes.get(declaration.path[:length])
            if scope and self.rules.of(scope).get("skip"):
                raise Unsupported(f"a rule skips {scope.qualified_name}")

    def check_type(self, declaration: Record | Enumeration) -> None:
        name = declaration.type.name
        if name not in self._refusals:
            try:
                self.check_rules(declaration)
                if declaration.type.excess:
                    raise Unsupported(f"it {declaration.type.excess}")
                if isinstance(declaration, Enumeration) and not declaration.type.inner.size:
                    raise Unsupported(f"it is an enum of {declaration.type.inner.name}")
                if isinstance(declaration, Record) and declaration.complete:
                    self.size(declaration)
                self._refusals[name] = ""
            except Unsupported as error:
                self._refusals[name] = str(error)
        if self._refusals[name]:
            raise Unsupported(self._refusals[name])

    def declares(self, type_: CppType) -> bool:
        return type_.name in self._types

    def find(self, type_: CppType) -> Record | Enumeration:
        declaration = self._types.get(type_.name)
        if declaration is None:
            if type_.kind is Kind.RECORD and "<" in type_.name and not type_.name.startswith(("std::", "__")):
                raise Unsupported(
                    f"the type {type_.name} is an instance too far from any declaration, past the limit of "
                    f"{DEEPEST_INSTANCE} steps or {MOST_INSTANCES:,} instances: name it in instantiate"
                )
            raise unsupported(type_)
        try:
            self.check_type(declaration)
        except Unsupported as error:
            raise Unsupported(f"it needs {type_.name}, which was skipped because {error}") from None
        return declaration

    def record(self, type_: CppType) -> Record:
        found = self.find(type_)
        assert isinstance(found, Record)
        return found

    def look_up_enum(self, written: Path, scope: Path) -> Enumeration:
        for depth in reversed(range(len(scope) + 1)):
            for each in self._types.values():
                if isinstance(each, Enumeration) and each.path == scope[:depth] + written:
                    self.check_type(each)
                    return each
        raise Unsupported(f"{'::'.join(written)} isn't a bound enum")

    def is_bound(self, type_: CppType) -> bool:
        try:
            return bool(self.find(type_))
        except Unsupported:
            return False

    def bases(self, record: Record) -> Iterator[tuple[Record, bool]]:
        """The nearest bound ancestors, and whether each is virtual."""
        for base, virtual in self._declared_bases(record):
            if self.is_bound(base.type):
                yield base, virtual
            else:
                yield from ((further, virtual or beyond) for further, beyond in self.bases(base))

    def name(self, declaration: Declaration) -> str:
        if renamed := self.rules.of(declaration).get("rename"):
            return str(renamed)
        if isinstance(declaration, Record | Enumeration) and declaration.path in self._hiding:
            return f"{'struct' if isinstance(declaration, Record) else 'enum'}_{declaration.name}"
        return python_name(declaration.name, self._siblings[declaration.path[:-1]])

    def qualified_name(self, declaration: Declaration) -> str:
        path = declaration.path
        outer = (self._scopes.get(path[: i + 1]) for i in range(len(path) - 1))
        names = (self.name(scope) if scope else python_name(part) for scope, part in zip(outer, path, strict=False))
        return ".".join((*names, self.name(declaration)))

    def alias_of(self, function_type: str) -> str | None:
        alias = self._aliases.get(function_type)
        return self.qualified_name(alias) if alias else None

    def next_entry(self) -> int:
        self.entry_count += 1
        return self.entry_count - 1

    def is_inline(self, record: Record) -> bool:
        """Whether its values are stored inside their Python objects, where C++ could never delete one."""
        return is_small_and_plain(record) and not self._may_be_adopted(record)

    def _may_be_adopted(self, record: Record) -> bool:
        if record not in self._adoptable:
            self._adoptable[record] = record.type.name in self._stored or any(
                self._may_be_adopted(base) for base, _ in self._declared_bases(record)
            )
        return self._adoptable[record]

    def _declared_bases(self, record: Record) -> Iterator[tuple[Record, bool]]:
        found = ((self._types.get(base.type.name), base.virtual) for base in record.bases)
        return ((base, virtual) for base, virtual in found if isinstance(base, Record))

    def size(self, record: Record) -> Thunk:
        type_ = record.type.spelling
        return self.thunks.fact(f"fr_checked_size<{type_}>()" if self.is_inline(record) else f"sizeof({type_})")

    def destroy(self, record: Record) -> Thunk | None:
        """Raises if Python can't own one. An inline value needs no destructor."""
        if not record.complete:
            raise Unsupported(f"{record.type.name} is an incomplete type")
        if not record.traits.destructible:
            raise Unsupported(f"{record.type.name} has no public destructor")
        if self.is_inline(record):
            return None
        try:
            return self.thunks.function(f"{'::' * record.hides_new}delete ({record.type.spelling}*)fr_s[1].fr_ptr;")
        except Unsupported as error:
            raise Unsupported(f"{record.type.name} can't be destroyed: {error}") from None
