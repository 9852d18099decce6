"""The built-in calls' results, against NumPy."""

import functools

import ml_dtypes
import numpy as np
import pytest
from helpers.hosts import ok
from helpers.ranks import A5, each_rank, on_devices, values

from ascendsim import acl, hccl

RANKS, COUNT = 3, 37
FOLDS = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}
REDUCIBLE = [np.int8, np.int16, np.int32, np.int64, np.float16, np.float32, ml_dtypes.bfloat16, np.uint64, np.float64]
ONLY_MOVED = [np.uint8, np.uint16, np.uint32, "V1"]
ONLY_MOVED += [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float8_e8m0fnu]
COUNTS, STARTS = [5, 0, 9], [12, 3, 1]  # uneven, with gaps, and not in order
on_a5 = pytest.mark.parametrize("machine", [A5], indirect=True)


def assert_bytes(arrays, expected):
    assert [array.numpy().tobytes() for array in arrays] == [np.ascontiguousarray(row).tobytes() for row in expected]


def noise(count, dtype, salt=0):
    size = np.dtype(dtype).itemsize
    return np.random.default_rng(salt).integers(0, 256, (RANKS, count * size), np.uint8).view(dtype)


@on_a5
@pytest.mark.parametrize("dtype", REDUCIBLE)
def test_every_reduction_of_a_type(machine, dtype):
    comms, data = hccl.init_all(range(RANKS)), values(RANKS, RANKS * COUNT, dtype)
    send, dirt = on_devices(machine, data), values(RANKS, RANKS * COUNT, dtype, salt=1)
    for op in FOLDS.keys() - ({"prod"} if dtype in (np.int16, ml_dtypes.bfloat16) else set()):
        total = functools.reduce(FOLDS[op], data)
        everywhere, at_root = on_devices(machine, dirt), on_devices(machine, dirt)
        slices, uneven = on_devices(machine, dirt[:, :COUNT]), on_devices(machine, dirt[:, :9])
        has_uneven = dtype not in (np.uint64, np.float64)
        for comm in each_rank(comms):
            rank = comm.rank
            comm.all_reduce(send[rank], everywhere[rank], RANKS * COUNT, dtype, op)
            comm.reduce(send[rank], at_root[rank], RANKS * COUNT, dtype, op, root=1)
            comm.reduce_scatter(send[rank], slices[rank], COUNT, dtype, op)
            if has_uneven:
                comm.reduce_scatter_v(send[rank], COUNTS, STARTS, uneven[rank], dtype, op)
        assert_bytes(everywhere, [total] * RANKS)
        assert_bytes(at_root, [dirt[0], total, dirt[2]])
        assert_bytes(slices, total.reshape(RANKS, COUNT))
        if has_uneven:
            parts = [[total[STARTS[r] :][: COUNTS[r]], dirt[r, COUNTS[r] : 9]] for r in range(RANKS)]
            assert_bytes(uneven, map(np.concatenate, parts))
    assert_bytes(send, data)
    assert not machine.findings


@on_a5
@pytest.mark.parametrize("dtype", REDUCIBLE + ONLY_MOVED)
def test_every_movement_of_a_type(machine, dtype):
    comms, data, dirt = hccl.init_all(range(RANKS)), noise(RANKS * COUNT, dtype), noise(RANKS * COUNT, dtype, 1)
    send, shared = on_devices(machine, data), on_devices(machine, data)
    gathered, exchanged, uneven = (on_devices(machine, dirt) for _ in range(3))
    scattered, passed = (on_devices(machine, dirt[:, :COUNT]) for _ in range(2))
    for comm in each_rank(comms):
        rank = comm.rank
        comm.broadcast(shared[rank], RANKS * COUNT, dtype, root=2)
        comm.scatter(send[rank] if rank == 1 else 0, scattered[rank], COUNT, dtype, root=1)
        comm.all_gather(send[rank], gathered[rank], COUNT, dtype)
        comm.all_to_all(send[rank], exchanged[rank], COUNT, dtype)
        comm.all_gather_v(send[rank], uneven[rank], COUNTS, STARTS, dtype)
        after, before = (rank + 1) % RANKS, (rank - 1) % RANKS
        comm.batch_send_recv([(send[rank], COUNT, dtype, after)], [(passed[rank], COUNT, dtype, before)])
    assert_bytes(shared, [data[2]] * RANKS)
    assert_bytes(scattered, data[1].reshape(RANKS, COUNT))
    assert_bytes(gathered, [data[:, :COUNT]] * RANKS)
    assert_bytes(exchanged, data.reshape(RANKS, RANKS, COUNT).swapaxes(0, 1))
    assert_bytes(passed, np.roll(data[:, :COUNT], 1, axis=0))
    for rank in range(RANKS):
        dirt[:, STARTS[rank] : STARTS[rank] + COUNTS[rank]] = data[rank, : COUNTS[rank]]
    assert_bytes(uneven, dirt)
    assert not machine.findings


