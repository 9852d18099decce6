"""The user's build cache: folders keyed by content, built once under a lock, and checked before each use.

An entry exists only once its manifest does, and the manifest is written last, so a build that was interrupted or ran
out of disk is never mistaken for a result.
"""

import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

INPUT_LOG_VARIABLE = "ASCENDSIM_INPUT_LOG"  # see `log_inputs`

_MANIFEST_VERSION = 1
_LARGEST_FILE_CHECKSUMMED = 8 << 20  # beyond this (precompiled headers), size and time stand in for the content
_IN_USE_SECONDS = 600
_UNUSED_SECONDS = 30 * 24 * 3600

Builder = Callable[[Path], Iterable[Path] | None]


class CacheError(Exception):
    """The cache can't be used; the message says why, in one line."""


def cache_root() -> Path:
    """The cache folder, created if need be, which only this user can enter."""
    if override := os.environ.get("ASCENDSIM_CACHE_DIR"):
        root = Path(override).absolute()
    else:
        import platformdirs

        root = Path(platformdirs.user_cache_dir("ascendsim"))
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = root.stat()
        if status.st_uid != os.geteuid():
            raise CacheError(f"the cache {root} belongs to another user; set ASCENDSIM_CACHE_DIR to a folder of yours")
        if status.st_mode & 0o077:
            root.chmod(0o700)
    except OSError as error:
        raise _unusable(root, error) from None
    return root


def content_key(*parts: str | bytes | Path) -> str:
    """A short name for these parts. A `Path` stands for the file's content, or for a folder's names and contents."""
    digest = hashlib.blake2b(digest_size=12)
    for part in parts:
        for chunk in _chunks(part):
            digest.update(len(chunk).to_bytes(8, "little"))
            digest.update(chunk)
    return digest.hexdigest()


def cached_folder(kind: str, key: str, build: Builder, most_entries: int = 2000) -> Path:
    """The folder that `build` filled for this key, built now if it is missing, damaged or out of date.

    `build` gets an empty folder at its final path. It may return the files that it turned out to read, such as
    included headers: a change to one of them rebuilds the entry, into a new folder since the old may be in use.
    Beyond `most_entries` of this kind, or after a month unused, the least recently used are dropped.
    """
    manifest_path = cache_root() / kind / f"{key}.json"
    if not (folder := _current_folder(manifest_path)):
        with _locked(kind, key):
            folder = _current_folder(manifest_path) or _build_entry(manifest_path, build)
        _drop_unused(manifest_path.parent, most_entries)
    if INPUT_LOG_VARIABLE in os.environ:
        log_inputs(_read_manifest(manifest_path).get("inputs", ()))
    return folder


def log_inputs(names: Iterable[str]) -> None:
    """Tells `ascendsim op test`, if it started this process, that its results depend on these files."""
    if (log := os.environ.get(INPUT_LOG_VARIABLE)) and (listed := list(names)):
        with Path(log).open("ab", buffering=0) as file:  # one write, since several processes append
            file.write(json.dumps(listed).encode() + b"\n")


@contextmanager
def work_folder(kind: str, key: str, most_entries: int = 100) -> Iterator[Path]:
    """A folder for a tool that builds incrementally. It is emptied if the code in it has changed since its last use."""
    manifest_path = cache_root() / kind / f"{key}.json"
    folder = _generation_folder(manifest_path, 0)
    with _locked(kind, key):
        try:
            if not _current_folder(manifest_path):
                shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            try:
                yield folder
            finally:  # after an error too, so that the next try keeps what did build
                _write_manifest(manifest_path, 0, [name for name in _file_names(folder) if _is_code(folder / name)], {})
        except OSError as error:
            raise _unusable(folder.parent, error) from error
    _drop_unused(manifest_path.parent, most_entries)


def _is_code(path: Path) -> bool:
    return path.is_file() and (path.suffix in (".o", ".a", ".so") or os.access(path, os.X_OK))


@contextmanager
def _locked(kind: str, key: str) -> Iterator[None]:
    """Exclude other threads and processes from one key."""
    import filelock

    shelf = cache_root() / kind
    lock = filelock.FileLock(shelf / f"{key}.lock")
    try:
        shelf.mkdir(exist_ok=True)
        lock.acquire(poll_interval=0.02)
    except OSError as error:
        raise _unusable(shelf, error) from None
    try:
        yield
    finally:
        lock.release()


