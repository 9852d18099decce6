"""Bugs around the built-in calls, each beside its clean twin."""

import threading
import time

import numpy as np
import pytest
from helpers.hosts import COUNT, add_to, copy, found, kinds, line, ok, peek
from helpers.ranks import each_rank, on_devices, on_threads, values

import ascendsim
from ascendsim import acl, hccl

TIMED_OUT = 107019


def reduce_with(comm, buffer, count=COUNT, dtype=np.float32, op="sum", root=0):
    comm.reduce(buffer, buffer, count, dtype, op, root)


@pytest.mark.parametrize(
    ("change", "subject", "shown"),
    [
        ({}, None, None),
        ({"count": 8}, "the count of HcclReduce", "count=8"),
        ({"dtype": np.int32}, "the dataType of", "dataType=INT32"),
        ({"op": "max"}, "the op of", "op=MAX"),
        ({"root": 1}, "the root of", "root=1"),
    ],
)
def test_ranks_that_disagree_get_one_finding_with_each_call(machine, capsys, change, subject, shown):
    comms, buffers = hccl.init_all(range(4)), on_devices(machine, values(4, COUNT))
    for _ in range(3):
        for comm in each_rank(comms):
            reduce_with(comm, buffers[comm.rank], **change if comm.rank == 2 else {})
    statuses = [acl.rt.synchronize_device() for _ in each_rank(comms)]
    assert (statuses, kinds(machine)) == (([TIMED_OUT] * 4, ["api-misuse"]) if change else ([0] * 4, []))
    if change:
        said = capsys.readouterr().err
        assert subject in said and "ranks 0, 1 and 3: HcclReduce(count=64" in said
        assert shown in said.partition("rank 2: HcclReduce(")[2]


def test_different_collectives_are_named_by_their_lines(machine):
    (first, second), buffers = hccl.init_all(range(2)), on_devices(machine, values(2, COUNT))
    _, one = first.barrier(), line()
    ok(acl.rt.set_device(1))
    _, other = second.broadcast(buffers[1], COUNT, np.float32), line()
    with pytest.raises(ascendsim.CallFailed, match="which collective comes next"):
        machine.synchronize()
    assert found(machine) == [("api-misuse", {one, other})]


@pytest.mark.parametrize("expected", [3, 4])
def test_uneven_counts_must_match_in_pairs(machine, expected):
    comms, sent, received = hccl.init_all(range(2)), *(on_devices(machine, values(2, COUNT)) for _ in range(2))
    for comm in each_rank(comms):
        counts = [3, 3] if comm.rank == 0 else [expected, 3]
        comm.all_to_all_v(sent[comm.rank], [3, 3], [0, 8], received[comm.rank], counts, [0, 8], np.float32)
    assert {acl.rt.synchronize_device() for _ in each_rank(comms)} == {0 if expected == 3 else TIMED_OUT}
    messages = [finding.message.partition(": ")[2] for finding in machine.findings]
    assert messages == ([] if expected == 3 else ["rank 0 sends 12 bytes to rank 1, which expects 16"])


@pytest.mark.parametrize(("bug", "kind"), [(None, None), ("count", "api-misuse"), ("both send first", "deadlock")])
def test_sends_and_receives(machine, bug, kind):
    comms, sent, received = hccl.init_all(range(2)), *(on_devices(machine, values(2, COUNT)) for _ in range(2))
    for comm in each_rank(comms):
        steps = [(comm.send, sent, COUNT), (comm.recv, received, COUNT - (bug == "count"))]
        for call, buffers, count in steps if comm.rank == 0 or bug == "both send first" else steps[::-1]:
            call(buffers[comm.rank], count, np.float32, 1 - comm.rank)
    assert {acl.rt.synchronize_device() for _ in each_rank(comms)} == {TIMED_OUT if bug else 0}
    assert kinds(machine) == ([kind] if bug else [])


