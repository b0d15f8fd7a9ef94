"""The user's compiler, and the flags that a module's options give it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ferrule.emit.cpp import PRELUDE
from ferrule.errors import BuildError

_COMMON = (
    *("-O2", "-fPIC", "-w", "-pipe", "-ffunction-sections", "-fdata-sections", "-fno-semantic-interposition"),
    *("-fno-asynchronous-unwind-tables", "-fno-plt", "-fdiagnostics-color=never"),
)
_CXX = ("-fvisibility-inlines-hidden", "-ftemplate-backtrace-limit=0")
# Without -fno-gnu-unique, unrelated modules would share any inline variables that have the same name.
_GCC = ("-fno-gnu-unique", "-fno-diagnostics-show-caret")
_CLANG = ("-ferror-limit=0", "-fno-caret-diagnostics")
# These follow the user's flags, to override them. LTO would hide which function needs which symbol, and without
# unwind tables an exception can't pass through C, or through C++ that is compiled with -fno-exceptions.
_OVERRIDES = ("-fno-lto", "-funwind-tables")
# In place of -fno-exceptions: the code takes the same branches, but runs its destructors if ferrule has to unwind it.
_CLEANUPS_ONLY = ("-fexceptions", "-U__cpp_exceptions", "-U__EXCEPTIONS")
_OUT_OF_RESOURCES = re.compile(
    r"No space left|File size limit|File too large|quota exceeded|Killed|out of memory|memory exhausted|Cannot allocate"
)


@dataclass(frozen=True)
class Output:
    ok: bool
    stdout: str
    stderr: str


def run(command: Sequence[str], **environment: str) -> Output:
    """A tool that ran out of disk or memory raises, since that says nothing about the code it was given."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"LC_ALL": "C"} | environment,
        )
    except OSError as error:
        raise BuildError(f"can't run {command[0]}: {error.strerror}. Install it, or correct the path.") from None
    stderr = os.fsdecode(done.stderr)
    if done.returncode < 0 or (done.returncode and _OUT_OF_RESOURCES.search(stderr)):
        raise BuildError(
            f"{command[0]} was stopped, or ran out of disk space or memory. Free some, or set FERRULE_CACHE to "
            f"a folder on another disk, and try again.\n{stderr.strip()}"
        )
    return Output(done.returncode == 0, os.fsdecode(done.stdout), stderr)


def unescape_make_path(escaped: str) -> str:
    """Decodes a path in a dependency file, which the compiler and the linker write in make's syntax."""
    return re.sub(r"\\([ #])", r"\1", escaped).replace("$$", "$")


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    is_clang: bool
    system_dirs: tuple[str, ...]
    version: str  # of g++; empty for clang++
    target: str  # the triple
    has_float128: bool  # the target has `__float128`
    programs: frozenset[str]  # what `command` runs: absolute paths, and names that a launcher may look up on PATH

    @classmethod
    def inspect(cls, command: Sequence[str], flags: Sequence[str]) -> Compiler:
        output = run([*command, *flags, "-x", "c++", "-E", "-dM", "-v", os.devnull])
        search = re.search(r"#include <\.\.\.> search starts here:\n(.*?)End of search list", output.stderr, re.S)
        if not output.ok or not search:
            complaints = "\n".join(line for line in output.stderr.splitlines() if "error:" in line)
            raise BuildError(
                f"{' '.join([*command, *flags])} doesn't work as a C++ compiler. "
                f"Check the flags, or set CXX to g++ or clang++.\n{complaints}".strip()
            )
        folders = tuple(os.path.normpath(line.strip()) for line in search[1].splitlines())
        version = re.search(r"^gcc version ([\d.]+)", output.stderr, re.M)
        target = re.search(r"^Target: (\S+)", output.stderr, re.M)
        return cls(
            tuple(command),
            "clang version" in output.stderr,
            folders,
            version[1] if version else "",
            target[1] if target else "",
            "__SIZEOF_FLOAT128__" in output.stdout,
            _find_compiler_programs(command, output.stderr),
        )

    @property
    def disguise(self) -> tuple[str, ...]:
        """Flags under which clang takes the same branches of a header as this compiler does."""
        target = (f"--target={self.target}",) if self.target else ()
        common = ("-O2", *target, *(flag for flag in self.command[1:] if re.match(r"-[DUfm].", flag)))
        if not self.version:
            return common
        # The C library gives newer versions of g++ things that clang lacks.
        floats = {
            "_Float32": "float",
            "_Float64": "double",
            "_Float32x": "double",
            "_Float64x": "long double",
            "_Float128": "__float128" if self.has_float128 else "long double",
        }
        has_floats = int(self.version.partition(".")[0]) >= 13
        return (
            *common,
            f"-fgnuc-version={self.version}",
            "-D__malloc__(...)=__malloc__",
            *(f"-D{name}={type_}" for name, type_ in floats.items() if has_floats),
        )

    @property
    def c_flags(self) -> tuple[str, ...]:
        return _COMMON + (_CLANG if self.is_clang else _GCC)

    @property
    def cxx_flags(self) -> tuple[str, ...]:
        return self.c_flags + _CXX


