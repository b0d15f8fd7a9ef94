"""The Python end of a C++ stream. A text file carries UTF-8."""

from __future__ import annotations

import codecs
import io
from typing import Any

_CHUNK = 1 << 16


def _seek(file: Any, offset: int, whence: int) -> int:
    """Gives -1, as C++ expects, if it can't. A text file's positions aren't counts of bytes."""
    if isinstance(file, io.TextIOBase) or not getattr(file, "seekable", bool)():
        return -1
    try:
        file.seek(offset, whence)
    except (OSError, ValueError):
        return -1
    return int(file.tell())


class Writer:
    def __init__(self, file: Any) -> None:
        self._file = file
        is_binary = isinstance(file, io.RawIOBase | io.BufferedIOBase) or "b" in str(getattr(file, "mode", ""))
        # C++ may write a character in pieces.
        self._decoder = None if is_binary else codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def __call__(self, data: bytes) -> None:
        if self._decoder:
            self._file.write(self._decoder.decode(data))
            return
        while data:  # a raw file may take only a part
            written = self._file.write(data)
            data = data[written:] if written else b""

    def seek(self, offset: int, whence: int, _unread: int) -> int:
        return _seek(self._file, offset, whence)


class Reader:
    def __init__(self, file: Any) -> None:
        self._file = file
        self._last: str | bytes = b""
        self._start: int | None = None
        self._peeked = 0

    def __call__(self) -> bytes:
        file = self._file
        seekable = getattr(file, "seekable", bool)()
        try:
            self._start = file.tell() if seekable else None
        except OSError:  # a text file that is being iterated over
            self._start = None
        if self._start is None and hasattr(file, "peek"):
            self.unread(0)
            self._last = file.peek(1)
            self._peeked = len(self._last)
        else:  # without seeking, what is read ahead is lost
            self._last = file.read(1 if self._start is None else _CHUNK)
        return self._last.encode(errors="surrogateescape") if isinstance(self._last, str) else bytes(self._last)

    def seek(self, offset: int, whence: int, unread: int) -> int:
        return _seek(self._file, offset - unread * (whence == io.SEEK_CUR), whence)

    def unread(self, count: int) -> None:
        if self._peeked:
            self._file.read(self._peeked - max(count, 0))
            self._peeked = 0
        elif count > 0 and self._start is not None:
            last = self._last
            used = (
                last.encode(errors="surrogateescape")[:-count].decode(errors="surrogateescape")
                if isinstance(last, str)
                else last[:-count]
            )
            self._file.seek(self._start)
            self._file.read(len(used))
