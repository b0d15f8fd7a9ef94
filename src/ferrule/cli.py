"""The `ferrule` command."""

import dataclasses
import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import ferrule
from ferrule.cache import upkeep
from ferrule.cache.entries import cache_root
from ferrule.preset import Preset

_Command = Callable[..., None]


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(ferrule.__version__, message="ferrule %(version)s", help="Print the version.")
def app() -> None:
    """Turn C or C++ headers into a Python module."""


def _declare_list_option(name: str, *aliases: str, metavar: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(*aliases, name, multiple=True, metavar=metavar, help=f"{help} Can be repeated.")


@app.command("build", short_help="Build a module into the cache, so that loading it is quick.")
@click.argument("headers", nargs=-1)
@click.option("--code", metavar="TEXT", help="C++ to bind, as if it were a header.")
@_declare_list_option("sources", "--source", "--sources", "-s", metavar="FILE", help="A file to compile in.")
@_declare_list_option(
    "include_dirs", "--include-dir", "--include-dirs", "-I", metavar="DIR", help="A directory of headers."
)
@_declare_list_option(
    "libraries", "--library", "--libraries", "-l", metavar="NAME", help="A library to link, by name or path."
)
@_declare_list_option(
    "library_dirs", "--library-dir", "--library-dirs", "-L", metavar="DIR", help="A directory of libraries."
)
@_declare_list_option("defines", "--define", "--defines", "-D", metavar="NAME[=VALUE]", help="A macro.")
@click.option("--std", metavar="c++NN", help="The language standard.")
@_declare_list_option("flags", "--flag", "--flags", metavar="FLAG", help="A flag for the compiler.")
@_declare_list_option("pkg_config", "--pkg-config", metavar="NAME", help="A package to take flags from.")
@_declare_list_option("instantiate", "--instantiate", metavar="C++", help="A template instance to build.")
@click.option("--preset", metavar="NAME", help="A built-in preset.")
@click.option("--inherit", metavar="NAME", help="A built-in preset to build on.")
@click.option("--name", metavar="NAME", help="The module's name.")
@click.option("--stubs", type=Path, metavar="DIR", help="Write the module's type stubs there.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
def build(
    preset: str | None,
    inherit: str | None,
    instantiate: tuple[str, ...],
    stubs: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Bind HEADERS. Without any, [tool.ferrule] in pyproject.toml is used."""
    chosen = preset if preset or options["headers"] or options["code"] is not None else Preset.from_pyproject()
    module = ferrule.load(Preset(**options), preset=chosen, inherit=inherit, instantiate=instantiate)
    if stubs:
        from ferrule.stubs import save_stubs

        save_stubs(module.__ferrule__, stubs)
    report = ferrule.report(module)
    if as_json:
        print(json.dumps(dataclasses.asdict(report), indent=2))
        return
    if click.get_current_context().info_name == "report":
        for skipped in report.skipped:
            print(skipped)
        for kept in report.kept:
            print(f"{kept.name} keeps {kept.parameter}: {kept.how}")
    print(
        f"{module.__name__}: {len(report.bound)} bound, {len(report.skipped)} skipped; "
        f"{report.callables[0]} of {report.callables[1]} functions and methods"
    )
    for reason, count in Counter(each.reason for each in report.skipped).most_common(3):
        print(f"{count:6} because {reason}")


app.add_command(
    click.Command(
        "report",
        callback=build.callback,
        params=build.params,
        help=build.help,
        short_help="List what a module skips and why, building it if need be.",
    )
)


@app.command()
@click.option("--preset", metavar="NAME", help="Package a built-in preset instead, as ferrule_NAME.")
@click.option("--out", "-o", type=Path, default="dist", metavar="DIR", help="Where to write it.", show_default=True)
def wheel(preset: str | None, out: Path) -> None:
    """Build the project in pyproject.toml into a wheel that needs no compiler, headers or ferrule."""
    from ferrule.wheels.archives import write_wheel
    from ferrule.wheels.projects import preset_project, read_project

    print(write_wheel(preset_project(preset) if preset else read_project(), out))


@app.command()
@click.argument("action", metavar="[list|dir|clear]", default="list")
def cache(action: str) -> None:
    """List the built modules, print the cache's folder, or empty it."""
    if action == "dir":
        print(cache_root())
    elif action == "clear":
        print(f"Removed {upkeep.clear()} module(s) from {cache_root()}")
    elif action == "list":
        entries = upkeep.list_entries()
        print(f"{cache_root()}: {len(entries)} module(s), {_format_size(sum(entry.size for entry in entries))}")
        for entry in entries:
            print(f"{_format_size(entry.size):>10}  {entry.description}")
    else:
        raise click.BadParameter(f"{action!r} isn't one of list, dir and clear")


def _format_size(byte_count: int) -> str:
    return f"{byte_count / 1e6:,.2f} MB"


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="ferrule")
    except ferrule.BuildError as error:
        sys.exit(f"ferrule: error: {error}")
    except OSError as error:
        sys.exit(
            f"ferrule: error: {error.strerror}: {error.filename}" if error.filename else f"ferrule: error: {error}"
        )
