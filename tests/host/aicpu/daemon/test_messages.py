"""The protocol, against bytes that are packed here and not by the code under test."""

import json
import os
import struct

import numpy as np
import pytest
from helpers.aicpu import Bench

import ascendsim
from ascendsim.host.aicpu.daemon.codes import Refusal
from ascendsim.host.aicpu.daemon.link import FrameKind
from ascendsim.host.aicpu.daemon.logic_kernels import LOGIC_KERNELS
from ascendsim.host.aicpu.daemon.messages import ADAPTERS, adapter_for
from ascendsim.host.aicpu.daemon.sub_events import SUB_EVENTS

PID = os.getpid()


def message(version, command, layout="", *values):
    return struct.pack("<IB3x" + layout, PID, command, *values).ljust(40 if version else 24, b"\0")


def exchange(bench, data):
    outcome = bench.send(FrameKind.CONTROL, data)
    return outcome.code, [frame.payload for frame in outcome.messages]


def speak(bench, version):
    assert exchange(bench, message(0, 0, "HH", 0x5A5A, version)) == (0, [message(1, 0, "IHH", 0xFFFFFFFF, 0, 0)])


def test_the_tables_have_their_sizes():
    assert sorted(ADAPTERS[0].accepted) == [0, 1, 3, 5, 6, 7, 13, 17, 18, 20]
    assert sorted(ADAPTERS[1].accepted) == [0, 1, 2, 5, 6, 7, 8, 9, 10]
    assert sorted(SUB_EVENTS) == [0, 1, 2, 3, 4, 6, 8, 9, 10]
    assert len(LOGIC_KERNELS) == 21
    with pytest.raises(Refusal) as refusal:
        adapter_for(2)
    assert refusal.value.code == 21217


def test_the_handshake_selects_the_parser_and_the_reply(bench):
    speak(bench, 1)
    assert exchange(bench, message(1, 8, "III", 2, 0, 30)) == (0, [message(1, 8, "IHH", 0, 0, 0)])
    assert exchange(bench, message(1, 13, "III", 2, 0, 30)) == (21202, [])
    speak(bench, 0)
    assert exchange(bench, message(0, 13, "III", 2, 0, 30)) == (0, [message(0, 14, "I", 0)])
    assert exchange(bench, message(0, 13, "III", 8, 0, 30)) == (21001, [message(0, 14, "I", 21001)])


@pytest.mark.parametrize(
    ("data", "code", "reason"),
    [
        (message(0, 0, "HH", 0x5A5B, 1), 21218, "magic is 0x5a5b"),
        (message(0, 0, "HH", 0x5A5A, 2), 21008, "version 2"),
        (message(0, 2), 21202, "no control command 2"),
        (message(0, 200), 21202, "no control command 200"),
        (message(0, 13)[:23], 21001, "truncated: 23 of 24"),
        (message(0, 13)[:5], 21001, "truncated: 5 of 8"),
        (b"", 21001, "truncated"),
        (message(0, 13) + bytes(17), 21001, "41 bytes"),
    ],
    ids=lambda value: "message" if isinstance(value, bytes) else None,  # the bytes hold this process's id
)
def test_a_bad_message_gets_a_code_and_no_answer(bench, data, code, reason):
    speak(bench, 0)
    pid = bench.process().pid
    outcome = bench.send(FrameKind.CONTROL, data)
    assert (outcome.code, outcome.messages) == (code, [])
    assert reason in outcome.reason
    assert exchange(bench, message(0, 13, "III", 0, 0, 0)) == (0, [message(0, 14, "I", 0)])
    assert bench.process().pid == pid


def test_random_bytes_never_stop_it(bench):
    random, pid = np.random.default_rng(4), bench.process().pid
    for version in (0, 1):
        speak(bench, version)
        for command in range(1, 22):
            data = message(version, command)[:8] + random.bytes(32 if version else 16)
            assert "internal error" not in bench.send(FrameKind.CONTROL, data).reason
    for name in LOGIC_KERNELS:
        assert "internal error" not in bench.kernel(2, "", name, random.bytes(64)).reason
        assert bench.kernel(2, "", name).code == 21001
    assert bench.send(FrameKind.KERNEL, b"short").code == 21001
    assert bench.send(99, b"").code == 21001
    assert bench.process().pid == pid


@pytest.mark.parametrize("number", [5, 7, 11, 500])
def test_an_unhandled_sub_event(bench, number):
    assert bench.sub_event(number, 1).code == 21210


