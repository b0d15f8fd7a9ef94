"""Writes wheels, source distributions and their metadata. The same input gives the same bytes."""

from __future__ import annotations

import base64
import csv
import gzip
import hashlib
import io
import os
import stat
import sysconfig
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packaging.tags import cpython_tags
from pathspec import GitIgnoreSpec

import ferrule
from ferrule.build.response_files import expand_response_files
from ferrule.errors import BuildError
from ferrule.options import combine
from ferrule.wheels.gitignore import IgnoreRules
from ferrule.wheels.packages import write_package
from ferrule.wheels.projects import Project, files_below

_DATE, _SECONDS = (2000, 1, 1, 0, 0, 0), 946684800
_OUTPUTS = ("/dist/", "/build/", "/wheelhouse/", "*.egg-info/", "/PKG-INFO")


def _tag() -> str:
    return str(next(cpython_tags(platforms=[sysconfig.get_platform().replace("-", "_")])))


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A build that fails leaves the earlier file as it was."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ferrule-", dir=target.parent) as folder:
        yield (draft := Path(folder, target.name))
        draft.replace(target)


def write_metadata(project: Project, root: Path) -> Path:
    metadata = project.metadata
    groups = {"console_scripts": metadata.scripts, "gui_scripts": metadata.gui_scripts, **metadata.entrypoints}
    entry_points = "".join(
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in groups.items()
        if entries
    )
    wheel = f"Wheel-Version: 1.0\nGenerator: ferrule {ferrule.__version__}\nRoot-Is-Purelib: false\nTag: {_tag()}\n"
    files = {
        "METADATA": bytes(metadata.as_rfc822()),
        "WHEEL": wheel.encode(),
        **({"entry_points.txt": entry_points.encode()} if entry_points else {}),
        **{f"licenses/{path}": Path(project.folder or "", path).read_bytes() for path in metadata.license_files or ()},
    }
    folder = root / f"{project.stem}.dist-info"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_wheel(project: Project, folder: Path, is_editable: bool = False) -> Path:
    target = folder / f"{project.stem}-{_tag()}.whl"
    with tempfile.TemporaryDirectory(prefix="ferrule-") as root:
        bundled_licenses = write_package(project, Path(root), is_editable)
        dist_info = write_metadata(project, Path(root))
        # METADATA has no License-File for these: it is static, and is prepared before the build that finds them.
        for name, content in bundled_licenses.items():
            license_file = dist_info / "licenses/bundled" / name
            license_file.parent.mkdir(parents=True, exist_ok=True)
            license_file.write_bytes(content)
        tops = Path(root, project.name), dist_info
        paths = (path for top in tops for path in sorted(top.rglob("*")) if path.is_file())
        with _draft_of(target) as draft:
            _write_zip(draft, paths, Path(root), f"{dist_info.name}/RECORD")
    return target


def _write_zip(target: Path, paths: Iterable[Path], root: Path, record_name: str) -> None:
    """Archives `paths` by their names relative to `root`, followed by the RECORD that lists them."""
    rows: list[tuple[str, str, int | str]] = []
    with ZipFile(target, "w") as archive:

        def add_entry(name: str, content: bytes, mode: int) -> None:
            entry = ZipInfo(name, _DATE)
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)

        for path in paths:
            name, content = path.relative_to(root).as_posix(), path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            rows.append((name, f"sha256={digest}", len(content)))
            add_entry(name, content, _mode(path))
        record = io.StringIO()
        csv.writer(record, lineterminator="\n").writerows([*rows, (record_name, "", "")])
        add_entry(record_name, record.getvalue().encode(), 0o644)


def write_sdist(project: Project, folder: Path) -> Path:
    target = folder / f"{project.stem}.tar.gz"
    files = {name: (path.read_bytes(), _mode(path)) for name, path in _source_files(project, folder).items()}
    # The pins come from the presets of whichever ferrule builds the wheel.
    dynamic_fields = ["Requires-Dist"] if "dependencies" in project.metadata.dynamic else []
    files["PKG-INFO"] = bytes(replace(project.metadata, dynamic_metadata=dynamic_fields).as_rfc822()), 0o644
    with (
        _draft_of(target) as draft,
        gzip.GzipFile(draft, "wb", mtime=_SECONDS) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for name, (content, mode) in sorted(files.items()):
            entry = tarfile.TarInfo(f"{project.stem}/{name}")
            entry.size, entry.mode, entry.mtime = len(content), mode, _SECONDS
            archive.addfile(entry, io.BytesIO(content))
    return target


def _source_files(project: Project, output: Path) -> dict[str, Path]:
    """What git wouldn't ignore, and whatever `pyproject.toml` names."""
    root, preset = project.folder, project.presets[-1]
    assert root is not None
    ignore_rules, build_outputs, output = IgnoreRules(root), GitIgnoreSpec.from_lines(_OUTPUTS), output.resolve()

    def is_excluded(path: Path) -> bool:
        name = path.relative_to(root).as_posix() + "/" * path.is_dir()
        return path == output or build_outputs.match_file(name) or ignore_rules.is_ignored(path)

    files = list(files_below(root, is_excluded))
    options = combine({"code": "", "flags": preset.flags, "own_flags": preset.own_flags})
    response_files: list[str] = []
    expand_response_files((*options["flags"], *options["own_flags"]), str(root), response_files)
    metadata = project.metadata
    metadata_files = [getattr(field, "file", None) for field in (metadata.readme, metadata.license)]
    metadata_files += ["pyproject.toml", *(metadata.license_files or ())]
    metadata_paths = [root / name for name in metadata_files if name]
    given: Any = (preset.headers, preset.sources, preset.include_dirs, preset.libraries, response_files, metadata_paths)
    for named in (Path(each) for paths in given for each in paths if Path(each).is_relative_to(root)):
        path = Path(os.path.normpath(named))
        if not path.is_relative_to(root):
            raise BuildError(f"an sdist can't hold {named.relative_to(root)}, which is outside the project's folder.")
        files += [path] * path.is_file()
    return {path.relative_to(root).as_posix(): path for path in files}
