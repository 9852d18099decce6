"""Host functions that a stream calls: on a thread that subscribed, or on one that the runtime provides."""

from __future__ import annotations

import threading
import traceback
from collections import deque
from dataclasses import dataclass

from ascendsim.machine.agents import Stamp
from ascendsim.machine.scheduler import Condition
from ascendsim.runtime.host_memory import BadHostAddress
from ascendsim.runtime.hosts import HostProcess
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.wakeup import Wakeup


class Delivery:
    """One call of a host function."""

    def __init__(self, after: Stamp | None, function: int, *words: int) -> None:
        self.function, self.words = function, words
        self._after = after
        self.returned: Stamp | None = None
        self.changed = Condition()

    def begin(self, runtime: Runtime) -> None:
        if self._after is not None:
            runtime.system.host.wait(self._after)

    def end(self, runtime: Runtime) -> None:
        self.returned = runtime.system.host.signal()
        self.changed.notify()
        runtime.driver.release()


class Inbox:
    """Calls that wait for a thread of the program's to process them."""

    def __init__(self, reason: str) -> None:
        self.reason = reason  # completes "stream 3 waits ..."
        self.deliveries: deque[Delivery] = deque()

    def put(self, delivery: Delivery) -> None:
        self.deliveries.append(delivery)


class ServiceInbox(Inbox):
    """Has a thread of its own. Get it with `process.state`."""

    def __init__(self, process: HostProcess) -> None:
        super().__init__("for a host function to return")
        self._process = process
        self._wakeup = Wakeup()
        process.on_detach.append(self._wakeup.wake)
        threading.Thread(target=self._serve, name="ascendsim callbacks", daemon=True).start()

    def put(self, delivery: Delivery) -> None:
        super().put(delivery)
        self._wakeup.wake()

    def _serve(self) -> None:
        process, runtime = self._process, self._process.runtime
        while process.attached:
            if not self.deliveries:
                self._wakeup.listen(None)
                continue
            with runtime.entered():
                delivery = self.deliveries.popleft()
                delivery.begin(runtime)
                changes = runtime.pinned.update(process)
            try:
                for change in changes:
                    process.service.protect_pinned(*change)
                process.service.call(delivery.function, *delivery.words)
            except BadHostAddress:
                pass  # the process has ended
            except Exception:
                process.output(traceback.format_exc(), error=True)
            with runtime.entered():
                delivery.end(runtime)


@task_kind(SqeType.PLACE_HOLDER, "QQ?O")
@dataclass
class CallHost(Command):
    function: int
    argument: int
    blocks: bool
    inbox: Inbox

    def run(self, run: TaskRun) -> None:
        delivery = Delivery(run.agent.signal(), self.function, self.argument)
        self.inbox.put(delivery)
        if self.blocks:
            run.wait_until(delivery.changed, lambda: delivery.returned, self.inbox.reason)
            assert delivery.returned is not None
            run.agent.wait(delivery.returned)
