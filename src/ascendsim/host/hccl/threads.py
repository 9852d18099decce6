"""Communication threads, which are streams with notifies, and the tasks that the Hcomm primitives queue on them."""

from __future__ import annotations

from dataclasses import dataclass

from ascendsim.host.hccl.channels import ChannelEnd, Owned
from ascendsim.host.hccl.elements import Reduction, moving
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.notifies import Notifies, Notify
from ascendsim.host.hccl.transit import Span
from ascendsim.machine.problems.ranks import NotifyRecordedTwice
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun


class Thread(Owned):
    noun = "communication thread"

    def __init__(self, host: HostThread, member: Member, stream: Stream, notify_count: int) -> None:
        super().__init__(host, member)
        self.stream = stream
        self.notifies = Notifies(notify_count, f"{stream.label} of rank {member.rank}")


class Primitive(Command):
    """No host waits for a thread's own stream, so a failure spreads through the communicator to those that do."""

    member: Member

    def work(self, run: TaskRun) -> None:
        raise NotImplementedError

    def run(self, run: TaskRun) -> None:
        group = self.member.group
        group.raise_failure()
        try:
            self.work(run)
        except Exception as error:
            group.task_failed(self.member, run, error)
            raise


@task_kind(SqeType.SDMA, "OQQQO?")
@dataclass
class Transfer(Primitive):
    member: Member
    destination: int
    source: int
    size: int
    reduction: Reduction | None
    on_channel: bool

    def work(self, run: TaskRun) -> None:
        how, run.task.uses_network = self.reduction, self.on_channel
        source = Span(self.source, self.size).region(run, how=how)
        destination = Span(self.destination, self.size).region(run, write=True, how=how)
        instruction = moving(run.task.name, run.site, destination, source, how)
        instruction.atomic = how is not None
        run.agent.perform(instruction)


@task_kind(SqeType.NOTIFY_RECORD, "OO")
@dataclass
class RecordNotify(Primitive):
    member: Member
    notify: Notify

    def work(self, run: TaskRun) -> None:
        notify = self.notify
        if notify.stamp is None or notify.recorded_at is None:
            notify.stamp, notify.recorded_at = run.agent.signal(), run.site
            notify.changed.notify()
            return
        run.system.findings.report(NotifyRecordedTwice(notify.label, notify.recorded_at, run.site), agent=run.agent)


@task_kind(SqeType.NOTIFY_WAIT, "OOIO")
@dataclass
class Await(Primitive):
    member: Member
    notify: Notify
    timeout_seconds: int
    channel: ChannelEnd | None

    def work(self, run: TaskRun) -> None:
        notify, peers = self.notify, [] if self.channel is None else [self.channel.peer]
        run.limit(self.timeout_seconds or None)
        self.member.group.wait(run, notify.changed, lambda: notify.stamp, f"for {notify.label}", lambda: peers)
        assert notify.stamp is not None
        run.agent.wait(notify.stamp)
        notify.stamp = None
