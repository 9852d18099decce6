"""The race check against a brute-force happens-before graph, on random programs and on mutants of correct ones."""

import itertools
import random

import numpy as np
import pytest
from helpers.kernels import barrier, gm, ub

import ascendsim
from ascendsim import asc

PIPES = ["MTE2", "V", "MTE3"]
BLOCK = 8  # elements

# A step is ("load" | "store", UB block, GM block, blocks), ("compute", to, from, blocks), ("set" | "wait", source,
# target, id), ("barrier", pipe or "ALL") or ("meet",). A program is a list of steps for each core.


def execute(step, memory, serial):
    kind, *rest = step
    if kind in ("load", "store", "compute"):
        local, other, count = ub(asc.int32, rest[0] * 32, rest[2] * BLOCK), rest[1], rest[2] * BLOCK
        if kind == "load":
            asc.data_copy(local, gm(memory + other * BLOCK), count)
        elif kind == "compute":
            asc.adds(local, ub(asc.int32, other * 32, count), serial, count)
        else:
            asc.data_copy(gm(memory + other * BLOCK), local, count)
    elif kind in ("set", "wait"):
        (asc.set_flag if kind == "set" else asc.wait_flag)(asc.HardEvent[f"{rest[0]}_{rest[1]}"], rest[2])
    else:
        barrier(rest[0]) if kind == "barrier" else asc.sync_all()


@asc.jit(auto_sync=False)
def interpret(memory, program: asc.ConstExpr[list]):
    core = asc.get_block_idx()
    for block in range(8):
        asc.duplicate(ub(asc.int32, block * 32, BLOCK), (core * 8 + block + 1) << 20, BLOCK)
    barrier()
    for index, step in enumerate(program[core]):
        execute(step, memory, 1 + index + 100 * core)


def footprint(core, step):
    """Its pipe, and the blocks that it reads and writes."""
    kind, first, second, count = step
    local = {(core, block) for block in range(first, first + count)}
    other = {(core if kind == "compute" else "GM", block) for block in range(second, second + count)}
    return {"load": ("MTE2", other, local), "compute": ("V", other, local), "store": ("MTE3", local, other)}[kind]


def graph_races(program):
    """The conflicting pairs that no path orders. `after[pipe]` is all that the pipe's next step comes after."""
    accesses = []  # reads, writes, everything before it
    states = [({pipe: set() for pipe in PIPES}, {pipe: set() for pipe in PIPES}, {}) for _ in program]
    phases = [[list(steps) for is_meet, steps in _split(core) if not is_meet] for core in program]
    for phase in zip(*phases, strict=True):
        for core, steps in enumerate(phase):
            after, issued, flags = states[core]
            for kind, *rest in steps:
                if kind == "set":
                    flags[tuple(rest)] = after[rest[0]] | issued[rest[0]]
                elif kind == "wait":
                    after[rest[1]] |= flags.pop(tuple(rest))
                elif kind == "barrier":
                    chosen = PIPES if rest[0] == "ALL" else rest
                    done = set().union(*(after[pipe] | issued[pipe] for pipe in chosen))
                    for pipe in chosen:
                        after[pipe] |= done
                elif kind != "nothing":
                    pipe, reads, writes = footprint(core, (kind, *rest))
                    issued[pipe].add(len(accesses))
                    accesses.append((reads, writes, set(after[pipe])))
        for after, _, _ in states:
            for pipe in PIPES:
                after[pipe] |= set(range(len(accesses)))
    races = []
    for (i, (reads, writes, _)), (_, (later_reads, later_writes, before)) in itertools.combinations(
        enumerate(accesses), 2
    ):
        if i not in before:
            races += [("rw", block) for block in writes & later_reads | reads & later_writes]
            races += [("ww", block) for block in writes & later_writes]
    return races


def _split(steps):
    padded = [each for step in steps for each in ([("nothing",), step] if step == ("meet",) else [step])]
    return itertools.groupby([*padded, ("nothing",)], key=lambda step: step == ("meet",))


