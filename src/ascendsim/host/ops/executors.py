"""Executors: a plan with its tensors, from phase 1 until it has run or is destroyed."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NoReturn, Self

from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.objects import Tensor
from ascendsim.host.ops.output_shapes import ShapeUpdate
from ascendsim.host.ops.plans import Plan
from ascendsim.host.ops.step_log import log_steps
from ascendsim.machine.findings import Fault, Problem
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems.executors import (
    DestroyedTensor,
    DoesNotFit,
    ExecutorLeak,
    ExecutorReused,
    LateRepeatable,
    MisalignedOperand,
    OfOperand,
    SmallWorkspace,
    UnknownTensor,
)
from ascendsim.machine.sites import Site
from ascendsim.report.wording import word
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.streams import Stream

SHARED_PHASE_TWO = "ascendsimRunOperator"  # of packages and of Python
_DEFAULT_CACHE_LIMIT = 10_000
_REMEMBERED_RELEASES = 4096


@dataclass
class Operands:
    """The caller's tensors, with lists flattened. Each declared input and output is a range of them."""

    tensors: list[Tensor | None] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    inputs: list[range] = field(default_factory=list)
    outputs: list[range] = field(default_factory=list)


class Executors:
    """A process's cache of plans, and what it takes to report the misuse of its executors."""

    def __init__(self, process: HostProcess) -> None:
        self._process = process
        self._plans: OrderedDict[Hashable, Plan] = OrderedDict()
        limit = process.environment.get("ACLNN_CACHE_LIMIT", "")
        require(not limit or limit.isdecimal(), f"ACLNN_CACHE_LIMIT is a number of plans, not {limit!r}")
        self._limit = int(limit or _DEFAULT_CACHE_LIMIT)
        self.released: OrderedDict[int, tuple[Site, Site]] = OrderedDict()  # where phases 1 and 2 were
        self.always_reports_leaks = False  # the Python layer has no orderly end to wait for
        process.on_detach.append(self._report_leaks)

    def find(self, key: Hashable) -> Plan | None:
        if (plan := self._plans.get(key)) is not None:
            self._plans.move_to_end(key)
        return plan

    def keep(self, key: Hashable, plan: Plan) -> None:
        self._plans[key] = plan
        if len(self._plans) > self._limit:
            self._plans.popitem(last=False)

    def forget_plans(self) -> None:
        self._plans.clear()

    def _report_leaks(self) -> None:
        if not self.always_reports_leaks and not self._process.state(Allocations).ended_in_order:
            return
        for executor in self._process.resources.values():
            if isinstance(executor, Executor) and executor.is_repeatable:
                self._process.runtime.system.findings.report(ExecutorLeak(executor.operator, executor.created_at))


class ThreadRecord:
    def __init__(self, host: HostThread) -> None:
        self.latest_executor = 0
        self.uses_huge_pages = False


class Executor(Resource):
    noun = "executor"
    null_code = Status.INNER_NULLPTR
    invalid_code = Status.INNER
    magic: ClassVar[int]
    kind: ClassVar[str]

    def __init__(self, host: HostThread, operator: str, plan: Plan, key: Hashable, operands: Operands) -> None:
        super().__init__(host)
        self.operator, self.plan, self.operands, self._key = operator, plan, operands, key
        self.is_repeatable = False
        self.addresses = [tensor.address if tensor else 0 for tensor in operands.tensors]
        self._sizes = [tensor.layout.described_bytes if tensor else 0 for tensor in operands.tensors]
        record = host.state(ThreadRecord)
        record.latest_executor, self._in_huge_pages = self.handle, record.uses_huge_pages

    @classmethod
    def from_handle(cls, host: HostThread, handle: int) -> Self:
        if host.call_name == SHARED_PHASE_TWO:
            host.call_name = "phase 2"  # for findings: the program knows it by another name
        if handle not in host.process.resources and (sites := host.process.state(Executors).released.get(handle)):
            misuse(host, ExecutorReused(host.call_name, host.site, sites[0], sites[1]))
        return super().from_handle(host, handle)

    def make_repeatable(self, host: HostThread) -> None:
        if not self.is_repeatable and (reason := self._refusal(host)):
            message = f"the executor of {self.operator} cannot be made repeatable: {reason}"
            host.say(message)
            raise CallError(Status.INNER, message)
        self.is_repeatable = True

    def set_address(
        self, host: HostThread, groups: Sequence[range], index: int, member: int | None, tensor: Tensor
    ) -> None:
        """`tensor` has its new address. `index` counts flattened tensors, or with `member` declared parameters."""
        raise NotImplementedError

    def run(self, host: HostThread, workspace: int, workspace_size: int, stream: Stream) -> None:
        self._check_workspace(host, workspace, workspace_size)
        addresses = self._current_addresses(host)
        operands = zip(self.operands.names, self.operands.tensors, addresses, self._sizes, strict=True)
        for name, tensor, address, size in operands:
            if tensor is not None:
                check_tensor(host, name, tensor, address, size)
        log_steps(host, self.operator, self.plan.steps)
        bases = (0, workspace, *addresses)
        for step in self.plan.steps:
            step.launch(host, stream, bases)
            if isinstance(step, ShapeUpdate):
                step.apply(host, bases, self.operands.tensors)
        if not self.is_repeatable:
            self._release(host)

    def _refusal(self, host: HostThread) -> str:
        raise NotImplementedError

    def _current_addresses(self, host: HostThread) -> Sequence[int]:
        return self.addresses

    def _release(self, host: HostThread) -> None:
        state = host.process.state(Executors)
        if not self.plan.invalid_because and self._key is not None:
            state.keep(self._key, self.plan)
        self.retire()
        state.released[self.handle] = (self.created_at, host.site)
        if len(state.released) > _REMEMBERED_RELEASES:
            state.released.popitem(last=False)

    def _check_workspace(self, host: HostThread, address: int, size: int) -> None:
        needed = self.plan.workspace_bytes
        require(address or not size, "workspace is null, and workspaceSize is not 0", Status.PARAM_NULLPTR)
        if size < needed:
            misuse(host, SmallWorkspace(self.operator, needed, size, host.site, self.created_at), Status.PARAM_INVALID)
        _check_memory(host, None, address, needed, self.created_at)


