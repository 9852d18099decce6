"""Sites in compiled code: return addresses, turned into source lines by addr2line only when something is reported."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.machine.sites import Frame, Site

_PACKAGE = f"{Path(__file__).parent.parent}/"
_SYSTEM_HEADERS = re.compile(r"^/usr/(local/)?include/|^/usr/lib(64)?/|/include/c\+\+/|/lib/(gcc|clang)/")
HEADER_SHELF = "ascendsim-headers"  # the cache folder of the toolkit's headers, which built programs outlive
_TOOLKIT_MARK = "include/ascendsim/prelude.h"
_LOCATION = re.compile(r"(.*):(\d+)")
_LAST_ADDRESS = b"0xffffffffffffffff"  # asked after each real one, to mark the end of its answer
_MOST_OPEN_FILES = 16


class ReturnAddress(NamedTuple):
    file: str  # an executable or shared object; /proc/self/fd/N will do
    offset: int  # the address less the file's load bias


class NativeSite(Site):
    """A call stack, innermost first. Its frames are those outside the toolkit's and the system's headers."""

    __slots__ = ("_stack",)

    def __init__(self, stack: Iterable[ReturnAddress]) -> None:
        super().__init__()
        self._stack = tuple(stack)

    def _resolve(self) -> tuple[Frame, ...]:
        frames = [frame for address in self._stack for frame in _frames_at(address)]
        users = tuple(frame for frame in frames if frame.line and is_users_file(frame.file))
        if users or not self._stack:
            return users
        # With no line of the user's, name the file, and the offset so that two sites stay apart.
        file, offset = self._stack[0]
        located = next((frame for frame in reversed(frames) if frame.line), None)
        return (located or Frame(f"{file}+{offset:#x}", 0, frames[0].function if frames else ""),)


def native_site(file: str | Path, offsets: Iterable[int]) -> NativeSite:
    """The site of return addresses in one file, innermost first, each less the file's load bias."""
    return NativeSite(ReturnAddress(str(file), offset) for offset in offsets)


def forget_file(file: str | Path) -> None:
    """Call it before a path, such as that of a closed descriptor, comes to mean another file."""
    with _lock:
        if reader := _readers.pop(str(file), None):
            reader.close()


@cache
def is_users_file(path: str) -> bool:
    if path.startswith((_PACKAGE, "<")) or f"/{HEADER_SHELF}/" in path or _SYSTEM_HEADERS.search(path):
        return False
    return not any((folder / _TOOLKIT_MARK).exists() for folder in Path(path).parents)


class _LineReader:
    """One addr2line process, which reads its file's debug information once."""

    def __init__(self, tool: str, file: str) -> None:
        from ascendsim.executor.line_tables import LineTables  # slow to import, and only findings need it

        self._known: dict[int, list[Frame]] = {}
        self._tables = None if file.startswith("/proc/") else LineTables(file)  # a kernel always has DWARF 4
        self._process = subprocess.Popen(
            [tool, "-a", "-f", "-i", "-C", "-e", file.replace("/proc/self/", f"/proc/{os.getpid()}/")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "DEBUGINFOD_URLS": ""},
            start_new_session=True,  # Ctrl-C is just when lines are needed
        )

    def frames(self, offset: int) -> list[Frame]:
        if offset not in self._known:
            lines = self._ask(offset)
            frames = self._known[offset] = [_frame(*pair) for pair in zip(lines[1::2], lines[2::2], strict=False)]
            if frames and frames[0].line and self._tables and (file := self._tables.default_file_at(offset)):
                frames[0] = frames[0]._replace(file=_tidied(file))
        return self._known[offset]

    def _ask(self, offset: int) -> list[str]:
        """The address, then a function and a location for each inlined frame."""
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None and answers is not None
        try:
            os.write(questions.fileno(), b"%#x\n%s\n" % (offset, _LAST_ADDRESS))
        except OSError:
            return []
        lines = []
        while (line := answers.readline().rstrip(b"\n")) not in (b"", _LAST_ADDRESS):
            lines.append(os.fsdecode(line))
        answers.readline()
        answers.readline()
        return lines

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()


_lock = threading.Lock()
_readers: dict[str, _LineReader] = {}


def _frame(function: str, location: str) -> Frame:
    found = _LOCATION.match(location)
    name = "" if function == "??" else function
    if not found or found[1] == "??":
        return Frame("", 0, name)
    return Frame(_tidied(found[1]), int(found[2]), name)


def _tidied(path: str) -> str:
    """After a link, ".." leads out of the folder that it points to."""
    return os.path.realpath(path) if "/../" in path else os.path.normpath(path)


def _frames_at(address: ReturnAddress) -> list[Frame]:
    with _lock:
        reader = _readers.pop(address.file, None)
        if reader is None:
            tool = shutil.which("addr2line") or shutil.which("llvm-addr2line")
            if tool is None:
                return []
            if len(_readers) >= _MOST_OPEN_FILES:
                _readers.pop(next(iter(_readers))).close()
            reader = _LineReader(tool, address.file)
        _readers[address.file] = reader
        return reader.frames(address.offset - 1)  # a return address may already belong to the next line


def _forget_parents_readers() -> None:
    global _lock
    _lock = threading.Lock()
    _readers.clear()


os.register_at_fork(after_in_child=_forget_parents_readers)