def reported(program, seed=None):
    with ascendsim.Machine(devices=1, seed=seed) as machine:
        interpret[len(program)](np.arange(32 * BLOCK, dtype=np.int32), program)
    assert {finding.kind for finding in machine.findings} <= {"race"}, machine.findings
    return bool(machine.findings)


def agrees(program, seed=None):
    races = graph_races(program)
    # Two stores to device memory may happen to be of equal bytes, which is no race.
    certain = [race for race in races if race[0] == "rw" or race[1][0] != "GM"]
    return reported(program, seed) in {bool(races), bool(certain)}


def random_steps(rng, count):
    steps, pending = [], []
    for _ in range(count):
        choice = rng.random()
        if choice < 0.35:
            kind = rng.choice(["load", "compute", "store"])
            local = rng.randrange(3) * 2
            other = rng.choice([local, (local + 2) % 6]) if kind == "compute" else rng.randrange(20)
            steps.append((kind, local, other, rng.choice([1, 2])))
            steps += [("barrier", "ALL")] * (rng.random() < 0.6)
        elif choice < 0.65:
            flag = (*rng.sample(PIPES, 2), rng.randrange(2))
            if flag not in pending:
                pending.append(flag)
                steps.append(("set", *flag))
        elif choice < 0.85 and pending:
            steps.append(("wait", *pending.pop(rng.randrange(len(pending)))))
        else:
            steps.append(("barrier", rng.choice([*PIPES, "ALL", "ALL"])))
    return steps + [("wait", *flag) for flag in pending]


def test_random_programs():
    rng, verdicts = random.Random(2201), []
    for number in range(250):
        cores, phases = rng.choice([1, 1, 2, 3]), rng.choice([1, 2])
        program = [[s for _ in range(phases) for s in [*random_steps(rng, 12), ("meet",)]] for _ in range(cores)]
        assert agrees(program, seed=number % 3 or None), program
        verdicts.append(bool(graph_races(program)))
    assert 50 < sum(verdicts) < 200  # both verdicts are well tried


def double_buffered(core, *, in_place):
    """Steps, each beside the name of the synchronisation that it belongs to."""
    steps = []
    for tile in range(4):
        slot, memory = tile % 2, core * 4 + tile
        result = slot if in_place else 2 + slot
        back = ("MTE3", "MTE2", slot) if in_place else ("V", "MTE2", slot)
        steps += [(("free", tile - 2), ("wait", *back))] * (tile >= 2)
        steps += [(None, ("load", slot, memory, 1))]
        steps += [(("in", tile), (kind, "MTE2", "V", slot)) for kind in ("set", "wait")]
        steps += [(("out free", tile - 2), ("wait", "MTE3", "V", slot))] * (tile >= 2 and not in_place)
        steps += [(None, ("compute", result, slot, 1)), (("again", tile), ("barrier", "V"))]
        steps += [(None, ("compute", result, result, 1))]
        steps += [(("out", tile), (kind, "V", "MTE3", slot)) for kind in ("set", "wait")]
        steps += [(None, ("store", result, 8 + memory, 1))]
        steps += [(("free", tile), ("set", *back))] * (tile < 2)
        steps += [(("out free", tile), ("set", "MTE3", "V", slot))] * (tile < 2 and not in_place)
    steps += [(("spare", 0), ("barrier", "MTE2")), ("meet", ("meet",)), (None, ("load", 5, 8 + (1 - core) * 4, 2))]
    return steps


@pytest.mark.parametrize("in_place", [False, True])
def test_every_removed_synchronisation_that_matters_is_reported(in_place):
    cores = [double_buffered(core, in_place=in_place) for core in range(2)]
    assert not reported([[step for _, step in steps] for steps in cores])
    mattered = {}
    for removed in dict.fromkeys(name for name, _ in cores[0] if name is not None):
        mutant = [[step for name, step in steps if name != removed] for steps in cores]
        mattered[removed] = bool(graph_races(mutant))
        assert reported(mutant) == mattered[removed], removed
    assert [name for name, matters in mattered.items() if not matters] == [("spare", 0)]
