"""What earlier runs gave, for --changed and --last-failed. It is kept in the cache, in two files for each operator."""

import json
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ascendsim.optest.inputs import Inputs, product_key
from ascendsim.optest.results import OperatorResult, Outcome
from ascendsim.optest.settings import Settings
from ascendsim.report.files import write_whole
from ascendsim.support.cache import CacheError, cache_root, content_key
from ascendsim.support.compilers import BuildError, find_compiler

VERSION = 1
_UNUSED_SECONDS = 30 * 24 * 3600


@dataclass
class SavedRun:
    """One operator's results, and the files that they were made from."""

    result: OperatorResult
    inputs: Inputs = field(default_factory=dict)
    is_finished: bool = False


class History:
    def __init__(self, settings: Settings, variables: dict[str, str]) -> None:
        self._settings, self._folder = settings, cache_root() / "results"
        self._options = repr((replace(settings, jobs=1), sorted(variables.items())))
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            for path in self._folder.iterdir():
                if time.time() - path.stat().st_mtime > _UNUSED_SECONDS:
                    path.unlink()

    def record(self, folder: str) -> SavedRun | None:
        """Of the last run with the same options and tools."""
        with suppress(KeyError, TypeError, ValueError):
            if (stored := _read(self._record_path(folder)))["tools"] == self._tools:
                return SavedRun(OperatorResult.from_fields(stored["result"]), stored["inputs"], stored["finished"])
        return None

    def failures(self, folder: str) -> dict[str, str] | None:
        """The kind of each test that failed when it last ran, by its name. None if the operator never ran."""
        failed = _read(self._failures_path(folder)).get("failed")
        return failed if isinstance(failed, dict) else None

    def save_record(self, record: SavedRun) -> None:
        stored = {"tools": self._tools, "finished": record.is_finished, "inputs": record.inputs}
        _write(self._record_path(record.result.folder), stored | {"result": record.result.fields()})

    def save_failures(self, record: SavedRun) -> None:
        """A failure stays until its test runs again, or is gone from a run that would have had it."""
        result, settings = record.result, self._settings
        has_limits = settings.max_elements or settings.max_tests
        left_out = {test.name for test in result.tests if has_limits and test.outcome is Outcome.SKIPPED}
        ran = {test.name for test in result.tests} - left_out
        ran |= {name.partition("::")[0] for name in ran}  # a file that did not build has failed under its own name

        def stays(name: str, kind: str) -> bool:
            is_picked = kind in settings.kinds and settings.picks(name) and name not in left_out
            return name not in ran and not (record.is_finished and is_picked)

        failed = {name: kind for name, kind in (self.failures(result.folder) or {}).items() if stays(name, kind)}
        failed |= {test.name: test.kind for test in result.tests if test.is_failure}
        _write(self._failures_path(result.folder), {"failed": failed})

    def _record_path(self, folder: str) -> Path:
        return self._folder / f"{content_key(folder, self._options)}.json"

    def _failures_path(self, folder: str) -> Path:
        command = "sweep" if self._settings.sweep else "test"
        return self._folder / f"{content_key(folder, command, self._settings.soc or '')}.json"

    @cached_property
    def _tools(self) -> str:
        """It changes with ascendsim, the compiler and any installed package, which a golden may import."""
        packages = sorted(path.name for folder in sys.path for path in Path(folder).glob("*.dist-info"))
        compiler = ""
        with suppress(BuildError):  # with a cluster, only the workers need one
            compiler = find_compiler().identity
        return content_key(product_key(), compiler, sys.version, *packages)


def _read(path: Path) -> dict[str, Any]:
    """A file that is damaged or of a later version counts as none, so the tests run."""
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(stored := json.loads(path.read_bytes()), dict) and stored.get("version") == VERSION:
            path.touch()
            return stored if stored.pop("checksum", None) == content_key(json.dumps(stored)) else {}
    return {}


def _write(path: Path, stored: dict[str, Any]) -> None:
    stored = {"version": VERSION, **stored}
    try:
        write_whole(path, json.dumps(stored | {"checksum": content_key(json.dumps(stored))}))
    except OSError as error:
        advice = "free some space or set ASCENDSIM_CACHE_DIR"
        raise CacheError(f"can't save results in the cache {path.parent}: {error.strerror}; {advice}") from None
