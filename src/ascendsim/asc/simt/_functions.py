"""Marking and starting SIMT functions and kernels."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from ascendsim.asc._jit import JitFunction, names_in
from ascendsim.asc._operations import running_core
from ascendsim.asc._program import PythonProgram
from ascendsim.asc.simt._block import PythonBlock
from ascendsim.check.threads import ThreadReports
from ascendsim.isa.functions.function_call import call_function
from ascendsim.isa.simt.blocks import DEFAULT_BOUND, MOST_THREADS, BlockShape, Dim3, shape_of_call, shape_of_kernel
from ascendsim.isa.simt.operations import RunningThread
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.launch import CoreKernel
from ascendsim.machine.sites import Frame, Site

Extents = int | Sequence[int]
_WARP_NAMES = ("shfl", "reduce_", "ballot", "warp_a", "active_mask", "threadfence")


class SimtFunction(JitFunction):
    """Start it with `vf_call`, or launch it as `function[blocks, threads, dynamic_ub_bytes, stream](...)`."""

    def __init__(self, function: Callable[..., Any], launch_bounds: int) -> None:
        if not 1 <= launch_bounds <= MOST_THREADS:
            raise ValueError(f"launch_bounds is {launch_bounds}; it takes 1 to {MOST_THREADS} threads")
        super().__init__(function, {})
        self._bound = launch_bounds

    def start(self, core: Core, shape: BlockShape, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        if shape.size > self._bound:
            fault, code = ThreadReports(core, shape, core.site).over_bound(self._bound), self._function.__code__
            core.site = Site(Frame(code.co_filename, code.co_firstlineno, code.co_name))
            raise fault
        converges = any(name.startswith(_WARP_NAMES) for name in self._names)
        body = functools.partial(self._function, *args, **kwargs)
        call_function(core, PythonBlock(core, shape, body, converges=converges))

    @functools.cached_property
    def _names(self) -> set[str]:
        return names_in(self._function, set())

    def _launch(self, place: Any, wait: bool, /, *args: Any, **kwargs: Any) -> None:
        if not isinstance(place, tuple) or not 2 <= len(place) <= 4:
            raise TypeError(
                "launch a SIMT kernel as kernel[blocks, threads], then optionally dynamic UB bytes and a stream"
            )
        grid, threads, dynamic, stream = place + (0, None)[len(place) - 2 :]
        blocks = _extents(grid)
        if min(blocks) < 1:
            raise ValueError(f"each extent of the grid must be at least 1, not {grid}")
        self._submit(
            prod(blocks),
            stream,
            wait,
            args,
            kwargs,
            grid=blocks,
            threads=_extents(threads),
            dynamic_ub_bytes=operator.index(dynamic),
        )

    def _kernel(self, options: dict[str, Any]) -> CoreKernel:
        return CoreKernel(self._function.__name__, functools.partial(PythonProgram, self._start_block))

    def _start_block(self, **arguments: Any) -> None:
        core = running_core()
        core.site = core.task.site
        self.start(core, shape_of_kernel(core), (), arguments)


def function(body: Callable[..., Any] | None = None, /, *, launch_bounds: int = DEFAULT_BOUND) -> Any:
    """Mark what each thread runs, as `__simt_vf__` or `__global__` does with `__launch_bounds__`."""
    return (
        functools.partial(function, launch_bounds=launch_bounds) if body is None else SimtFunction(body, launch_bounds)
    )


def vf_call(simt_function: SimtFunction, threads: Extents, /, *args: Any, **kwargs: Any) -> None:
    """Queue a block of threads on this core's vector pipe."""
    core = running_core()
    if not isinstance(simt_function, SimtFunction):
        raise TypeError("vf_call starts a function that is marked @asc.simt.function")
    if isinstance(core, RunningThread):
        raise InvalidArgument("a vector function starts another; only the scalar unit can")
    simt_function.start(core, shape_of_call(core, _extents(threads)), args, kwargs)


def _extents(extents: Extents) -> Dim3:
    return Dim3(*map(operator.index, extents if isinstance(extents, Sequence) else [extents]))
