"""What a project's own `__init__.py` adds to the package, as far as reading it tells."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import decode_source, resolve_name
from pathlib import Path
from symtable import symtable
from typing import Any, NamedTuple

from ferrule.errors import BuildError
from ferrule.runtime.packages import HIDDEN, OWN_INIT
from ferrule.stubs.records import Exports

Source = tuple[str, str] | None
"""The module that a name is imported from, and its name there. None if it is defined in place."""

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_INNER_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FALSE_ON_IMPORT = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")


class Own(NamedTuple):
    exports: Exports
    kept: list[str]  # the C++ names that the runtime must keep from the globals
    rewritten: dict[Path, bytes]  # the files that go into the wheel with a change


def read_own(package: str, files: Mapping[str, Path], records: list[Any]) -> Own:
    """`files` are its own, by their paths in it, and `records` its table's."""
    reader = _Reader(package, files, records)
    init, bound = reader.module(package), reader.cpp_members(package)
    names = {name: found for name, found in (init.names if init else {}).items() if not reader.is_cpp(name)}
    variables = sorted(name for name, record in bound.items() if record[0] == "Attribute")
    _check_modules(package, files, bound, reader.imported)
    if not init:
        return Own(Exports(), [], {})
    if clashes := sorted({*names, *_assigned_globals(files["__init__.py"])}.intersection(variables)):
        raise BuildError(
            f"{files['__init__.py']} defines {clashes[0]}, which is a C++ variable. "
            f"To set that, write `import {package}` and `{package}.{clashes[0]} = ...`."
        )
    sources = {name: (".", name) for name in sorted(reader.imported & bound.keys()) if not reader.is_cpp(name)}
    for name, found in names.items():
        is_ours = any(each is None or each[0].partition(".")[0] == package for each in found)
        is_private = name.startswith("_") and not name.endswith("__")
        if name in (init.listed or ()) or name in bound or (name != "__all__" and not is_private and is_ours):
            # Checkers wouldn't take a name from the file that only imports it.
            only = next(iter(found)) if len(found) == 1 else None
            sources[name] = only if only and only[0] else (f".{OWN_INIT}", name)
    hidden = frozenset(sources.keys() & bound.keys())
    listed = None if init.listed is None else tuple(dict.fromkeys(init.listed))
    rewritten = {file: _rewritten(file, aliases, hidden) for file, aliases in reader.cpp_imports.items()}
    return Own(Exports((), sources, tuple(init.stars), listed, hidden), [*variables, *sorted(hidden)], rewritten)


def _check_modules(package: str, files: Mapping[str, Path], bound: Mapping[str, Any], imported: set[str]) -> None:
    """Importing a module assigns it to the package, so a name that it shares would change its meaning then."""
    for path, file in files.items():
        name = path.partition("/")[0].removesuffix(".py")
        kind = bound[name][0] if name in bound and path.endswith(".py") else None
        if kind == "Attribute":
            raise BuildError(f"{file} has the name of a C++ variable. Rename it, or rename the variable by a rule.")
        if kind not in (None, "Namespace") and name not in imported:
            raise BuildError(
                f"importing {file} would replace the C++ {name}. Rename one of them, "
                f"or write `import {package}.{name}` in __init__.py, so that it always does."
            )


def _assigned_globals(file: Path) -> Iterator[str]:
    """By a `global` statement, at any depth."""
    try:
        scopes = symtable(decode_source(file.read_bytes()), str(file), "exec").get_children()
    except SyntaxError as error:
        raise BuildError(f"{file}:{error.lineno}: {error.msg}") from None
    for scope in scopes:
        scopes += scope.get_children()
        for each in scope.get_symbols():
            if each.is_declared_global() and (each.is_assigned() or each.is_imported()):
                yield each.get_name()


def _rewritten(file: Path, aliases: list[ast.alias], hidden: frozenset[str]) -> bytes:
    """To a checker a name has one meaning, so these imports of C++ names would give what later hides them."""
    lines = file.read_bytes().splitlines(keepends=True)
    for each in reversed(aliases):
        line, column = lines[each.lineno - 1], each.col_offset
        if each.name in hidden and line.startswith(each.name.encode(), column):  # columns are those of UTF-8
            added = HIDDEN if each.asname else f"{HIDDEN}{each.name} as "
            lines[each.lineno - 1] = line[:column] + added.encode() + line[column:]
    return b"".join(lines)