def test_uneven_exchanges(machine):
    matrix = np.array([[1, 4, 0], [7, 2, 3], [0, 5, 6]])
    comms, data = hccl.init_all(range(RANKS)), values(RANKS, 30, np.int32) * 100 + np.arange(30, dtype=np.int32)
    send = on_devices(machine, data)
    spaced, packed = (on_devices(machine, np.zeros_like(data)) for _ in range(2))
    for comm in each_rank(comms):
        rank = comm.rank
        comm.all_to_all_v(send[rank], matrix[rank], [20, 10, 0], spaced[rank], matrix[:, rank], [0, 10, 20], np.int32)
        comm.all_to_all_vc(send[rank], packed[rank], matrix, np.int32)
    for to in range(RANKS):
        expected, pieces = np.zeros(30, np.int32), []
        for origin, count in enumerate(matrix[:, to]):
            expected[10 * origin :][:count] = data[origin, 20 - 10 * to :][:count]
            pieces += list(data[origin, matrix[origin, :to].sum() :][:count])
        assert spaced[to].numpy().tolist() == expected.tolist()
        assert packed[to].numpy().tolist() == pieces + [0] * (30 - len(pieces))
    assert not machine.findings


def test_in_place(machine):
    comms, data = hccl.init_all(range(RANKS)), values(RANKS, RANKS * COUNT)
    reduced, at_root, sliced, gathered, scattered = (on_devices(machine, data) for _ in range(5))
    for comm in each_rank(comms):
        rank, own = comm.rank, comm.rank * COUNT * 4
        comm.all_reduce(reduced[rank], reduced[rank], RANKS * COUNT, np.float32)
        comm.reduce(at_root[rank], at_root[rank], RANKS * COUNT, np.float32, root=2)
        comm.reduce_scatter(sliced[rank], sliced[rank].address + own, COUNT, np.float32)
        comm.all_gather(gathered[rank].address + own, gathered[rank], COUNT, np.float32)
        comm.scatter(scattered[rank], scattered[rank], COUNT, np.float32, root=1)
    total, slices = data.sum(axis=0), data.reshape(RANKS, RANKS, COUNT)
    assert_bytes(reduced, [total] * RANKS)
    assert_bytes(at_root, [data[0], data[1], total])
    assert_bytes(gathered, [slices[range(RANKS), range(RANKS)]] * RANKS)
    for rank in range(RANKS):
        assert (sliced[rank].numpy().reshape(RANKS, COUNT)[rank] == total.reshape(RANKS, COUNT)[rank]).all()
        assert (scattered[rank].numpy()[:COUNT] == slices[1, rank]).all()
    assert not machine.findings


def test_floats_add_up_in_the_order_of_ranks_whoever_comes_first(machine):
    comms = hccl.init_all(range(4))
    data = np.random.default_rng(0).normal(0, 100, (4, 500)).astype(np.float16)
    ascending = ((data[0] + data[1]) + data[2]) + data[3]
    assert (ascending != ((data[3] + data[2]) + data[1]) + data[0]).any()
    for order in (comms, comms[::-1]):
        buffers = on_devices(machine, data)
        for comm in each_rank(order):
            comm.all_reduce(buffers[comm.rank], buffers[comm.rank], 500, np.float16)
        assert_bytes(buffers, [ascending] * 4)


def test_messages_between_two_ranks_keep_their_order(machine):
    first, second = hccl.init_all(range(2))
    data = values(2, COUNT)
    sent, received = [machine.array(row) for row in data], [machine.empty(COUNT, device=1) for _ in data]
    for buffer in sent:
        first.send(buffer, COUNT, np.float32, 1)
    ok(acl.rt.set_device(1))
    for buffer in received:
        second.recv(buffer, COUNT, np.float32, 0)
    assert_bytes(received, data)
    assert not machine.findings


