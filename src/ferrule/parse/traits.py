"""What only the compiler can say about a class."""

from __future__ import annotations

from ferrule.parse.declarations import Range, Record, Traits
from ferrule.parse.probes import Probes

_QUESTIONS = {
    "default_constructible": "__is_constructible(T)",
    "copyable": "__is_constructible(T, T const&)",
    "copy_assignable": "__is_assignable(T&, T const&)",
    "destructible": "__is_destructible(T)",
    "trivially_copyable": "__is_trivially_copyable(T)",
    "trivially_destructible": "__is_trivially_destructible(T)",
    "polymorphic": "__is_polymorphic(T)",
    "abstract": "__is_abstract(T)",
    "aggregate": "__is_aggregate(T)",
}


class TraitsQuestion:
    def __init__(self, record: Record, probes: Probes) -> None:
        self._probes = probes
        self._denied = ("copyable", "copy_assignable") if record.move_only else ()
        type_ = record.type.spelling
        bits = (f"{question.replace('T', type_)} << {i}" for i, question in enumerate(_QUESTIONS.values()))
        self._bits = probes.ask_number(" | ".join(bits))
        self._hash = probes.ask_type(f"::std::hash<{type_}>()(fr_declval<{type_} const&>())")
        self._size = probes.ask_type(f"fr_declval<{type_}&>().size() % 2")
        self._ranges: list[tuple[bool, int, int]] = []
        # `begin` and `end` may be inherited.
        if record.bases or record.standard_bases or any(member.name == "begin" for member in record.members):
            for const in (False, True):
                subject = f"fr_declval<{type_}{' const' * const}&>()"
                element = probes.ask_type(f"{subject}.end(), *{subject}.begin()")
                self._ranges.append((const, element, probes.ask_type(f"{subject}.end() - {subject}.begin()")))

    def answer(self) -> Traits:
        probes = self._probes
        bits = probes.number(self._bits)
        return Traits(
            **{name: bool(bits >> i & 1) and name not in self._denied for i, name in enumerate(_QUESTIONS)},
            hashable=probes.compiled(self._hash),
            sized=probes.compiled(self._size),
            ranges=tuple(
                Range(const, type_, probes.compiled(distance))
                for const, element, distance in self._ranges
                if (type_ := probes.type(element))
            ),
        )
