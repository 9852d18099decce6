"""The hand-written phase 1 functions that a thread is in: their arguments, their cached plans and their errors."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from ascendsim.host.ops.executors import CacheWrapper, Executor, Executors, Operands, ThreadRecord
from ascendsim.host.ops.host_functions import deterministic_level
from ascendsim.host.ops.host_log import HostLog
from ascendsim.host.ops.objects import Array, Scalar, ScalarList, Tensor, TensorList
from ascendsim.host.ops.opdev.wire import function
from ascendsim.host.ops.operators import Parameter, Role, bind_operand
from ascendsim.runtime.hosts import HostThread


class Phase(NamedTuple):
    """What L2_DFX_PHASE_1 declared."""

    name: str
    key: Hashable  # None if the plan is not to be cached
    operands: Operands


class Phases:
    def __init__(self, host: HostThread) -> None:
        self._host, self._log = host, host.state(HostLog)
        self.open: list[Phase] = []
        self._executor_before = 0

    @property
    def innermost_name(self) -> str:
        return self.open[-1].name if self.open else ""

    def claim(self) -> Phase | None:
        """The innermost phase. Only its first executor is cached."""
        if not self.open:
            return None
        phase = self.open[-1]
        self.open[-1] = phase._replace(key=None)
        return phase

    def enter(self) -> None:
        if not self._log.depth:
            self._executor_before = self._host.state(ThreadRecord).latest_executor
        self._log.depth += 1

    def leave(self, name: str) -> None:
        """Functions log errors and go on, so these are shown only if no executor came of the call."""
        self._log.depth -= 1
        if not self._log.depth:
            if self._host.state(ThreadRecord).latest_executor == self._executor_before:
                self._log.show(f"{name}GetWorkspaceSize failed")
            self._log.take()


@function("BeginPhaseOne")
def _begin(
    host: HostThread, name: str, identity: int, inputs: list[Any], outputs: list[Any]
) -> tuple[Executor, int] | None:
    """`inputs` and `outputs` each start with the text of their macro's arguments."""
    operands, described = Operands(), []
    for role, (text, *values) in ((Role.INPUT, inputs), (Role.OUTPUT, outputs)):
        names = [each.strip() for each in text.split(",")]
        for at, value in enumerate(values):
            if isinstance(value, Tensor | TensorList) and _host_values(value) is None:
                label = names[at] if len(names) == len(values) else f"{role.value} {at}"
                bind_operand(host, operands, Parameter(label, role, isinstance(value, TensorList)), value)
            described.append(_key(value))
    # A plan knows a tensor by its first place, and a function may compare addresses.
    places = [(tensor, tensor.address) for tensor in operands.tensors if tensor]
    sharing = tuple(column.index(each) for column in zip(*places, strict=True) for each in column)
    key = (name, identity, deterministic_level(host), sharing, *described) if identity else None
    host.state(Phases).open[-1] = Phase(name, key, operands)
    if key and (plan := host.process.state(Executors).find(key)):
        return CacheWrapper(host, name, plan, key, operands), plan.workspace_bytes
    return None


@function("EnterPhaseOne")
def _enter(host: HostThread, name: str) -> None:
    """Apart from the above, which may refuse its arguments."""
    host.state(Phases).enter()
    host.state(Phases).open.append(Phase(name, None, Operands()))


@function("EndPhaseOne")
def _end(host: HostThread) -> None:
    phases = host.state(Phases)
    phases.leave(phases.open.pop().name)


def _host_values(tensor: Tensor | TensorList) -> bytes | None:
    """Of a tensor on the host, such as one from ConvertToTensor. It has no address on the device."""
    storage = getattr(tensor, "storage", None)
    return bytes(storage) if isinstance(storage, bytearray) else None


def _key(value: Any) -> Hashable:
    if isinstance(value, Tensor):
        return value.layout, _host_values(value)
    if isinstance(value, TensorList | ScalarList):
        return tuple(map(_key, value.members))
    if isinstance(value, Scalar):
        return value.stored.dtype, value.stored.tobytes()
    return (
        tuple(map(_key, value)) if isinstance(value, list) else repr(value.value if isinstance(value, Array) else value)
    )
