"""Builds an entry. The manifest is renamed into place last, so a build that stops early was never there."""

from __future__ import annotations

import hashlib
import marshal
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape, glob

from filelock import FileLock

from ferrule.build.earlier import Earlier, saved_files
from ferrule.cache.entries import (
    MANIFEST,
    PACKAGE,
    PATH_LOOKUP,
    Entry,
    Stamp,
    changed_among,
    digest_of,
    read_manifest,
    stamp_of,
)
from ferrule.errors import BuildError
from ferrule.options import PRECOMPILED_FILE
from ferrule.progress import Progress, show_progress
from ferrule.runtime.table import LIBRARY_FILE, TABLE_FILE

_LARGEST_DIGESTED = 1 << 20
_NEVER: Stamp = "never"


def lock_of(folder: str) -> FileLock:
    return FileLock(f"{folder}.lock", mode=0o600)


@contextmanager
def locked_build(entry: Entry) -> Iterator[str]:
    """Gives the folder of a current build, which no other process replaces meanwhile."""
    root = os.path.dirname(entry.folder)
    try:
        os.makedirs(root, 0o700, exist_ok=True)
        with show_progress(entry.options["name"]) as progress:
            progress.step("Waiting for another build")
            lock = lock_of(entry.folder).acquire()
            try:
                os.makedirs(entry.folder, 0o700, exist_ok=True)
                entry.check_private()
                folder = entry.current_build() or _build(entry, progress)
            except BaseException:
                lock.lock.release()
                raise
    except OSError as error:
        raise BuildError(
            f"can't write to the cache at {root}: {error.strerror or error}. "
            "Make room there, or set FERRULE_CACHE to another folder."
        ) from None
    with lock:
        yield folder


def _build(entry: Entry, progress: Progress) -> str:
    from ferrule.build.precompiled import FILES
    from ferrule.pipeline import generate

    folder = tempfile.mkdtemp(prefix="build-", dir=entry.folder)
    try:
        started = os.stat(folder).st_ctime_ns
        paths = generate(entry.options, entry.compiler, folder, progress, _last_build(entry))
        kept = [LIBRARY_FILE, TABLE_FILE, *(FILES if os.path.exists(os.path.join(folder, PRECOMPILED_FILE)) else ())]
        _remove_all_but(folder, *kept, *saved_files(folder))
        files = [_describe(path, started) for path in sorted({*paths, *_own_files()})]
        for path in [each.path for each in os.scandir(folder)]:
            os.chmod(path, 0o600)
            _sync(path)
            files.append((path, stamp_of(path), digest_of(path) if path.endswith((LIBRARY_FILE, TABLE_FILE)) else b""))
        description = ", ".join(entry.options["headers"]) or "(code)"
        _commit(entry.folder, folder, marshal.dumps((description, os.path.basename(folder), *zip(*files, strict=True))))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    _remove_all_but(entry.folder, MANIFEST, os.path.basename(folder))
    return folder


def _last_build(entry: Entry) -> Earlier | None:
    try:
        _, build, files = read_manifest(entry.folder)
    except (OSError, ValueError):
        return None
    return Earlier(os.path.join(entry.folder, build), frozenset(changed_among(files)))


def _own_files() -> list[str]:
    patterns = ("*.py", "[!_]*/**/*.py", "runtime/*.so", "runtime/native/*.h", "_clang/native/*.so")
    return [path for pattern in patterns for path in glob(os.path.join(escape(PACKAGE), pattern), recursive=True)]


def _describe(path: str, started: int) -> tuple[str, Stamp, bytes]:
    if not os.path.isabs(path):  # a program's name
        return PATH_LOOKUP + path, stamp_of(PATH_LOOKUP + path), b""
    stamp = stamp_of(path)
    size, _, changed, _ = map(int, (stamp or "0 0 0 0").split())
    digest = digest_of(path) if stamp and size <= _LARGEST_DIGESTED else b""
    # One that changed during the build may have been read in either state.
    return (path, _NEVER, b"") if stamp and (changed > started or stamp_of(path) != stamp) else (path, stamp, digest)


def _commit(entry_folder: str, folder: str, content: bytes) -> None:
    draft = os.path.join(folder, MANIFEST)
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(hashlib.sha256(content).digest() + content)
    _sync(draft)
    os.replace(draft, os.path.join(entry_folder, MANIFEST))


def _sync(path: str) -> None:
    with open(path, "rb") as file:
        os.fsync(file.fileno())


def _remove_all_but(folder: str, *kept: str) -> None:
    for child in os.scandir(folder):
        if child.name in kept:
            continue
        if child.is_dir(follow_symlinks=False):
            shutil.rmtree(child.path, ignore_errors=True)
        else:
            os.unlink(child.path)
