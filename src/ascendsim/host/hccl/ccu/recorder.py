"""Builds a program from the calls that a kernel function makes, and checks how they nest."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ascendsim.host.hccl.ccu.headers import BodyKind, Code, ResourceType
from ascendsim.host.hccl.ccu.instances import DIE_CAPACITY, Instance
from ascendsim.host.hccl.ccu.program import Branch, Comparison, Program, Repeat, Step
from ascendsim.host.hccl.ccu.registers import BUFFER_BYTES, Array, Element, EngineMemory, EventBits, Register
from ascendsim.host.hccl.channels import ChannelEnd
from ascendsim.host.hccl.headers import Engine
from ascendsim.machine.findings import BadArgument
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread

NOUNS = {
    ResourceType.VARIABLE: "Variable",
    ResourceType.ADDRESS: "Address",
    ResourceType.EVENT: "Event",
    ResourceType.CCU_BUF: "CcuBuffer",
}
_RUNS = itertools.count(1)


@dataclass(eq=False)
class Body:
    """The steps between a pair of braces, or of a Func."""

    kind: BodyKind | None  # None for the kernel itself
    site: Site
    steps: list[Step] = field(default_factory=list)
    parameters: list[Register] = field(default_factory=list)
    branch: Branch | None = None

    @property
    def name(self) -> str:
        if self.kind is None:
            return "the kernel"
        return {BodyKind.LOOP: "a Loop", BodyKind.FUNCTION: "a Func"}.get(self.kind, f"CCU_{self.kind.name}")


class Recorder:
    """One run of a kernel function. Its handles differ from those of every other run."""

    def __init__(self, host: HostThread, instance: Instance | None) -> None:
        self.host, self.instance = host, instance
        self.program = Program()
        self.failure: CallError | None = None
        self.functions: dict[int, Body] = {}
        self.tags = {} if instance is None else instance.tags
        self._open = [Body(None, host.site, self.program.steps)]
        self._just_closed: Body | None = None  # with no call since
        self._objects: dict[int, Element[Any] | Body] = {}
        self._next_handle = next(_RUNS) << 32

    def refuse(self, rule: str, code: Code = Code.E_PARA, *, at: Site | None = None) -> NoReturn:
        """Kernels seldom look at a status, so this is also a finding. Later ones may only follow from the first."""
        if self.failure is None:
            self.failure = CallError(code, rule)
            self.host.system.findings.report(BadArgument(rule), at=at or self.host.site)
        raise CallError(code, rule)

    def require(self, condition: object, rule: str, code: Code = Code.E_PARA) -> None:
        if not condition:
            self.refuse(rule, code)

    def forbid_inside(self, what: str, *kinds: BodyKind) -> None:
        for body in self._open:
            self.require(
                body.kind not in kinds, f"{what} is not allowed in the body of {body.name}", Code.E_NOT_SUPPORT
            )

    def add(self, step: Step) -> None:
        self._end_statement()
        self._open[-1].steps.append(step)
        self.program.needs[ResourceType.INSTRUCTION] += 1

    def finish(self) -> None:
        self._end_statement()
        if (body := self._open[-1]).kind is not None:
            self.refuse(f"the body of {body.name} is left by return, break or goto", Code.E_INTERNAL, at=body.site)
        self.program.needs[ResourceType.CCU_THREAD] = 1

    # Resources

    def allocate(self, kind: ResourceType, count: int) -> int:
        """The handle of the first. The others follow it."""
        self._end_statement()
        host, array = self.host, Array[Any](NOUNS[kind], self.host.site)
        most = DIE_CAPACITY[kind]
        self.require(count <= most, f"an Array<{array.noun}> of {count} is more than a die's {most}", Code.E_UNAVAIL)
        if kind is ResourceType.CCU_BUF:
            size = count * BUFFER_BYTES
            memory = EngineMemory(host.system, "a CcuBuffer", size, host.device, host.site, defined=False)
            array.items = [Region(memory, start, BUFFER_BYTES) for start in range(0, size, BUFFER_BYTES)]
        elif kind is ResourceType.EVENT:
            array.items = [
                EventBits("an Event" if count == 1 else f"Event {index} of an Array") for index in range(count)
            ]
        else:
            array.items = [Register(host.site) for _ in range(count)]
        self.program.needs[kind] += count
        return self.hand_out(array, 0, count)

    def hand_out(self, array: Array[Any], start: int, count: int) -> int:
        return self._handles([Element(array, index) for index in range(start, start + count)])

    def _handles(self, objects: list[Any]) -> int:
        first, self._next_handle = self._next_handle, self._next_handle + len(objects)
        self._objects.update(enumerate(objects, first))
        return first

    def element(self, handle: int, *kinds: ResourceType) -> Element[Any]:
        found, nouns = self._objects.get(handle), [NOUNS[kind] for kind in kinds]
        if not isinstance(found, Element) or found.array.noun not in nouns:
            self.refuse(f"this {' or '.join(nouns)} was not made in this run of the kernel function", Code.E_NOT_FOUND)
        return found

    def register(self, handle: int) -> Register:
        register: Register = self.element(handle, ResourceType.VARIABLE, ResourceType.ADDRESS).item()
        return register

    def loop_body(self, handle: int) -> list[Step]:
        found = self._objects.get(handle)
        if not isinstance(found, Body):
            self.refuse("this Loop was not made in this run of the kernel function", Code.E_NOT_FOUND)
        return found.steps

    def channel(self, handle: int) -> ChannelEnd:
        channel = self.host.process.resources.get(handle)
        if not isinstance(channel, ChannelEnd):
            self.refuse(f"{handle:#x} is not a live channel of this process", Code.E_NOT_FOUND)
        engine, device = channel.engine, channel.member.device
        self.require(engine is Engine.CCU, f"the channel was acquired for COMM_ENGINE_{engine.name}, not for the CCU")
        self.require(device == self.host.device, f"the channel is of device {device}, not of {self.host.device}")
        self.program.channels.add(channel)
        return channel

    # Control flow

    def open_conditional(self, kind: BodyKind, condition: Comparison) -> None:
        """CCU_IF or CCU_WHILE. The second may also end a CCU_DO."""
        body, before = Body(kind, self.host.site), self._just_closed
        self.forbid_inside(body.name, BodyKind.LOOP)
        if kind is BodyKind.IF:
            body.branch = Branch(body.name, body.site, condition, body.steps, [])
            self.add(body.branch)
        elif before is not None and before.kind is BodyKind.DO:
            self._just_closed, body.steps = None, self._open[-1].steps  # whatever it has comes after the loop
            self.add(Repeat(body.name, body.site, condition, before.steps, tests_first=False))
        else:
            self.add(Repeat(body.name, body.site, condition, body.steps, tests_first=True))
        self._open.append(body)

    def open(self, kind: BodyKind) -> Body:
        body, branch = Body(kind, self.host.site), self._just_closed.branch if self._just_closed else None
        self.forbid_inside(body.name, BodyKind.LOOP)
        if kind is BodyKind.ELSE:
            if branch is None:
                self.refuse("CCU_ELSE must come right after the body of a CCU_IF; the card would leave its body out")
            body.steps = branch.otherwise
        self._end_statement()
        self._open.append(body)
        return body

    def close(self, kind: BodyKind) -> int:
        """The body's handle."""
        self._end_statement()
        if (body := self._open[-1]).kind is not kind:
            self.refuse(f"the body of {body.name} is left by return, break or goto", Code.E_INTERNAL, at=body.site)
        self._just_closed = self._open.pop()
        return self._handles([body])

    def _end_statement(self) -> None:
        body, self._just_closed = self._just_closed, None
        if body is not None and body.kind is BodyKind.DO:
            self.refuse("CCU_DO must be followed at once by its CCU_WHILE", at=body.site)


class _Current:
    def __init__(self, host: HostThread) -> None:
        self.recorder: Recorder | None = None


def current_recorder(host: HostThread) -> Recorder:
    if (recorder := host.state(_Current).recorder) is None:
        rule = "the classes and calls of AscendC::ccu work only in a kernel function, while it is being registered"
        host.system.findings.report(BadArgument(rule), at=host.site)
        raise CallError(Code.E_PTR, rule)
    return recorder


def record(host: HostThread, instance: Instance | None, function: int, arguments: list[int]) -> Program:
    """Run a kernel function in the host."""
    current = host.state(_Current)
    if current.recorder is not None:
        current.recorder.refuse(f"{host.call_name} is not allowed in a kernel function", Code.E_INTERNAL)
    current.recorder = recorder = Recorder(host, instance)
    try:
        status = host.call_back(function, *arguments) & 0xFFFFFFFF
    finally:
        current.recorder = None
    if recorder.failure is not None:
        raise recorder.failure
    if status:
        raise CallError(status, f"the kernel function returned {status}")
    recorder.finish()
    return recorder.program
