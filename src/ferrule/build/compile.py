"""Compiles the user's sources and the thunks, and sifts out the thunks that don't compile."""

from __future__ import annotations

import hashlib
import math
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count

import psutil

from ferrule.build import earlier
from ferrule.build.diagnostics import Complaint, complaints, user_error
from ferrule.build.earlier import Objects
from ferrule.build.stdlib_flags import select_stdlib_flags
from ferrule.build.toolchain import Output, Toolchain, run, unescape_make_path
from ferrule.emit import cpp
from ferrule.errors import BuildError
from ferrule.parse.declarations import Declarations
from ferrule.plan.bindings import Bindings, Source, Thunk
from ferrule.progress import Progress

# Each unit pays for the headers again, but a compiler's memory grows with the size of its unit.
_FEWEST_PER_UNIT, _MOST_PER_UNIT = 400, 2500
_MOST_UNITS = 16  # or the time would grow with the square of the header
ENTRIES = "entries"
_MEMORY_PER_JOB = 2 << 30
_ROUNDS_BEFORE_SPLITTING = 4
_MOST_RETRIES = 100  # for one unit
_SUPPORT_FLAGS = (
    "-O1",
    "-foptimize-sibling-calls",
    "-fPIC",
    "-w",
    "-pipe",
    "-fno-asynchronous-unwind-tables",
    "-std=c++17",
    "-fexceptions",
    "-frtti",
    "-fno-lto",
)


@dataclass(frozen=True)
class Compiled:
    units: list[str]
    sources: list[str]
    dropped: dict[Thunk, str]
    files: set[str]  # all that the compiler read


def check_headers(toolchain: Toolchain) -> None:
    output = toolchain.generated(
        "-fsyntax-only", toolchain.write("check.cpp", cpp.unit((), (), toolchain.has_own_prelude))
    )
    if not output.ok:
        raise user_error(output.stderr, "the header")


def headers_are_c(toolchain: Toolchain) -> bool:
    return toolchain.c("-fsyntax-only", toolchain.path(cpp.NAMED)).ok


