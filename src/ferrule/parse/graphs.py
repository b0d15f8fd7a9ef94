"""Walks over types and macros, which can nest deeper than Python's stack, share their parts, and form cycles."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

Node = TypeVar("Node")


class Search(Generic[Node]):
    """Does a node lead to one that is sought? `step` gives a node's own verdict, or else its parts."""

    def __init__(self, step: Callable[[Node], bool | Iterable[Node]], key: Callable[[Node], Hashable]) -> None:
        self._step, self._key = step, key
        self._known: dict[Hashable, bool] = {}

    def __call__(self, root: Node) -> bool:
        seen: set[Hashable] = set()
        path: list[Hashable] = []
        pending = [iter([root])]
        while pending:
            node = next(pending[-1], None)
            if node is None:
                del pending[-1], path[-1:]
            elif (key := self._key(node)) not in seen:
                seen.add(key)
                found = self._known[key] if key in self._known else self._step(node)
                if found is True:
                    self._known.update(dict.fromkeys([*path, key], True))
                    return True
                if found is not False:
                    path.append(key)
                    pending.append(iter(found))
        self._known.update(dict.fromkeys(seen, False))
        return False


class Extent(NamedTuple):
    depth: int  # the levels below it
    size: int  # its nodes, if shared ones were written out each time


class Measure(Generic[Node]):
    """Gives a node's extent, in a time that depends only on how many distinct nodes it has."""

    def __init__(self, parts: Callable[[Node], Iterable[Node]], key: Callable[[Node], Hashable]) -> None:
        self._parts, self._key = parts, key
        self._known: dict[Hashable, Extent] = {}

    def __call__(self, root: Node) -> Extent:
        known = self._known
        pending: list[tuple[Node, list[Node] | None]] = [(root, None)]
        while pending:
            node, parts = pending.pop()
            key = self._key(node)
            if parts is not None:
                below = [known[self._key(part)] for part in parts]
                known[key] = Extent(1 + max(each.depth for each in below), 1 + sum(each.size for each in below))
            elif key not in known:
                known[key] = Extent(0, 1)  # a leaf's, which is also where a cycle ends
                if parts := list(self._parts(node)):
                    pending += [(node, parts), *((part, None) for part in parts)]
        return known[self._key(root)]
