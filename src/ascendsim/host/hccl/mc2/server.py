"""A rank's server. It stands for the AI CPU or CCU program that runs beside a kernel, and does its tasks."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.host.hccl.collectives import Collective
from ascendsim.host.hccl.elements import DMA_REDUCIBLE, element_size
from ascendsim.host.hccl.groups import Member, Place
from ascendsim.host.hccl.headers import DataType, ReduceOp
from ascendsim.host.hccl.mc2.steps import Writes, name_of, plan_of
from ascendsim.isa.hccl.messages import Command, Message
from ascendsim.machine.agents import Stamp
from ascendsim.machine.chips import MIB
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.tasks import Failure, Task, TaskFailed, TaskQueue
from ascendsim.runtime import sqe
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import Submission, TaskRun

_WRITES = (Command.BatchWrite, Command.AlltoAllvWrite)
_REDUCTIONS = (ReduceOp.SUM, ReduceOp.MAX, ReduceOp.MIN)
_MOST_BATCH_ITEMS = 2047
_MOST_CCU_BYTES = 256 * MIB


class Queues:
    """A server's queues last as long as its context, so that clocks do not grow with every launch."""

    def __init__(self, member: Member) -> None:
        self._queues: dict[int, TaskQueue] = {}
        self.running: dict[TaskQueue, Task] = {}
        self.freed = Condition()
        member.process.on_detach.append(self._abort)

    def get(self, index: int, stream: Stream) -> TaskQueue:
        if index not in self._queues:
            queue = self._queues[index] = stream.new_queue()
            queue.label = f"queue {index} of the HCCL server" if index else "the HCCL server"
            queue.advice = "the server may use a task's buffers from its Commit until its Wait"
        return self._queues[index]

    def _abort(self) -> None:
        for task in self.running.values():
            task.fail(TaskFailed(Failure.ABORTED, "the process has ended"))


class RankServer:
    def __init__(self, member: Member, queues: Queues, windows: Sequence[tuple[int, int]], kernel: Task) -> None:
        self._member, self._queues, self._windows, self._kernel = member, queues, windows, kernel
        self._stream = next(run.stream for run in member.group.runtime.running if run.task is kernel)

    def check(self, message: Message) -> None:
        name, chip, tiling = message.command.name, self._member.chip, message.tiling
        assert chip.kernel_hccl is not None
        if tiling.group not in (None, self._member.name):
            raise InvalidArgument(
                f"the tiling of {name} is for {tiling.group!r}, and the context for {self._member.name!r}"
            )
        if not message.count and message.command not in (Command.AlltoAllV, Command.AlltoAllvWrite):
            raise InvalidArgument(f"{name} has a count of 0")
        if (
            message.command is Command.BatchWrite
            and chip.kernel_hccl.batch_queues
            and message.count > _MOST_BATCH_ITEMS
        ):
            raise InvalidArgument(f"BatchWrite takes {_MOST_BATCH_ITEMS} items at most, not {message.count}")
        if message.command in _WRITES:
            return
        try:
            size = element_size(chip, message.data_type) * message.count
        except CallError as error:
            raise InvalidArgument(f"{name}: {error.message}") from None
        if chip.kernel_hccl.ccu_server and size > _MOST_CCU_BYTES:
            raise InvalidArgument(f"{name} moves {size} bytes at once, and {chip.name} takes {_MOST_CCU_BYTES}")
        if message.command is Command.ReduceScatter and tiling.converts:
            raise InvalidArgument("ascendsim does not support a ReduceScatter whose result has another type")
        if message.command in (Command.AllReduce, Command.ReduceScatter):
            if message.data_type not in DMA_REDUCIBLE:
                raise InvalidArgument(f"{name} cannot reduce {DataType(message.data_type).name}")
            if message.op not in _REDUCTIONS:
                raise InvalidArgument(f"{name} takes HCCL_REDUCE_SUM, HCCL_REDUCE_MAX or HCCL_REDUCE_MIN")

    def perform(self, queue: int, message: Message, step: int, after: Stamp) -> Stamp:
        member, stream, running = self._member, self._stream, self._queues.running
        tasks, place = self._queues.get(queue, stream), Place(None, is_open=False)
        command: sqe.Command
        if message.command in _WRITES:
            command = Writes(member, place, message, self._windows)
        else:
            command = Collective(member, place, plan_of(message, step, member.rank, member.size))
        tasks.system.scheduler.wait_until(self._queues.freed, lambda: tasks not in running, None)
        task = running[tasks] = Task(tasks, name_of(message), message.site, self._kernel.agent)
        entry, objects = sqe.encode(command, member.chip.arch, stream.id, 0)
        try:
            error = TaskRun(stream, task, entry, Submission(0, task.name, task.site, objects, 0)).execute(after)
        finally:
            del running[tasks]
            self._queues.freed.notify()
        if error is not None:
            raise TaskFailed(Failure.DEADLOCK if error.code == RtCode.WAIT_TIMEOUT else Failure.FAULT, error.message)
        assert tasks.finished is not None
        return tasks.finished
