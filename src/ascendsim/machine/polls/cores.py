"""Recognises the polls of a core's scalar unit, shows them the writes that they wait for, and parks them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ascendsim.machine.instructions import SCALAR, Instruction
from ascendsim.machine.plans import Plan, Transfer
from ascendsim.machine.polls.loops import LONGEST_TURN, Loop, LoopRead, PolledCopy, SmallWrites
from ascendsim.machine.polls.parking import Parking, snapshot
from ascendsim.machine.polls.turns import Turn, add_used, on_chip_state, target_of
from ascendsim.machine.polls.waits import Read, Waits, key_of, whole
from ascendsim.machine.polls.write_history import Write
from ascendsim.machine.polls.writes import FLAG_BYTES, POLL_BYTES
from ascendsim.machine.regions import Region, any_overlap, ranges_of
from ascendsim.machine.sites import Site
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.core import Core

TURNS_AHEAD: Final = 3  # as far as a program is asked to count: a poll may test a value some turns after reading it
_MOST_SEARCHED: Final = 32
_CACHED_READS_PER_LOOK: Final = 64
# A loop that never invalidates its read, or that writes, is seldom a poll. It is asked only after this many turns.
_LOOKS_AT_CACHED_LOOP, _TURNS_OF_WRITING_LOOP = 16, 64
_TURNS_IN_DOUBT: Final = 61  # a loop that seems to make its last turn so often is not understood
_TURNS_COMPARED: Final = 64  # after each change or nudge: taking a fingerprint is slow
_TURNS_PER_NUDGE, _TIMED_TURNS_PER_NUDGE = 250, 16
_CLOCK_NANOSECONDS: Final = 1000.0
_CLOCK_GROWTH: Final = 1 / 64
# Stands for work that may read and write any on-chip byte.
_UNKNOWN_WORK: Final = Instruction("", late=lambda: Instruction(""))


@final
class CorePolls:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._log = core.system.write_log
        self._parking = Parking(core.scalar)
        self.waits = Waits(core.scalar)
        self._reads: dict[Hashable, LoopRead] = {}  # since the last sign of progress, oldest first
        self._work: list[Instruction] = []  # likewise, less the first `_dropped`
        # While no loop spins, later work is only listed: most of it is forgotten before anything looks at it.
        self._listed: list[object] = []  # instructions, and transfers that read; only the first `_listed_count`
        self._listed_count: i64 = 0
        self._listed_reads: i64 = 0
        self._is_reading = False  # it has reads, listed or not
        self._writes = SmallWrites()  # that it has made before
        self._copies: dict[Hashable, PolledCopy] = {}
        self._loop: Loop | None = None
        self._step = self._dropped = self._compared_at = 0
        # The steps at which it last did each of these.
        self._new_at = self._looked_at = self._invalidated_at = self._wrote_at = self._timed_at = self._changed_at = 0
        self._forgot_at = self._cached_repeats = self._doubtful_turns = self._free_turns = 0

    def issued(self, instruction: Instruction) -> None:
        """Called before an instruction is issued. Blocks if it starts another turn of a poll."""
        if self._copies:
            self._follow_copies(instruction)
        for region in instruction.writes:
            if not region.space.on_chip and not (instruction.atomic and instruction.pipe is SCALAR):
                if self._is_reading:
                    self._wrote(region, instruction)
                return
        for region in instruction.reads:
            if region.space.on_chip:
                if instruction.pipe is SCALAR:
                    self._looked_at = self._step
            elif region.width <= POLL_BYTES or self._is_reading:
                self._read(region, instruction.site, instruction, instruction.cached)
        if self._is_reading:
            self._note(instruction)

    def note_plan(self, plan: Plan, transfer: Transfer | None) -> bool:
        """As `issued`, for a plain plan. False, with nothing done, unless that is sure to be no part of a poll."""
        if self._loop is not None or self.waits.polled:
            return False
        if transfer is None:
            if self._is_reading:
                self._list(plan.instruction)
        elif plan.writes_outside:
            return not self._is_reading or self._note_planned_write(plan)
        elif plan.size > POLL_BYTES:
            self.progress()
        else:
            # A read that repeats matters only if the scalar unit has looked at something in between.
            if transfer.space.has_flags or (self._looked_at > self._forgot_at and self._may_repeat(plan)):
                return False
            if len(self._reads) + self._listed_reads > LONGEST_TURN:
                return False
            self._step += 1
            self._listed_reads += 1
            self._is_reading = True
            self._list(transfer)
        return True

    def read(self, region: Region, site: Site, *, cached: bool) -> None:
        """The scalar unit is about to read device memory, with no instruction."""
        self._read(region, site, None, cached)

    def stalled(self, site: Site) -> None:
        """Native code has repeated its cached reads for a long time."""
        self._take_in_listed()
        reads = [read for read in self._reads.values() if not read.is_made]
        if reads:
            self._doubt(next((read for read in reversed(reads) if read.site is site), reads[-1]), _LOOKS_AT_CACHED_LOOP)

    def tried(self, region: Region, site: Site) -> None:
        """A call that tests a flag has failed. The loop around it may be a host's, so the next try must get further."""
        read = whole(site, region)
        write = self.waits.next_write(read)
        if write is not None:
            self.waits.show(write, [read], None)
            self._core.scalar_moved()

    def read_again(self, region: Region, site: Site) -> None:
        """A library's wait has ended, and has read its flag once more. That read is no poll that passed at once."""
        read = self._reads.get(key_of(site, region))
        if read is not None and read.passed:
            read.passed = False
            self.waits.of(site, region.space).stale_passes -= 1

    def invalidated(self) -> None:
        self._invalidated_at = self._step

    def computed(self) -> None:
        """A register-level function runs, which may read and write all of UB."""
        self.issued(_UNKNOWN_WORK)

    def signalled(self) -> None:
        """It signals other cores or waits for them, so each turn of its loop may matter."""
        self._wrote_at = self._changed_at = self._step
        if self._loop is not None and not self._loop.writes:
            self._leave()

    def read_clock(self) -> float:
        """Returns the nanoseconds that pass. A poll that waits for nothing but its timeout gets there in few turns."""
        self._timed_at = self._changed_at = self._step
        if self._loop is None or not self._free_turns or not self._parking.hosts_wait:
            return _CLOCK_NANOSECONDS
        return max(_CLOCK_NANOSECONDS, (self._core.scalar.time - self._loop.start_time) * _CLOCK_GROWTH)

    def progress(self) -> None:
        """It has done something that no turn of a poll does."""
        if self._is_reading:
            self._leave()
            self._forget()

    def stop(self) -> None:
        """The core is stopped from outside, or has ended."""
        self._listed.clear()  # no loop spins while any is listed
        self._listed_count = self._listed_reads = 0
        if self._loop is not None:
            self.waits.cut_short([self._described(read) for read in (*self._loop.leading, *self._loop.reads)])
            self._log.unwatch(self)
            self._loop = None

    def _forget(self) -> None:
        if self._reads:
            self._reads.clear()
        if self._work:
            self._work.clear()
        self._listed_count = self._listed_reads = 0
        self._is_reading, self._forgot_at = False, self._step
        self._dropped = self._doubtful_turns = 0

    def _leave(self) -> None:
        loop, self._loop = self._loop, None
        if loop is not None:
            self._log.unwatch(self)
            if self.waits.end():
                for read, before in loop.first_seen:
                    # One write may bring the reader others with it, which the same writer made earlier.
                    if self._log.seen_by(self._core.scalar, read.region) != before:
                        self.waits.declare(self._described(read))
                self._forget()  # the next round's first try is no repeat
        self._parking.restart()

    def _note(self, instruction: Instruction) -> None:
        if self._loop is None:
            self._list(instruction)
            return
        self._work.append(instruction)
        if len(self._work) > LONGEST_TURN:
            self.progress()

    def _list(self, work: object) -> None:
        if self._listed_count == len(self._listed):
            self._listed.append(work)
        else:
            self._listed[self._listed_count] = work
        self._listed_count += 1
        if len(self._work) + self._listed_count > LONGEST_TURN:
            self.progress()

    def _take_in_listed(self) -> None:
        step = self._step - self._listed_reads
        for index in range(self._listed_count):
            work = self._listed[index]
            if isinstance(work, Transfer):
                step += 1
                self._take_in_read(work, step)
                work = work.plan.instruction  # only its regions on chip are looked at
            assert isinstance(work, Instruction)
            self._work.append(work)
        self._listed_count = self._listed_reads = 0

    def _take_in_read(self, transfer: Transfer, step: int) -> None:
        instruction, region = transfer.plan.instruction, transfer.region()
        key = key_of(instruction.site, region)
        read = self._reads.pop(key, None)
        if read is None:
            read = LoopRead(instruction.site, region, instruction)
            self._new_at, self._doubtful_turns = step, 0
        read.instruction, read.step, read.position = instruction, step, self._dropped + len(self._work)
        read.is_made, self._reads[key] = False, read

    def _may_repeat(self, plan: Plan) -> bool:
        """False only if its line has made none of the reads."""
        if len(self._reads) + self._listed_count > _MOST_SEARCHED:
            return True
        site = plan.instruction.site
        for index in range(self._listed_count):
            work = self._listed[index]
            if isinstance(work, Transfer) and work.plan.instruction.site is site:
                return True
        for read in self._reads.values():  # noqa: SIM110
            if read.site is site:
                return True
        return False

    def _note_planned_write(self, plan: Plan) -> bool:
        if plan.width > FLAG_BYTES:
            self._writes.make_room()
        elif plan.is_dense and not self._writes.holds_dense(plan.end_address - plan.size, plan.size):
            self._writes.add_dense(plan.end_address - plan.size, plan.size)
        else:
            return False
        self.progress()
        return True

    def _wrote(self, region: Region, instruction: Instruction) -> None:
        if self._writes.holds(region) and (self._loop is None or self._loop.writes):
            self._wrote_at = self._step
            if instruction.atomic:
                self._changed_at = self._step
            self._note(instruction)
            return
        self._writes.add(region)
        self.progress()

    def _read(self, region: Region, site: Site, instruction: Instruction | None, cached: bool) -> None:
        if self._listed_count and region.size <= POLL_BYTES:
            self._take_in_listed()
        if region.size > POLL_BYTES or len(self._reads) > LONGEST_TURN:
            self.progress()
            return
        key = key_of(site, region)
        is_made = instruction is not None and instruction.run is None and instruction.late is None
        read = self._reads.get(key)
        if read is not None and is_made:
            return
        loop = self._loop
        if loop is not None and read not in loop.reads:
            self._leave()
            read = self._reads.get(key)
        if read is None:
            read = LoopRead(site, region, instruction)
            self._new_at, self._doubtful_turns = self._step + 1, 0
            read.passed = not is_made and self.waits.passes_at_once(site, region)
        else:
            self._repeat(read, cached)
            self._reads.pop(key, None)
        self._step += 1
        read.instruction, read.step, read.position = instruction, self._step, self._dropped + len(self._work)
        read.is_made, self._reads[key], self._is_reading = is_made, read, True
        if instruction is None or instruction.pipe is SCALAR:
            self._looked_at = self._step
        if self.waits.polled:
            self._note_copy(read)

    def _repeat(self, read: LoopRead, cached: bool) -> None:
        if self._loop is not None and self._loop.on_trial is read:
            self.waits.go_on()
            self._core.scalar_moved()
        if read.step < self._new_at or self._looked_at < read.step:
            return
        if cached and self._invalidated_at < read.step:
            self._cached_repeats += 1
            if self._cached_repeats % _CACHED_READS_PER_LOOK == 0:
                self._doubt(read, _LOOKS_AT_CACHED_LOOP)
        elif self._wrote_at >= read.step:
            self._doubt(read, _TURNS_OF_WRITING_LOOP)
        else:
            self._doubtful_turns = 0
            self._spin(read)

    def _doubt(self, read: LoopRead, patience: int) -> None:
        """A turn of a loop that may be doing real work. It is parked only if it is endless."""
        self._doubtful_turns += 1
        is_compared = self._doubtful_turns <= _TURNS_COMPARED or self._doubtful_turns % _TURNS_COMPARED < 2
        if is_compared and self._state_repeats(read):
            loop = self._enter(read)
            loop.is_endless = loop.was_endless = True
            if not self._show_next(loop, read) and not self._has_news(self._turn(read)):
                self._park(loop, read)
        elif self._doubtful_turns >= patience:
            self._core.scheduler.recheck_pollers()
            self._core.scheduler.pause()
            self._show_next(self._enter(read), read)
        self._drop_work_before(read)

    def _spin(self, read: LoopRead) -> None:
        loop = self._loop or self._enter(read)
        if loop.anchor.step < read.step:
            loop.anchor = read  # the loop has dropped the other read
        if loop.anchor is not read:
            self._show_next(loop, read)
            return
        if not self._show_next(loop, read):
            self._give_way(loop, read)
        self._drop_work_before(read)

    def _give_way(self, loop: Loop, read: LoopRead) -> None:
        turn = self._turn(read)
        if self._has_news(turn):
            if not loop.is_endless and not self._has_news([read]):
                self._compare(loop, read)
            return
        seen, loop.seen = loop.seen, snapshot([each.region for each in turn])
        has_changed = seen != loop.seen
        if has_changed:
            self._restart(loop)
        self._compare(loop, read)
        if has_changed:
            self._core.scheduler.pause()
            self._show_next(loop, read)
        elif self._free_turns and not loop.is_endless:
            self._free_turns -= 1
        else:
            self._park(loop, read)

    def _park(self, loop: Loop, read: LoopRead) -> None:
        turn = self._turn(read)
        if loop.is_endless:  # its cycle may be longer than this turn
            turn = list(dict.fromkeys([*turn, *loop.reads]))
        regions = [each.region for each in turn]
        wait = self._parking.wait_for_change(regions, read.site, read.region)
        if self._parking.park(regions, wait, endless=loop.is_endless, has_news=lambda: self._has_news(turn)):
            if not self._show_next(loop, read) and not self._has_news(turn):
                self._restart(loop)
        else:
            self._free_turns = _TIMED_TURNS_PER_NUDGE if self._timed_at >= read.step else _TURNS_PER_NUDGE
            loop.compared = 0

    def _enter(self, read: LoopRead) -> Loop:
        if self._loop is None:
            turn = self._turn(read)
            leading = [each for each in self._reads.values() if each.step < read.step][-len(turn) :]
            self._loop = Loop(turn, leading, self._wrote_at >= read.step, self._core.scalar.time)
            regions = [each.region for each in turn]
            self._log.watch(self, regions)
            if len(turn) > 1 and self._log.is_on:
                self._loop.first_seen = [(each, self._log.seen_by(self._core.scalar, each.region)) for each in turn]
            for each in (*leading, *turn):
                if each.passed and any_overlap([each.region], regions):
                    each.passed = False
                    self.waits.of(each.site, each.region.space).stale_passes -= 1
            for each in turn:
                self.waits.of(each.site, each.region.space)
        return self._loop

    def _turn(self, read: LoopRead) -> list[LoopRead]:
        """The reads since the last one like `read`, which is the first."""
        turn = []
        for each in list(self._reads.values())[::-1]:
            if each.step < read.step:
                break
            turn.append(each)
        return turn[::-1]

    def _work_since(self, read: LoopRead) -> list[Instruction]:
        return self._work[max(read.position - self._dropped, 0) :]

    def _drop_work_before(self, read: LoopRead) -> None:
        count = max(read.position - self._dropped, 0)
        del self._work[:count]
        self._dropped += count

    def _restart(self, loop: Loop) -> None:
        self._parking.restart()
        loop.is_endless, loop.compared = False, 0

    def _compare(self, loop: Loop, read: LoopRead) -> None:
        loop.compared += self._compared_at != self._step
        if not loop.is_endless and loop.compared <= _TURNS_COMPARED and self._state_repeats(read):
            loop.is_endless = loop.was_endless = True

    def _state_repeats(self, read: LoopRead) -> bool:
        if self._compared_at == self._step:
            return False  # a turn that was parked is asked about again, and must not meet itself
        self._compared_at = self._step
        if self._changed_at >= read.step:
            return False
        core = self._core
        seen = b"".join([self._log.seen_by(core.scalar, each.region) for each in self._turn(read)])
        state = (read, hash(seen), core.program.fingerprint(), on_chip_state(core, self._work_since(read)))
        return self._parking.repeats(state)

    def _described(self, read: LoopRead) -> Read:
        """With the bytes of it that the loop has used so far."""
        target = None if read.instruction is None else target_of(read.instruction, read.region)
        if target is None:
            read.tested = read.tested or whole(read.site, read.region).tested
        else:
            read.tested = read.tested or RangeSet()
            for work in self._work_since(read):
                add_used(read.tested, read.region, target, work)
        return Read(read.site, read.region, read.tested)

    def _next_write(self, read: LoopRead) -> Write | None:
        return self._log.next_unseen(self._core.scalar, read.region, lambda: self._described(read).tested)

    def _has_news(self, reads: list[LoopRead]) -> bool:
        return any(self._next_write(read) is not None for read in reads)

    def _show_next(self, loop: Loop, read: LoopRead) -> bool:
        """Show the read that is about to be made one more write, if there is evidence that the loop waits."""
        write, reader = self._next_write(read), read
        for each in loop.reads:
            # Native code makes these along with that one.
            other = self._next_write(each) if each.is_made else None
            if other is not None and (write is None or other.number < write.number):
                write, reader = other, each
        if write is None:
            return False
        is_atomic = read.instruction is not None and read.instruction.atomic
        is_known = loop.was_endless or self.waits.has_awaited(reader.site, write)
        turns = None if is_known or (read.instruction is not None and read.instruction.flag) else 0
        if turns is not None:
            self._compare(loop, read)
            turns = None if loop.is_endless else self._turns_left(loop, read, may_wait=not is_atomic)
            if turns == 0 and loop.in_doubt < 2 * _TURNS_IN_DOUBT:
                return False
        overlapping = [each for each in (*loop.reads, *loop.leading) if each is not reader and _share(each, write)]
        reads = [self._described(each) for each in (reader, *overlapping)]
        # An atomic cannot be given old bytes, so it sees every write at once.
        for each_write in self._log.all_unseen(self._core.scalar, read.region) if is_atomic else [write]:
            self.waits.show(each_write, reads, turns, [key_of(each.site, each.region) for each in loop.reads])
        loop.on_trial = read
        self._restart(loop)
        self._core.scalar_moved()
        return True

    def _turns_left(self, loop: Loop, read: LoopRead, *, may_wait: bool) -> int:
        """How many more turns the loop would make with the old value. 0 also if the write should wait for a turn."""
        work = self._work_since(read)
        regions = [each.region for each in self._turn(read)] + [region for each in work for region in each.writes]
        outside = [region for region in regions if not region.space.on_chip]
        reads = sum(each.site is read.site for each in self._turn(read))
        turn = Turn(read.site, read.region, outside, reads, loop.in_doubt >= _TURNS_IN_DOUBT)
        turns = self._core.program.turns_left(turn)
        loop.in_doubt += 1
        is_first_ask = loop.in_doubt == 1 and loop.compared == 1 and self._changed_at < read.step
        if may_wait and is_first_ask and (turns is None or turns >= TURNS_AHEAD):
            return 0  # one more turn may prove it endless, which is better evidence
        if turns != 0:
            loop.in_doubt = 1
        return 1 if turns is None else turns

    def _note_copy(self, read: LoopRead) -> None:
        """Follow what becomes of the other bytes that a poll's line loads."""
        polled = self.waits.polled.get((read.site, read.region.space))
        if polled is None:
            return
        target = None if read.instruction is None else target_of(read.instruction, read.region)
        if target is None:
            for start, end in ranges_of(read.region):
                polled.used.add(start, end)
        else:
            self._copies[target.space, target.key] = PolledCopy(polled, read.region, target)

    def _follow_copies(self, work: Instruction) -> None:
        for key, copy in list(self._copies.items()):
            target = copy.target
            add_used(copy.polled.used, copy.source, target, work)
            for written in work.writes:
                covers = written.dense and written.start <= target.start and target.end <= written.end
                if written.space is target.space and covers:
                    self._copies.pop(key, None)
            if key in self._copies and len(self._copies) > _TURNS_COMPARED:
                del self._copies[key]  # too many to follow, so all of it counts as used
                add_used(copy.polled.used, copy.source, target, _UNKNOWN_WORK)


def _share(read: LoopRead, write: Write) -> bool:
    return read.region.space is write.region.space and read.region.overlaps(write.region)
