"""The build backend: `build-backend = "ferrule.backend"`. Its hooks are those of PEP 517 and PEP 660."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ferrule.errors import BuildError
from ferrule.wheels.archives import write_metadata, write_sdist, write_wheel
from ferrule.wheels.projects import Project, read_project


@contextmanager
def _project() -> Iterator[Project]:
    try:
        yield read_project()
    except BuildError as error:  # a traceback would bury the cause in pip's output
        raise SystemExit(f"ferrule: error: {error}") from None


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    with _project() as project:
        return write_wheel(project, Path(wheel_directory)).name


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    with _project() as project:
        return write_wheel(project, Path(wheel_directory), is_editable=True).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with _project() as project:
        return write_sdist(project, Path(sdist_directory)).name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    with _project() as project:
        return write_metadata(project, Path(metadata_directory)).name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
