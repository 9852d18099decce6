"""The processes and threads that use a machine."""

from __future__ import annotations

import ctypes
import os
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ascendsim.machine.agents import Stamp
from ascendsim.machine.launch import StackSizes
from ascendsim.machine.sites import UNKNOWN_SITE
from ascendsim.runtime.driver import HostWait
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.host_memory import HostMemory
from ascendsim.runtime.turns import Usage
from ascendsim.runtime.wakeup import Wakeup
from ascendsim.support.ranks import server_of

if TYPE_CHECKING:
    from ascendsim.runtime.contexts import Context
    from ascendsim.runtime.resources import Resource
    from ascendsim.runtime.runtime import Runtime
    from ascendsim.runtime.streams import Stream
    from ascendsim.runtime.task_runs import TaskRun

_State = TypeVar("_State")

DEFAULT_KERNEL_TIMEOUT = 1091.0  # seconds
_SETTLE_SECONDS = 2.0
_REMEMBERED_MESSAGES = 16
_MOST_RECORDS = 1 << 16


class StateHolder:
    """Lets any package keep state of its own on a runtime, a process or a thread."""

    def __init__(self) -> None:
        self._states: dict[object, Any] = {}

    def state(self, make: Callable[[Any], _State]) -> _State:
        """`make(self)`, made on first use."""
        if make not in self._states:
            self._states[make] = make(self)
        state: _State = self._states[make]
        return state


class HostProcess(StateHolder):
    def __init__(self, runtime: Runtime, pid: int, output: Callable[..., None], service: HostMemory) -> None:
        super().__init__()
        self.runtime = runtime
        self.pid = pid
        self.output = output  # (text, error=False)
        self.service = service  # reaches the process outside any call
        self.environment: Mapping[str, str] = os.environ
        self.attached = True
        self.threads: dict[int, HostThread] = {}
        self.resources: dict[int, Resource] = {}
        self.dead_resources: OrderedDict[int, Any] = OrderedDict()
        self.contexts: list[Context] = []
        self.default_device: int | None = None  # for threads that choose none
        self.kernel_timeout: float | None = DEFAULT_KERNEL_TIMEOUT
        self.stacks = StackSizes()
        self.event_timeout = 0  # seconds; 0 is none
        self.peers: set[tuple[int, int]] = set()  # from device, to device
        self.copied_during_work = False
        self.on_detach: list[Callable[[], None]] = []
        self.on_device_release: list[Callable[[HostThread, int], None]] = []
        self.on_task_failure: list[Callable[[TaskRun, CallError], None]] = []  # on the stream's greenlet

    def thread(self, tid: int, memory: HostMemory, pthread: int = 0) -> HostThread:
        """`tid` is the kernel's id for the thread, `pthread` what `pthread_self` returns on it."""
        with self.runtime.entered():
            self.threads[tid] = thread = HostThread(self, tid, memory, pthread)
        return thread

    @cached_property
    def visible_devices(self) -> list[int]:
        """The machine's devices, in the order in which the process numbers them. The list ends at a bad entry."""
        devices, listed = self._server_devices(), self.environment.get("ASCEND_RT_VISIBLE_DEVICES")
        visible: list[int] = []
        for entry in listed.split(",") if listed else map(str, range(len(devices))):
            if not entry.strip().isdecimal() or int(entry) >= len(devices) or devices[int(entry)] in visible:
                break
            visible.append(devices[int(entry)])
        return visible

    def _server_devices(self) -> range:
        """A process that is no rank sees every server's, so that its threads can be the ranks."""
        system = self.runtime.system
        try:
            server = server_of(self.environment, system.network.servers)
        except ValueError as error:
            self.output(f"ascendsim: {error}\n", error=True)
            return range(0)
        count = system.network.devices_per_server
        return range(len(system.devices)) if server is None else range(server * count, (server + 1) * count)

    def number_of(self, device: int) -> int:
        """What the process calls a device of the machine."""
        require(device in self.visible_devices, f"device {device} is not visible", RtCode.INVALID_DEVICEID)
        return self.visible_devices.index(device)

    @property
    def streams(self) -> list[Stream]:
        return [stream for context in self.contexts for stream in context.streams]

    @property
    def has_work(self) -> bool:
        return any(stream.process is self for stream in self.runtime.busy_streams)


