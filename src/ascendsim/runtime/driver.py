"""The machine thread: it decides when held work runs, wakes hosts, expires timeouts and declares deadlocks."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ascendsim.machine.agents import Agent
from ascendsim.machine.deadlock import declare_deadlock, hopeless_tasks
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.tasks import Failure, TaskFailed
from ascendsim.runtime import watchdog
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.turns import Turns
from ascendsim.runtime.wakeup import Wakeup

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostThread
    from ascendsim.runtime.runtime import Runtime
    from ascendsim.runtime.task_runs import TaskRun

_SLICE = 0.02  # seconds between chances for a host to get in
_LOOK_AGAIN = 0.004
_LOOK_AGAIN_WHEN_STUCK = 0.02
_STAY_UP = 0.1  # after its last work, so that a host which submits more need not wake the thread
_REST_OVERDUE = 0.25  # hosts are woken when the machine comes to rest, so that runs repeat, or after this long
_TURN_OVERDUE = 10.0  # hosts take turns at rest too, unless work keeps them waiting for this much CPU time
_LOOK_FOR_OVERRUNS = 0.2  # each look goes over every running core
_NUDGE_AFTER = 1.0
_MOST_RENEWALS = 10
_EXPLAIN_AFTER = 30.0
_EXPLAIN_LOOPS_AFTER = 5.0
_SLOWDOWN = 20  # timeouts count the time spent simulating at one part in this many


@dataclass(eq=False, slots=True)
class HostWait:
    thread: HostThread
    ready: Callable[[], object]
    reason: str
    code: int = RtCode.WAIT_TIMEOUT
    help: str = ""
    deadline: float | None = None
    may_time_out: bool = False
    derived: bool = False
    idle: bool = False
    error: CallError | None = None


class Driver:
    """All methods but `stop` need the runtime's lock."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._system = runtime.system
        self._scheduler = runtime.system.scheduler
        self._parking = runtime.parking
        self.turns = Turns(runtime)
        self._wakeup = Wakeup()
        self._waits: list[HostWait] = []
        self._stopping = False
        self._asleep = False  # with no timeout
        self._held_since: float | None = None
        self._unfinished = False  # the scheduler stopped for time
        self._rested_at = self._progress_at = self._first_held_at = time.monotonic()
        self._discount = self._discounted_until = self._explained_at = 0.0
        self._turns_delayed = self._overruns_seen_at = 0.0
        self._nudged_since: float | None = None
        self._advancing_since: float | None = None
        self._suspicion: tuple[float, dict[int, bytes]] | None = None
        self.thread = threading.Thread(target=self._main, name="ascendsim machine", daemon=True)

    @property
    def has_work(self) -> bool:
        return self._unfinished or bool(self._scheduler.ready)

    def now(self) -> float:
        """The clock of timeouts."""
        return time.monotonic() - self._discount

    def discount(self, since: float) -> None:
        """The time from `since` until now was ascendsim's own, and counts little towards timeouts."""
        now = time.monotonic()
        self._discount += (now - max(since, self._discounted_until)) * (1 - 1 / _SLOWDOWN)
        self._discounted_until = now

    def hold(self, thread: HostThread) -> None:
        """`thread` has submitted work, and may have more that hardware would overlap with it."""
        self._progress_at = now = time.monotonic()
        if self._held_since is None:
            self._first_held_at = now
        self._held_since = now
        self._parking.submitted(thread)

    def release(self) -> None:
        self._held_since = None
        self._runtime.to_wake.append(self._wakeup)

    def after_call(self) -> None:
        """Anything may have changed."""
        self._suspicion = None
        if self._waits:
            self._wake_hosts()
        if self._asleep and (self._scheduler.ready or self._waits):
            self._runtime.to_wake.append(self._wakeup)

    def block(self, wait: HostWait, seconds: float | None = None) -> None:
        thread = wait.thread
        give_up_at = None if seconds is None else time.monotonic() + seconds
        self._wake_hosts()
        while not wait.ready():
            if not thread.process.attached:
                raise CallError(RtCode.CONTEXT_NULL, "the process has left the machine")
            remaining = None if give_up_at is None else give_up_at - time.monotonic()
            if remaining is not None and remaining <= 0:
                return
            thread.waiting = wait
            self._waits.append(wait)
            try:
                self._runtime.to_wake.append(self._wakeup)
                self._runtime.leave()
                thread.wakeup.listen(min(watchdog.LOOK_EVERY, watchdog.LOOK_EVERY if remaining is None else remaining))
                while thread.waiting is not None and self._is_turn_endless():
                    thread.wakeup.listen(watchdog.LOOK_EVERY)
            finally:
                self._runtime.enter()
                if thread.waiting is not None:
                    thread.waiting = None
                    self._waits.remove(wait)
            if wait.error is not None:
                raise wait.error

    def _is_turn_endless(self) -> bool:
        """Without the lock, which the machine thread would never give up."""
        since = self._advancing_since
        if since is None or time.monotonic() < since + watchdog.LOOK_EVERY / 2:
            return False
        if any((waiter.deadline or 0) <= self.now() for waiter in self._timed()):
            watchdog.stop_if_in_users_code(self.thread)
        return True

    def dismiss(self, pid: int) -> None:
        for wait in [wait for wait in self._waits if wait.thread.process.pid == pid]:
            self._end_wait(wait)

    def stop(self) -> None:
        self._stopping = True
        self._wakeup.wake()

    def _main(self) -> None:
        runtime = self._runtime
        self._parking.own_threads.add(threading.get_native_id())
        own_since: float | None = None
        while not self._stopping:
            runtime.lock.acquire()
            try:
                self._asleep = False
                if own_since is not None:
                    self.discount(own_since)
                started = time.monotonic()
                pause = self._step()
                # Cards would not pause between two slices of work, nor keep a host waiting for its turn.
                own_since = started if self._unfinished or self.turns.is_pending else None
                self._asleep = pause is None
            finally:
                runtime.leave()
            if pause != 0:
                self._wakeup.listen(pause)
            # Locks are not fair: without this a host would wait until all work had ended.
            give_up_at = time.monotonic() + _SLICE
            while pause == 0 and runtime.arriving and time.monotonic() < give_up_at:
                time.sleep(0.0002)
        with runtime.lock:
            self._system.close()

    def _step(self) -> float | None:
        """Returns how long to sleep, or None for until woken."""
        now = time.monotonic()
        is_held = self._held_since is not None and self.has_work
        if is_held and (self._pass_turn() or self._parking.should_hold(self._held_for(now))):
            self._rested_at = now
            return _LOOK_AGAIN
        self._held_since = None
        if self.has_work or self._scheduler.pollers:
            self._advance(now)
        if self._unfinished:
            if now > self._overruns_seen_at + _LOOK_FOR_OVERRUNS:
                self._overruns_seen_at = now
                self._stop_overrunning_kernels()
            if now > self._rested_at + _REST_OVERDUE:
                self._wake_hosts()
                self._expire(self.now())
            if self._turns_delayed > _TURN_OVERDUE:
                self._pass_turn()
            return 0
        self._rested_at, self._turns_delayed = now, 0.0
        if self._scheduler.waits and (hopeless := hopeless_tasks(self._system)):
            declare_deadlock(self._system, hopeless)
            return 0
        self._system.findings.flush()
        if self._wake_hosts() or self._pass_turn():
            return _LOOK_AGAIN
        if not self._runtime.running and all(wait.idle for wait in self._waits):
            return _LOOK_AGAIN if now < self._progress_at + _STAY_UP else None
        if self._expire(self.now()) or self._unstick(now):
            return 0
        return _LOOK_AGAIN if now < self._progress_at + _STAY_UP else _LOOK_AGAIN_WHEN_STUCK

    def _pass_turn(self) -> bool:
        """False if no host waits for its turn."""
        if not self.turns.is_pending:
            return False
        if self.turns.answer_next():
            self._progress_at = time.monotonic()
            self._wake_hosts()
        return True

    def _stop_overrunning_kernels(self) -> None:
        times: dict[object, float] = {}
        for core in self._system.running_cores():
            times[core.task] = max(core.scalar.time, *(pipe.time for pipe in core.pipes), times.get(core.task, 0))
        for run in self._runtime.running:
            if run.deadline is not None and run.has_overrun(times.get(run.task, 0)):
                run.time_out()

    def _held_for(self, now: float) -> float:
        """Each submission renews the hold, but not for ever while another host waits."""
        renewed = now - (self._held_since or now)
        waiting = any(not wait.idle for wait in self._waits)
        return max(renewed, (now - self._first_held_at) / _MOST_RENEWALS) if waiting else renewed

    def _advance(self, started: float) -> None:
        finished_before = self._runtime.finished_tasks
        self._advancing_since, cpu_before = started, time.thread_time()
        try:
            self._unfinished = self._scheduler.run(_SLICE)
        except BaseException as error:
            self._unfinished = True
            self._fail_everything(error)
        ended, self._advancing_since = time.monotonic(), None
        self.discount(started)
        if self._runtime.finished_tasks != finished_before:
            self._progress_at, self._suspicion = ended, None
        if self.turns.is_pending:
            self._turns_delayed += time.thread_time() - cpu_before

    def _fail_everything(self, error: BaseException) -> None:
        """Nobody can tell whose work the error broke, and no host may be left waiting."""
        traceback.print_exception(error)
        for run in list(self._runtime.running):
            run.task.fail(TaskFailed(Failure.TRAP, f"internal error in ascendsim: {error!r}"))

    def _wake_hosts(self) -> bool:
        ready = [wait for wait in self._waits if wait.ready()]
        for wait in ready:
            self._end_wait(wait)
            if not wait.idle:
                self._progress_at = time.monotonic()
        return bool(ready)

    def _end_wait(self, wait: HostWait, error: CallError | None = None) -> None:
        self._waits.remove(wait)
        wait.thread.waiting, wait.error = None, error
        self._runtime.to_wake.append(wait.thread.wakeup)

    def _timed(self) -> list[HostWait | TaskRun]:
        everyone: list[HostWait | TaskRun] = [*self._runtime.running, *self._waits]
        return [waiter for waiter in everyone if waiter.deadline is not None]

    def _expire(self, now: float) -> bool:
        due = [waiter for waiter in self._timed() if waiter.deadline is not None and waiter.deadline <= now]
        for waiter in due:
            self._time_out(waiter)
        return bool(due)

    def _time_out(self, waiter: HostWait | TaskRun) -> None:
        if not isinstance(waiter, HostWait):
            waiter.time_out()
            return
        message = f"timed out waiting {waiter.reason}{self._device_waits()}"
        self._end_wait(waiter, CallError(waiter.code, message))

    def _unstick(self, now: float) -> bool:
        """Nothing on the machine can go on. True if that has changed."""
        if self._runtime.outside_workers:
            return False
        stuck_for = now - self._progress_at
        if self._scheduler.pollers and self._nudge(now, stuck_for):
            return True
        if all(wait.idle for wait in self._waits):
            return False
        if not self._hosts_are_stuck(now, stuck_for):
            if stuck_for > _EXPLAIN_AFTER and self._explained_at != self._progress_at:
                self._explain_standstill()
            return False
        self._suspicion = None
        if timed := [waiter for waiter in self._timed() if waiter.may_time_out]:
            first = min(timed, key=lambda waiter: waiter.deadline or 0)
            for run in self._runtime.running:
                run.outlasted_a_host |= isinstance(first, HostWait)
            self._time_out(first)
        else:
            self._declare_deadlock()
        return True

    def _nudge(self, now: float, stuck_for: float) -> bool:
        """Let the loops run on that may yet end by themselves. They are no deadlock, so only a timeout ends them."""
        hosts_wait = self._parking.looks_parked()
        if not hosts_wait and stuck_for <= _NUDGE_AFTER:
            return False
        self._stop_overrunning_kernels()
        if self._nudged_since is None or self._nudged_since < self._progress_at:
            self._nudged_since = now
        is_due = now > self._nudged_since + _EXPLAIN_LOOPS_AFTER and self._explained_at != self._progress_at
        waits = self._device_waits() if is_due else ""
        if not self._scheduler.nudge(hosts_wait):
            return self.has_work
        if waits and self._runtime.running:
            self._explained_at = self._progress_at
            next(iter(self._runtime.running)).task.queue.output(
                f"ascendsim: for {_EXPLAIN_LOOPS_AFTER:.0f} s only loops that reread the same bytes have run{waits}. "
                "That is no deadlock yet, as a loop's variables keep changing; it runs until it ends or times out\n",
                error=True,
            )
        return True

    def _explain_standstill(self) -> None:
        self._explained_at = self._progress_at
        wait = next(wait for wait in self._waits if not wait.idle)
        wait.thread.say(
            f"for {_EXPLAIN_AFTER:.0f} s nothing has gone on: {wait.thread.call_name} at {wait.thread.site} waits "
            f"{wait.reason}{self._device_waits()}. That is no deadlock yet, as a host thread is still busy"
        )

    def _device_waits(self) -> str:
        story = [f"; {wait.agent.label} waits at {wait.site} {wait.reason}" for wait in self._scheduler.waits.values()]
        return "".join(list(dict.fromkeys(story))[:4])

    def _hosts_are_stuck(self, now: float, stuck_for: float) -> bool:
        if self._suspicion is not None and now < self._suspicion[0] + _LOOK_AGAIN_WHEN_STUCK:
            return False
        snapshot = None if self._runtime.arriving else self._parking.snapshot(stuck_for=stuck_for)
        if self._suspicion is not None and self._suspicion[1] == snapshot:
            return True
        self._suspicion = None if snapshot is None else (now, snapshot)
        return False

    def _declare_deadlock(self) -> None:
        tasks_tell = bool(self._scheduler.waits)
        hosts = [wait for wait in self._waits if not wait.idle and not (wait.derived and tasks_tell)]
        story = [Wait(self._agent_for(wait), wait.thread.site, wait.reason, help=wait.help) for wait in hosts]
        message = declare_deadlock(self._system, hosts=story)
        self._system.findings.flush()
        for wait in hosts:
            self._end_wait(wait, CallError(wait.code, message))

    def _agent_for(self, wait: HostWait) -> Agent:
        context = wait.thread.current_context
        return Agent(self._system, "the host" if context is None else f"the host of device {context.device}")
