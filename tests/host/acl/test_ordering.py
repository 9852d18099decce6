"""Events, notifies, values and callbacks, each with and without the ordering that it gives."""

import threading
import time

import numpy as np
import pytest
from helpers.hosts import add_to, copy, found, kinds, line, ok, pattern, peek, raises

from ascendsim import acl

SYNC = 1


def by_event(create):
    def order(first, second):
        event = ok(create())
        ok(acl.rt.record_event(event, first))
        ok(acl.rt.stream_wait_event(second, event))
        ok(acl.rt.destroy_event(event))

    return order


def by_notify(first, second):
    notify = ok(acl.rt.create_notify(0))
    ok(acl.rt.wait_and_reset_notify(notify, second, 0))
    ok(acl.rt.record_notify(notify, first))


def by_flag_event_waited_for_first(first, second):
    event = ok(acl.rt.create_event_with_flag(SYNC))
    ok(acl.rt.stream_wait_event(second, event))
    ok(acl.rt.reset_event(event, second))
    ok(acl.rt.record_event(event, first))


def by_value(wait_first):
    def order(first, second):
        flag = ok(acl.rt.malloc(8, 0))
        ok(acl.rt.memset(flag, 8, 0, 8))
        steps = [lambda: acl.rt.value_write(flag, 5, 0, first), lambda: acl.rt.value_wait(flag, 3, 0, second)]
        for step in reversed(steps) if wait_first else steps:
            ok(step())

    return order


def by_host_event(first, second):
    event = ok(acl.rt.create_event())
    ok(acl.rt.record_event(event, first))
    ok(acl.rt.synchronize_event(event))


def by_polled_event(first, second):
    event = ok(acl.rt.create_event())
    ok(acl.rt.record_event(event, first))
    while not ok(acl.rt.query_event_status(event)):
        pass


ORDERINGS = {
    "event": by_event(acl.rt.create_event),
    "extended event": by_event(lambda: acl.rt.create_event_ex_with_flag(SYNC)),
    "flag event": by_flag_event_waited_for_first,
    "notify": by_notify,
    "value": by_value(wait_first=False),
    "value waited for first": by_value(wait_first=True),
    "host event": by_host_event,
    "polled event": by_polled_event,
    "host stream": lambda first, second: first.synchronize(),
    "host device": lambda first, second: ok(acl.rt.synchronize_device()),
    "wait_for": lambda first, second: second.wait_for(first),
}


def wait_before_record(first, second):
    event = ok(acl.rt.create_event_ex_with_flag(SYNC))
    ok(acl.rt.stream_wait_event(second, event))
    ok(acl.rt.record_event(event, first))


def produce_and_consume(machine, order):
    first, second = machine.stream(), machine.stream()
    x, y, z = machine.array(pattern()), machine.array(pattern(1)), machine.empty(64)
    _, written = acl.rt.memcpy_async(y.address, 256, x.address, 256, 3, first), line()
    order(first, second)
    _, read = acl.rt.memcpy_async(z.address, 256, y.address, 256, 3, second), line()
    return z.numpy(), {written, read}


@pytest.mark.parametrize("order", ORDERINGS.values(), ids=ORDERINGS)
def test_ordered_streams_are_silent(machine, order):
    result, _ = produce_and_consume(machine, order)
    assert np.array_equal(result, pattern())
    assert machine.findings == []


@pytest.mark.parametrize(
    "order", [lambda first, second: None, wait_before_record, lambda first, second: time.sleep(0.1)]
)
def test_unordered_streams_race(machine, order):
    _, lines = produce_and_consume(machine, order)
    assert found(machine) == [("race", lines)]


def test_a_wait_keeps_the_record_that_it_was_queued_for(machine):
    first, second, event = machine.stream(), machine.stream(), ok(acl.rt.create_event_ex_with_flag(SYNC))
    x, y, z = machine.array(pattern()), machine.array(pattern(1)), machine.empty(64)
    ok(acl.rt.record_event(event, first))
    ok(acl.rt.stream_wait_event(second, event))
    ok(copy(y, x, first))
    ok(acl.rt.record_event(event, first))
    ok(copy(z, y, second))
    machine.synchronize()
    assert kinds(machine) == ["race"]


