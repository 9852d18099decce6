"""Captured and built models."""

import ctypes
import json

import numpy as np
import pytest
from helpers.hosts import add_to, copy, kinds, ok, pattern

from ascendsim import acl

GLOBAL, RELAXED = 0, 2
HEAD, OTHER = 0, 0x7FFFFFFF


def test_a_capture_runs_only_when_replayed_and_as_often(machine):
    stream, x = machine.stream(), machine.array(pattern())
    ok(acl.mdl.ri_capture_begin(stream, GLOBAL))
    add_to.queue[1, stream](x, x, 1.0)
    assert ok(acl.mdl.ri_capture_get_info(stream))[0] == acl.ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE
    model = ok(acl.mdl.ri_capture_end(stream))
    assert np.array_equal(x.numpy(), pattern())
    for _ in range(3):
        ok(acl.mdl.ri_execute_async(model, stream))
    assert np.array_equal(x.numpy(), pattern() + 3)
    ok(acl.mdl.ri_destroy(model))
    assert machine.findings == []
    assert acl.mdl.ri_execute_async(model, stream) == 107017
    assert kinds(machine) == ["api-misuse"]


@pytest.mark.parametrize("join", ["before the use", "after the use", "never"])
def test_events_draw_other_streams_into_a_capture(machine, join, tmp_path):
    main, side = machine.stream(), machine.stream()
    x, y, z = machine.array(pattern()), machine.array(pattern(1)), machine.empty(64)
    ok(acl.mdl.ri_capture_begin(main, GLOBAL))
    side.wait_for(main)
    ok(copy(y, x, side))
    if join == "before the use":
        main.wait_for(side)
    ok(copy(z, y, main))
    if join == "after the use":
        main.wait_for(side)
    model, status = acl.mdl.ri_capture_end(main)
    assert status == (107025 if join == "never" else 0)
    if join != "never":
        for _ in range(2):
            ok(acl.mdl.ri_execute_async(model, main))
        assert np.array_equal(z.numpy(), pattern())
        assert kinds(machine) == ([] if join == "before the use" else ["race"])
        ok(acl.mdl.ri_debug_json_print(model, str(tmp_path / "model.json"), 0))
        assert len(json.loads((tmp_path / "model.json").read_text())) == 6


@pytest.mark.parametrize(("mode", "statuses"), [(GLOBAL, (107030, 507903)), (RELAXED, (0, 0))])
def test_an_immediate_call_spoils_a_strict_capture(machine, mode, statuses):
    stream, x = machine.stream(), machine.empty(8)
    ok(acl.mdl.ri_capture_begin(stream, mode))
    assert (acl.rt.memset(x.address, 32, 0, 32), acl.mdl.ri_capture_end(stream)[1]) == statuses


def test_a_captured_stream_cannot_be_waited_for(machine):
    stream = machine.stream()
    ok(acl.mdl.ri_capture_begin(stream, RELAXED))
    assert (acl.rt.synchronize_stream(stream), acl.mdl.ri_capture_end(stream)[1]) == (107027, 507903)


def test_a_task_group_is_updated_in_place(machine):
    stream, updater, x, y = machine.stream(), machine.stream(), machine.array(pattern()), machine.empty(64)
    ok(acl.mdl.ri_capture_begin(stream, GLOBAL))
    ok(acl.mdl.ri_capture_task_grp_begin(stream))
    add_to.queue[1, stream](x, y, 1.0)
    group = ok(acl.mdl.ri_capture_task_grp_end(stream))
    model = ok(acl.mdl.ri_capture_end(stream))
    for queue_new_task, status in (
        (lambda: copy(y, x, updater), 107040),
        (lambda: add_to.queue[1, updater](x, y, 5.0), 0),
    ):
        ok(acl.mdl.ri_capture_task_update_begin(updater, group))
        queue_new_task()
        assert acl.mdl.ri_capture_task_update_end(updater) == status
    stream.wait_for(updater)
    ok(acl.mdl.ri_execute_async(model, stream))
    assert np.array_equal(y.numpy(), pattern() + 5)


def test_a_fault_in_a_replay_fails_the_stream_that_runs_it(machine, capsys):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.empty(64)
    ok(acl.mdl.ri_capture_begin(stream, GLOBAL))
    ok(copy(y, x, stream))
    model = ok(acl.mdl.ri_capture_end(stream))
    x.free()
    ok(acl.mdl.ri_execute_async(model, stream))
    assert (acl.rt.synchronize_stream(stream), kinds(machine)) == (507011, ["use-after-free"])
    said = capsys.readouterr().err
    assert "in a graph" in said and "replays the graph" in said and "only after its last replay" in said