@pytest.mark.parametrize("ordered", [True, False])
def test_a_collective_is_ordered_by_its_stream_alone(machine, ordered):
    comms, data = hccl.init_all(range(2)), values(2, COUNT)
    inputs, sent, results = (on_devices(machine, data) for _ in range(3))
    for comm in each_rank(comms):
        rank, compute, talk = comm.rank, machine.stream(comm.rank), machine.stream(comm.rank)
        add_to.queue[1, compute](inputs[rank], sent[rank], 1.0)
        if ordered or rank == 0:
            talk.wait_for(compute)
        _, reads = comm.all_reduce(sent[rank], results[rank], COUNT, np.float32, stream=talk), line()
    machine.synchronize()
    if ordered:
        assert not machine.findings and (results[1].numpy() == data.sum(axis=0) + 2).all()
    else:
        assert kinds(machine) == ["race"] and reads in found(machine)[0][1]


@pytest.mark.parametrize("barrier", [True, False])
def test_a_peers_result_is_not_complete_when_ones_own_is(machine, barrier):
    comms, buffers = hccl.init_all(range(2)), on_devices(machine, values(2, COUNT))
    streams, taken = [machine.stream(rank) for rank in range(2)], machine.empty(COUNT)
    for comm in each_rank(comms):
        comm.all_reduce(buffers[comm.rank], buffers[comm.rank], COUNT, np.float32, stream=streams[comm.rank])
        if barrier:
            comm.barrier(streams[comm.rank])
    ok(acl.rt.set_device(0))
    add_to.queue[1, streams[0]](buffers[1], taken, 0.0)
    machine.synchronize()
    assert kinds(machine) == ([] if barrier else ["race"])


@pytest.mark.parametrize("waits", [True, False])
def test_a_queued_barrier_does_not_order_the_host(machine, waits):
    comms, data = hccl.init_all(range(2)), values(2, COUNT)
    sources, shared = on_devices(machine, data), on_devices(machine, data * 0)
    streams = [machine.stream(rank) for rank in range(2)]
    for comm in each_rank(comms):
        ok(copy(shared[comm.rank], sources[comm.rank], streams[comm.rank]))
        comm.barrier(streams[comm.rank])
    if waits:
        streams[1].synchronize()
    seen = peek(shared[0])
    machine.synchronize()
    assert kinds(machine) == ([] if waits else ["race"])
    assert not waits or (seen == data[0]).all()


@pytest.mark.parametrize("waits", [True, False])
def test_a_send_buffer_may_be_reused_once_its_own_rank_has_finished(machine, waits):
    comms, sent, received = hccl.init_all(range(2)), *(on_devices(machine, values(2, 2 * COUNT)) for _ in range(2))
    for comm in each_rank(comms):
        comm.all_gather(sent[comm.rank], received[comm.rank], COUNT, np.float32)
    if waits:
        ok(acl.rt.synchronize_device())
    ok(acl.rt.memset(sent[1].address, 4, 0, 4))
    machine.synchronize()
    assert kinds(machine) == ([] if waits else ["race"])


@pytest.mark.parametrize("name", ["all_reduce", "all_gather"])
def test_undefined_bytes_travel_and_spread_no_further_than_their_element(machine, name):
    comms = hccl.init_all(range(2))
    sent = [machine.array(np.ones(COUNT, np.float32)), machine.empty(COUNT, device=1)]
    received = [machine.empty(2 * COUNT, device=rank) for rank in range(2)]
    ok(acl.rt.memset(sent[1].address, 4 * COUNT - 1, 0, 4 * COUNT - 1))
    for comm in each_rank(comms):
        getattr(comm, name)(sent[comm.rank], received[comm.rank], COUNT, np.float32)
    machine.synchronize()
    size, host = 4 * COUNT * (1 if name == "all_reduce" else 2), np.empty(2 * COUNT, np.float32)
    ok(acl.rt.memcpy(host.ctypes.data, host.nbytes, received[0].address, size - 4, 2))
    assert not machine.findings
    ok(acl.rt.memcpy(host.ctypes.data, host.nbytes, received[0].address, size, 2))
    assert kinds(machine) == ["uninitialized"]