class Individual(Executor):
    """One kernel, with Contiguous and ViewCopy around it. It keeps addresses of its own, by index."""

    magic, kind = 0x19A312F588, "individual"

    def __init__(self, host: HostThread, operator: str, plan: Plan, key: Hashable, operands: Operands) -> None:
        super().__init__(host, operator, plan, key, operands)
        host.process.state(Executors).keep(key, plan)

    def set_address(
        self, host: HostThread, groups: Sequence[range], index: int, member: int | None, tensor: Tensor
    ) -> None:
        if member is None:
            slots: Sequence[int] = [slot for group in groups for slot in group]
            member = index
        else:
            require(index < len(groups), f"irIndex {index} is out of range: there are {len(groups)} to choose from")
            slots = groups[index]
        require(member < len(slots), f"index {member} is out of range: there are {len(slots)} tensors to choose from")
        slot = slots[member]
        require(self.operands.tensors[slot], f"{self.operands.names[slot]} was null in phase 1")
        self.addresses[slot] = tensor.address

    def _refusal(self, host: HostThread) -> str:
        return ""


class Composite(Executor):
    """A sequence of L0 operators. It reads the caller's tensor objects at each launch."""

    magic, kind = 0x1F2E3D4C5B6A, "composite"

    def set_address(
        self, host: HostThread, groups: Sequence[range], index: int, member: int | None, tensor: Tensor
    ) -> None:
        if tensor not in self.operands.tensors:
            host.system.findings.report(UnknownTensor(host.call_name, self.operator, host.site, self.created_at))

    def _refusal(self, host: HostThread) -> str:
        if host.state(ThreadRecord).latest_executor != self.handle:
            host.system.findings.report(LateRepeatable(self.operator, host.site, self.created_at))
        if self.plan.invalid_because:
            return f"MarkOpCacheInvalid was called for {self.plan.invalid_because}"
        if self._in_huge_pages:
            return "it was built in the huge-page memory pool"
        bases = (0, -(2**62), *self._current_addresses(host))
        in_place = any(0 < source._address(bases) == target._address(bases) for source, target in self.plan.view_copies)
        return self.plan.unrepeatable_because or "a ViewCopy has one address as source and destination" * in_place

    def _current_addresses(self, host: HostThread) -> Sequence[int]:
        for name, tensor in zip(self.operands.names, self.operands.tensors, strict=True):
            if tensor is not None and tensor.destroyed_at is not None:
                misuse(host, DestroyedTensor(self.operator, name, host.site, tensor.destroyed_at), Status.PARAM_INVALID)
        return [tensor.address if tensor else 0 for tensor in self.operands.tensors]


class CacheWrapper(Composite):
    """What phase 1 gives when an equal call has already run."""

    magic, kind = 0xAFBECDDCEBFA, "cache wrapper"

    def _refusal(self, host: HostThread) -> str:
        return "it is a wrapper of the cache, since an equal call has already run as a single-use executor"


def misuse(host: HostThread, problem: Problem, code: int = Status.INNER) -> NoReturn:
    host.system.findings.report(problem)
    raise CallError(code, word(problem).message) from None


def check_tensor(host: HostThread, name: str, tensor: Tensor, address: int, size: int) -> None:
    _check_memory(host, name, address, size, tensor.created_at)


def check_alignment(host: HostThread, address: int) -> None:
    if address % BLOCK:
        host.system.findings.report(MisalignedOperand(host.call_name, address, BLOCK, host.site))


def _check_memory(host: HostThread, tensor: str | None, address: int, size: int, described_at: Site) -> None:
    """`tensor` is its name, or None for the workspace."""
    if not size:
        return
    try:
        allocation = host.system.memory.locate(address)
        if not 0 <= (start := address - allocation.address) <= allocation.size - size:
            raise Fault(DoesNotFit(allocation, start, size))
    except Fault as fault:
        problem = OfOperand(fault.problem.kind, fault.problem, tensor, host.site, described_at)
        misuse(host, problem, Status.PARAM_INVALID)
