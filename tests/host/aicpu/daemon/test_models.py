"""Sub-events and logic kernels, by what they do to models."""

import itertools
import json
import struct

import numpy as np
import pytest
from helpers.aicpu import Bench

import ascendsim
from ascendsim.host.aicpu.daemon.link import FrameKind
from ascendsim.host.aicpu.daemon.messages import ADAPTERS, Meaning

LOAD, EXECUTE, DESTROY, ABORT = 1, 2, 3, 4
HEAD, TS = 1, 2
_ids = itertools.count(1)


@pytest.fixture(scope="module", params=["Ascend910B1", "Ascend950PR_9599"])
def bench(request):
    """The two chips speak the two versions."""
    with ascendsim.Machine(request.param) as machine:
        yield Bench(machine)
    assert machine.findings == []


def told(outcome, meaning):
    messages = [ADAPTERS[frame.detail].parse_sent(frame.payload) for frame in outcome.messages]
    return [message.fields for message in messages if message.command.meaning is meaning]


def ended(outcome):
    """The models whose run ended, each with its result."""
    return [(fields["record_id"], fields["ret_code"]) for fields in told(outcome, Meaning.RECORD)]


class Model:
    """A task is (name, layout, *values). In values, "model" stands for this model's id."""

    def __init__(self, bench, *streams, flags=(), queues=()):
        self.bench, self.id = bench, next(_ids)
        self.stream_ids = [next(_ids) for _ in streams]
        infos = b""
        for stream_id, tasks, flag in zip(self.stream_ids, streams, flags or [HEAD] * len(streams), strict=True):
            packed = b"".join(self._task(*task) for task in tasks)
            infos += struct.pack("<IIIQ", stream_id, flag, len(tasks), bench.put(packed))
        inputs = bench.put(struct.pack(f"<{len(queues)}I", *queues))
        self.description = bench.put(struct.pack("<IIQIQ", 1, len(streams), bench.put(infos), len(queues), inputs))
        assert self.operate(LOAD).code == 0

    def _task(self, name, layout="", *values):
        arguments = struct.pack("<" + layout, *(self.id if value == "model" else value for value in values))
        address = values[0] if name == "modelPrepareOutput" else self.bench.put(arguments)
        return struct.pack("<I4xQQQ8xII8x", 2, self.bench.put(name.encode() + b"\0"), 0, address, 0, 1)

    def operate(self, operation):
        return self.bench.control(
            Meaning.MODEL_OPERATE, arg_ptr=self.description, model_id=self.id, operation=operation
        )

    def listed(self, logic_kernel):
        return self.bench.logic(logic_kernel, "QI4x", self.bench.put(struct.pack("<I", self.id)), 1)


END = ("endGraph", "I", "model")


def waiting_model(bench):
    notify = next(_ids)
    model = Model(bench, [("waitNotify", "I", notify), END])
    assert ended(model.operate(EXECUTE)) == []
    return model, notify


def new_queue(bench, depth):
    result = bench.machine.empty(1, np.uint32)
    assert bench.logic("CreateQueue", "IQ", depth, result.address).code == 0
    return int(result.numpy()[0])


def enqueue(bench, queue, address, size=16, transaction=0):
    return bench.send(FrameKind.ENQUEUE, struct.pack("<IIQQ", queue, size, address, transaction))


def dequeue(bench, queue):
    outcome = bench.send(FrameKind.DEQUEUE, struct.pack("<I20x", queue))
    return None if outcome.code == 101 else struct.unpack("<8xQQ", outcome.data)


def relay(bench, depth=4):
    """A model that moves each buffer from one queue to another, for ever."""
    source, target, slot = new_queue(bench, 4), new_queue(bench, depth), bench.put(bytes(16))
    tasks = [("modelDequeue", "IQ", source, slot), ("modelEnqueue", "IQ", target, slot), ("modelRepeat",)]
    model = Model(bench, tasks, queues=[source])
    model.operate(EXECUTE)
    return model, source, target


def test_a_model_is_loaded_executed_ended_and_destroyed(bench):
    model = Model(bench, [END])
    assert "loaded already" in model.operate(LOAD).reason
    for _ in range(2):
        outcome = model.operate(EXECUTE)
        assert (told(outcome, Meaning.RESPONSE)[0]["result_code"], ended(outcome)) == (0, [(model.id, 0)])
    assert ended(bench.sub_event(1, model.id)) == [(model.id, 0)]
    assert model.operate(DESTROY).code == 0
    assert told(model.operate(EXECUTE), Meaning.RESPONSE)[0]["result_code"] == 21001
    assert model.operate(9).code == 21001


