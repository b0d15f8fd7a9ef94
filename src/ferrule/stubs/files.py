"""The text of one namespace's stub, and how a name is spelled there so that no C++ name hides it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ferrule.stubs.records import Exports

NOTICE = "# Written by ferrule, from the module's table.\n"
# C++ allows what these forbid: overloads that Python's types can't tell apart, and members that hide a base's.
_LENIENCE = (
    '# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, assignment, unused-ignore"\n'
    "# pyright: reportOverlappingOverload=false, reportIncompatibleMethodOverride=false\n"
    "# pyright: reportIncompatibleVariableOverride=false, reportAssignmentType=false\n"
)
_REFERENCE = re.compile("\0([^:\0]*):([^\0]*)\0")
_MOST_LINES = 12_000  # pyright gives up on a module with too many statements
RUNTIME = ""


def reference(module: str, path: str) -> str:
    """Stands for a name until its scope is known."""
    return f"\0{module}:{path}\0"


def typing(name: str) -> str:
    return reference("typing", name)


def builtin(name: str) -> str:
    return reference("builtins", name)


ANY = typing("Any")


def docstring(text: str) -> list[str]:
    lines = [
        "".join(each if each.isprintable() and each != "\\" else ascii(each)[1:-1] for each in line)
        if "\\" in line or not line.isprintable()
        else line
        for line in text.strip().split("\n")
    ]
    body = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(lines))
    body = body.replace("\n# mypy:", "\n\\x23 mypy:")  # mypy obeys such a line even inside a string
    return ('"""' + body + "\n" * (len(lines) > 1) + '"""').split("\n") if body else []


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else line for line in lines]


@dataclass
class Block:
    """One name's definition."""

    lines: list[str]
    needs: set[str] = field(default_factory=set)  # the names beside it that must come first, as its bases do


def in_order(blocks: Mapping[str, Block]) -> list[str]:
    """Checkers take any order, but pdoc runs the stub."""
    lines: list[str] = []
    done: set[str] = set()

    def add(name: str) -> None:
        if name in blocks and name not in done:
            done.add(name)
            for needed in sorted(blocks[name].needs):
                add(needed)
            lines.extend(blocks[name].lines)

    for name in blocks:
        add(name)
    return lines


class StubFile:
    def __init__(self, module: str, doc: str, names: Collection[str], runtime: str, exports: Exports) -> None:
        self.module, self._doc, self._runtime, self._exports = module, doc, runtime, exports
        self.exported = {name: (".", name) for name in exports.modules} | dict(exports.sources)
        self._public = {*names, *exports.public()}
        self.names = {*names, *self.exported, *map(exports.name_of, exports.hidden)}
        self.blocks: dict[str, Block] = {}
        self._imported: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self.parts: list[StubFile] = []
        self.namespace = module  # which a part belongs to
        self._length = 0

    def add(self, name: str, write: Callable[[StubFile], Block]) -> None:
        """Puts a definition here, or once this is full in a part that it imports."""
        file = self.parts[-1] if self.parts else self
        if file._length > _MOST_LINES:
            file = StubFile(f"{self.module}._part{len(self.parts) + 1}", "", (), self._runtime, Exports())
            self.parts.append(file)
            file.namespace, file.names = self.module, set(self.names)
        file.blocks[name] = write(file)
        file._length += len(file.blocks[name].lines)
        if file is not self and name in self._public:
            file._public.add(name)
        elif file is not self:
            self.blocks[name] = Block([f"from {file.module} import {name} as {name}"])

    def stand_in(self) -> str:
        """A module for a part's stub, since stubtest expects one."""
        forward = "    return getattr(sys.modules[__package__], name)"
        return f"{NOTICE}import sys\n\n__all__ = {sorted(self._public)}\n\n\ndef __getattr__(name):\n{forward}\n"

    def spell(self, lines: list[str], hidden: Collection[str] = ()) -> list[str]:
        """`hidden` are the names in the classes around the lines."""
        return [_REFERENCE.sub(lambda found: self._spell(found[1], found[2], hidden), line) for line in lines]

    def _spell(self, module: str, path: str, hidden: Collection[str]) -> str:
        head = path.partition(".")[0]
        is_library = module == RUNTIME or module.partition(".")[0] in sys.stdlib_module_names
        module = module or self._runtime
        if head not in hidden:
            if module == self.module or (module == "builtins" and head not in self.names):
                return path
            is_free = is_library and head[0] != "_" and head not in self.names
            if is_free and self._imported.setdefault(head, module) == module:
                return path
        if module not in self._aliases:
            self._aliases[module] = self.private_name(module.replace(".", "_"))
        return f"{self._aliases[module]}.{path}"

    def private_name(self, wanted: str) -> str:
        name = f"_{wanted.lstrip('_')}_"
        while name in self.names:
            name += "x"
        self.names.add(name)
        return name

    def text(self) -> str:
        listed = self._exports.listed
        lines = [
            *docstring(self._doc),
            "from __future__ import annotations",
            "",
            *(f"import {module} as {alias}" for module, alias in sorted(self._aliases.items())),
            *sorted(f"from {module} import {name}" for name, module in self._imported.items()),
            *(f"from {part.module} import *" for part in self.parts),
            *(f"from {source} import *" for source in self._exports.stars),
            *(f"from {source} import {original} as {name}" for name, (source, original) in self.exported.items()),
            "",
            "__all__ = [",
            *(f"    {name!r}," for name in sorted(self._public if listed is None else listed)),
            "]",
            "",
            *in_order(self.blocks),
        ]
        return NOTICE + _LENIENCE + "\n".join(lines) + "\n"
