"""Finds a module's entry, and tells whether its build is current. This is all that a cached load runs."""

from __future__ import annotations

import hashlib
import marshal
import os
import stat
import sys

from ferrule.errors import BuildError
from ferrule.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MANIFEST = "manifest"
PATH_LOOKUP = "$PATH/"
"""Before a program's name in a manifest, it stands for every file of that name on PATH."""
PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_ENVIRONMENT = (
    *("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"),
    *("PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR", "CCACHE_COMPILER", "CCACHE_PATH"),
)

Stamp = str
"""Changes whenever a file does. Empty for one that doesn't exist."""


def cache_root() -> str:
    default = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ferrule")
    return os.path.abspath(os.path.expanduser(os.environ.get("FERRULE_CACHE") or default))


def stamp_of(path: str) -> Stamp:
    if path.startswith(PATH_LOOKUP):
        stamps = (stamp_of(program) for program in _find_programs(path.removeprefix(PATH_LOOKUP)))
        return ", ".join(dict.fromkeys(stamps))
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def digest_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return b""


def find_compiler() -> list[str]:
    chosen = os.environ.get("CXX", "").strip()
    commands = [[chosen], chosen.split()] if chosen else [["c++"], ["g++"], ["clang++"]]
    for program, *arguments in commands:
        if path := next(_find_programs(program), None):
            return [path, *arguments]
    if chosen:
        raise BuildError(f"can't find the compiler {chosen!r} that CXX names. Correct CXX, or unset it.")
    raise BuildError("can't find a C++ compiler. Install g++ or clang++, or set CXX to one.")


def _find_programs(program: str) -> Iterator[str]:
    # Importing shutil for this would take a third of a cached load.
    for folder in [""] if os.sep in program else os.get_exec_path():
        path = os.path.join(folder, program)
        if os.access(path, os.X_OK) and os.path.isfile(path):
            yield os.path.abspath(path)


def _find_loaded_libstdcxx() -> bytes:
    """Its path, which includes its version. That decides whether a module links libstdc++ statically."""
    try:
        with open("/proc/self/maps", "rb") as file:
            start, name, end = file.read().partition(b"/libstdc++.so")
    except OSError:
        return b""
    return start.rpartition(b" ")[2] + name + end.partition(b"\n")[0] if name else b""


class Entry:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.compiler = find_compiler()
        environment = [os.environ.get(name) for name in _ENVIRONMENT]
        process = (sys.implementation.cache_tag, os.getuid(), _find_loaded_libstdcxx())
        key = ascii((options, self.compiler, environment, PACKAGE, process))
        self.folder = os.path.join(cache_root(), hashlib.sha256(key.encode()).hexdigest()[:32])

    def check_private(self) -> None:
        """Whoever can write here can run code in this process."""
        root = os.path.dirname(self.folder)
        outer, inner = os.stat(root), os.lstat(self.folder)
        is_open = outer.st_mode & stat.S_IWOTH and not outer.st_mode & stat.S_ISVTX
        if is_open or outer.st_uid not in (0, os.getuid()) or inner.st_uid != os.getuid() or inner.st_mode & 0o022:
            raise BuildError(
                f"other users can write to the cache at {self.folder}, so it can't be trusted. "
                f"Make it yours alone (chmod -R go-w {root}), or set FERRULE_CACHE to a private folder."
            )

    def current_build(self) -> str | None:
        try:
            self.check_private()
            _, build, files = read_manifest(self.folder)
            return None if any(changed_among(files)) else os.path.join(self.folder, build)
        except (OSError, ValueError):
            return None


def changed_among(files: Iterator[tuple[str, Stamp, bytes]]) -> Iterator[str]:
    # A file that was only touched, or checked out again, is still the same.
    return (
        path for path, stamp, digest in files if stamp_of(path) != stamp and not (digest and digest_of(path) == digest)
    )


def read_manifest(folder: str) -> tuple[str, str, Iterator[tuple[str, Stamp, bytes]]]:
    """Gives a description, the build's folder, and each file that it depends on."""
    with open(os.path.join(folder, MANIFEST), "rb") as file:
        checksum, content = file.read(32), file.read()
    if hashlib.sha256(content).digest() != checksum:
        raise ValueError("the manifest is damaged")
    # In columns: a tuple for each of a framework's files would set off a full garbage collection.
    description, build, *columns = marshal.loads(content)
    return description, build, zip(*columns, strict=True)
