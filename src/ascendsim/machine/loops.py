"""Runs the middle of a steady loop as bare data movement, with the checks still whole.

If a loop's turns differ only in where they touch device memory, then on chip the checks learn nothing from a hundred
turns that four would not show them. So they see the first and last turns as usual, and in between one strided access
for each copy. If anything could depend on the order of those accesses, the loop runs turn by turn instead.

The signals of the first two turns are still on their way when the last turns start. So those two turns stand for the
last two that were skipped, and the skipped accesses count as made with them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ascendsim.machine.core import Core
from ascendsim.machine.instructions import SCALAR, Instruction, Movable
from ascendsim.machine.regions import Region

_NO_TIME = 1e-9  # cycles; the caller adds the loop's time


class TurnStep(NamedTuple):
    instruction: Instruction  # as it was executed in the turn before the skipped ones
    stride: int  # how far its region of device memory moves in each turn


class _Sweep(NamedTuple):
    step: TurnStep
    region: Region  # the step's own
    whole: Region  # in all the skipped turns
    write: bool


def tail_turns(steps: Sequence[TurnStep]) -> int:
    """How many turns must follow the skipped ones, for each pipe's clock to be as it would be.

    News of an access passes from pipe to pipe. It loses up to one turn in each event, which is set in one turn and
    waited for in the next, and one more in each pipe that passes it on. It must not be older than the first turn.
    """
    return max(2 * len({step.instruction.pipe for step in steps}) - 4, 2)


def skip_turns(core: Core, steps: Sequence[TurnStep], turns: int, tail: int) -> bool:
    """Execute that many more turns, which `tail` others follow. False, with nothing done, if they must be issued."""
    sweeps = []
    for step in steps:
        work = step.instruction
        if work.pipe is SCALAR or work.run is None or work.late or work.atomic or work.leaves_undefined:
            return False
        regions = [(each, False) for each in work.reads] + [(each, True) for each in work.writes]
        outside = [(region, write) for region, write in regions if not region.space.on_chip]
        if outside and (len(outside) > 1 or not isinstance(work.run, Movable) or outside[0][0].offsets is not None):
            return False
        sweeps += [_Sweep(step, region, _swept(region, step.stride, turns), write) for region, write in outside]
    with_tail = [sweep._replace(whole=_swept(sweep.region, sweep.step.stride, turns + tail)) for sweep in sweeps]
    if any(pipe.backlog for pipe in core.pipes) or not _independent(with_tail):
        return False
    summaries = [_summary(sweep) for sweep in sweeps]
    on_chip = [_on_chip_reads(step.instruction) for step in steps]
    if not all(core.observer.is_quiet(core.pipes[work.pipe], work) for work in summaries + on_chip):
        return False
    core.polls.progress()
    for summary in summaries:
        core.pipes[summary.pipe].perform(summary)
    for sweep in sweeps:
        _backdate(core, steps, sweep, turns, sum(each.pipe is sweep.step.instruction.pipe for each in summaries))
    _run(steps, sweeps, turns)
    return True


def _backdate(core: Core, steps: Sequence[TurnStep], sweep: _Sweep, turns: int, summaries: int) -> None:
    work, region = sweep.step.instruction, sweep.region
    of_pipe = [step for step in steps if step.instruction.pipe is work.pipe]
    in_second_turn = summaries + next(index for index, step in enumerate(of_pipe[::-1]) if step is sweep.step)
    in_first_turn = in_second_turn + len(of_pipe)
    last = region.moved(region.space, turns * sweep.step.stride)
    for part, ago in ((region, in_first_turn), (sweep.whole, in_first_turn), (last, in_second_turn)):
        core.observer.backdate(core.pipes[work.pipe], work, part, sweep.write, ago)


def _run(steps: Sequence[TurnStep], sweeps: Sequence[_Sweep], turns: int) -> None:
    runs = [step.instruction.run for step in steps if step.instruction.run is not None]
    moving = [(sweep.region, sweep.step.stride) for sweep in sweeps if sweep.step.stride]
    # The checks hold these regions too, so they go back to where they were.
    places = [(region.start, region.end, region.origin) for region, _ in moving]
    try:
        for _ in range(turns):
            for region, stride in moving:
                region.start += stride
                region.end += stride
                region.origin += stride
            for run in runs:
                run()
    finally:
        for (region, _), place in zip(moving, places, strict=True):
            region.start, region.end, region.origin = place


def _swept(region: Region, stride: int, turns: int) -> Region:
    return Region.strided(
        region.space, region.origin + stride, region.width, (turns if stride else 1, stride), *region.dims
    )


def _independent(sweeps: Sequence[_Sweep]) -> bool:
    """In bounds, and with no byte that is written once and touched again."""
    for sweep in sweeps:
        whole, region = sweep.whole, sweep.region
        if whole.start < 0 or whole.end > whole.space.size:
            return False
        if sweep.write and abs(sweep.step.stride) < region.end - region.start:
            return False
    pairs = (pair for pair in combinations(sweeps, 2) if pair[0].write or pair[1].write)
    return not any(one.whole.space is other.whole.space and one.whole.overlaps(other.whole) for one, other in pairs)


def _summary(sweep: _Sweep) -> Instruction:
    reads, writes = ((), [sweep.whole]) if sweep.write else ([sweep.whole], ())
    return sweep.step.instruction.but(reads=reads, writes=writes, run=None, spread=None, cycles=_NO_TIME)


def _on_chip_reads(work: Instruction) -> Instruction:
    return Instruction(work.name, [region for region in work.reads if region.space.on_chip], pipe=work.pipe)
