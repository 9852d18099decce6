"""Random programs of several cores that pass data through memory, against a brute-force happens-before graph.

With the checks on, a program gets a finding exactly if the graph has a race. Otherwise it gets the same numbers as
without the checks.
"""

import itertools
import random

import numpy as np
from helpers.kernels import barrier, gm, ub

import ascendsim
from ascendsim import asc

WORDS, SLOTS, FLAGS = 8, 4, 8  # a slot is a block of 8 words; the flags are the slots after the data
POLLS = ["load", "copy", "counted", "timed", "row", "first_try_apart"]

# A step is ("write", slot, value), ("read", slot, rounds, by_copy), ("poll", slot, style) or ("meet",).
# A program is a list of (core, step), in an order in which it could run.


def fetch(memory, slot, *, by_copy, slots=1):
    """The polls and the reads of data share these lines."""
    if not by_copy:
        return asc.ld_dev(memory + slot * WORDS)
    first, tile = slot if slots == 1 else SLOTS, ub(asc.int32, 0, slots * WORDS)
    asc.data_copy(tile, gm(memory + first * WORDS), slots * WORDS)
    barrier()
    return tile.get_value((slot - first) * WORDS)


def poll(memory, slot, style):
    if style == "counted":
        for _ in range(10**6):
            if fetch(memory, slot, by_copy=True):
                break
    elif style == "timed":
        start = asc.get_system_cycle()
        while not fetch(memory, slot, by_copy=False):
            assert asc.get_system_cycle() - start < 10**9
    elif style == "first_try_apart":
        value = asc.ld_dev(memory + slot * WORDS)
        while not value:
            value = asc.ld_dev(memory + slot * WORDS)
    else:
        while not fetch(memory, slot, by_copy=style != "load", slots=FLAGS if style == "row" else 1):
            pass


def reread(memory, slot, rounds, by_copy):
    total = 0
    for _ in range(rounds):
        total += fetch(memory, slot, by_copy=by_copy)
    return total


@asc.jit
def interpret(memory, results, program: asc.ConstExpr[list]):
    own, tile = asc.get_block_idx(), ub(asc.int32, 1024, WORDS)
    for index, (core, (kind, *rest)) in enumerate(program):
        if kind == "meet":
            asc.sync_all()
        elif core != own:
            continue
        elif kind == "write":
            asc.duplicate(tile, rest[1], WORDS)
            barrier()
            asc.data_copy(gm(memory + rest[0] * WORDS), tile, WORDS)
        elif kind == "read":
            asc.st_dev(reread(memory, *rest), results + index * 16)
        else:
            poll(memory, *rest)
        barrier()


def order_of(program, cores):
    """For each step, the steps that happen before it."""
    known, before, raised_by = [set() for _ in range(cores)], [], {}
    for index, (core, (kind, *rest)) in enumerate(program):
        if kind == "meet":
            known = [set(range(index)) for _ in range(cores)]
        elif kind == "poll":
            known[core] |= before[raised_by[rest[0]]] | {raised_by[rest[0]]}
        elif kind == "write":
            raised_by[rest[0]] = index
        before.append(set(known[core]))
        known[core].add(index)
    return before


def has_race(program, cores):
    before = order_of(program, cores)
    accesses = [(index, step) for index, (_, step) in enumerate(program) if step[0] in ("write", "read")]
    return any(
        one[1] == other[1] and "write" in (one[0], other[0]) and first not in before[second]
        for (first, one), (second, other) in itertools.combinations(accesses, 2)
    )


def in_order(program):
    memory, results = {}, np.zeros((len(program), 16), np.int32)
    for index, (_, (kind, *rest)) in enumerate(program):
        if kind == "write":
            memory[rest[0]] = rest[1]
        elif kind == "read":
            results[index, 0] = memory.get(rest[0], 0) * rest[1]
    return results.reshape(-1)


def random_program(rng, cores):
    """Mostly hand-overs of data. Each may lack its poll, poll another flag, or raise its flag too early."""
    program, flags = [], list(range(SLOTS, SLOTS + FLAGS))
    for _ in range(rng.randrange(1, 5)):
        (writer, reader), slot, flag = rng.sample(range(cores), 2), rng.randrange(SLOTS), flags.pop()
        writes = [(writer, ("write", slot, 100 + len(program))), (writer, ("write", flag, 1))]
        program += writes[::-1] if rng.random() < 0.08 else writes
        awaited = flag if rng.random() < 0.85 else rng.randrange(flag, SLOTS + FLAGS)
        raised_at = next(index for index, (_, step) in enumerate(program) if step[:2] == ("write", awaited))
        is_known = raised_at in order_of([*program, (reader, ("nothing",))], cores)[-1]
        if rng.random() < 0.08:
            program.append((reader, ("read", flag, rng.randrange(1, 6), rng.random() < 0.5)))
            break  # a later poll of this flag, by the same lines, would count as the same wait
        if not is_known and rng.random() < 0.9:
            program.append((reader, ("poll", awaited, rng.choice(POLLS))))
        program.append((reader, ("read", slot, rng.choice([1, 2, 2, 3, 4, 5, 7, 62]), rng.random() < 0.5)))
        program += [(0, ("meet",))] * (rng.random() < 0.3)
    return program


def run(program, cores, **options):
    results = np.zeros(len(program) * 16, np.int32)
    with ascendsim.Machine(devices=1, **options) as machine:
        interpret[cores](np.zeros((SLOTS + FLAGS) * WORDS, np.int32), results, program)
    assert {finding.kind for finding in machine.findings} <= {"race"}, machine.findings
    return results, bool(machine.findings)


def test_a_program_gets_a_finding_or_the_numbers_that_it_gets_without_checks():
    rng, verdicts = random.Random(1015), []
    for number in range(150):
        cores = rng.choice([2, 2, 3, 4])
        program, seed = random_program(rng, cores), number % 3 or None
        results, found = run(program, cores, seed=seed)
        assert found == has_race(program, cores), (program, seed)
        if not found:
            np.testing.assert_array_equal(results, run(program, cores, seed=seed, check=False)[0])
            np.testing.assert_array_equal(results, in_order(program))
        verdicts.append(found)
    assert 40 < sum(verdicts) < 110  # both verdicts are well tried
