import threading

import numpy as np
import pytest
from helpers.hosts import D2D, D2H, H2D, add_to, copy, found, kinds, line, ok, pattern, peek

import ascendsim
from ascendsim import acl

DEVICE_0 = {"location": {"id": 0, "type": 1}}
CHUNK = 2 << 20


def pinned_copy_of(values):
    address = ok(acl.rt.malloc_host(values.nbytes))
    ok(acl.rt.memcpy(address, values.nbytes, values.ctypes.data, values.nbytes, 0))
    return address


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("queued", [False, True])
def test_2d_copies_go_both_ways(machine, pinned, queued):
    source, back = pattern(count=60, dtype=np.uint8), np.zeros(70, np.uint8)
    device = machine.array(np.zeros(80, np.uint8))
    start, end = (pinned_copy_of(values) if pinned else values.ctypes.data for values in (source, back))
    call, stream = (acl.rt.memcpy2d_async, (0,)) if queued else (acl.rt.memcpy2d, ())
    ok(call(device.address, 16, start, 12, 7, 5, H2D, *stream))
    ok(call(end, 14, device.address, 16, 7, 5, D2H, *stream))
    machine.synchronize()
    expected = np.zeros((5, 14), np.uint8)
    expected[:, :7] = source.reshape(5, 12)[:, :7]
    assert acl.util.ptr_to_bytes(end, 70) == expected.tobytes()
    assert machine.findings == []


def test_fills(machine):
    target = machine.empty(4, np.uint32)
    ok(acl.rt.memset_d32_async(target.address, 16, 0x01020304, 4, 0))
    ok(acl.rt.memset_async(target.address + 4, 12, 0x1AB, 4, 0))
    assert target.numpy().tolist() == [0x01020304, 0xABABABAB, 0x01020304, 0x01020304]


def test_bad_arguments_get_their_codes_and_no_finding(machine):
    device, host = machine.array(pattern()), pattern()
    address = host.ctypes.data
    assert acl.rt.malloc(0, 0) == (0, 100000)
    assert acl.rt.malloc(1 << 40, 0) == (0, 207001)
    assert acl.rt.memcpy(device.address, 255, address, 256, H2D) == 107000
    assert acl.rt.memcpy(device.address, 256, address, 256, D2H) == 107000
    assert acl.rt.memcpy(address, 256, address, 256, H2D) == 107000
    assert acl.rt.memcpy(device.address, 256, 0, 256, H2D) == 100000
    assert acl.rt.memcpy(device.address, 256, 4096, 256, H2D) == 107000
    assert acl.rt.memcpy(device.address, 256, address, 256, 99) == 100000
    assert acl.rt.memcpy_async(address, 256, address, 256, 0, 0) == 207000
    assert acl.rt.free(0) == 100000
    assert acl.rt.free(device.address + 32) == acl.rt.free_host(device.address) == 107000
    assert acl.rt.set_device(2) == 107001
    assert acl.rt.synchronize_stream(1234) == 107003
    assert (acl.rt.peek_at_last_error(0), acl.rt.get_last_error(0), acl.rt.get_last_error(0)) == (107003, 107003, 0)
    assert acl.get_recent_err_msg().startswith("aclrtSynchronizeStream: ")
    assert acl.get_recent_err_msg() is None
    assert machine.findings == []


@pytest.mark.parametrize(("size", "expected"), [(256, []), (257, ["out-of-bounds"])])
def test_a_copy_stays_within_its_allocation(machine, size, expected):
    host = np.zeros(300, np.uint8)
    assert (acl.rt.memcpy(machine.empty(64).address, 300, host.ctypes.data, size, H2D) == 0) == (not expected)
    assert kinds(machine) == expected


def test_a_copy_between_devices_needs_peer_access(machine):
    here, there = machine.array(pattern()), machine.empty(64, device=1)
    assert copy(there, here, 0) == 507899
    ok(acl.rt.device_enable_peer_access(1, 0))
    ok(copy(there, here, 0))
    machine.synchronize()
    assert np.array_equal(there.numpy(), pattern())


