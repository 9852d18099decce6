"""Lays out the arguments of a packaged operator's kernel, and queues it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ascendsim.host.ops.groups import context_addresses
from ascendsim.host.ops.host_functions import Tiling, pack_words
from ascendsim.host.ops.kernels import Operand
from ascendsim.host.ops.plans import Bases, View
from ascendsim.machine.extents import Extent
from ascendsim.machine.launch import CoreKernel, Launch
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.kernels import Arguments, submit_kernel
from ascendsim.runtime.streams import Stream


@dataclass(frozen=True)
class PackagedLauncher:
    kernel: CoreKernel
    tiling: Tiling
    order: Sequence[int]  # which operand each of the kernel's parameters is
    groups: Sequence[str] = ()  # the names of an MC2 operator's communicators

    def __call__(
        self,
        host: HostThread,
        stream: Stream,
        bases: Bases,
        operands: Sequence[Operand],
        workspace: int,
        extents: tuple[Extent, ...],
    ) -> None:
        """The tiling data and each list follow the pointers, in the kernel's arguments."""
        given, tiling = [operands[index] for index in self.order], self.tiling
        pointers = [operand._address(bases) if isinstance(operand, View) else 0 for operand in given]
        blocks = {at: _list_bytes(each, bases) for at, each in enumerate(given) if isinstance(each, list)}
        data, placeholders = pack_words(*pointers, workspace, 0), []
        for index, block in {**blocks, len(given) + 1: tiling.data}.items():
            placeholders.append((8 * index, len(data)))
            data += block
        batch_mode = bool(tiling.batch_mode)
        launch = Launch(self.kernel, tiling.blocks, data, tiling.dynamic_ub_bytes, batch_mode, extents=extents)
        if self.groups:
            launch = replace(launch, hccl_contexts=context_addresses(host, self.groups))
        arguments = Arguments(data, tuple(placeholders), last_block="its tiling data")
        submit_kernel(host, stream, launch, arguments=arguments)


def _list_bytes(views: Sequence[View], bases: Bases) -> bytes:
    """As ListTensorDesc reads it."""
    shapes = b"".join(pack_words(at << 32 | len(view.shape), *(view.shape or (1,))) for at, view in enumerate(views))
    return pack_words(8 + len(shapes)) + shapes + pack_words(*(view._address(bases) for view in views))
