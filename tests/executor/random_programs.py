"""Runs seeded random Python kernels, and prints what each one leaves and finds. test_engines.py compares two such runs.

A program is a few launches of loops, so that its plans are replayed at other addresses and with other numbers. Most
of its steps are ordered, and a few are not.
"""

import json
import random
import sys
import zlib
from contextlib import suppress

import numpy as np

import ascendsim
from ascendsim import asc

SLOT, SLOTS = 256, 6  # of floats in UB
ARRAY = 16384  # floats
PIPES = ["MTE2", "V", "MTE3", "S"]
BINARY, WITH_NUMBER, UNARY = ["add", "sub", "mul", "max", "min"], ["adds", "muls", "maxs"], ["abs", "relu", "exp"]


def ub(slot, dtype=asc.float32):
    offset = int(slot * SLOT) * 4
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, offset, 4 * SLOT)


def gm(pointer):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(pointer)
    return tensor


def copy(kind, local, outside, count, rows, pitch):
    blocks = asc.DataCopyParams(rows, count // 8, 0, 0)
    ragged = asc.DataCopyExtParams(rows, 4 * count - 4, 0, 0, 0)
    if kind in ("load", "load_ragged"):
        blocks.src_stride, ragged.src_stride = (pitch - count) // 8, 4 * (pitch - count + 1)
    else:
        blocks.dst_stride, ragged.dst_stride = (pitch - count) // 8, 4 * (pitch - count + 1)
    if kind == "load":
        asc.data_copy(local, outside, blocks)
    elif kind == "load_ragged":
        asc.data_copy_pad(local, outside, ragged, asc.DataCopyPadExtParams(rows > 1, 0, rows > 1, 7))
    elif kind == "store":
        asc.data_copy(outside, local, blocks)
    elif kind == "store_ragged":
        asc.data_copy_pad(outside, local, ragged)
    else:
        asc.set_atomic_add(asc.float32)
        asc.data_copy(outside, local, blocks)
        asc.set_atomic_none()


def compute(name, to, first, second, count, number):
    if name in BINARY:
        getattr(asc, name)(ub(to), ub(first), ub(second), count)
    elif name in WITH_NUMBER:
        getattr(asc, name)(ub(to), ub(first), number, count)
    elif name in UNARY:
        getattr(asc, name)(ub(to), ub(first), count)
    elif name == "masked":
        asc.add(ub(to), ub(first), ub(second), min(count, 40), 2, asc.BinaryRepeatParams(1, 1, 0, 8, 8, 1))
    elif name == "fill":
        asc.duplicate(ub(to), number, count)
    elif name == "narrow":
        asc.cast(ub(to, asc.float16), ub(first), asc.RoundMode.CAST_NONE, count)
    elif name == "widen":
        asc.cast(ub(to), ub(first, asc.float16), asc.RoundMode.CAST_NONE, count)
    elif name == "sum":
        asc.reduce_sum(ub(to), ub(first), ub(SLOTS), count)
    else:
        asc.whole_reduce_sum(ub(to), ub(first), min(count, 64), 2, 1, 1, 8)


def execute(step, arrays, core, turn, number):
    kind, *rest = step
    if kind in ("copy", "get_global", "set_global"):
        array, first, per_core, per_turn = rest[0]
        outside = gm(arrays[array] + (first + core * per_core + turn * per_turn))
    if kind == "copy":
        copy(rest[1], ub(rest[2]), outside, *rest[3:])
    elif kind == "compute":
        compute(*rest, number)
    elif kind == "get_global":
        outside.get_value(0)
    elif kind == "set_global":
        outside.set_value(0, number)
    elif kind == "get":
        ub(rest[0]).get_value(turn)
    elif kind == "set":
        ub(rest[0]).set_value(turn, number)
    elif kind == "flag":
        asc.set_flag(asc.HardEvent[rest[0]], 0)
        asc.wait_flag(asc.HardEvent[rest[0]], 0)
    elif kind == "barrier" and turn != rest[1]:
        asc.pipe_barrier(asc.PipeID[f"PIPE_{rest[0]}"])
    elif kind == "meet":
        asc.sync_all()


def interpret(x, y, z, program: asc.ConstExpr[tuple]):
    filled, turns, body = program
    core = asc.get_block_idx()
    for slot in range(filled):
        asc.duplicate(ub(slot), core + slot / 4, SLOT)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for turn in range(turns):
        for index, step in enumerate(body):
            execute(step, (x, y, z), core, turn, 0.5 + turn - index + core / 8)


KERNELS = {automatic: asc.jit(auto_sync=automatic)(interpret) for automatic in (False, True)}


def random_place(rng, *, write, wild):
    """An array, and where in it: at first, for each core and for each turn."""
    array = rng.choice([1, 1, 2] if write else [0, 0, 0, 1])
    if not wild:
        return array, 0, *rng.choice([(4096, 512), (512, 2048), (4096, 512), (128, 2048)])
    first = rng.choice([0, 8, 64, 500 // 8 * 8, ARRAY - 1024])
    return rng.randrange(3), first, rng.choice([0, 8, 64, 4096]), rng.choice([0, 8, 128, 512])


def random_access(rng, wildness):
    """A step, and its pipe."""
    choice, slots = rng.random(), [rng.randrange(SLOTS) + rng.choice([0] * 5 + [0.25]) for _ in range(3)]
    wild = rng.random() < wildness
    if choice < 0.45:
        kind = rng.choice(["load", "store"] * 3 + ["load_ragged", "store_ragged"] * 2 + ["accumulate"])
        count, rows = rng.choice([(8, 1), (64, 1), (128, 1), (SLOT, 1), (32, 2), (16, 3)])
        place = random_place(rng, write="load" not in kind, wild=wild)
        step = ("copy", place, kind, slots[0], count, rows, rng.choice([count, max(count, 64), SLOT]))
        return step, "MTE2" if "load" in kind else "MTE3"
    if choice < 0.78:
        name = rng.choice([*BINARY, *WITH_NUMBER, *UNARY, "masked", "fill", "narrow", "widen", "sum", "row_sums"])
        slots = slots if wild else [int(slot) for slot in slots]
        return ("compute", name, *slots, rng.choice([8, 61, 128, SLOT])), "V"
    kind = rng.choice(["get", "get", "set", "get_global", "set_global", "set_global"])
    return (kind, random_place(rng, write="set" in kind, wild=wild) if "global" in kind else slots[0]), "S"


def random_program(rng):
    wildness, carelessness = rng.choice([0, 0.3, 0.7]), rng.choice([0, 0, 0.1, 0.4])
    turns, body = rng.randrange(2, 8), []
    accesses = [random_access(rng, wildness) for _ in range(rng.randrange(2, 8))]
    for (step, pipe), (_, following) in zip(accesses, accesses[1:] + accesses[:1], strict=True):
        body.append(step)
        if rng.random() < carelessness:  # no order at all, or none in one turn
            body += rng.choice([[], [("barrier", "ALL", rng.randrange(turns))]])
        elif pipe != following and rng.random() < 0.7:
            body.append(("flag", f"{pipe}_{following}"))
        else:
            body.append(("barrier", pipe if pipe == following != "S" else "ALL", -1))
        body += [("barrier", "ALL", -1), ("meet",)] * (rng.random() < 0.06)
    return rng.choice([SLOTS + 1] * 3 + [3]), turns, tuple(body)


def outcome(seed):
    rng = random.Random(seed)
    values = np.random.default_rng(seed).normal(size=(2, ARRAY)).astype(np.float32)
    values[0, ::97] = [0.0, -0.0, np.inf, 1e-40, 7e4][seed % 5]
    left = []
    with ascendsim.Machine(soc=rng.choice(["Ascend910B1", "Ascend950PR_9599"]), devices=1) as machine:
        arrays = [machine.array(values[0]), machine.array(values[1]), machine.empty(ARRAY)]
        streams = [machine.stream(), machine.stream()]
        with suppress(ascendsim.CallFailed):
            for _ in range(rng.randrange(1, 4)):
                kernel, program = KERNELS[rng.random() < 0.4], random_program(rng)
                for _ in range(rng.choice([1, 1, 2])):
                    kernel[rng.randrange(1, 4), streams[rng.random() < 0.15]](*arrays, program)
                if rng.random() < 0.4:
                    machine.synchronize()
            machine.synchronize()
            left = [zlib.crc32(array.numpy().tobytes()) for array in arrays]
        system = machine._session.runtime.system
        time = max(core.free_at for core in system.devices[0].vectors)
    findings = [[each.kind, each.severity, each.message, each.count, str(each.sites)] for each in machine.findings]
    return {"seed": seed, "values": left, "time": time, "findings": findings, "replayed": system.replayed}


if __name__ == "__main__":
    for number in range(int(sys.argv[1]), int(sys.argv[2])):
        print(json.dumps(outcome(number)))