@pytest.mark.parametrize("sets_device", [True, False])
def test_a_new_thread_has_no_context(machine, sets_device):
    device, host, statuses = machine.array(pattern()), np.zeros(64, np.float32), []

    def work():
        if sets_device:
            acl.rt.set_device(0)
        statuses.append(acl.rt.memcpy(host.ctypes.data, 256, device.address, 256, D2H))

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert statuses == [0 if sets_device else 107002]
    assert np.array_equal(host, pattern()) == sets_device


@pytest.mark.parametrize("waits", [True, False])
def test_a_copy_while_work_is_in_flight(machine, waits):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.array(pattern(1))
    add_to.queue[1, stream](x, y, 1.0)
    if waits:
        stream.synchronize()
    peek(y)
    machine.synchronize()
    assert kinds(machine) == ([] if waits else ["race"])


@pytest.mark.parametrize("waits", [True, False])
def test_a_free_while_work_is_in_flight(machine, waits):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.empty(64)
    _, used = acl.rt.memcpy_async(y.address, 256, x.address, 256, D2D, stream), line()
    if waits:
        stream.synchronize()
    _, freed = acl.rt.free(x.address), line()
    acl.rt.synchronize_stream(stream)
    assert [(kind, {used, freed} <= lines) for kind, lines in found(machine)] == (
        [] if waits else [("use-after-free", True)]
    )


def test_a_double_free_names_all_three_lines(machine):
    address, allocated = ok(acl.rt.malloc(64, 0)), line()
    _, freed = ok(acl.rt.free(address)), line()
    status, again = acl.rt.free(address), line()
    assert status == 107000
    assert found(machine) == [("use-after-free", {allocated, freed, again})]


def test_a_dead_handle_names_all_three_lines(machine):
    event, created = ok(acl.rt.create_event()), line()
    _, destroyed = ok(acl.rt.destroy_event(event)), line()
    status, used = acl.rt.record_event(event, 0), line()
    assert status == 107017
    assert found(machine) == [("api-misuse", {created, destroyed, used})]


@pytest.mark.parametrize("ending", ["frees", "frees after the reset", "leaks", "stops early"])
def test_a_leak_is_a_warning_at_its_allocation(ending):
    with ascendsim.Machine() as machine:
        ok(acl.rt.set_device(0))
        machine.empty(8)
        address, allocated = ok(acl.rt.malloc(64, 0)), line()
        if ending == "frees":
            ok(acl.rt.free(address))
        if ending != "stops early":
            ok(acl.rt.reset_device(0))
        if ending == "frees after the reset":
            assert acl.rt.free(address) == 107002
    assert found(machine) == ([("leak", {allocated})] if ending == "leaks" else [])


def test_memory_is_accounted_for(machine):
    free, total = ok(acl.rt.get_mem_info(acl.ACL_HBM_MEM))
    address = ok(acl.rt.malloc(1000, 0))
    assert ok(acl.rt.get_mem_info(acl.ACL_HBM_MEM)) == (free - 1024 - 32, total)
    assert ok(acl.rt.pointer_get_attributes(address + 8))["location"] == {"id": 0, "type": 1}
    assert ok(acl.rt.mem_get_address_range(address + 8)) == (address, 1000)


