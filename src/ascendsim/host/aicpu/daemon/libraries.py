"""Where custom libraries are stored: a folder for each host process, and one file for equal content."""

from __future__ import annotations

import fcntl
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import MOST_NAME_BYTES, RunMode
from ascendsim.host.aicpu.daemon.settings import Settings

_NAME = re.compile(r"[A-Za-z0-9._-]+")
_FILE_MODE, _FOLDER_MODE = 0o640, 0o750
_VF_ID = 0


def check_name(name: str) -> None:
    size = len(name.encode(errors="replace"))
    require(1 <= size <= MOST_NAME_BYTES, f"a library's name has 1 to {MOST_NAME_BYTES} bytes, not {size}")
    require(_NAME.fullmatch(name), f"the library name {name!r} may hold only letters, digits, '-', '_' and '.'")
    require(name not in (".", ".."), f"{name!r} is no name for a library")


def builtin_folder(root: str, device: int, pid: int) -> Path:
    """Where the libraries are that come with the device, and are not uploaded."""
    return Path(root, f"aicpu_kernels_{device}_{_VF_ID}_{pid}")


class Store:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._shared = Path(settings.folder, "lib")

    def folder(self, pid: int) -> Path:
        return Path(self._settings.folder, f"cust_aicpu_{self._settings.device}_{_VF_ID}_{pid}")

    def install(self, pid: int, name: str, content: bytes) -> str:
        """Returns what it did. A name that exists keeps its old content."""
        check_name(name)
        with self._locked():
            place = _made(self.folder(pid)) / name
            if os.path.lexists(place):
                return f"{place} exists, and stays as it is"
            if self._settings.run_mode != RunMode.PROCESS_PCIE:
                _create(place, content)
                return f"wrote {place}"
            stored = self._stored_copy(content)
            done = "the same bytes are stored already" if stored else f"stored {len(content)} bytes"
            stored = stored or self._store(f"{name}.{self._settings.device}.{_VF_ID}.{pid}", content)
            place.symlink_to(stored)
            return f"{done}; {place} -> {stored}"

    def delete(self, pid: int, name: str) -> None:
        check_name(name)
        with self._locked():
            if not os.path.lexists(self.folder(pid)):
                return
            place = _real(self.folder(pid)) / name
            stored = place.readlink() if place.is_symlink() else None
            place.unlink(missing_ok=True)
            if stored is not None and stored.parent == self._shared and not self._is_linked(stored):
                stored.unlink(missing_ok=True)
                self._mark(stored).unlink(missing_ok=True)
            if not any(place.parent.iterdir()):
                place.parent.rmdir()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The schedulers of all devices share the folder."""
        try:
            with Path(self._settings.folder, "lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        except OSError as error:
            raise Refusal(Code.INTERNAL, f"can't store libraries: {error}") from None

    def _stored_copy(self, content: bytes) -> Path | None:
        """The hash finds the candidates, and their content decides."""
        digest = content_hash(content)
        for path in sorted(_made(self._shared).iterdir()):
            with suppress(FileNotFoundError):
                if self._mark(path).read_text() == digest and path.read_bytes() == content:
                    return path
        return None

    def _store(self, name: str, content: bytes) -> Path:
        path = self._shared / name
        while os.path.lexists(path):  # its name was deleted, but others still link to it
            path = path.with_name(path.name + "+")
        _create(path, content)
        _made(self._mark(path).parent)
        self._mark(path).write_text(content_hash(content))
        return path

    def _mark(self, stored: Path) -> Path:
        return Path(self._settings.folder, "hashes", stored.name)

    def _is_linked(self, stored: Path) -> bool:
        places = Path(self._settings.folder).glob("cust_aicpu_*/*")
        return any(place.is_symlink() and place.readlink() == stored for place in places)


def content_hash(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _real(folder: Path) -> Path:
    require(folder.resolve() == folder, f"{folder} is not a real path: it leads to {folder.resolve()}")
    return folder


def _made(folder: Path) -> Path:
    _real(folder).mkdir(_FOLDER_MODE, exist_ok=True)
    return folder


def _create(path: Path, content: bytes) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _FILE_MODE), "wb") as file:
        try:
            os.fchmod(file.fileno(), _FILE_MODE)
            file.write(content)
            file.flush()
        except OSError:
            path.unlink()
            raise