def _find_compiler_programs(command: Sequence[str], verbose_output: str) -> frozenset[str]:
    """Finds the real compiler in its -v output, since `command` may be a launcher such as ccache or a script."""
    front_ends = re.findall(r'^ "?(/.*?/cc1plus|/.*?(?=" -cc1 ))', verbose_output, re.M)
    drivers = re.findall(r"^COLLECT_GCC=(.+)", verbose_output, re.M)
    # clang reports only its directory, where it has several names.
    for directory in filter(os.path.isdir, re.findall(r"^InstalledDir: (.+)", verbose_output, re.M)):
        paths = (os.path.join(directory, name) for name in os.listdir(directory) if "++" in name)
        drivers += [path for path in paths if os.path.realpath(path) in map(os.path.realpath, front_ends)]
    programs = {os.path.abspath(path) for path in map(shutil.which, [*drivers, *front_ends]) if path}
    if os.path.realpath(command[0]) not in map(os.path.realpath, programs):
        arguments = filter(shutil.which, command[1:])
        programs.update(map(os.path.basename, [*drivers, *arguments]))
    return frozenset({command[0], *programs})


@dataclass(frozen=True)
class Dialect:
    std: str
    as_c: bool = False  # the headers are C that isn't valid C++
    c_std: str | None = None
    owns_bool: bool = False  # C that defines a `bool` of its own

    @property
    def flags(self) -> tuple[str, ...]:
        return (f"-std={self.std}", *["-fpermissive", "-fno-operator-names"] * self.as_c)


def dialects(std: str | None) -> list[Dialect]:
    """The ones to try, in order."""
    std = f"c++{std}" if std and std.isdigit() else std
    # -fpermissive would ignore a typedef of `bool`, so renaming it comes first.
    as_c = [Dialect("gnu++17", True, std, owns_bool) for owns_bool in (True, False)]
    if std is None:
        return [Dialect("c++20"), Dialect("c++17"), *as_c]
    if not re.fullmatch(r"(c|gnu)(\+\+)?\d[\da-z]", std):
        raise BuildError(f"std={std!r} isn't a language standard. Write it as in 'c++20', 'gnu++17' or 'c11'.")
    if "++" not in std:
        return [Dialect("gnu++17", c_std=std), *as_c]
    if re.search(r"\+\+(98|03|0x|11)$", std):
        raise BuildError(f"std={std!r} is too old for the generated code. Use c++14 or later.")
    return [Dialect(std)]


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler
    dialect: Dialect
    flags: tuple[str, ...]  # the user's, with their include folders and defines
    link_flags: tuple[str, ...]
    folder: str  # where the build happens
    is_portable: bool = False
    precompiled: str | None = None  # the folder of a prelude that generated code starts with
    own_flags: tuple[str, ...] = ()  # for generated code

    @property
    def has_own_prelude(self) -> bool:
        return self.precompiled == self.folder

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def write(self, name: str, text: str) -> str:
        with open(self.path(name), "wb") as file:
            file.write(os.fsencode(text))
        return self.path(name)

    def cxx(self, *arguments: str) -> Output:
        settings = [flag for flag in (*self.compiler.command, *self.flags) if re.fullmatch("-f(no-)?exceptions", flag)]
        overrides = _OVERRIDES + _CLEANUPS_ONLY * (settings[-1:] == ["-fno-exceptions"])
        return self._run(*self.compiler.cxx_flags, *self.dialect.flags, *self.flags, *overrides, *arguments)

    def generated(self, *arguments: str) -> Output:
        prelude = ("-include", os.path.join(self.precompiled, PRELUDE)) if self.precompiled else ()
        return self.cxx(*self.own_flags, *prelude, *arguments)

    def c(self, *arguments: str) -> Output:
        std = [f"-std={self.dialect.c_std}"] if self.dialect.c_std else []
        flags = (flag for flag in self.flags if not re.match(r"-std=\w+\+\+", flag))
        return self._run(*self.compiler.c_flags, *std, *flags, *_OVERRIDES, "-x", "c", *arguments)

    def link(self, *arguments: str) -> Output:
        # An exception can't pass between two unwinders. A second libstdc++ helps only on another machine.
        ignored = {"-static-libgcc", *["-static-libstdc++"] * (not self.is_portable)}
        command, flags = (
            tuple(flag for flag in group if flag not in ignored)
            for group in (self.compiler.command, (*self.flags, *self.link_flags))
        )
        return replace(self, compiler=replace(self.compiler, command=command))._run("-shared", *arguments, *flags)

    def _run(self, *arguments: str) -> Output:
        # Temporary files go with the build, so that a killed one leaves nothing elsewhere.
        output = run([*self.compiler.command, *arguments], TMPDIR=self.folder)
        return Output(output.ok, output.stdout, output.stderr.replace(self.folder + os.sep, ""))
