"""Writes the table that `ferrule.runtime.table` reads: numbered records, in blocks that load on their own."""

from __future__ import annotations

import dataclasses
import marshal
import zlib
from array import array
from collections.abc import Mapping
from enum import IntEnum
from itertools import accumulate
from typing import Any

from ferrule.plan import bindings as b
from ferrule.runtime.table import RECORDS_PER_BLOCK, bucket_of, squeezed

_NAMES_PER_BUCKET = 256
# Roughly microseconds to make one. A namespace within the budget is filled at import.
_BUDGET = 1500
_COSTS: dict[type, int] = {b.Function: 10, b.Method: 10, b.Class: 50, b.Enum: 100, b.Namespace: 20}
_PARTS = (b.Overload, b.Base, b.Storage, b.Place, b.Overriding)  # written inside the record that has them


def table(bindings: b.Bindings, name: str, binding_rules: b.BindingRules, uses_threads: bool) -> bytes:
    return _Writer(bindings).write(name, binding_rules, uses_threads)


def packed(records: list[Any]) -> bytes:
    blocks = (records[i : i + RECORDS_PER_BLOCK] for i in range(0, len(records), RECORDS_PER_BLOCK))
    # Version 2 has no references between objects, which would make the bytes differ from run to run.
    blobs = [zlib.compress(marshal.dumps(block, 2)) for block in blocks]
    offsets = array("I", accumulate(map(len, blobs), initial=4 * (len(blobs) + 1)))
    return offsets.tobytes() + b"".join(blobs)


class _Writer:
    def __init__(self, bindings: b.Bindings) -> None:
        self._bindings = bindings
        self._numbers: dict[object, int] = {}
        self._records: list[Any] = [None]
        self._pending: list[Any] = []

    def write(self, name: str, binding_rules: b.BindingRules, uses_threads: bool) -> bytes:
        bindings = self._bindings
        root = self._encode(bindings.root)
        self._write_pending()
        mangled_names = self._buckets(bindings.mangled_names)
        types = self._buckets({name: b.TypeName(name) for name in bindings.shared_types})
        instances = self._buckets({squeezed(request): member for request, member in bindings.instances.items()})
        self._write_pending()
        self._records[0] = (
            name,
            binding_rules,
            uses_threads,
            root,
            mangled_names,
            types,
            instances,
            self._append_apart(dataclasses.astuple(bindings.report)),
        )
        return packed(self._records)

    def _write_pending(self) -> None:
        while self._pending:
            record = self._pending.pop()
            self._records[self._numbers[record]] = (type(record).__name__, *self._fields(record))

    def _append_apart(self, record: object) -> int:
        """Gives a large record a block of its own, so that reading others doesn't load it."""
        self._records += [None] * (-len(self._records) % RECORDS_PER_BLOCK)
        self._records += [record, *[None] * (RECORDS_PER_BLOCK - 1)]
        return len(self._records) - RECORDS_PER_BLOCK

    def _append(self, record: object) -> int:
        self._records.append(record)
        return len(self._records) - 1

    def _fields(self, record: Any) -> tuple[Any, ...]:
        if isinstance(record, b.Namespace):
            hidden = {name: each for name, each in record.members.items() if isinstance(each, b.Unavailable)}
            shown = {name: each for name, each in record.members.items() if name not in hidden}
            count = len(record.members)
            return (
                record.qualified_name,
                record.doc,
                self._is_plain(record),
                count,
                self._buckets(shown),
                self._buckets(hidden),
            )
        if isinstance(record, b.Converter):  # a tuple marks a record's number among plain integers
            return record.kind, tuple(
                each if isinstance(each, int | str) else (self._encode(each),) for each in record.arguments
            )
        return tuple(self._encode(getattr(record, name)) for name in record.__slots__)

    def _encode(self, value: Any) -> Any:
        if value is None or type(value) in (str, int, bool):
            return value
        if isinstance(value, tuple):
            return tuple(map(self._encode, value))
        if isinstance(value, IntEnum):
            return int(value)
        if isinstance(value, _PARTS):
            return self._fields(value)
        if isinstance(value, b.TypeName):
            value = self._bindings.types[value.name]
        if (number := self._numbers.get(value)) is None:
            number = self._numbers[value] = self._append(None)
            self._pending.append(value)
        return number

    def _buckets(self, members: Mapping[str, object]) -> tuple[int, ...]:
        buckets: list[dict[str, int]] = [{} for _ in range(len(members) // _NAMES_PER_BUCKET + 1)]
        for name, member in members.items():
            buckets[bucket_of(name, len(buckets))][name] = self._encode(member)
        return tuple(map(self._append if len(buckets) == 1 else self._append_apart, buckets))

    def _is_plain(self, namespace: b.Namespace) -> bool:
        """An ordinary module is the fastest to call through, but it can't be lazy, or guard a name."""
        members = namespace.members.values()
        if any(isinstance(each, b.Attribute | b.Unavailable | b.Adapter) for each in members):
            return False
        return sum(map(self._cost, members)) <= _BUDGET

    def _cost(self, member: object) -> int:
        if isinstance(member, b.TypeName):
            member = self._bindings.types[member.name]
        cost = _COSTS.get(type(member), 2)
        if isinstance(member, b.Class):
            return cost + 8 * len(member.members)
        if isinstance(member, b.Namespace):
            return cost + min(len(member.members) * 10, _BUDGET // 2)
        return cost + 4 * len(member.members) if isinstance(member, b.Enum) else cost