@pytest.mark.parametrize(
    ("bug", "kind"), [("short", "out-of-bounds"), ("odd", "misaligned"), ("freed", "use-after-free")]
)
def test_one_ranks_fault_is_one_finding_and_fails_the_others(machine, bug, kind):
    comms, buffers = hccl.init_all(range(3)), on_devices(machine, values(3, COUNT + 1))
    if bug == "short":
        buffers[1] = machine.array(np.zeros(COUNT // 2, np.float32), 1)
    for comm in each_rank(comms):
        buffer = buffers[comm.rank].address + (bug == "odd" and comm.rank == 1)
        if bug == "freed" and comm.rank == 1:
            buffers[1].free()
        comm.all_reduce(buffer, buffer, COUNT, np.float32)
    assert all(acl.rt.synchronize_device() for _ in each_rank(comms))
    assert kinds(machine) == [kind]


@pytest.mark.parametrize("fate", ["slow", "destroys", "returns", "stuck"])
def test_an_absent_rank_is_named_and_a_slow_one_is_waited_for(machine, capsys, fate):
    comms, finished = hccl.init_all(range(3)), threading.Semaphore(0)

    def work(rank):
        if rank == 1 and fate != "slow":
            return {"destroys": comms[1].destroy, "returns": int, "stuck": finished.acquire}[fate]() and 0
        time.sleep(1.5 if rank == 1 else 0)
        comms[rank].barrier()
        status = acl.rt.synchronize_device()
        finished.release()
        return status

    assert on_threads(3, work)[::2] == [0 if fate == "slow" else TIMED_OUT] * 2
    assert kinds(machine) == ([] if fate == "slow" else ["deadlock"])
    assert fate == "slow" or "rank 1: " in capsys.readouterr().err


def test_a_rank_that_stays_busy_is_named_at_the_timeout(machine, monkeypatch):
    monkeypatch.setenv("HCCL_EXEC_TIMEOUT", "0.3")
    comms, finished = hccl.init_all(range(2)), []

    def work(rank):
        while rank and not finished:
            time.sleep(0.01)
        if not rank:
            comms[0].barrier()
            finished.append(acl.rt.synchronize_device())

    on_threads(2, work)
    assert finished == [TIMED_OUT]
    assert [finding.message for finding in machine.findings] == ["HcclBarrier timed out waiting for rank 1"]


@pytest.mark.parametrize("crossed", [False, True])
def test_two_communicators_used_in_opposite_orders(machine, crossed):
    both = [hccl.init_all(range(2)) for _ in range(2)]
    for comm in each_rank(both[0]):
        for comms in both[::-1] if crossed and comm.rank else both:
            comms[comm.rank].barrier()
    assert {acl.rt.synchronize_device() for _ in each_rank(both[0])} == {TIMED_OUT if crossed else 0}
    assert kinds(machine) == (["deadlock"] if crossed else [])


def test_calls_on_different_streams_pair_up_in_the_order_they_were_made(machine):
    comms, data = hccl.init_all(range(2)), values(2, COUNT)
    sums, greatest = on_devices(machine, data), on_devices(machine, data)
    for comm in each_rank(comms):
        rank, first, second = comm.rank, machine.stream(comm.rank), machine.stream(comm.rank)
        if rank == 0:
            add_to.queue[1, first](sums[0], sums[0], 0.0)  # so that its first call is the later to start
        comm.all_reduce(sums[rank], sums[rank], COUNT, np.float32, "sum", first)
        comm.all_reduce(greatest[rank], greatest[rank], COUNT, np.float32, "max", second)
    assert (sums[1].numpy() == data.sum(axis=0)).all() and (greatest[0].numpy() == data.max(axis=0)).all()
    assert not machine.findings


@pytest.mark.parametrize("waits", [True, False])
def test_destroying_a_communicator_with_a_call_queued_is_a_warning(machine, waits):
    comms = hccl.init_all(range(2))
    for comm in each_rank(comms):
        comm.barrier()
    if waits:
        machine.synchronize()
    comms[1].destroy()
    assert [(finding.kind, finding.severity) for finding in machine.findings] == [("api-misuse", "warning")] * (
        not waits
    )


def test_a_destroyed_communicator_is_a_dead_handle(machine):
    (comm,) = hccl.init_all([0])
    comm.destroy()
    with pytest.raises(hccl.HcclError, match="was destroyed"):
        comm.barrier()
    assert kinds(machine) == ["api-misuse"]
