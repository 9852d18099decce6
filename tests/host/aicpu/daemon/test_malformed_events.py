"""Whatever the task scheduler hands to aicpusd gets a code, and the process lives on."""

import json
import os
import struct

import numpy as np
import pytest
from helpers.aicpu import Bench
from helpers.fuzzing import damaged, rounds, with_an_odd_field

import ascendsim
from ascendsim.host.aicpu.daemon.link import FrameKind
from ascendsim.host.aicpu.daemon.logic_kernels import LOGIC_KERNELS
from ascendsim.host.aicpu.daemon.messages import ADAPTERS, MAGIC

NUMBERS = [0, 0, 0, 1, 1, 1, 2, 3, 4, 8, 64, 256, 0xFFFF, 0xFFFF_FFFF]


@pytest.fixture
def bench():
    with ascendsim.Machine(devices=1) as machine:
        bench = Bench(machine)
        pid = bench.process().pid
        yield bench
        assert bench.process().pid == pid


def words(chance, addresses, size):
    """Mostly numbers that mean something, since random ones never get past the first check."""
    data = b""
    while len(data) < size:
        if chance.random() < 0.3:
            data += struct.pack("<Q", chance.choice(addresses))
        else:
            data += struct.pack("<I", chance.choice(NUMBERS))
    return data[:size]


def survives(outcome, *sent):
    assert "internal error" not in outcome.reason, (outcome.reason, sent)
    return outcome.code


def test_events(bench):
    arena = bench.machine.array(np.zeros(1024, np.uint8))
    addresses = [arena.address + offset for offset in (0, 64, 256, 1020)] + [8, 2**64 - 1]
    codes = set()
    for chance in rounds(25):
        arena.copy_from(np.frombuffer(words(chance, addresses, arena.nbytes), np.uint8))
        adapter = ADAPTERS[chance.randrange(2)]
        handshake = struct.pack("<IB3xHH", os.getpid(), 0, MAGIC, adapter.version).ljust(24, b"\0")
        assert bench.send(FrameKind.CONTROL, handshake).code == 0
        for _ in range(4):
            data = struct.pack("<IB3x", os.getpid(), chance.choice(list(adapter.accepted)))
            data += words(chance, addresses, adapter.size - len(data))
            data = damaged(chance, data) if chance.random() < 0.3 else data
            codes.add(survives(bench.send(FrameKind.CONTROL, data), data))
            name, data = chance.choice(list(LOGIC_KERNELS)), words(chance, addresses, 64)
            codes.add(survives(bench.kernel(2, "", name, data), name, data))
            kind = chance.choice(
                [FrameKind.KERNEL, FrameKind.SUB_EVENT, FrameKind.CUSTOM_EVENT, FrameKind.ENQUEUE, FrameKind.DEQUEUE]
            )
            data, detail = words(chance, addresses, chance.choice([3, 24, 24, 80, 80])), chance.randrange(20)
            codes.add(survives(bench.send(kind, data, detail=detail), kind, detail, data))
    assert {0, 21001} < codes


@pytest.mark.parametrize("start", [8, 2**64 - 1])
def test_a_pool_range_that_only_ends_in_device_memory(bench, start):
    size = (bench.put(bytes(64)) + 1 - start) % 2**64
    assert bench.logic("SomaMemMng", "QQQIii4x", size, start, 0, 0, 0, 0).code == 21001


def test_dump_descriptions(bench):
    tensor = {"address": bench.put(bytes(64)), "dtype": "<f4", "shape": [2, 8]}
    operator = {"name": "add", "stream_id": 1, "task_id": 2, "model_id": 3, "inputs": [tensor], "outputs": []}
    buffer, codes = bench.machine.empty(512, np.uint8), set()
    for chance in rounds(100):
        text = json.dumps(with_an_odd_field(chance, {"version": 1, "operators": [operator]})).encode()
        buffer.copy_from(np.frombuffer(text.ljust(buffer.nbytes), np.uint8))
        codes.add(survives(bench.logic("DumpDataInfo", "QI", buffer.address, buffer.nbytes), text))
    assert codes == {0, 21001}