def test_grouped_sends_and_receives_do_not_wait_for_each_other(machine):
    comms, data = hccl.init_all(range(2)), values(2, COUNT)
    sent, received = on_devices(machine, data), on_devices(machine, data)
    with hccl.group():
        for comm in each_rank(comms):
            comm.send(sent[comm.rank], COUNT, np.float32, 1 - comm.rank)
            comm.recv(received[comm.rank], COUNT, np.float32, 1 - comm.rank)
    assert_bytes(received, data[::-1])
    assert not machine.findings


def test_a_captured_collective_runs_at_each_replay(machine):
    comms, data, models = hccl.init_all(range(2)), values(2, COUNT), []
    buffers, streams = on_devices(machine, data), [machine.stream(rank) for rank in range(2)]
    for comm in each_rank(comms):
        buffer, stream = buffers[comm.rank], streams[comm.rank]
        ok(acl.mdl.ri_capture_begin(stream, 0))
        comm.all_reduce(buffer, buffer, COUNT, np.float32, stream=stream)
        models.append(ok(acl.mdl.ri_capture_end(stream)))
    for _ in range(3):
        for comm in each_rank(comms):
            ok(acl.mdl.ri_execute_async(models[comm.rank], streams[comm.rank]))
    assert_bytes(buffers, [4 * data.sum(axis=0)] * 2)
    assert not machine.findings


def test_one_rank_and_no_elements(machine):
    (comm,), (row,) = hccl.init_all([0]), values(1, COUNT)
    send, recv = machine.array(row), machine.empty(COUNT)
    comm.all_reduce(send, recv, COUNT, np.float32, "max")
    comm.all_reduce(0, 0, 0, np.float32)
    assert_bytes([recv], [row])


@pytest.mark.parametrize(
    ("call", "code", "said"),
    [
        (lambda comm, x: comm.all_reduce(x, x, 4, np.uint8), 5, "cannot reduce UINT8"),
        (lambda comm, x: comm.all_reduce(x, x, 2, np.float64), 5, "cannot reduce FP64"),
        (lambda comm, x: comm.all_reduce(x, x, 4, np.int16, "prod"), 5, "no product of INT16"),
        (lambda comm, x: comm.broadcast(x, 4, ml_dtypes.float8_e5m2), 5, "cannot send FP8E5M2"),
        (lambda comm, x: comm.all_reduce(0, x, 4, np.float32), 2, "sendBuf is null"),
        (lambda comm, x: comm.all_reduce(x, x, 4, np.float32, stream=0), 2, "stream is null"),
        (lambda comm, x: comm.all_reduce(x, x, 2**40, np.float32), 1, "cannot have"),
        (lambda comm, x: comm.broadcast(x, 4, np.float32, root=2), 1, "root is 2"),
        (lambda comm, x: comm.send(x, 4, np.float32, 0), 1, "is the caller"),
        (lambda comm, x: comm.all_to_all(x, x, 2, np.float32), 1, "must differ"),
    ],
)
def test_what_the_chip_refuses_is_refused_at_once_and_is_no_finding(machine, call, code, said):
    with pytest.raises(hccl.HcclError, match=said) as refusal:
        call(hccl.init_all(range(2))[0], machine.empty(4))
    assert (refusal.value.code, machine.findings) == (code, [])


def test_a_stream_of_another_device_is_refused(machine):
    with pytest.raises(hccl.HcclError, match="on device 1, but rank 0 is on device 0"):
        hccl.init_all(range(2))[0].barrier(machine.stream(1))


def test_a_count_of_zero_succeeds_before_any_check(machine):
    comm = hccl.init_all(range(2))[0]
    comm.all_reduce(0, 0, 0, np.uint8, stream=0)
    comm.broadcast(0, 0, np.float32, root=9)
    comm.send(0, 0, np.float32, 0)
    assert not machine.findings


def test_no_collective_takes_128_bit_integers(machine):
    with pytest.raises(hccl.HcclError, match="cannot send INT128") as refusal:
        hccl.init_all(range(2))[0].broadcast(machine.empty(4), 1, np.dtype("V16"))
    assert refusal.value.code == 5