def test_a_sub_event_of_the_wrong_length(bench):
    assert bench.send(FrameKind.SUB_EVENT, bytes(23), detail=0).code == 21001


def test_platform_information_is_loaded_in_both_versions(bench):
    address = bench.put(b'{"soc": "x"}')
    speak(bench, 0)
    assert exchange(bench, message(0, 18, "QIHH", address, 12, 3, 9)) == (0, [message(0, 19, "HHHB", 9, 0, 3, 18)])
    speak(bench, 1)
    assert exchange(bench, message(1, 9, "QIIH", address, 5, 70000, 3)) == (
        21001,
        [message(1, 9, "IHH", 70000, 3, 21001)],
    )


def dump_description(array, task_id, name="add"):
    tensor = {"address": array.address, "dtype": array.dtype.str, "shape": array.shape}
    operator = {"name": name, "stream_id": 3, "task_id": task_id, "inputs": [tensor], "outputs": [tensor]}
    return json.dumps({"version": 1, "operators": [operator]}).encode()


@pytest.mark.parametrize(
    ("version", "report", "reply", "stem"),
    [
        (0, (6, "HHH", 0, 3, 1), (8, "HHHB", 1, 0, 3, 6), "add.3.1"),
        (0, (17, "7H", 0, 3, 2, 0xFFFF, 0, 4, 5), (8, "HHHB", 2, 0, 3, 17), "add.3.2.context4.thread5"),
        (1, (5, "IH", 3, 3), (5, "IHH", 3, 3, 0), "add.3.3"),
        (1, (6, "IIH", 4, 8, 3), (6, "IHH", 4, 3, 0), "add.3.4.debug8"),
    ],
)
def test_dump_commands_write_the_tensors(bench, version, report, reply, stem):
    speak(bench, version)
    task = int(stem.split(".")[2])
    values = np.arange(6, dtype=np.float16).reshape(2, 3) + task
    assert exchange(bench, message(version, *report))[0] == 21001
    description = dump_description(bench.machine.array(values), task)
    code, replies = exchange(bench, message(version, 7, "QI", bench.put(description), len(description)))
    assert (code, replies[0][4]) == (0, 7 if version else 8)
    assert exchange(bench, message(version, *report)) == (0, [message(version, *reply)])
    for role in ("input", "output"):
        np.testing.assert_array_equal(np.load(bench.folder / f"dump/device0/{stem}.{role}.0.npy"), values, strict=True)


def test_a_dump_stays_in_its_folder(bench):
    description = dump_description(bench.machine.array(np.int32([7])), 9, "../../up")
    assert bench.logic("DumpDataInfo", "QI", bench.put(description), len(description)).code == 0
    assert np.load(bench.folder / "dump/device0/______up.3.9.input.0.npy").tolist() == [7]
    assert "malformed" in bench.logic("DumpDataInfo", "QI", bench.put(description), 20).reason


def test_an_acknowledgement(bench):
    first, second = (bench.logic(name, "B", 0).acknowledgement for name in ("CloseAicpuMonitor", "closeAicpuMonitor"))
    assert (first["result"], first["status"], second["result"], second["status"]) == (0, 0, 21005, 1)
    assert second["serial_no"] == first["serial_no"] + 1


def test_a_logic_kernels_name_is_cut_to_30_characters(bench):
    assert bench.logic("AICPUModelClearInputAndRestartNow", "QI4x", 0, 0).code == 0


def test_message_queue_mode_posts_a_response_on_each_path(monkeypatch):
    monkeypatch.setenv("ASCENDSIM_AICPU_SCHEDULING", "queue")
    with ascendsim.Machine() as machine:
        bench = Bench(machine)
        assert bench.send(FrameKind.CONTROL, message(0, 13)).queue_responses == [{"path": 0, "result": 0}]
        speak(bench, 1)
        assert bench.send(FrameKind.CONTROL, message(1, 8, "I", 8)).queue_responses == [{"path": 1, "result": 21001}]
        assert bench.logic("CloseAicpuMonitor", "B", 0).queue_responses == [{"path": 2, "result": 0}]
        for name in ("loadOpFromBuf", "batchLoadsoFrombuf", "deleteCustOp"):
            assert bench.batch(name, ("a.so", b"a")).code == 21008


def test_interrupt_mode_posts_none(bench):
    assert bench.logic("CloseAicpuMonitor", "B", 0).queue_responses == []