def _chunks(part: str | bytes | Path) -> Iterator[bytes]:
    if isinstance(part, bytes):
        yield part
    elif isinstance(part, str):
        yield os.fsencode(part)
    elif part.is_dir():
        for name in _file_names(part):
            yield os.fsencode(name)
            yield (part / name).read_bytes()
    else:
        yield part.read_bytes()


def _file_names(folder: Path) -> list[str]:
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        prefix = parent[len(str(folder)) + 1 :]
        names += [f"{prefix}/{name}" if prefix else name for name in files]
    return sorted(names)


def _read_manifest(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        manifest = json.loads(path.read_bytes())
        if isinstance(manifest, dict) and manifest.get("version") == _MANIFEST_VERSION:
            return manifest
    return {}


def _current_folder(manifest_path: Path) -> Path | None:
    manifest = _read_manifest(manifest_path)
    try:
        folder = _generation_folder(manifest_path, manifest["generation"])
        if any(_output_state(folder / name) != state for name, state in manifest["outputs"].items()):
            return None
        if not _inputs_unchanged(manifest):
            return None
        os.utime(manifest_path)
    except (OSError, KeyError, TypeError, ValueError, AttributeError):
        return None
    return folder


def _generation_folder(manifest_path: Path, generation: int) -> Path:
    return manifest_path.with_name(manifest_path.stem + (f"-{generation}" if generation else ""))


def _output_state(path: Path) -> list[int]:
    status = path.stat()
    large = status.st_size > _LARGEST_FILE_CHECKSUMMED
    return [status.st_size, status.st_mtime_ns if large else zlib.crc32(path.read_bytes())]


def _inputs_unchanged(manifest: dict[str, Any]) -> bool:
    try:
        return all(
            os.stat(name).st_ctime_ns == changed or content_key(Path(name)) == key  # noqa: PTH116 (hundreds of calls)
            for name, (changed, key) in manifest["inputs"].items()
        )
    except (OSError, KeyError, TypeError, ValueError, AttributeError):
        return False


def _input_state(path: Path, build_start: int) -> tuple[int, str]:
    changed = path.stat().st_ctime_ns
    # A file saved during the build may have been read before or after the save, so it matches nothing.
    if changed > build_start and not path.is_relative_to(cache_root()):
        return 0, ""
    return changed, content_key(path)


def _build_entry(manifest_path: Path, build: Builder) -> Path:
    previous = _read_manifest(manifest_path)
    generation = previous["generation"] if isinstance(previous.get("generation"), int) else 0
    if previous and not _inputs_unchanged(previous):
        generation += 1
    folder = _generation_folder(manifest_path, generation)
    if generation >= 2:
        shutil.rmtree(_generation_folder(manifest_path, generation - 2), ignore_errors=True)
    try:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        start = time.time_ns()
        inputs = {path.absolute() for path in build(folder) or ()}
        states = {str(path): _input_state(path, start) for path in inputs if path.is_file()}
        _write_manifest(manifest_path, generation, _file_names(folder), states)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise _unusable(folder.parent, error) from error
        raise
    return folder


def _write_manifest(path: Path, generation: int, outputs: list[str], inputs: dict[str, tuple[int, str]]) -> None:
    folder = _generation_folder(path, generation)
    states = {name: _output_state(folder / name) for name in outputs}
    manifest = {"version": _MANIFEST_VERSION, "generation": generation, "outputs": states, "inputs": inputs}
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(manifest))
    draft.replace(path)


def _drop_unused(shelf: Path, most_entries: int) -> None:
    with suppress(OSError):  # another process is tidying too
        ages = sorted((time.time() - path.stat().st_mtime, path) for path in shelf.glob("*.json"))
        for rank, (age, manifest_path) in enumerate(ages):
            if age > _UNUSED_SECONDS or (rank >= most_entries and age > _IN_USE_SECONDS):
                manifest_path.unlink()
                for folder in [manifest_path.with_suffix(""), *shelf.glob(f"{manifest_path.stem}-*")]:
                    shutil.rmtree(folder, ignore_errors=True)


def _unusable(folder: Path, error: OSError) -> CacheError:
    return CacheError(f"can't build in the cache {folder}: {error}; free some space or set ASCENDSIM_CACHE_DIR")
