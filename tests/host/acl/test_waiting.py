"""When a wait is a deadlock, when it times out, and when it only has to be patient."""

import threading
import time

import numpy as np
import pytest
from helpers.hosts import found, kinds, line, ok

from ascendsim import acl, asc
from ascendsim.machine.python_sites import python_site
from ascendsim.runtime import driver, parking
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.host_calls import PythonCall


def test_streams_that_wait_for_each_other_are_one_deadlock(machine):
    one, other = machine.stream(), machine.stream()
    first, second = ok(acl.rt.create_notify(0)), ok(acl.rt.create_notify(0))
    _, here = acl.rt.wait_and_reset_notify(first, one, 0), line()
    ok(acl.rt.record_notify(second, one))
    _, there = acl.rt.wait_and_reset_notify(second, other, 0), line()
    ok(acl.rt.record_notify(first, other))
    assert acl.rt.synchronize_device() == 107019
    assert found(machine) == [("deadlock", {here, there})]


def test_a_value_that_nobody_writes_is_a_deadlock(machine):
    flag = machine.array(np.zeros(1, np.uint64))
    _, here = acl.rt.value_wait(flag.address, 1, acl.ACL_STREAM_WAIT_VALUE_EQ, 0), line()
    assert acl.rt.synchronize_stream(0) == 107019
    ((kind, lines),) = found(machine)
    assert kind == "deadlock" and here in lines


def test_a_callback_that_nobody_processes_is_a_deadlock(machine):
    ok(acl.rt.subscribe_report(threading.get_ident(), 0))
    ok(acl.rt.launch_callback(print, None, 1, 0))
    assert acl.rt.synchronize_stream(0) == 107019
    assert "aclrtProcessReport" in machine.findings[0].message


def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def wait_with_timeout_as_a_caller(seconds):
    ok(acl.rt.set_device(0))
    threading.Event().wait(seconds)


@pytest.mark.parametrize("delay", [time.sleep, spin, wait_with_timeout_as_a_caller])
def test_a_slow_thread_is_waited_for(machine, delay, monkeypatch):
    monkeypatch.setattr(parking, "POLLER_PATIENCE", 0.15)
    notify, stream = ok(acl.rt.create_notify(0)), machine.stream()

    def late():
        delay(0.3)
        ok(acl.rt.set_device(0))
        ok(acl.rt.record_notify(notify, 0))

    thread = threading.Thread(target=late)
    thread.start()
    ok(acl.rt.wait_and_reset_notify(notify, stream, 0))
    stream.synchronize()
    thread.join()
    assert machine.findings == []


@pytest.mark.parametrize("timeout", [None, 600], ids=["parked", "polling"])
def test_a_bystander_does_not_hide_a_deadlock(machine, timeout, monkeypatch):
    monkeypatch.setattr(parking, "POLLER_PATIENCE", 0.1)
    done = threading.Event()
    threading.Thread(target=done.wait, args=(timeout,)).start()
    ok(acl.rt.wait_and_reset_notify(ok(acl.rt.create_notify(0)), 0, 0))
    status = acl.rt.synchronize_stream(0)
    done.set()
    assert (status, kinds(machine)) == (107019, ["deadlock"])


def test_a_hosts_timeout_is_no_finding_if_the_host_then_resolves_it(machine):
    notify, stream, event = ok(acl.rt.create_notify(0)), machine.stream(), ok(acl.rt.create_event())
    ok(acl.rt.wait_and_reset_notify(notify, stream, 0))
    ok(acl.rt.record_event(event, stream))
    assert acl.rt.synchronize_stream_with_timeout(stream, 3_600_000) == 507046
    assert "for notify 0" in acl.get_recent_err_msg()
    assert acl.rt.synchronize_event_with_timeout(event, 3_600_000) == 507047
    ok(acl.rt.record_notify(notify, 0))
    stream.synchronize()
    assert machine.findings == []


def test_work_given_up_after_a_timeout_was_a_deadlock(machine):
    stream = machine.stream()
    _, here = acl.rt.wait_and_reset_notify(ok(acl.rt.create_notify(0)), stream, 0), line()
    assert acl.rt.synchronize_stream_with_timeout(stream, 3_600_000) == 507046
    ok(acl.rt.destroy_stream_force(stream))
    assert found(machine) == [("deadlock", {here})]


def test_a_tasks_own_timeout_is_its_status(machine):
    ok(acl.rt.wait_and_reset_notify(ok(acl.rt.create_notify(0)), 0, 3600))
    assert acl.rt.synchronize_stream(0) == 107019
    assert machine.findings == []


def test_a_host_call_that_waits_in_vain_tells_its_story(machine):
    call = PythonCall("meet", lambda host: host.wait(lambda: False, "for rank 1 to join", code=9), ACL)
    reply, here = machine._session.call(call, (), python_site()), line()
    assert reply.status == 9 and "for rank 1 to join" in reply.message
    assert found(machine) == [("deadlock", {here})]


def test_work_is_held_while_a_grace_lasts(machine):
    machine._session.runtime.parking.graces.append(lambda busy: 3600)
    pinned = ok(acl.rt.malloc_host(8))
    ok(acl.rt.memset_async(pinned, 8, 7, 8, 0))
    time.sleep(0.15)
    assert acl.util.ptr_to_bytes(pinned, 8) != b"\7" * 8
    machine._session.runtime.parking.graces.clear()
    while acl.util.ptr_to_bytes(pinned, 8) != b"\7" * 8:
        time.sleep(0.01)


def test_a_long_standstill_is_explained_once(machine, monkeypatch, capsys):
    monkeypatch.setattr(driver, "_EXPLAIN_AFTER", 0.0)
    notify, stream, said = ok(acl.rt.create_notify(0)), machine.stream(), []

    def record_once_told():
        while "no deadlock yet" not in "".join(said):
            time.sleep(0.02)
            said.append(capsys.readouterr().err)
        time.sleep(0.05)
        ok(acl.rt.set_device(0))
        ok(acl.rt.record_notify(notify, 0))

    thread = threading.Thread(target=record_once_told)
    thread.start()
    ok(acl.rt.wait_and_reset_notify(notify, stream, 0))
    stream.synchronize()
    thread.join()
    assert ("".join(said) + capsys.readouterr().err).count("for notify 0") == 1


def test_a_thread_that_keeps_submitting_does_not_starve_one_that_waits(machine):
    done, event = threading.Event(), ok(acl.rt.create_event())

    def submit():
        ok(acl.rt.set_device(0))
        while not done.wait(0.01):
            ok(acl.rt.record_event(event, 0))
            submissions.append(None)

    submissions, thread, stream = [], threading.Thread(target=submit), machine.stream()
    thread.start()
    ok(acl.rt.record_event(ok(acl.rt.create_event()), stream))
    stream.synchronize()
    done.set()
    thread.join()
    assert len(submissions) < 1000


@asc.jit
def keep_adding(rounds: int):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8192)
    asc.duplicate(tile, 0.0, 8192)
    for _ in range(rounds):
        asc.adds(tile, tile, 1.0, 8192)


@pytest.mark.parametrize(("rounds", "status"), [(1, 0), (300, 507034), (2**31 - 1, 507034)])
def test_a_kernel_times_out_on_the_estimated_clock(machine, rounds, status):
    (process,) = machine._session.runtime.processes.values()
    process.kernel_timeout = 10e-6  # a launch alone is estimated at 5 µs
    keep_adding.queue[1, 0](rounds)
    assert acl.rt.synchronize_stream(0) == status
    assert machine.findings == []
