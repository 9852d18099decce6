"""The plan of an individual executor: one kernel, with Contiguous before it and ViewCopy after it."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ascendsim.host.ops.extents import extents_of
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.operators import Parameter, Role
from ascendsim.host.ops.plans import Bases, View, temporary
from ascendsim.machine.extents import Extent
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream

Operand = View | list[View] | None
# Queues the kernel, given its operands, the workspace's address, and the extents of them all.
Launcher = Callable[[HostThread, Stream, Bases, Sequence[Operand], int, tuple[Extent, ...]], None]


def members(operand: Operand) -> list[View]:
    return [] if operand is None else [operand] if isinstance(operand, View) else operand


@dataclass(frozen=True)
class _KernelStep:
    name: str
    operand_names: Sequence[str]
    operands: Sequence[Operand]
    workspace: View
    launcher: Launcher
    details: Mapping[str, object]  # for the log of steps

    @property
    def views(self) -> Sequence[View]:
        return [*(view for operand in self.operands for view in members(operand)), self.workspace]

    def launch(self, host: HostThread, stream: Stream, bases: Bases) -> None:
        workspace = self.workspace._address(bases) if self.workspace.size else 0
        extents = extents_of(self.operand_names, self.operands, self.workspace, bases)
        self.launcher(host, stream, bases, self.operands, workspace, extents)


def add_kernel(
    l0: L0,
    name: str,
    operands: Sequence[tuple[Parameter, Operand]],
    workspace_bytes: int,
    launcher: Launcher,
    fills: Mapping[int, float] | None = None,
    *,
    strided: Container[int] = (),
    details: Mapping[str, object] | None = None,
) -> None:
    """`fills` has the value that some operands start with, and `strided` those that need no copy, by index."""
    copies: list[tuple[View, View]] = []

    def dense(view: View, role: Role) -> View:
        if view._layout.is_contiguous:
            return view
        copy = temporary(view.dtype, view.shape) if role is Role.OUTPUT else l0.contiguous(view)
        if role in (Role.OUTPUT, Role.IN_PLACE):
            copies.append((copy, view))
        return copy

    given: list[Operand] = []
    for index, (parameter, operand) in enumerate(operands):
        views = [view if index in strided else dense(view, parameter.role) for view in members(operand)]
        given.append(views[0] if isinstance(operand, View) else None if operand is None else views)
    for index, value in (fills or {}).items():
        for view in members(given[index]):
            l0._compute("MemSet", [], [view], partial(np.full, (), value, view.dtype), np.asarray)
    workspace = temporary(np.dtype(np.uint8), [workspace_bytes])
    names = [parameter.name for parameter, _ in operands]
    l0._steps.append(_KernelStep(name, names, given, workspace, launcher, {"kernel": True, **(details or {})}))
    for source, destination in copies:
        l0.view_copy(source, destination)
