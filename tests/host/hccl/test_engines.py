"""What custom operators build on: contexts, channels, threads, and flags in a peer's memory."""

import numpy as np
import pytest
from helpers.hosts import COUNT, kinds, ok
from helpers.ranks import A5, on_devices, on_threads, values

from ascendsim import acl, asc, hccl

SIZE = 4 * COUNT


@pytest.mark.parametrize(("machine", "links"), [(None, ["HCCS"]), (A5, ["UB_CTP", "UB_MEM"])], indirect=["machine"])
def test_channels_show_the_peers_staging_buffer_and_what_it_shares(machine, links):
    comms = hccl.init_all(range(3))

    def work(rank):
        comm = comms[rank]
        assert comm.find_context("flags") is None
        assert not acl.get_recent_err_msg()  # or a later failure would show that question too
        context = comm.create_context("flags", 256 + rank)
        comm.register("flags", context, context.size)
        comm.register("private", context, 32)
        channels = comm.connect(share=["flags"])
        assert comm.find_context("flags") == context and comm.find_context("flags", "aicpu") is None
        assert comm.connect(share=["flags"]) == channels
        return comm.staging(), context, channels

    results = on_threads(3, work)
    for rank, (_, _, channels) in enumerate(results):
        seen = {peer: (channel.staging, channel.memory) for peer, channel in channels.items()}
        assert seen == {peer: (results[peer][0], {"flags": results[peer][1]}) for peer in range(3) if peer != rank}
    assert (comms[0].links(1), comms[0].links(0), results[0][0].size) == (links, [], 400 << 20)
    for wrong in (
        lambda: comms[0].create_context("flags", 8),
        lambda: comms[0].links(1, 1),
        lambda: comms[0].connect([0]),
    ):
        with pytest.raises(hccl.HcclError):
            wrong()


@pytest.mark.parametrize("fate", ["destroys", "asks for another engine"])
def test_a_channel_that_only_one_side_asks_for(machine, fate):
    comms = hccl.init_all(range(2))
    second = comms[1].destroy if fate == "destroys" else lambda: comms[1].connect(engine="aicpu")
    error, _ = on_threads(2, lambda rank: second() if rank else comms[0].connect())
    assert (error.code, kinds(machine)) == (9, ["deadlock"])


def on_two_streams(machine, steps):
    """`steps(rank, thread, channel, staging, own)` queues work, with its stream as the thread."""
    comms, data = hccl.init_all(range(2)), values(2, COUNT)
    buffers = on_devices(machine, data)

    def work(rank):
        (channel,) = comms[rank].connect(engine="host", notifies=2).values()
        steps(rank, comms[rank].thread_of(notifies=1), channel, comms[rank].staging(), buffers[rank])
        return acl.rt.synchronize_device()

    return on_threads(2, work), data, buffers


@pytest.mark.parametrize(("op", "fold"), [("sum", np.add), ("max", np.maximum), ("min", np.minimum)])
@pytest.mark.parametrize("way", ["read", "write"])
def test_threads_reduce_across_a_channel(machine, way, op, fold):
    def steps(rank, thread, channel, staging, own):
        with hccl.batch():
            thread.copy(staging, own, SIZE)
            thread.record(channel, 0)
            thread.wait(channel, 0)
            if way == "read":
                thread.read_reduce(channel, own, channel.staging, COUNT, np.float32, op)
            else:
                thread.write_reduce(channel, channel.staging, own, COUNT, np.float32, op, notify=1)
                thread.wait(channel, 1)
                thread.copy(own, staging, SIZE)

    statuses, data, buffers = on_two_streams(machine, steps)
    assert (statuses, kinds(machine)) == ([0, 0], [])
    assert all((buffer.numpy() == fold(*data)).all() for buffer in buffers)


@pytest.mark.parametrize(
    ("bug", "expected"),
    [
        (None, []),
        ("no wait", ["race"]),
        ("wrong notify", ["deadlock"]),
        ("two records", ["flag-misuse"]),
        ("unshared memory", ["invalid-argument"]),
    ],
)
def test_a_write_to_a_peer(machine, bug, expected):
    def steps(rank, thread, channel, staging, own):
        if rank == 0:
            if bug == "unshared memory":
                with pytest.raises(hccl.HcclError, match="not all in memory that rank 1 shares"):
                    thread.write(channel, staging, own, SIZE)
            thread.write(channel, channel.staging, own, SIZE, notify=0)
            for _ in range(2 * (bug == "two records")):
                thread.record(channel, 1)
            return
        if bug != "no wait":
            thread.wait(channel, int(bug == "wrong notify"))
        thread.reduce(own, staging, COUNT, np.float32)

    _, data, buffers = on_two_streams(machine, steps)
    assert kinds(machine) == expected
    assert bug or (buffers[1].numpy() == data.sum(axis=0)).all()


