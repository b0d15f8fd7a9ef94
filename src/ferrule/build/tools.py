"""The programs that setup.py copies into the package, where they shadow no command on the user's PATH."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

_TOOLS_DIRECTORY = Path(__file__).parent.parent / "_tools"


def get_tool_path(name: Literal["patchelf", "pkgconf"]) -> str:
    return str(_TOOLS_DIRECTORY / name / name)
