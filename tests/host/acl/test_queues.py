"""Entries, rings, and the streams that work them off."""

import gc
import struct
import threading
import tracemalloc

import numpy as np
import pytest
from helpers.hosts import add_to, copy, kinds, ok, pattern, raises

from ascendsim import CallFailed, acl
from ascendsim.machine.chips import arch_named
from ascendsim.runtime import sqe
from ascendsim.runtime.transfers import Copy, Fill

BOTH_CHIPS = pytest.mark.parametrize("machine", ["Ascend910B1", "Ascend950PR_9599"], indirect=True)


def stream_object(machine, stream):
    (process,) = machine._session.runtime.processes.values()
    return process.resources[stream.__index__()]


def test_each_chip_has_its_own_header():
    command = Copy(0x1000, 0x2000, 96)
    old, _ = sqe.encode(command, arch_named("dav-2201"), 7, 0x10203)
    new, objects = sqe.encode(command, arch_named("dav-3510"), 7, 0x10203)
    assert len(old) == len(new) == 64
    assert struct.unpack_from("<BBHHH", old) == (11, 0x40, 0, 7, 0x203)
    assert struct.unpack_from("<BBHI", new) == (11, 0x08, 0, 0x0203_0007)
    assert sqe.decode(new, objects) == command
    assert (
        sqe.decode_header(old, arch_named("dav-2201"))
        == sqe.decode_header(new, arch_named("dav-3510"))
        == (11, 0, 7, 0x203)
    )


def test_what_runs_is_what_the_ring_holds(machine):
    stream, target = machine.stream(), machine.array(np.zeros(8, np.uint8))
    notify, other = ok(acl.rt.create_notify(0)), machine.stream()
    ok(acl.rt.wait_and_reset_notify(notify, stream, 0))
    ok(acl.rt.memset_async(target.address, 8, 1, 8, stream))
    with machine._session.runtime.entered():
        stream_object(machine, stream).ring._entries[64:128] = sqe.encode(
            Fill(target.address, 3, 9), arch_named("dav-2201"), 0, 1
        )[0]
    ok(acl.rt.record_notify(notify, other))
    assert target.numpy().tolist() == [9, 9, 9, 0, 0, 0, 0, 0]


@BOTH_CHIPS
def test_a_full_ring_holds_the_host_back_and_wraps(machine):
    stream, count = machine.stream(), 2500
    target, ring = machine.empty(count, np.uint8), stream_object(machine, stream).ring
    for index in range(count):
        ok(acl.rt.memset_async(target.address + index, 1, index % 251, 1, stream))
        assert len(ring) <= ring.depth - 35
    assert np.array_equal(target.numpy(), np.arange(count) % 251)
    assert ring.head == ring.tail == count % ring.depth


def test_a_ring_that_never_drains_is_a_deadlock(machine):
    stream, notify, event = machine.stream(), ok(acl.rt.create_notify(0)), ok(acl.rt.create_event())
    ok(acl.rt.wait_and_reset_notify(notify, stream, 0))
    for _ in range(2048):
        ok(acl.rt.record_event(event, stream))
    assert kinds(machine) == ["deadlock"]
    assert acl.rt.synchronize_stream(stream) == 107019


def test_memory_does_not_grow_with_tasks(machine):
    stream, event = machine.stream(), ok(acl.rt.create_event())
    x, y = machine.array(pattern()), machine.empty(64)

    def held_after(rounds):
        for _ in range(rounds):
            add_to.queue[1, stream](x, y, 1.0)
            ok(acl.rt.record_event(event, stream))
            stream.synchronize()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    for _ in range(2100):  # the ring grows to its depth once
        ok(acl.rt.record_event(event, stream))
    tracemalloc.start()
    try:
        before = held_after(150)
        assert held_after(300) - before < 20_000
    finally:
        tracemalloc.stop()


def test_many_threads_share_a_machine(machine):
    results = {}

    def work(number):
        ok(acl.rt.set_device(number % 2))
        stream = ok(acl.rt.create_stream())
        x, y = (machine.array(pattern(number), number % 2) for _ in range(2))
        for _ in range(5):
            add_to.queue[1, stream](x, y, float(number))
            ok(copy(x, y, stream))
            ok(acl.rt.synchronize_stream(stream))
        results[number] = x.numpy()

    threads = [threading.Thread(target=work, args=(number,)) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(np.array_equal(results[number], pattern(number) + 5 * number) for number in range(6))
    assert machine.findings == []


def test_a_stream_goes_on_after_a_failure_and_reports_it_once(machine):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.empty(64)
    raises.queue[1, stream]()
    add_to.queue[1, stream](x, y, 2.0)
    assert acl.rt.synchronize_stream(stream) == 507035
    assert "on purpose" in acl.get_recent_err_msg()
    assert acl.rt.synchronize_stream(stream) == 0
    assert np.array_equal(y.numpy(), pattern() + 2)


def test_a_context_stops_on_failure_until_it_is_repaired(machine):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.array(pattern(1))
    event = ok(acl.rt.create_event())
    ok(acl.rt.set_stream_failure_mode(stream, 1))
    notify = ok(acl.rt.create_notify(0))
    ok(acl.rt.wait_and_reset_notify(notify, stream, 0))
    raises.queue[1, stream]()
    ok(copy(y, x, stream))
    ok(acl.rt.record_event(event, stream))
    ok(acl.rt.record_notify(notify, 0))
    assert acl.rt.synchronize_event(event) == acl.rt.synchronize_stream(stream) == copy(y, x, stream) == 507035
    details = ok(acl.rt.get_error_verbose(0))
    assert details["errorType"] == acl.ACL_RT_ERROR_AICORE
    ok(acl.rt.device_task_abort(0, 0))
    ok(acl.rt.repair_error(0, {"errorType": details["errorType"]}))
    assert np.array_equal(y.numpy(), pattern(1))
    ok(copy(y, x, stream))
    assert np.array_equal(y.numpy(), pattern())


def test_an_abort_drops_queued_work(machine):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.array(pattern(1))
    ok(acl.rt.wait_and_reset_notify(ok(acl.rt.create_notify(0)), stream, 0))
    ok(copy(y, x, stream))
    ok(acl.rt.stream_abort(stream))
    with pytest.raises(CallFailed, match="107023"):
        stream.synchronize()
    assert np.array_equal(y.numpy(), pattern(1))
    assert machine.findings == []


def test_polling_a_stream_lets_it_run_and_orders_the_host(machine):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.empty(64)
    ok(copy(y, x, stream))
    while ok(acl.rt.stream_query(stream)) != acl.ACL_STREAM_STATUS_COMPLETE:
        pass
    ok(acl.rt.memset(y.address, y.nbytes, 0, y.nbytes))
    assert machine.findings == []


def test_stream_attributes_are_kept(machine):
    stream = ok(acl.rt.create_stream_with_config(3, acl.ACL_STREAM_FAST_SYNC))
    ok(acl.rt.set_stream_attribute(stream, acl.ACL_STREAM_ATTR_USER_CUSTOM_TAG, {"userCustomTag": 77}))
    assert ok(acl.rt.get_stream_attribute(stream, acl.ACL_STREAM_ATTR_USER_CUSTOM_TAG)) == {"userCustomTag": 77}
    assert (ok(acl.rt.stream_get_priority(stream)), ok(acl.rt.stream_get_flags(stream))) == (3, 2)
    assert ok(acl.rt.get_stream_available_num()) == 1984 - 2
