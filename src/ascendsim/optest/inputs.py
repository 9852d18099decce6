"""Which files an operator's results depend on, and which tests an edit to one of them could affect."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ascendsim.optest.settings import TestKind
from ascendsim.support.cache import cache_root, content_key
from ascendsim.toolchain.toolkit import PACKAGE

Inputs = dict[str, str]  # the state of each file or folder, by path

_OWN_FOLDERS = ("op_host", "op_kernel", "op_api", "examples", "tests")
_SOURCES = (".h", ".hpp", ".inc", ".c", ".cc", ".cpp", ".asc", ".cmake", "CMakeLists.txt")
_EDITED_DURING_THE_RUN = "?"  # equals no state


class InputWatcher:
    """Notes the files that this process opens, and those that the processes which it starts write into `log`."""

    def __init__(self, folder: Path, log: Path) -> None:
        self._log, self._log_size, self._start = log, 0, time.time_ns()
        # The product and its packages are followed as a whole, and the cache is made from the rest.
        self._ignored = tuple(f"{path}/" for path in (PACKAGE, cache_root(), log.parent, "/proc", "/sys", "/dev"))
        self._opened, self._seen = list(own_files(folder)), set[str]()
        log.touch()
        sys.addaudithook(self._hear)

    def news(self) -> Inputs:
        """What was read since the last call. A folder counts too, since a new source in it may join the build."""
        count = len(self._opened)
        names = {*self._opened[:count], *self._logged()} - self._seen
        del self._opened[:count]
        self._seen |= names
        files = {os.path.realpath(name) for name in names}
        files = {file for file in files if not file.startswith(self._ignored) and not _is_installed(file)}
        folders = {str(Path(file).parent) for file in files if file.endswith(_SOURCES)}
        return {path: self._state(path) for path in files | folders}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[1] == "r" and not isinstance(arguments[0], int):
            self._opened.append(os.fsdecode(arguments[0]))

    def _logged(self) -> Iterator[str]:
        data = self._log.read_bytes()
        lines, self._log_size = data[self._log_size :].split(b"\n")[:-1], data.rfind(b"\n") + 1
        for line in set(lines):
            yield from json.loads(line)

    def _state(self, path: str) -> str:
        with suppress(OSError):
            if Path(path).is_file() and Path(path).stat().st_ctime_ns > self._start:
                return _EDITED_DURING_THE_RUN
        return state_of(path)


@cache
def state_of(name: str) -> str:
    """Of a file's content, or of the names of a folder's sources. Empty if there is neither."""
    path = Path(name)
    with suppress(OSError):
        if path.is_dir():
            return content_key(*sorted(each.name for each in path.iterdir() if each.name.endswith(_SOURCES)))
        if path.is_file():
            return content_key(path)
    return ""


def own_files(folder: Path) -> Iterator[str]:
    """Any of them may be read by a test, in a way that can't be seen from here."""
    for name in _OWN_FOLDERS:
        for parent, folders, files in os.walk(folder / name):
            folders[:] = [each for each in folders if each != "__pycache__"]
            yield from (os.path.realpath(f"{parent}/{each}") for each in files if not _is_prose_or_hidden(each))


def affected_kinds(folder: Path, inputs: Inputs) -> set[TestKind]:
    """The kinds of test that could give another result now than they did with `inputs`."""
    changed = {path for path, state in inputs.items() if state_of(path) != state}
    changed.update(path for path in own_files(folder) if path not in inputs)
    return {kind for path in changed for kind in _readers(folder, Path(path))}


@cache
def product_key() -> str:
    """Equal for two installs of the same ascendsim."""
    files = [path for path in sorted(PACKAGE.rglob("*")) if not {"__pycache__", "_compiled"} & set(path.parts[-4:])]
    return content_key(*(path for path in files if path.is_file()))


def _readers(folder: Path, path: Path) -> Iterable[TestKind]:
    if path.is_relative_to(folder / "examples"):
        return [TestKind.EXAMPLES]
    if path.is_relative_to(folder / "tests" / "ut"):
        return [TestKind.UNITS]
    if path.is_relative_to(folder / "tests") and path.suffix in (".csv", ".py"):
        return [TestKind.CASES] if path.suffix == ".csv" else [TestKind.CASES, TestKind.UNITS]
    return TestKind


def _is_prose_or_hidden(name: str) -> bool:
    return name.startswith(".") or name.endswith((".md", "~"))


def _is_installed(file: str) -> bool:
    return "/site-packages/" in file or file.startswith(f"{Path(os.__file__).resolve().parent}/")
