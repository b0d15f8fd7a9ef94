"""What the crossings of compound types share: their parts, and the boxes that hold their values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan import crossings
from ferrule.plan.bindings import Class, Converter, Storage, ThunkAddress, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import containers, text
from ferrule.plan.crossings.model import HOLE, Argument, Passing, Pointing, Result
from ferrule.plan.thunks import Unsupported

_POINTING_INSIDE = (Passing.POINTER, Passing.VIEW, Passing.POINTERS_INSIDE, Passing.CALLBACK)


def last_number(type_: CppType) -> int | None:
    """The last template argument, if it is a number."""
    found = re.search(r", (\d+)\w*>$", type_.name)
    return int(found[1]) if found else None


def composite(kind: str, children: Sequence[Converter], length: int = -1, number: CppType | None = None) -> Converter:
    """A list of `number`s crosses as a C array."""
    code = "\0" if number is None else "f" if number.kind is Kind.REAL else "i" if number.signed else "u"
    return Converter("composite", (kind, length, ord(code), number.size if number else 0, *children))


def part_argument(type_: CppType, catalog: Catalog) -> Argument:
    found = crossings.argument(replace(type_, const=False), catalog)
    if found.passing is Passing.TAKEN:
        raise Unsupported(f"Python can't give up the objects for a {type_.name} inside another value")
    # Other code can run before the whole is complete, so a buffer has to stay locked.
    return found.lasting() if found.lasting else found


def part_result(type_: CppType, catalog: Catalog) -> Result:
    return crossings.result(replace(type_, const=False), catalog)


def passing_of(parts: Sequence[Argument]) -> Passing:
    if any(part.passing in _POINTING_INSIDE for part in parts):
        return Passing.POINTERS_INSIDE
    return Passing.COPY_WITH_POINTERS if any(part.passing is not Passing.COPY for part in parts) else Passing.COPY


def packed(child: int, part: Result, expression: str, builder: str = "fr_to") -> str:
    return f"FR_PART({builder}, {child}) {{ {part.pack.replace(HOLE, expression)} }}"


def spanning(form: str, pointer: str, length: str) -> str:
    """Fills the two empty braces of `form`, whose other braces are C++'s."""
    return form.replace("{}", pointer, 1).replace("{}", length, 1)


def moved_or_copied(expression: str) -> str:
    return f"fr_like<fr_V>::fr_part({expression})"


def collected(converter: Converter, annotation: str, body: str, parts: Sequence[Result], catalog: Catalog) -> Result:
    """`body` hands the parts of `fr_v` to `fr_to`."""
    helper = catalog.thunks.helper(
        "template <class fr_V> void fr_this(fr_slot* fr_s, fr_V&& fr_v) "
        f"{{ auto* fr_to = (fr_builder*)fr_s->fr_ptr; {body} }}"
    )
    points = any(part.pointing is not Pointing.NOTHING for part in parts)
    return Result(converter, annotation, f"{helper}(fr_s, @);", Pointing.HANDLE if points else Pointing.NOTHING)


def box_name(type_: CppType) -> str:
    """Python can hold a container or a string. Any other box must not be mistaken for the class of its contents."""
    return type_.name if containers.container_of(type_) or text.unit_of(type_) else f"box of {type_.name}"


def box_class(type_: CppType, catalog: Catalog) -> TypeName:
    """The class of a C++ variable that Python owns."""
    name = box_name(type_)
    if name not in catalog.helpers:
        destroy = catalog.thunks.function(f"delete ({type_.spelling}*)fr_s[1].fr_ptr;")
        storage = Storage(size=catalog.thunks.fact(f"sizeof({type_.spelling})"), destroy=destroy)
        catalog.helpers[name] = Class(name.replace(".", "…"), name, storage=storage)
    return TypeName(name)


def box(type_: CppType, contents: Argument, catalog: Catalog, result: Result | None = None) -> Converter:
    """Makes a C++ variable for the call. With a `result`, C++ may change it, and it is read back."""
    thunks, spelling = catalog.thunks, f"fr_same<{type_.spelling}>"
    value = contents.unpack.replace(HOLE, "fr_s[1]")
    make = ThunkAddress(thunks.function(f"fr_s->fr_ptr = new {spelling}({value});"))
    arguments = (box_class(type_, catalog), contents.converter, make, contents.passing is not Passing.COPY)
    if result is None:
        return Converter("box", arguments)
    empty = thunks.function(f"fr_s->fr_ptr = new {spelling}();")
    variable = f"*({spelling}*)fr_s[1].fr_ptr"
    read = thunks.function(result.pack.replace(HOLE, f"static_cast<{spelling}&&>({variable})"))
    return Converter("box", (*arguments, result.converter, ThunkAddress(empty), ThunkAddress(read)))


def lasting(type_: CppType, plain: Argument, catalog: Catalog) -> Argument:
    """For a const reference to a temporary that something may keep: it can be made to outlive the call."""
    if type_.kind is not Kind.REFERENCE:
        return plain
    value = replace(type_.inner, const=False)

    def boxed() -> Argument:
        converter = box(value, plain, catalog)
        return Argument(converter, plain.annotation, f"*({type_.inner.full_spelling}*)@.fr_ptr", Passing.TEMPORARY)

    return replace(plain, passing=Passing.TEMPORARY, lasting=boxed) if plain.passing is Passing.COPY else plain