def test_a_while_task_loops_until_its_body_clears_the_condition(machine):
    stream, body_stream, x = machine.stream(), machine.stream(), machine.array(pattern())
    minus_one = machine.array(np.array([-1], np.int32))
    ok(acl.mdl.ri_capture_begin(stream, RELAXED))
    _, model = ok(acl.mdl.ri_capture_get_info(stream))
    condition, body = ok(acl.mdl.ri_cond_handle_create(model, 4, 1)), ctypes.c_uint64()
    ok(
        acl.mdl.ri_add_cond_task(
            {"handle": condition, "type": 1, "size": 1, "modelRIArray": ctypes.addressof(body)}, stream, 0
        )
    )
    ok(acl.mdl.ri_capture_to_model_ri_begin(body_stream, body.value, RELAXED))
    add_to.queue[1, body_stream](x, x, 1.0)
    ok(
        acl.rt.reduce_async(
            ok(acl.mdl.ri_cond_handle_get_cond_ptr(condition)), minus_one.address, 4, 10, 3, body_stream, 0
        )
    )
    ok(acl.mdl.ri_capture_end(body_stream))
    ok(acl.mdl.ri_capture_end(stream))
    for _ in range(2):
        ok(acl.mdl.ri_execute_async(model, stream))
    assert np.array_equal(x.numpy(), pattern() + 8)
    assert machine.findings == []


def built_model(stream_flags):
    model = ok(acl.mdl.ri_build_begin(0))
    streams = [ok(acl.rt.create_stream_with_config(0, acl.ACL_STREAM_PERSISTENT)) for _ in stream_flags]
    for stream, flag in zip(streams, stream_flags, strict=True):
        ok(acl.mdl.ri_bind_stream(model, stream, flag))
    return model, streams


@pytest.mark.parametrize(("index", "added"), [(0, 11), (1, 10), (7, 10)])
def test_a_label_switch_skips_tasks(machine, index, added):
    (model, (stream,)), x = built_model([HEAD]), machine.array(pattern())
    labels = [ok(acl.rt.create_label()) for _ in range(2)]
    choice = machine.array(np.array([index], np.uint32))
    ok(acl.rt.switch_label_by_index(choice.address, 2, ok(acl.rt.create_label_list(labels)), stream))
    for label, amount in zip(labels, (1.0, 10.0), strict=True):
        ok(acl.rt.set_label(label, stream))
        add_to.queue[1, stream](x, x, amount)
    ok(acl.mdl.ri_end_task(model, stream))
    ok(acl.mdl.ri_build_end(model, 0))
    ok(acl.mdl.ri_execute(model, -1))
    assert np.array_equal(x.numpy(), pattern() + added)
    assert machine.findings == []


@pytest.mark.parametrize(("left", "expected"), [(-5, []), (5, ["deadlock"])])
def test_a_stream_switch_leads_to_the_end_task_or_never_does(machine, left, expected):
    (model, (head, branch, end)), x = built_model([HEAD, OTHER, OTHER]), machine.array(pattern())
    values = machine.array(np.array([left, 0], np.int32))
    add_to.queue[1, head](x, x, 1.0)
    ok(acl.rt.switch_stream(values.address, acl.ACL_RT_LESS, values.address + 4, 0, branch, 0, head))
    add_to.queue[1, branch](x, x, 2.0)
    ok(acl.rt.active_stream(end, branch))
    ok(acl.mdl.ri_end_task(model, end))
    ok(acl.mdl.ri_build_end(model, 0))
    assert (acl.mdl.ri_execute(model, -1) == 0) == (not expected)
    assert np.array_equal(x.numpy(), pattern() + (1 if expected else 3))
    assert kinds(machine) == expected


def test_a_thread_may_relax_its_own_mode(machine):
    stream, x = machine.stream(), machine.empty(8)
    ok(acl.mdl.ri_capture_begin(stream, GLOBAL))
    assert ok(acl.mdl.ri_capture_thread_exchange_mode(RELAXED)) == GLOBAL
    ok(acl.rt.memset(x.address, 32, 0, 32))
    assert ok(acl.mdl.ri_capture_thread_exchange_mode(GLOBAL)) == RELAXED
    ok(acl.rt.destroy_stream_force(stream))
    ok(acl.rt.memset(x.address, 32, 0, 32))
