"""Type stubs, made from a module's table so that they can't disagree with it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ferrule.errors import BuildError
from ferrule.runtime.modules import Module
from ferrule.stubs.files import NOTICE, StubFile
from ferrule.stubs.members import Members
from ferrule.stubs.records import Level, is_name


def stub_files(levels: Sequence[Level], runtime: str) -> dict[str, str]:
    """The text for each path. Each level inherits from the next, and `runtime` is where `Pointer` is imported from."""
    files = {
        module: StubFile(module, namespace.doc, namespace.members, runtime, level.extra_imports(module))
        for level in levels
        for module, namespace in level.namespaces.items()
    }
    Members(files, levels).write()
    parts = {part.module.replace(".", "/"): part for file in files.values() for part in file.parts}
    return {
        **{f"{file.module.replace('.', '/')}/__init__.pyi": file.text() for file in files.values()},
        **{f"{path}.pyi": part.text() for path, part in parts.items()},
        **{f"{path}.py": part.stand_in() for path, part in parts.items()},
    }


def _levels_of(module: Module) -> list[Level]:
    if not is_name(module.name):
        raise BuildError(f"stubs can't be named {module.name!r}, which isn't a Python name. Choose one with --name.")
    bases = _levels_of(module.base) if module.base else []
    if any(base.package == module.name for base in bases):
        raise BuildError(f"the module has the name of its base, {module.name}. Choose another with --name.")
    return [Level(module.name, module.table, next(iter(bases), None), module.helpers), *bases]


def save_stubs(module: Module, folder: Path) -> None:
    """For a module from `load`, and those it inherits from. Replaces the stubs of an earlier run, and no other file."""
    written = stub_files(_levels_of(module), "ferrule.runtime.public")
    files = {name: text for name, text in written.items() if name.endswith(".pyi")}
    packages = {folder / Path(name).parts[0] for name in files}
    present = {path for package in packages for path in package.rglob("*.pyi")}
    generated = {path for path in present if path.read_bytes().startswith(NOTICE.encode())}
    if foreign := sorted({folder / name for name in files} & (present - generated)):
        raise BuildError(f"{foreign[0]} wasn't written by ferrule. Move it, or choose another folder or --name.")
    for path in generated:
        path.unlink()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