def compile_all(
    toolchain: Toolchain,
    bindings: Bindings,
    sources: Sequence[str],
    declarations: Declarations,
    progress: Progress,
    last: earlier.Earlier | None,
) -> Compiled:
    jobs = max(1, min(len(os.sched_getaffinity(0)), psutil.virtual_memory().available // _MEMORY_PER_JOB))
    reused = last.reusable(toolchain.folder) if last else {}
    keys = [f"{toolchain.dialect} {each}" for each in (*sources, _digest(bindings))]
    *from_sources, generated = objects = [reused.get(key) or Objects() for key in keys]
    tasks: list[Callable[[], object]] = [
        partial(_compile_source, toolchain, source, f"source{i}.o", each)
        for i, (source, each) in enumerate(zip(sources, from_sources, strict=True))
        if not each.names
    ]
    if not generated.names:
        generated.files.update(declarations.files)  # g++ doesn't list those that a precompiled header holds
        spread = 2 if toolchain.is_portable else jobs
        for i, numbers in enumerate(_units(bindings.sources, declarations.has_unit_state, spread)):
            tasks.append(partial(_Sifter(toolchain, bindings.sources, f"unit{i}", generated).sift, numbers))
    tasks.append(partial(compile_support, toolchain, ENTRIES, cpp.entries(bindings.entry_count)))
    progress.step("Compiling", len(tasks))
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in [pool.submit(task) for task in tasks]:
            future.result()
            progress.advance()
    finally:
        pool.shutdown(cancel_futures=True)
    if sources:
        earlier.save(dict(zip(keys, objects, strict=True)), toolchain.folder)
    return Compiled(
        sorted(map(toolchain.path, generated.names)),
        [toolchain.path(each.names[0]) for each in from_sources],
        generated.dropped,
        set().union(*(each.files for each in objects)),
    )


def _digest(bindings: Bindings) -> str:
    return hashlib.sha256(os.fsencode("\n".join(each.text for each in bindings.sources))).hexdigest()


def _units(thunks: Sequence[Source], one_unit: bool, spread: int) -> list[list[Thunk]]:
    """For a wheel `spread` is fixed, since its bytes must not depend on the machine."""
    numbers = [number for number, source in enumerate(thunks) if source.form != "helper"]
    total = len(numbers)
    needed = min(math.ceil(total / _MOST_PER_UNIT), _MOST_UNITS)
    units = 1 if one_unit else max(1, needed, min(spread, total // _FEWEST_PER_UNIT))
    return [numbers[total * i // units : total * (i + 1) // units] for i in range(units)]


def compile_support(toolchain: Toolchain, name: str, text: str) -> str:
    """For code that is hardly more than data. It takes only the optimisation that it needs."""
    source, target = toolchain.write(f"{name}.cpp", text), toolchain.path(f"{name}.o")
    flags = (*select_stdlib_flags(toolchain.flags), *_SUPPORT_FLAGS)
    output = run([*toolchain.compiler.command, *flags, "-c", source, "-o", target])
    if not output.ok:
        raise BuildError(f"the module's {name} doesn't compile:\n{output.stderr}")
    return target


def _compile(compiler: Callable[..., Output], source: str, target: str, objects: Objects) -> Output:
    output = compiler("-c", source, "-o", target, "-MD", "-MT", "object", "-MF", f"{target}.d")
    if output.ok and os.path.exists(f"{target}.d"):
        with open(f"{target}.d", "rb") as file:
            rule = os.fsdecode(file.read()).partition(":")[2].replace("\\\n", " ")
        words = re.findall(r"(?:\\ |[^ \n])+", rule)
        paths = map(unescape_make_path, words)
        objects.files.update(path if os.path.isabs(path) else os.path.join(os.getcwd(), path) for path in paths)
    if output.ok:
        objects.names.append(os.path.basename(target))
    return output


def _compile_source(toolchain: Toolchain, source: str, name: str, objects: Objects) -> None:
    target = toolchain.path(name)
    output = _compile(toolchain.c if source.endswith(".c") else toolchain.cxx, source, target, objects)
    if not output.ok or not os.path.exists(target):
        raise user_error(output.stderr or "the compiler made no object file of it", source)


class _Sifter:
    """Compiles one unit, dropping the thunks that get the blame, and halving it when none does."""

    def __init__(self, toolchain: Toolchain, thunks: Sequence[Source], name: str, objects: Objects) -> None:
        self._toolchain = toolchain
        self._thunks = thunks
        self._names = (f"{name}_{attempt}" for attempt in count())
        self._objects = objects
        self._retries = 0
        self._headers_checked = False

    def sift(self, numbers: list[Thunk]) -> None:
        dropped = self._objects.dropped
        for _ in range(_ROUNDS_BEFORE_SPLITTING):
            name = next(self._names)
            source = self._toolchain.write(
                f"{name}.cpp", cpp.unit(self._thunks, numbers, self._toolchain.has_own_prelude)
            )
            target = self._toolchain.path(f"{name}.o")
            output = _compile(self._toolchain.generated, source, target, self._objects)
            if output.ok:
                return
            found = complaints(output.stderr)
            if not self._headers_checked and not (found and all(each.thunks for each in found)):
                check_headers(self._toolchain)
                self._headers_checked = True
            if not found or not numbers:
                raise user_error(output.stderr, "the header")
            self._retries += 1
            blamed = self._blame(found, numbers)
            if not blamed and len(numbers) == 1:
                blamed = {numbers[0]: f"it doesn't compile: {found[0].message}"}
            if self._retries > _MOST_RETRIES:
                blamed = dict.fromkeys(numbers, f"too much beside it doesn't compile: {found[0].message}") | blamed
            dropped.update(blamed)
            numbers = [number for number in numbers if number not in blamed]
            if not blamed:
                break
        self.sift(numbers[: len(numbers) // 2])
        self.sift(numbers[len(numbers) // 2 :])

    def _blame(self, found: list[Complaint], numbers: list[Thunk]) -> dict[Thunk, str]:
        blamed: dict[Thunk, str] = {}
        for complaint in found:
            named = set(complaint.thunks)
            # A helper that is a template may fail for one thunk alone, and then that thunk is named too.
            suspects = [each for each in named if self._thunks[each].form != "helper"] or [
                each
                for each in numbers
                if not named.isdisjoint(self._thunks[each].helpers)
                or (not named and self._thunks[each].origin in complaint.places)
            ]
            for number in suspects:
                blamed.setdefault(number, f"it doesn't compile: {complaint.message}")
        return blamed