class _Reader:
    def __init__(self, package: str, files: Mapping[str, Path], records: list[Any]) -> None:
        self._package, self._files, self._records = package, files, records
        self._modules: dict[str, _Module] = {}
        self._bound = self.cpp_members(package)
        self.imported: set[str] = set()  # the package's modules, so far
        self.cpp_imports: dict[Path, list[ast.alias]] = {}  # those that run before anything hides the name

    def is_cpp(self, name: str) -> bool:
        """Whether that attribute of the package is still the C++ one, at this point of its import."""
        if name not in self._bound or (name in self.imported and self._bound[name][0] != "Namespace"):
            return False
        init = self._modules.get(self._package)
        return not init or init.names.get(name, set()) <= {(self._package, name)}

    def follow(self, module: str) -> None:
        """Reads what importing it would run."""
        top, *parts = module.split(".")
        if top == self._package and parts:
            for count in range(len(parts)):
                self.module(".".join([top, *parts[: count + 1]]))
            self.imported.add(parts[0])

    def follow_name(self, module: str, alias: ast.alias, file: Path) -> None:
        if module != self._package or alias.name not in self._bound:
            self.follow(f"{module}.{alias.name}")
        elif self.is_cpp(alias.name):
            self.cpp_imports.setdefault(file, []).append(alias)

    def module(self, name: str) -> _Module | None:
        """One of the project's own."""
        top, *parts = name.split(".")
        if top != self._package:
            return None
        paths = "/".join([*parts, "__init__.py"]), "/".join(parts) + ".py"
        if name not in self._modules and (path := next((each for each in paths if each in self._files), None)):
            file = self._files[path]
            # Noted before it is read, since imports can lead back to it.
            self._modules[name] = _Module(self, file, name if path == paths[0] else name.rpartition(".")[0])
            try:
                self._modules[name].read(ast.parse(file.read_bytes(), file).body)
            except SyntaxError as error:
                raise BuildError(f"{file}:{error.lineno}: {error.msg}") from None
            except ImportError as error:
                raise BuildError(f"{file}: {error}") from None
        return self._modules.get(name)

    def cpp_members(self, module: str) -> dict[str, Any]:
        records = self._records
        members = {self._package: records[records[0][3]]}
        for part in module.split("."):
            match members.get(part):
                case "Namespace", *_, shown, _:
                    members = {name: records[number] for bucket in shown for name, number in records[bucket].items()}
                case _:
                    return {}
        return members

    def everything_in(self, module: str) -> list[str] | None:
        """What `import *` gives, or None if that isn't known."""
        own, bound = self.module(module), self.cpp_members(module)
        if own and own.listed is not None and module != self._package:
            return own.listed
        if own and module != self._package:
            return [name for name in own.names if not name.startswith("_")]
        return sorted(bound) if own or bound else None


class _Module:
    def __init__(self, reader: _Reader, file: Path, package: str) -> None:
        self._reader, self._file, self._package = reader, file, package
        self.names: dict[str, set[Source]] = {}
        self.stars: list[str] = []
        self.listed: list[str] | None = None  # its `__all__`

    def read(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self._read_all(node)
            match node:
                case _ if isinstance(node, _DEFINITIONS):
                    self._bind(node.name, None)
                case ast.Name(name, ast.Store()) | ast.MatchAs(_, str(name)) | ast.MatchStar(str(name)):
                    self._bind(name, None)
                case ast.Name(name, ast.Del()):
                    self.names.pop(name, None)
                case ast.Import(aliases):
                    for each in aliases:
                        self._reader.follow(each.name)
                        parent, _, last = each.name.rpartition(".")
                        source = (parent, last) if each.asname else ("", each.name.partition(".")[0])
                        self._bind(each.asname or source[1], source)
                case ast.ImportFrom(module, aliases, level):
                    self._import(resolve_name("." * level + (module or ""), self._package), aliases)
                case ast.If(test, _, otherwise) if ast.unparse(test) in _FALSE_ON_IMPORT:
                    self.read(otherwise)
                case ast.AnnAssign(value=None):
                    pass
                case _ if not isinstance(node, _INNER_SCOPES):
                    self.read(ast.iter_child_nodes(node))

    def _bind(self, name: str, source: Source) -> None:
        self.names.setdefault(name, set()).add(source)

    def _import(self, module: str, aliases: list[ast.alias]) -> None:
        self._reader.follow(module)
        if aliases[0].name != "*":
            for each in aliases:
                self._reader.follow_name(module, each, self._file)
                self._bind(each.asname or each.name, (module, each.name))
        elif (names := self._reader.everything_in(module)) is None:
            self.stars.append(module)
        else:
            own = self._reader.module(module)
            for name in names:
                # What a file without `__all__` imported is traced to where it is from.
                for source in own.names.get(name, {None}) if own and own.listed is None else {None}:
                    self._bind(name, source or (module, name))

    def _read_all(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Name("__all__")], value) | ast.AnnAssign(ast.Name("__all__"), _, ast.expr() as value):
                self.listed = list(self._strings(value))
            case ast.AugAssign(ast.Name("__all__") as old, _, value):
                self.listed = [*self._strings(old), *self._strings(value)]
            case ast.Call(ast.Attribute(ast.Name("__all__") as old, "extend" | "append"), [value]):
                self.listed = [*self._strings(old), *self._strings(value)]
            case ast.Call(ast.Attribute(ast.Name("__all__") as old, "remove"), [ast.Constant(name)]):
                self.listed = [each for each in self._strings(old) if each != name]

    def _strings(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Constant(str(text)):
                yield text
            case ast.Name("__all__") if self.listed is not None:
                yield from self.listed
            case ast.Name("__all__"):
                yield from sorted(self._reader.cpp_members(self._package))
            case ast.Attribute(ast.Name(name), "__all__"):
                for source in filter(None, self.names.get(name, ())):
                    yield from self._reader.everything_in(".".join(source)) or ()
            case ast.List(items) | ast.Tuple(items):
                yield from (text for each in items for text in self._strings(each))
            case ast.Starred(value):
                yield from self._strings(value)
            case ast.BinOp(left, ast.Add(), right):
                yield from (*self._strings(left), *self._strings(right))
            case _:  # only running it would tell
                names = {*self._reader.cpp_members(self._package), *self.names}
                yield from sorted(name for name in names if not name.startswith("_"))