class HostThread(StateHolder):
    """What a host call receives first: its caller."""

    def __init__(self, process: HostProcess, tid: int, memory: HostMemory, pthread: int) -> None:
        super().__init__()
        self.process = process
        self.runtime = process.runtime
        self.system = process.runtime.system
        self.tid, self.pthread = tid, pthread
        self.memory = memory
        self.site = UNKNOWN_SITE  # of the running call
        self.call_name = ""
        self.in_call = False
        self.wakeup = Wakeup()
        self.waiting: HostWait | None = None
        self.usage = Usage()
        self.current_context: Context | None = None
        self.last_error = 0
        self.error_messages: deque[str] = deque(maxlen=_REMEMBERED_MESSAGES)
        self.last_task_id: int | None = None
        self.last_vain_query: object = None

    @property
    def context(self) -> Context:
        return self.require_context()

    def require_context(self) -> Context:
        if self.current_context is None or not self.current_context.alive:
            from ascendsim.runtime.contexts import open_default_device

            self.current_context = open_default_device(self)
        return self.current_context

    @property
    def device(self) -> int:
        return self.context.device

    def check_device(self, device: int) -> int:
        """The machine's device that the program means by this number."""
        visible = self.process.visible_devices
        if not 0 <= device < len(visible):
            hidden = ", after ASCEND_RT_VISIBLE_DEVICES" * bool(
                self.process.environment.get("ASCEND_RT_VISIBLE_DEVICES")
            )
            raise CallError(RtCode.INVALID_DEVICEID, f"there is no device {device}: there are {len(visible)}{hidden}")
        return visible[device]

    def wait(
        self,
        ready: Callable[[], object],
        reason: str,
        *,
        timeout: float | None = None,
        code: int = RtCode.WAIT_TIMEOUT,
        help: str = "",
        derived: bool = False,
        patience: float | None = None,
    ) -> None:
        """Block this call, and let the machine and other hosts go on, until `ready()`.

        `ready` is asked after every host call and whenever the machine comes to rest. In a deadlock the report
        says that this line "waits `reason`", and the call fails with `code`; it also does after `timeout` seconds.
        timeout: one that the program chose and may handle. If nothing else can happen, it expires at once.
        patience: a limit that no correct program meets. If nothing else can happen, that is a deadlock.
        derived: it only waits for tasks, whose own waits tell the story. Any other wait is answered in turn.
        """
        if not ready():
            seconds = patience if timeout is None else timeout
            deadline = None if seconds is None else self.runtime.driver.now() + seconds
            wait = HostWait(self, ready, reason, code, help, deadline, timeout is not None, derived)
            self.runtime.driver.block(wait)
        if not derived:
            self.runtime.driver.turns.take(self)

    def follow(self, *stamps: Stamp | None) -> None:
        """Order the hosts after finished work, when it is this thread's turn to learn of it."""
        self.runtime.driver.turns.take(self, stamps)
        for stamp in filter(None, stamps):
            self.system.host.wait(stamp)

    def idle(self, ready: Callable[[], object], seconds: float | None) -> bool:
        """Like `wait`, for a thread that serves others or merely gives way: it is no part of a deadlock."""
        if not ready():
            self.runtime.driver.block(HostWait(self, ready, "", idle=True), seconds)
        return bool(ready())

    def poll(self, subject: object, ready: Callable[[], object]) -> bool:
        """Answers a query. The first one sees the work as held; asking again lets it run."""
        if self.last_vain_query is subject and not ready():
            self.runtime.driver.release()
            self.idle(ready, 0.002)
        self.last_vain_query = None if ready() else subject
        return bool(ready())

    def settle(self) -> None:
        """Let held work run for as long as it can, without ordering the host after it."""
        driver = self.runtime.driver
        driver.release()
        self.idle(lambda: not driver.has_work, _SETTLE_SECONDS)

    def catch_up(self, *addresses: int) -> None:
        """Before the host uses or shares this memory at once: a card would have started the queued work long ago."""
        from ascendsim.runtime.allocations import Allocations

        own, memory = self.process.state(Allocations).live, self.system.memory
        allocations = filter(None, map(memory.find, addresses)) if self.runtime.busy_streams else ()
        if any(self.process.has_work or allocation.address not in own for allocation in allocations):
            self.settle()

    def update_protection(self) -> None:
        """Before the program goes on: close the pinned pages that queued work uses, and open the others."""
        for change in self.runtime.pinned.update(self.process):
            self.memory.protect_pinned(*change)

    def expose_races(self) -> None:
        """Before held work loses its memory or its stream: a copy that overtook it must still meet it."""
        if self.process.copied_during_work and self.process.has_work:
            self.settle()
        self.process.copied_during_work = False

    def call_back(self, function: int, *words: int) -> int:
        """Run a function of the host's on this thread. Other calls go on meanwhile."""
        site, name, self.in_call = self.site, self.call_name, False
        try:
            with self.runtime.left():
                return self.memory.call(function, *words)
        finally:
            self.site, self.call_name, self.in_call = site, name, True

    def read_records(self, layout: Any, address: int, count: int) -> list[Any]:
        """An array in the host's memory that a struct points at."""
        require(address or not count, "an array is null", AclCode.INVALID_PARAM)
        require(count <= _MOST_RECORDS, f"an array cannot have {count} elements", AclCode.INVALID_PARAM)
        data = self.memory.read(address, count * ctypes.sizeof(layout)) if count else b""
        return list((layout * count).from_buffer_copy(data))

    def say(self, text: str) -> None:
        self.process.output(f"ascendsim: {text}\n", error=True)


def seconds_of(milliseconds: int) -> float | None:
    """A host timeout as ACL takes it."""
    require(milliseconds == -1 or milliseconds > 0, f"a timeout is -1 or positive, not {milliseconds}")
    return None if milliseconds < 0 else milliseconds / 1000