def test_a_fault_on_an_engines_thread_reaches_the_stream_that_waits_for_it(machine):
    (comm,), small = hccl.init_all([0]), machine.array(np.zeros(8, np.float32))
    (thread,), stream = comm.threads(1, "host"), comm.thread_of(notifies=1)
    with pytest.raises(hccl.HcclError, match="there is no notify 1"):
        thread.record(stream, 1)
    thread.copy(small, comm.staging(), 4096)
    thread.record(stream, 0)
    stream.wait(None, 0)
    assert acl.rt.synchronize_stream(0) != 0 and "HcommLocalCopyOnThread of rank 0" in acl.get_recent_err_msg()
    assert acl.rt.synchronize_device() != 0
    assert kinds(machine) == ["out-of-bounds"]


def at(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(asc.GlobalAddress(address, asc.int32))
    return tensor


def put(address, value):
    word = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
    asc.duplicate(word, value, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(at(address), word, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def get(address, count=8):
    asc.data_copy(asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, count), at(address), count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def await_value(address, value):
    word = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
    while True:
        asc.data_copy(word, at(address), 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if word.get_value(0) == value:
            return


FLAG, ANSWER, DATA = 0, 512, 1024


@asc.jit
def publish_slices(own: int, peer: int, rank: int, bug: int):
    """Every core of rank 0 writes a slice, its first core signals, and rank 1 reads them all."""
    if rank == 0:
        put(peer + DATA + 512 * asc.get_block_idx(), 5)
        if not bug:
            asc.sync_all()
        if asc.get_block_idx() == 0:
            put(peer + FLAG, 1)
    else:
        await_value(own + FLAG, 1)
        get(own + DATA, 512 * asc.get_block_num() // 4)


@asc.jit
def pulse_rounds(own: int, peer: int, rank: int, bug: int):
    """With the bug, a flag goes up and down each round with nothing to say that the peer saw either."""
    for turn in range(1, 4 * (asc.get_block_idx() == 0)):
        if rank == 0:
            put(peer + DATA, turn)
            put(peer + FLAG, 1 if bug else turn)
            await_value(own + ANSWER, turn)
            if bug:
                put(peer + FLAG, 0)
        else:
            await_value(own + FLAG, 1 if bug else turn)
            get(own + DATA)
            put(peer + ANSWER, turn)


@asc.jit
def store_then_signal(own: int, peer: int, rank: int, bug: int):
    """The scalar unit writes the payload, which must have reached memory before the signal goes."""
    if asc.get_block_idx() == 0 and rank == 0:
        payload = at(peer + DATA)
        payload.set_value(0, 7)
        if not bug:
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, payload)
            asc.data_sync_barrier(asc.MemDsbT.DDR)
        put(peer + FLAG, 1)
    elif asc.get_block_idx() == 0:
        await_value(own + FLAG, 1)
        get(own + DATA)


def run_on_two_ranks(kernel, bug, absent=None):
    comms = hccl.init_all(range(2))

    def work(rank):
        staging = comms[rank].staging()
        ok(acl.rt.memset(staging.address, 4096, 0, 4096))
        (channel,) = comms[rank].connect().values()
        if rank != absent:
            kernel.queue[3](staging.address, channel.staging.address, rank, bug)
        return acl.rt.synchronize_device()

    return on_threads(2, work)


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [(publish_slices, {"race"}), (pulse_rounds, {"race", "deadlock"}), (store_then_signal, {"stale-read"})],
)
@pytest.mark.parametrize("bug", [0, 1])
def test_kernels_that_meet_in_a_peers_memory(machine, kernel, expected, bug):
    statuses = run_on_two_ranks(kernel, bug)
    if bug:
        assert machine.findings and set(kinds(machine)) <= expected
    else:
        assert (statuses, kinds(machine)) == ([0, 0], [])


def test_a_kernel_that_polls_for_an_absent_rank_names_it(machine, capsys):
    run_on_two_ranks(publish_slices, 0, absent=0)
    assert kinds(machine) == ["deadlock"] and "rank 0: joined here, and has no work queued" in capsys.readouterr().err
