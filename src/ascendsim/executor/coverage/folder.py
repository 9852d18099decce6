"""The folder in which a job's processes record coverage as they go, so that a crash loses none.

For each piece of built code it has NUMBER.probes, which device/probes.cpp describes, and NUMBER.lines, with the source
lines of each probe. For each operator it has NAME.keys, with its tiling keys, and NAME:KEY.ran for each that ran.
"""

from __future__ import annotations

import json
import os
import re
import struct
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascendsim.report.coverage import Coverage
from ascendsim.support.cache import cached_folder, content_key

VARIABLE = "ASCENDSIM_COVERAGE_FOLDER"
_ONLY_BRACES = re.compile(rb"[\s{};]*(//.*)?")  # such a line's code is a prologue, or what only an exception runs


class CoverageFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add_code(self, code: bytes, *, is_kernel: bool) -> int:
        """Gives the number that `ascendsim_plant_probes` takes."""
        key = content_key(code, Path(__file__).with_name("lines.py"), Path(__file__))
        number = int(key[:15], 16)
        if not (self.path / f"{number}.probes").exists():
            made = cached_folder("line-probes", key, lambda folder: _write_probes(folder, code, is_kernel))
            for kind in ("lines", "probes"):
                self._add(f"{number}.{kind}", (made / kind).read_bytes())
        return number

    def add_keys(self, operator: str, keys: Callable[[], Iterable[int]]) -> None:
        if not (self.path / f"{operator}.keys").exists():
            self._add(f"{operator}.keys", json.dumps(sorted(set(keys()))).encode())

    def add_launch(self, operator: str, key: object) -> None:
        (self.path / f"{operator}:{key}.ran").touch()

    def hits(self) -> int:
        """How many probes have fired."""
        return sum(_hits(path).count(1) for path in self.path.glob("*.probes"))

    def lines(self) -> Coverage:
        has_run: dict[str, dict[int, bool]] = defaultdict(dict)
        for path in self.path.glob("*.probes"):
            for lines, hit in zip(json.loads(path.with_suffix(".lines").read_bytes()), _hits(path), strict=True):
                for file, line in lines:
                    has_run[file][line] = bool(hit) or has_run[file].get(line, False)
        coverage: Coverage = {}
        for file in sorted(has_run):
            with suppress(OSError):
                rows = enumerate(Path(file).read_bytes().split(b"\n"), 1)
                code = [line for line, text in rows if line in has_run[file] and not _ONLY_BRACES.fullmatch(text)]
                ran = [line for line in code if has_run[file][line]]
                if code:
                    coverage[file] = {"ran": ran, "missed": [line for line in code if not has_run[file][line]]}
        return coverage

    def missed_keys(self) -> list[str]:
        """Each as OPERATOR:KEY."""
        names = (
            f"{path.stem}:{key}" for path in sorted(self.path.glob("*.keys")) for key in json.loads(path.read_bytes())
        )
        return [name for name in names if not (self.path / f"{name}.ran").exists()]

    def _add(self, name: str, content: bytes) -> None:
        """Of several processes the first wins, since it may have mapped its file already."""
        with tempfile.NamedTemporaryFile(dir=self.path) as draft, suppress(FileExistsError):
            draft.write(content)
            draft.flush()
            os.link(draft.name, self.path / name)


def current_folder() -> CoverageFolder | None:
    """None unless this process's job measures coverage."""
    name = os.environ.get(VARIABLE)
    return CoverageFolder(Path(name)) if name else None


@contextmanager
def recording() -> Iterator[CoverageFolder]:
    """Measures the jobs that this process starts within it."""
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as name:
        os.environ[VARIABLE] = name
        try:
            yield CoverageFolder(Path(name))
        finally:
            del os.environ[VARIABLE]


def _write_probes(folder: Path, code: bytes, is_kernel: bool) -> None:
    from ascendsim.executor.coverage import lines

    found = lines.kernel_lines(code) if is_kernel else lines.tiling_lines(code)
    addresses = sorted(found)
    (folder / "lines").write_text(json.dumps([sorted(found[address]) for address in addresses]))
    (folder / "probes").write_bytes(struct.pack(f"<Q{len(found)}Q{len(found)}x", len(found), *addresses))


def _hits(probes: Path) -> bytes:
    content = probes.read_bytes()
    return content[8 + 8 * int.from_bytes(content[:8], "little") :]