def test_a_notify_resumes_its_stream_or_is_remembered(bench):
    model, notify = waiting_model(bench)
    assert "running" in model.operate(EXECUTE).reason
    assert ended(bench.sub_event(3, model.id, model.stream_ids[0])) == []
    assert ended(bench.logic("recordNotify", "I", notify)) == [(model.id, 0)]
    assert ended(bench.logic("recordNotify", "I", notify)) == []
    assert ended(model.operate(EXECUTE)) == [(model.id, 0)]
    assert ended(model.operate(EXECUTE)) == []
    if bench.process().version == 0:
        assert ended(bench.control(Meaning.NOTIFY_RECORD, notify_id=notify)) == [(model.id, 0)]
        model.operate(EXECUTE)
        assert ended(bench.control(Meaning.NOTIFY_RECORD, notify_id=notify, ret_code=7)) == [(model.id, 7)]
    model.operate(DESTROY)


def test_what_ends_a_run_from_outside(bench):
    model, _ = waiting_model(bench)
    assert ended(model.operate(ABORT)) == [(model.id, 8)]
    model.operate(EXECUTE)
    assert ended(bench.sub_event(6, model.id, 3)) == [(model.id, 3)]
    model.operate(EXECUTE)
    assert ended(bench.control(Meaning.TASK_REPORT, model_id=model.id, result_code=0)) == []
    assert ended(bench.control(Meaning.TASK_REPORT, model_id=model.id, result_code=38)) == [(model.id, 38)]
    model.operate(EXECUTE)
    cores = {"bitmaps": b"\2\5", "aic_bitmap_num": 1, "aiv_bitmap_num": 1}
    cores = cores if bench.process().version else {"aic_bitmap": 2, "aiv_bitmap": 5}
    assert (model.id, 49) in ended(bench.control(Meaning.ERROR_REPORT, result_code=49, **cores))
    assert "cube cores [1] and vector cores [0, 2]" in (bench.folder / "aicpu_scheduler.0.log").read_text()


def test_streams_are_activated_here_or_by_the_task_scheduler(bench):
    model = Model(bench, [], [END], [], flags=[HEAD, 0, TS])
    assert bench.logic("activeEntryStream", "I", model.stream_ids[1]).code == 21001
    assert ended(model.operate(EXECUTE)) == []
    outcome = bench.sub_event(0, model.id, model.stream_ids[2])
    assert [fields["stream_id"] for fields in told(outcome, Meaning.ACTIVE_STREAM)] == model.stream_ids[2:]
    assert ended(bench.logic("activeEntryStream", "I", model.stream_ids[1])) == [(model.id, 0)]


def test_a_failing_task_ends_the_run_with_its_code(bench):
    model = Model(bench, [("noSuchKernel",), END])
    assert ended(model.operate(EXECUTE)) == [(model.id, 21005)]


def test_queues_feed_a_repeating_model_and_hold_it_back(bench):
    _, source, target = relay(bench, depth=1)
    for address in (100, 200, 300):
        enqueue(bench, source, address, transaction=address + 1)
    assert [dequeue(bench, target) for _ in range(4)] == [(100, 101), (200, 201), (300, 301), None]


def test_a_stopped_model_restarts_without_its_old_input(bench):
    model, source, target = relay(bench)
    assert model.listed("AICPUModelStop").code == 0
    enqueue(bench, source, 100)
    assert "stopped" in model.operate(EXECUTE).reason
    assert model.listed("AICPUModelClearInputAndRestart").code == 0
    enqueue(bench, source, 200)
    assert [dequeue(bench, target) for _ in range(2)] == [(200, 0), None]


def test_inputs_of_a_failed_transaction_are_dropped_until_it_expires(bench):
    model, source, target = relay(bench)
    models = bench.put(struct.pack("<I", model.id))
    for expired, address in ((0, 100), (1, 200)):
        assert bench.logic("ProcessDataException", "QIIQ40x", 77, expired, 1, models).code == 0
        enqueue(bench, source, address, transaction=77)
    assert [dequeue(bench, target) for _ in range(2)] == [(200, 77), None]


def test_an_input_must_have_the_configured_shape(bench):
    model, source, _ = relay(bench)
    bench.logic("AicpuModelShapeConfig", "IIIQ", model.id, 4, 2, bench.put(struct.pack("<2Q", 2, 3)))
    assert ended(enqueue(bench, source, 100, size=24)) == []
    assert ended(enqueue(bench, source, 100, size=20)) == [(model.id, 21001)]


