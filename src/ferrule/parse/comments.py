"""The comment on a declaration, as plain text."""

from __future__ import annotations

import os
import re
import textwrap

from ferrule.parse.libclang import Cursor

_OPENING = re.compile(r"^\s*(?://[/!]*<?|/\*[*!]*<?)")
_CLOSING = re.compile(r"\*+/\s*$")
_MARGIN = re.compile(r"^\s*\*(?=\s|$)")


def comment_of(cursor: Cursor) -> str:
    raw = cursor.raw_comment
    if not raw:
        return ""
    text = os.fsencode(raw).decode(errors="replace").replace("\0", "")
    lines = (_MARGIN.sub("", _OPENING.sub("", _CLOSING.sub("", line))).rstrip() for line in text.splitlines())
    first, _, rest = "\n".join(lines).expandtabs(4).strip("\n").partition("\n")
    return f"{first.strip()}\n{textwrap.dedent(rest)}".strip()