def test_two_mappings_show_the_same_physical_memory(machine):
    blocks = [ok(acl.rt.malloc_physical(CHUNK, DEVICE_0, 0)) for _ in range(2)]
    both, alias = ok(acl.rt.reserve_mem_address(100 << 30, 0, 0, 0)), ok(acl.rt.reserve_mem_address(CHUNK, 0, 0, 0))
    for address, block in ((both, blocks[0]), (both + CHUNK, blocks[1]), (alias, blocks[1])):
        ok(acl.rt.map_mem(address, CHUNK, 0, block, 0))
    source, back = pattern(), np.zeros(32, np.float32)
    ok(acl.rt.memcpy(both + CHUNK - 128, 256, source.ctypes.data, 256, H2D))
    ok(acl.rt.unmap_mem(both + CHUNK))
    ok(acl.rt.free_physical(blocks[1]))
    ok(acl.rt.memcpy(back.ctypes.data, 128, alias, 128, D2H))
    assert np.array_equal(back, source[32:])
    assert acl.rt.release_mem_address(both) == 107000
    assert machine.findings == []
    assert acl.rt.memcpy(both + CHUNK - 128, 256, source.ctypes.data, 256, H2D) == 107000
    assert kinds(machine) == ["out-of-bounds"]


@pytest.mark.parametrize(("user", "expected"), [("same", []), ("later", ["use-after-free"]), ("other", None)])
def test_a_pool_frees_in_stream_order(machine, user, expected):
    pool, stream, other = ok(acl.rt.mem_pool_create(DEVICE_0)), machine.stream(), machine.stream()
    x, y = machine.array(pattern()), machine.array(pattern(1))
    block = ok(acl.rt.mem_pool_malloc_async(256, pool, stream))
    ok(acl.rt.memcpy_async(block, 256, x.address, 256, D2D, stream))
    other.wait_for(stream)
    if user != "later":
        ok(acl.rt.memcpy_async(y.address, 256, block, 256, D2D, stream if user == "same" else other))
    ok(acl.rt.mem_pool_free_async(block, stream))
    if user == "later":
        acl.rt.memcpy_async(y.address, 256, block, 256, D2D, stream)
    acl.rt.synchronize_device()
    assert kinds(machine) == expected or (expected is None and kinds(machine)[0] in ("race", "use-after-free"))
    assert user != "same" or np.array_equal(y.numpy(), pattern())
    used, most = (ok(acl.rt.mem_pool_get_attr(pool, attribute)) for attribute in (7, 8))
    assert (used, most) == (0, 256)
    ok(acl.rt.mem_pool_set_attr(pool, 8, 0))
    assert ok(acl.rt.mem_pool_get_attr(pool, 8)) == 0


@pytest.mark.parametrize(("kind", "combine"), [(10, np.add), (11, np.maximum), (12, np.minimum)])
@pytest.mark.parametrize(("code", "dtype"), [(0, np.float32), (1, np.float16), (2, np.int8)])
def test_reductions_from_two_streams_do_not_race(machine, kind, combine, code, dtype):
    values = [pattern(salt, dtype=dtype) for salt in range(3)]
    total, *parts = map(machine.array, values)
    for part in parts:
        ok(acl.rt.reduce_async(total.address, part.address, part.nbytes, kind, code, machine.stream(), 0))
    assert np.array_equal(total.numpy(), combine(combine(values[0], values[1]), values[2]))
    assert machine.findings == []


def test_random_numbers_have_their_distribution_and_move_the_counter(machine):
    result, counter = machine.empty(4096), machine.array(np.zeros(2, np.uint64))

    def given(value):
        return {"valueOrAddr": value.tobytes(), "size": value.nbytes}

    def draw():
        normal = {"normalDisInfo": {"mean": given(np.float32(3)), "stddev": given(np.float32(2))}}
        task = {"randomNumFuncParaInfo": {"funcType": 3, "paramInfo": normal}, "randomResultAddr": result.address}
        task |= {
            "randomCounterAddr": counter.address,
            "randomSeed": given(np.uint64(1)),
            "randomNum": given(np.uint64(4096)),
        }
        ok(acl.rt.random_num_async(task, 0, 0))
        return result.numpy()

    first, second = draw(), draw()
    assert abs(first.mean() - 3) < 0.15 and 1.6 < first.std() < 1.9 and abs(first - 3).max() <= 4
    assert not np.array_equal(first, second)
    counter.copy_from(np.zeros(2, np.uint64))
    assert np.array_equal(draw(), first)
