"""Objects that one process exports, and others import by a key."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ascendsim.runtime.errors import CallError, RtCode, require
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.runtime import Runtime

_Shared = TypeVar("_Shared")


@dataclass(eq=False)
class Export(Generic[_Shared]):
    item: _Shared
    owner: HostProcess
    device: int
    number: int
    checks_pids: bool
    allowed_pids: set[int] = field(default_factory=set)

    @property
    def key(self) -> str:
        return f"ascendsim-{self.number:x}"


class Exports(Generic[_Shared]):
    """One kind of export. Subclass it, and get it with `runtime.state`."""

    def __init__(self, runtime: Runtime) -> None:
        self._numbers = runtime.state(_numbers)
        self._by_number: dict[int, Export[_Shared]] = {}

    def add(self, host: HostThread, item: _Shared, *, checks_pids: bool) -> Export[_Shared]:
        export = Export(item, host.process, host.device, next(self._numbers), checks_pids)
        self._by_number[export.number] = export
        return export

    def of(self, item: _Shared) -> Export[_Shared] | None:
        return next((export for export in self._by_number.values() if export.item is item), None)

    def remove(self, export: Export[_Shared]) -> None:
        self._by_number.pop(export.number, None)

    def find(self, key: str | int) -> Export[_Shared]:
        for export in self._by_number.values():
            if key in (export.key, export.number):
                return export
        hint = "processes share objects only within one job, such as one `ascendsim run`"
        raise CallError(RtCode.PARAM_INVALID, f"nothing is exported as {key!r}; {hint}")

    def allow(self, host: HostThread, key: str | int, pids: list[int]) -> None:
        export = self.find(key)
        require(export.owner is host.process, "only the exporting process says who may import", RtCode.NO_PERMISSION)
        require(pids, "the list of processes is empty")
        export.allowed_pids.update(pids)

    def open(self, host: HostThread, key: str | int, *, enable_peer: bool = False) -> Export[_Shared]:
        export = self.find(key)
        allowed = not export.checks_pids or host.process.pid in export.allowed_pids
        require(allowed, f"the exporter has not allowed process {host.process.pid} to import it", RtCode.NO_PERMISSION)
        if enable_peer and export.device != host.device:
            host.process.peers.add((host.device, export.device))
        return export


def _numbers(runtime: Runtime) -> itertools.count[int]:
    return itertools.count(0x1001)
