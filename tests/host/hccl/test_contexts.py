"""The bytes of MC2 contexts, read at the offsets that operators' own declarations give."""

import os
import struct

import numpy as np
import pytest
from helpers.hosts import ok
from helpers.ranks import A5, each_rank

import ascendsim
from ascendsim import acl, hccl
from ascendsim.remote.calling import checked_call

A2, A3 = "Ascend910B1", "Ascend910_9362"
MIB = 1 << 20


def read(address, layout):
    data = np.empty(struct.calcsize(layout), np.uint8)
    ok(acl.rt.memcpy(data.ctypes.data, data.size, address, data.size, 2))
    return struct.unpack(layout, data)


def contexts_of(size):
    comms = hccl.init_all(list(range(size)))
    return [checked_call("HcclAllocComResourceByTiling", comm.handle, 0, 1) for comm in each_rank(comms)]


def tables(context, offset, size):
    records = [read(context + offset + 16 * peer + 8, "<Q")[0] for peer in range(size)]
    return [read(record + 8, "<3Q") if record else None for record in records]


@pytest.mark.parametrize("size", [2, 21])
def test_the_table_of_peers_is_at_both_offsets(size):
    with ascendsim.Machine(soc=A3, devices=size) as machine:
        contexts = contexts_of(size)
        own = [(*read(context + 32, "<2Q"), *read(context + 184, "<Q")) for context in contexts]
        assert len({address for each in own for address in each}) == 3 * size
        for rank, context in enumerate(contexts):
            assert read(context + 16, "<IIQ") == (rank, size, 200 * MIB)
            assert read(context + 176, "<Q8xII") == (MIB, 3320, 16)
            assert tables(context, 2984, size) == tables(context, 3320, size) == own
    assert machine.findings == []


@pytest.mark.parametrize(("chosen", "offset", "other"), [("", 3320, 2984), ("2984", 2984, None)])
def test_with_more_ranks_there_is_one_table(monkeypatch, capfd, chosen, offset, other):
    monkeypatch.setenv("ASCENDSIM_HCCL_TABLE_OFFSET", chosen)
    with ascendsim.Machine(soc=A3, devices=22):
        contexts = contexts_of(22)
        own = [(*read(context + 32, "<2Q"), *read(context + 184, "<Q")) for context in contexts]
        assert tables(contexts[5], offset, 22) == own and read(contexts[5] + 192, "<I") == (offset,)
        assert other is None or tables(contexts[5], other, 21) == [None] * 21
    assert capfd.readouterr().err.count("ASCENDSIM_HCCL_TABLE_OFFSET") == (not chosen)


@pytest.mark.parametrize(("soc", "outputs"), [(A2, 288), (A5, 544)])
def test_other_chips_have_arrays_of_windows(soc, outputs):
    with ascendsim.Machine(soc=soc):
        contexts = contexts_of(3)
        arrays = {(read(context + 32, "<4Q"), read(context + outputs, "<4Q")) for context in contexts}
        ((first, second),) = arrays
        assert len({*first[:3], *second[:3]} - {0}) == 6 and first[3] == second[3] == 0
        for rank, context in enumerate(contexts):
            assert read(context + 16, "<IIQ") == (rank, 3, 200 * MIB)
            flag, records, capability = read(context + 8872, "<B7xQ24xQ")
            assert (flag, capability) == (0, 0)
            windows = read(records + 120 * 2, "<" + "8xQ8x" * 4)
            assert windows == (first[2], second[2], first[rank], second[rank])


def test_windows_start_as_zeros_and_take_no_memory():
    def shared_bytes():
        files = (f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd"))  # noqa: PTH208
        return sum(512 * os.stat(file).st_blocks for file in files if "memfd:ascendsim" in os.path.realpath(file))  # noqa: PTH116

    with ascendsim.Machine(soc=A3, devices=16) as machine:
        before = shared_bytes()
        for context in contexts_of(16):
            (first, second), (status,) = read(context + 32, "<2Q"), read(context + 184, "<Q")
            for address in (first, first + 200 * MIB - 32, second + 77 * MIB, status + 950 * 1024):
                assert read(address, "<4Q") == (0, 0, 0, 0)
        assert 0 < shared_bytes() - before < 16 * MIB
    assert machine.findings == []


def test_a_chip_with_no_contexts_refuses():
    with ascendsim.Machine(soc="Ascend310B1"), pytest.raises(ascendsim.CallFailed, match="no MC2 context"):
        contexts_of(2)