def test_a_destroyed_queue_fails_its_reader(bench):
    model, source, _ = relay(bench)
    assert ended(bench.logic("DestroyQueue", "I", source)) == [(model.id, 21001)]
    assert enqueue(bench, source, 100).code == 21001


def test_output_buffers_come_from_the_configured_pool(bench):
    target, slot = new_queue(bench, 8), bench.put(bytes(16))
    model = Model(bench, [("modelPrepareOutput", "Q", slot), ("modelEnqueue", "IQ", target, slot), ("modelRepeat",)])
    bench.logic("AicpuModelConfig", "IIQQ", model.id, 2, 64, bench.put(struct.pack("<2Q", 1000, 2000)))
    model.operate(EXECUTE)
    assert [dequeue(bench, target)[0] for _ in range(5)] == [1000, 2000, 1000, 2000, 1000]
    model.operate(DESTROY)


def test_a_table_goes_to_the_most_urgent_model_that_waits(bench):
    table, notify = next(_ids), next(_ids)
    lock, unlock = ("lockTable", "I", table), ("unlockTable", "I", table)
    holder = Model(bench, [lock, ("waitNotify", "I", notify), unlock])
    patient, urgent = Model(bench, [lock, END]), Model(bench, [lock, END])
    assert bench.logic("AicpuModelEschedPriority", "IHi", patient.id, 0xABCD, 5).code == 0
    assert bench.logic("AicpuModelEschedPriority", "IHi", urgent.id, 0xABCE, 1).code == 21001
    assert [ended(model.operate(EXECUTE)) for model in (holder, patient, urgent)] == [[], [], []]
    assert ended(bench.logic("recordNotify", "I", notify)) == [(urgent.id, 0), (patient.id, 0)]


def test_a_models_dumps_go_under_its_extended_id(bench):
    model, values = Model(bench, [END]), bench.machine.array(np.int16([1, 2]))
    assert bench.logic("AicpuCfgExtInfo", "4xII52x", model.id, 4242).code == 0
    tensor = {"address": values.address, "dtype": "<i2", "shape": [2]}
    text = json.dumps({"version": 1, "operators": [{"name": "op", "model_id": model.id, "outputs": [tensor]}]})
    bench.logic("DumpDataInfo", "QI", bench.put(text.encode()), len(text))
    assert np.load(bench.folder / "dump/device0/model4242/op.0.0.output.0.npy").tolist() == [1, 2]


def test_errors_fill_the_log_buffer_until_a_record_is_reset(bench):
    buffer = bench.machine.array(np.zeros(256, np.uint8))

    def logged_after(name):
        outcome = bench.logic(name)
        assert len(told(outcome, Meaning.ERROR_MESSAGE)) <= (bench.process().version == 0)
        code, reason = struct.unpack("<4xI80x128s40x", buffer.numpy().tobytes())
        return code, reason.rstrip(b"\0").decode().split()[-1]

    bench.logic("CfgLogAddr", "BxHIQ8x", 2, 256, 0, buffer.address)
    assert logged_after("first") == logged_after("second") == (21005, "'first'")
    bench.logic("CfgLogAddr", "BxHIQ8x", 1, 0, 0, 0)
    assert logged_after("third") == (21005, "'third'")
    bench.logic("CfgLogAddr", "BxHIQ8x", 0, 0, 0, 0)
    assert bench.logic("CfgLogAddr", "BxHIQ8x", 1, 0, 0, 0).code == 21001


@pytest.mark.parametrize(("name", "is_known"), [(b"endGraph", True), (b"EndGraph", False)])
def test_check_kernel_supported(bench, name, is_known):
    result = bench.machine.empty(1, np.int32)
    bench.logic("CheckKernelSupported", "QIQI", bench.put(name), len(name), result.address, 4)
    assert (result.numpy()[0] == 0) == is_known


def test_a_memory_pool_gives_each_range_out_once_and_wipes_it(bench):
    memory = bench.machine.array(np.ones(256, np.uint8))

    def manage(offset, size, frees):
        return bench.logic("SomaMemMng", "QQQIii4x", size, memory.address + offset, 1, 0, frees, 0).code

    assert [manage(0, 128, 0), manage(127, 64, 0), manage(128, 64, 0), manage(1, 0, 1)] == [0, 21001, 0, 21001]
    assert [manage(0, 0, 1), manage(64, 64, 0)] == [0, 0]
    assert memory.numpy().tolist() == [255] * 128 + [1] * 128
