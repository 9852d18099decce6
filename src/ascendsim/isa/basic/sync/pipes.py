"""The pipes' names in programs, and barriers on them."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.isa.basic.sync.flags import Barrier
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import PipeId


@enumeration(name="pipe_t", scoped=False, namespace="")
class PipeID(IntEnum):
    PIPE_S = 0
    PIPE_V = 1
    PIPE_M = 2
    PIPE_MTE1 = 3
    PIPE_MTE2 = 4
    PIPE_MTE3 = 5
    PIPE_ALL = 6
    PIPE_MTE4 = 7
    PIPE_MTE5 = 8
    PIPE_V2 = 9
    PIPE_FIX = 10


@enumeration()
class MemDsbT(IntEnum):
    ALL = 0
    DDR = 1
    UB = 2
    SEQ = 3


_PIPES = {PipeID[f"PIPE_{pipe.name}"]: pipe for pipe in PipeId}


def single_pipe(pipe: PipeID) -> PipeId:
    if pipe not in _PIPES:
        raise InvalidArgument(f"{getattr(pipe, 'name', pipe)} is not one of this chip's single pipes")
    return _PIPES[pipe]


def drain_all(core: Core) -> None:
    Barrier(core, None).run(core)


def _barrier(core: Core, pipe: PipeID) -> Barrier:
    return Barrier(core, None if pipe is PipeID.PIPE_ALL else single_pipe(pipe))


@scalar_call("template <pipe_t pipe> void PipeBarrier()", binds=_barrier, python="pipe_barrier")
@scalar_call("void pipe_barrier(pipe_t pipe)", binds=_barrier, namespace="")
def pipe_barrier(core: Core, pipe: PipeID) -> None:
    _barrier(core, pipe).run(core)


@scalar_call("template <MemDsbT arg0> void DataSyncBarrier()", python="data_sync_barrier")
def data_sync_barrier(core: Core, arg0: MemDsbT) -> None:
    # Stores to UB and to device memory are not told apart: either barrier completes both.
    if arg0 is not MemDsbT.SEQ:
        core.fence()
