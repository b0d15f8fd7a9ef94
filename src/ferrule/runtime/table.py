"""Reads a module's table a block at a time, so that opening it costs the same at any size.

The file is an array of offsets, then blocks of records, marshalled and compressed. A record has the fields of
its class in `ferrule.plan.bindings`, after the class's name, with a record's number in place of each record.
"""

from __future__ import annotations

import marshal
import mmap
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIBRARY_FILE = "module.so"
TABLE_FILE = "table"
RECORDS_PER_BLOCK = 32


def bucket_of(name: str, count: int) -> int:
    return zlib.crc32(name.encode(errors="surrogatepass")) % count


class Table:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self._bytes = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        self._offsets = self._bytes[: self._bytes[:4].cast("I")[0]].cast("I")
        self._blocks: dict[int, list[Any]] = {}

    def __getitem__(self, number: int) -> Any:
        block, place = divmod(number, RECORDS_PER_BLOCK)
        return (self._blocks.get(block) or self._block(block))[place]

    def _block(self, block: int) -> list[Any]:
        if block not in self._blocks:
            packed = self._bytes[self._offsets[block] : self._offsets[block + 1]]
            self._blocks[block] = marshal.loads(zlib.decompress(packed))
        return self._blocks[block]

    def records(self) -> list[Any]:
        return [record for block in range(len(self._offsets) - 1) for record in self._block(block)]

    def find(self, buckets: tuple[int, ...], name: str) -> int | None:
        number: int | None = self[buckets[bucket_of(name, len(buckets))]].get(name)
        return number

    def items(self, buckets: tuple[int, ...]) -> list[tuple[str, int]]:
        return [item for bucket in buckets for item in self[bucket].items()]


def squeezed(cpp: str) -> str:
    return "".join(cpp.split())


def type_names(table: Table) -> list[str]:
    return [name for name, _ in table.items(table[0][5])]


def index_name(depth: int) -> str:
    """A module is linked against those it inherits from, so each level needs a name of its own."""
    return f"ferrule_index{depth}"