def test_events_refuse_what_their_flags_do_not_allow(machine):
    timed, extended = ok(acl.rt.create_event_with_flag(8)), ok(acl.rt.create_event_ex_with_flag(SYNC))
    assert acl.rt.stream_wait_event(0, timed) == acl.rt.reset_event(extended, 0) == 207000
    assert acl.rt.query_event(extended)[1] == 207000
    assert acl.rt.create_event_ex_with_flag(0x41)[1] == 107000
    assert ok(acl.rt.query_event_status(extended)) == 1
    assert machine.findings == []


def test_elapsed_time_grows_with_the_work(machine):
    events = [ok(acl.rt.create_event()) for _ in range(3)]
    for event, size in zip(events, (1, 1 << 10, 1 << 20), strict=True):
        ok(acl.rt.memset_async(machine.empty(size, np.uint8).address, size, 0, size, 0))
        ok(acl.rt.record_event(event, 0))
    machine.synchronize()
    assert 0 < ok(acl.rt.event_elapsed_time(*events[:2])) * 10 < ok(acl.rt.event_elapsed_time(*events[1:]))


@pytest.mark.parametrize("machine", ["Ascend950PR_9599"], indirect=True)
@pytest.mark.parametrize(("wanted", "expected"), [(2, []), (3, ["deadlock"])])
def test_a_counting_notify_gathers_producers(machine, wanted, expected):
    notify, consumer = ok(acl.rt.cnt_notify_create(0)), machine.stream()
    x, y, z = machine.array(pattern()), machine.empty(64), machine.empty(64)
    ok(acl.rt.cnt_notify_wait_with_timeout(notify, consumer, {"mode": 3, "value": wanted}))
    ok(copy(z, y, consumer))
    for offset in (0, 128):
        producer = machine.stream()
        ok(acl.rt.memcpy_async(y.address + offset, 128, x.address + offset, 128, 3, producer))
        ok(acl.rt.cnt_notify_record(notify, producer, {"mode": 1, "value": 1}))
    assert (acl.rt.synchronize_device() == 0) == (not expected)
    assert kinds(machine)[:1] == expected
    assert np.array_equal(z.numpy(), pattern())


def test_a_host_function_runs_between_its_neighbours(machine):
    stream, x, y, seen = machine.stream(), machine.array(pattern()), machine.empty(64), []

    def look(label):
        ok(acl.rt.set_device(0))
        seen.append((label, peek(y)))

    for step in (1.0, 2.0):
        add_to.queue[1, stream](x, y, step)
        ok(acl.rt.launch_host_func(stream, look, {"step": step}))
    stream.synchronize()
    assert [label for label, _ in seen] == [{"step": 1.0}, {"step": 2.0}]
    assert all(np.array_equal(values, pattern() + label["step"]) for label, values in seen)
    assert machine.findings == []


def test_callbacks_run_on_the_subscribed_thread(machine):
    stream, threads, done = machine.stream(), [], threading.Event()

    def serve(_):
        while not done.is_set():
            acl.rt.process_report(20)

    assert acl.rt.launch_callback(threads.append, None, 1, stream) == 107015
    server = ok(acl.util.start_thread(serve, None))
    ok(acl.rt.subscribe_report(server, stream))
    for _ in range(3):
        ok(acl.rt.launch_callback(lambda _: threads.append(threading.get_ident()), None, 1, stream))
    stream.synchronize()
    done.set()
    ok(acl.util.stop_thread(server))
    ok(acl.rt.unsubscribe_report(server, stream))
    assert threads == [server] * 3


def test_an_exception_callback_hears_of_the_task_before_the_wait_returns(machine):
    stream, heard = machine.stream(), []

    def hear(info):
        getters = (acl.rt.get_stream_id_from_exception_info, acl.rt.get_task_id_from_exception_info)
        heard.append([getter(info) for getter in (*getters, acl.rt.get_error_code_from_exception_info)])

    ok(acl.rt.exception_info_callback_register(hear))
    ok(acl.rt.record_event(ok(acl.rt.create_event()), stream))
    raises.queue[1, stream]()
    task = ok(acl.rt.get_thread_last_task_id())
    assert acl.rt.synchronize_stream(stream) == 507035
    assert heard == [[ok(acl.rt.stream_get_id(stream)), task, 507035]] and task == 1
