"""Initialisation, contexts, device queries, and the host's own channels and queues."""

import ctypes
import threading

import numpy as np
import pytest
from helpers.hosts import ok, pattern

import ascendsim
from ascendsim import acl


def test_initialisation_counts_references(machine):
    assert [acl.init(), acl.init(), acl.finalize_reference(), acl.finalize(), acl.finalize(), acl.init()] == [
        *(0, 100002, (1, 0), 0, 100037, 0)
    ]


@pytest.mark.parametrize(
    ("text", "status"),
    [(None, 100003), ("{", 100006), ("[]", 100006), ('{"defaultDevice": 1}', 100000), ("", 0), ("{}", 0)],
)
def test_a_configuration_file_is_checked(machine, tmp_path, text, status):
    path = tmp_path / "acl.json"
    if text is not None:
        path.write_text(text)
    assert acl.init(str(path)) == status


def test_a_default_device_serves_threads_that_set_none(tmp_path):
    (tmp_path / "acl.json").write_text('{"defaultDevice": {"default_device": "3"}}')
    with ascendsim.Machine():
        ok(acl.init(str(tmp_path / "acl.json")))
        assert ok(acl.rt.get_device()) == 3


def test_a_device_is_released_with_its_last_reference(machine):
    stream = ok(acl.rt.create_stream())
    ok(acl.rt.set_device(0))
    ok(acl.rt.reset_device(0))
    ok(acl.rt.synchronize_stream(stream))
    ok(acl.rt.reset_device(0))
    assert (acl.rt.get_device()[1], acl.rt.synchronize_stream(stream)) == (107002, 107003)
    assert machine.findings == []


def test_a_stream_takes_work_only_in_its_own_context(machine):
    primary, stream = ok(acl.rt.get_context()), ok(acl.rt.create_stream())
    other, event = ok(acl.rt.create_context(1)), ok(acl.rt.create_event())
    assert (ok(acl.rt.get_device()), acl.rt.record_event(event, stream)) == (1, 107003)
    ok(acl.rt.set_context(primary))
    ok(acl.rt.record_event(event, stream))
    assert (acl.rt.destroy_context(primary), acl.rt.destroy_context(other)) == (107000, 0)


def test_state_callbacks_follow_streams(machine):
    seen = []
    ok(acl.rt.reg_stream_state_callback("mine", lambda *words: seen.append(words), "tag"))
    stream = ok(acl.rt.create_stream())
    ok(acl.rt.destroy_stream(stream))
    assert seen == [(stream, 1, "tag"), (stream, 2, "tag")]


@pytest.mark.parametrize(
    ("machine", "name", "vectors"),
    [("Ascend910B4", "Ascend910B4", 40), ("Ascend950PR_9599",) * 2 + (72,)],
    indirect=["machine"],
)
def test_queries_follow_the_chip_and_the_limits(machine, name, vectors):
    assert (acl.get_soc_name(), ok(acl.rt.get_device_count())) == (name, 2)
    assert ok(acl.rt.get_device_info(1, acl.ACL_DEV_ATTR_VECTOR_CORE_NUM)) == vectors
    stream = machine.stream()
    ok(acl.rt.set_stream_res_limit(stream, 1, 4))
    limits = [ok(acl.rt.get_res_in_current_thread(1))]
    for step in (lambda: acl.rt.set_device_res_limit(0, 1, 8), lambda: acl.rt.use_stream_res_in_current_thread(stream)):
        ok(step())
        limits.append(ok(acl.rt.get_res_in_current_thread(1)))
    assert limits == [vectors, 8, 4]
    assert acl.rt.set_device_res_limit(0, 1, vectors + 1) == 107000


def test_a_channel_carries_tensors_between_threads(machine):
    channel, values = acl.tdt.create_channel_with_capacity(0, "data", 2), pattern()
    sent, received = acl.tdt.create_dataset(), acl.tdt.create_dataset()
    ok(acl.tdt.add_data_item(sent, acl.tdt.create_data_item(0, [8, 8], 0, values.ctypes.data, values.nbytes)))
    assert [acl.tdt.send_tensor(channel, sent, 0) for _ in range(3)] == [0, 0, 207014]
    sender = threading.Thread(target=acl.tdt.send_tensor, args=(channel, sent, -1))
    sender.start()
    assert [acl.tdt.receive_tensor(channel, received, -1) for _ in range(3)] == [0, 0, 0]
    sender.join()
    item = acl.tdt.get_data_item(received, 0)
    assert ok(acl.tdt.get_dims_from_item(item)) == [8, 8]
    assert np.array_equal(acl.util.ptr_to_numpy(acl.tdt.get_data_addr_from_item(item), (64,), 11), values)
    assert acl.tdt.receive_tensor(channel, received, 0) == 207013


def test_routes_forward_messages_to_every_target(machine):
    source, *targets = (ok(acl.tdt.create_queue(None)) for _ in range(3))
    routes, message = acl.tdt.create_queue_route_list(), b"forwarded"
    for target in targets:
        ok(acl.tdt.add_queue_route(routes, acl.tdt.create_queue_route(source, target)))
    ok(acl.tdt.bind_queue_routes(routes))
    ok(acl.tdt.enqueue_data(source, acl.util.bytes_to_ptr(message), len(message), b"", 0, 0))
    for target in targets:
        buffer = ctypes.create_string_buffer(16)
        assert ok(acl.tdt.dequeue_data(target, ctypes.addressof(buffer), 16, 0, 0, 0)) == len(message)
        assert buffer.value == message
    ok(acl.tdt.add_queue_route(routes, acl.tdt.create_queue_route(targets[0], source)))
    assert acl.tdt.bind_queue_routes(routes) == 107000


@pytest.mark.parametrize(("listed", "visible"), [("2,5", [2, 5]), ("3,9,4", [3]), ("x", []), ("", list(range(8)))])
def test_visible_devices_are_renumbered(monkeypatch, listed, visible):
    monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", listed)
    with ascendsim.Machine():
        assert ok(acl.rt.get_device_count()) == len(visible)
        for number, device in enumerate(visible):
            ok(acl.rt.set_device(number))
            assert (ok(acl.rt.get_device()), ok(acl.rt.get_phy_dev_id_by_user_dev_id(number))) == (number, device)
        assert acl.rt.set_device(len(visible)) == 107001
