"""Runs the stages in order: options in, and a library with its table out."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ferrule.build import precompiled
from ferrule.build.compile import check_headers, compile_all, headers_are_c
from ferrule.build.diagnostics import CompileError
from ferrule.build.earlier import Earlier
from ferrule.build.flags import resolve_flags
from ferrule.build.includes import optional_includes, shadows
from ferrule.build.link import link
from ferrule.build.toolchain import Compiler, Toolchain, dialects
from ferrule.emit import cpp
from ferrule.emit.table import table
from ferrule.errors import BuildError
from ferrule.options import PRECOMPILED_FILE, Options
from ferrule.parse.declarations import CODE_FILE
from ferrule.parse.headers import Headers, Reading, precompile
from ferrule.parse.substitutes import Substitutes
from ferrule.plan.bindings import Unavailable
from ferrule.plan.module import Wishes, plan_module
from ferrule.plan.rules import skipped_by
from ferrule.plan.thunks import Thunks
from ferrule.progress import Progress
from ferrule.runtime.table import LIBRARY_FILE, TABLE_FILE, Table, index_name, type_names


def generate(
    options: Options, command: Sequence[str], folder: str, progress: Progress, last: Earlier | None = None
) -> set[str]:
    """Builds the module in `folder`. Gives the paths that the result depends on, present or absent."""
    _check_files_exist(options)
    flags = resolve_flags(options)
    compiler = Compiler.inspect(command, flags.inspection)
    hiding = (
        _hiding_paths(options, [folder, *flags.include_dirs, *compiler.system_dirs]) if options["is_portable"] else ()
    )
    base = options["precompiled"] or None
    failures: list[CompileError] = []
    for dialect in dialects(options["std"]):
        toolchain = Toolchain(
            compiler,
            dialect,
            (*hiding, *flags.compile),
            flags.link,
            folder,
            options["is_portable"],
            base,
            flags.own,
        )
        try:
            headers = _write_headers(options, toolchain)
            if failures:
                if dialect.as_c and not headers_are_c(toolchain):
                    continue
                check_headers(toolchain)
            read, linked = _build(options, headers, toolchain, progress, last)
        except CompileError as error:
            # Once it is known to be C, the complaints about its not being C++ are beside the point.
            failures.insert(0 if dialect.as_c else len(failures), error)
            continue
        searched = [*flags.include_dirs, *compiler.system_dirs]
        paths = {
            *read,
            *shadows(read, searched, compiler.system_dirs),
            *optional_includes(read, searched, compiler.system_dirs),
            *linked,
            *flags.consulted,
        }
        return set(compiler.programs) | {
            os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
            for path in paths
            if path and not path.startswith(os.path.dirname(folder) + os.sep)
        }
    raise BuildError(str(failures[0]))


def _hiding_paths(options: Options, folders: list[str]) -> tuple[str, ...]:
    """For `__FILE__`. The last match wins, so an inner folder comes after the one that holds it."""
    files = (*options["sources"], *options["unbound_headers"], __file__)
    hidden = sorted(filter(os.path.isabs, {*folders, *map(os.path.dirname, files)}))
    return tuple(f"-ffile-prefix-map={each}=." for each in hidden)


def _check_files_exist(options: Options) -> None:
    for what, paths in (
        ("source file", options["sources"]),
        ("library", filter(os.path.isabs, options["libraries"])),
    ):
        for path in paths:
            if not os.path.isfile(path):
                raise BuildError(
                    f"can't find the {what} {path}. Check the path: a relative one starts at the current folder."
                )


def _write_headers(options: Options, toolchain: Toolchain) -> Headers:
    code = None if options["code"] is None else toolchain.write(CODE_FILE, options["code"] + "\n")
    named = toolchain.write(cpp.NAMED, "".join(map(cpp.include, [*options["headers"], *filter(None, [code])])))
    toolchain.write(cpp.UNBOUND, "".join(map(cpp.include, options["unbound_headers"])))
    prelude = toolchain.write(cpp.PRELUDE, cpp.prelude(toolchain.dialect.as_c, toolchain.dialect.owns_bool))
    return Headers(
        prelude,
        named,
        code,
        (*toolchain.compiler.disguise, *toolchain.dialect.flags, *toolchain.flags),
        toolchain.compiler.system_dirs,
        options["instantiate"],
        options["is_add_on"],
        _inherited_types(options),
        Substitutes(tuple(options["converters"]), options["equivalents"], options["python_types"]),
        skipped_by(options["inherited_rules"], options["rules"]),
        toolchain.precompiled and os.path.join(toolchain.precompiled, PRECOMPILED_FILE),
    )


def _inherited_types(options: Options) -> frozenset[str]:
    return frozenset(
        name for folder in options["bases"] for name in type_names(Table(os.path.join(folder, TABLE_FILE)))
    )


def _precompile(headers: Headers, toolchain: Toolchain) -> Toolchain:
    precompiled.precompile(toolchain)
    precompile(headers, toolchain.path(PRECOMPILED_FILE))
    return replace(toolchain, precompiled=toolchain.folder)


def _build(
    options: Options, headers: Headers, toolchain: Toolchain, progress: Progress, last: Earlier | None
) -> tuple[set[str], set[str]]:
    progress.step("Reading the headers")
    reading = Reading(headers)
    wishes = Wishes(options["rules"], options["inherited_rules"], options["converters"], headers.inherited)
    is_large = not toolchain.precompiled and not options["is_add_on"] and precompiled.is_large(reading.files)
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(_precompile, headers, toolchain) if is_large else None
        declarations = reading.declarations()
        del reading  # a gigabyte, for a framework
        if declarations.errors and not saving:
            # The user's compiler has the last word: where it disagrees, clang's partial view is used.
            check_headers(toolchain)
        progress.step("Planning")
        bindings = plan_module(declarations, wishes, Thunks(declarations.shadowed_members))
        toolchain = saving.result() if saving else toolchain
    compiled = compile_all(toolchain, bindings, options["sources"], declarations, progress, last)
    progress.step("Linking")
    linked = link(
        toolchain,
        compiled,
        bindings.sources,
        index_name(len(options["bases"])),
        toolchain.path(LIBRARY_FILE),
    )
    if linked.dropped:
        bindings = plan_module(
            declarations,
            wishes,
            Thunks(declarations.shadowed_members, bindings.sources, linked.dropped),
        )
    for request, member in bindings.instances.items():
        if isinstance(member, Unavailable):
            raise BuildError(f"can't instantiate {request}: {member.message}")
    with open(toolchain.path(TABLE_FILE), "wb") as file:
        file.write(table(bindings, options["name"], linked.binding_rules, linked.uses_threads))
    return compiled.files, linked.files
