"""Places in the user's code. Making a site is cheap; finding its line waits until something is reported."""

from __future__ import annotations

from pathlib import Path
from types import CodeType
from typing import NamedTuple

_PACKAGE = f"{Path(__file__).parent.parent}/"


class Frame(NamedTuple):
    file: str
    line: int
    function: str = ""


UNKNOWN_FRAME = Frame("<unknown>", 0)


class Site:
    __slots__ = ("_frames",)

    def __init__(self, *frames: Frame) -> None:
        self._frames = frames or None

    def _resolve(self) -> tuple[Frame, ...]:
        """The user's own frames, innermost first. Lazy sites override this."""
        return ()

    @property
    def frames(self) -> tuple[Frame, ...]:
        if self._frames is None:
            self._frames = self._resolve()
        return self._frames

    @property
    def frame(self) -> Frame:
        return self.frames[0] if self.frames else UNKNOWN_FRAME

    @property
    def place(self) -> tuple[str, int]:
        """What makes two sites the same to a reader: inlining gives one line many addresses."""
        return self.frame[:2]

    def __str__(self) -> str:
        return f"{Path(self.frame.file).name}:{self.frame.line}"


UNKNOWN_SITE = Site()


def is_users(code: CodeType) -> bool:
    name = code.co_filename
    if name.startswith((_PACKAGE, "<frozen")) or "-packages/torch/" in name:
        return False
    return not name.endswith(("/contextlib.py", "/functools.py"))
