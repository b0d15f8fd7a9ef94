"""Finds the Python package that a preset binds, without importing it."""

from importlib.util import find_spec
from pathlib import Path

from ferrule.errors import BuildError


def package_folder(module: str, distribution: str, version: str, extra: str) -> Path:
    """Headers change from one release to the next, so a preset knows only one."""
    remedy = f"Install it with `pip install {distribution}=={version}`, which is what the extra ferrule[{extra}] does."
    spec = find_spec(module)
    if spec is None or not spec.origin:
        raise BuildError(f"the preset {extra!r} needs the Python package {module}. {remedy}")
    folder = Path(spec.origin).parent
    # Not importlib.metadata, whose import would take a third of a cached load.
    found = [
        each.stem.partition("-")[2].partition("+")[0]
        for each in folder.parent.glob(f"{module}*.dist-info")
        if each.name.partition("-")[0] in (module, distribution.replace("-", "_"))
    ]
    if version not in found:
        raise BuildError(
            f"the preset {extra!r} doesn't support {module} {', '.join(found) or f'in {folder}'}. {remedy}"
        )
    return folder
