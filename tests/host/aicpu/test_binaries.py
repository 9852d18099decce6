"""AI CPU libraries through the aclrtBinary calls."""

import ctypes
import json
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import programs
from helpers.aicpu import Bench, prebuilt_library

import ascendsim
from ascendsim import acl, aicpu
from ascendsim.support.compilers import build_shared_library

PARSE_FILE, PARAM_INVALID, FILE_OPEN, END_OF_SEQUENCE, TIMEOUT, EXCEPTION = (
    100006,
    107000,
    107009,
    507005,
    507017,
    507018,
)
SYMBOLS = ("Return", "Count", "FillShare", "FillOnThread", "AwaitWord", "Crash", "Hang", "Missing")
MODES = [ctypes.create_string_buffer(struct.pack("<Ii12x", 3, number)) for number in range(3)]
SOURCES = Path(__file__).with_name("programs")


@pytest.fixture(scope="module")
def machine():
    with ascendsim.Machine() as machine:
        acl.rt.set_device(0)
        yield machine
    assert machine.findings == []


def mode(number):
    return {"options": ctypes.addressof(MODES[number]), "numOpt": 1}


def describe(path, symbols=SYMBOLS, **info):
    info = {"opKernelLib": "AICPUKernel", "kernelSo": f"{path.stem}.so"} | info
    operators = {symbol: {"opInfo": {"functionName": symbol} | info} for symbol in symbols}
    path.write_text(json.dumps(operators | {"Skipped": {"input0": {}}}))
    return str(path)


def ok(result):
    *values, status = result if isinstance(result, tuple) else (result,)
    assert status == 0, acl.get_recent_err_msg()
    return values[0] if values else None


@pytest.fixture(scope="module")
def binary(machine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("binary")
    (folder / "libops.so").write_bytes(prebuilt_library())
    return ok(acl.rt.binary_load_from_file(describe(folder / "libops.json"), [{"type": 3, "value": 1}]))


def queue(function, data, blocks=1, stream=0, milliseconds=0):
    buffer = ctypes.create_string_buffer(data)
    arguments = ok(acl.rt.kernel_args_init(function))
    ok(acl.rt.kernel_args_append(arguments, ctypes.addressof(buffer), len(data)))
    ok(acl.rt.kernel_args_finalize(arguments))
    timeout = [{"id": 8, "value": 1000 * milliseconds}]
    ok(acl.rt.launch_kernel_with_config(function, blocks, stream, timeout, arguments, 0))


def launch(binary, name, data=bytes(8), **options):
    queue(ok(acl.rt.binary_get_function(binary, name)), data, **options)
    return acl.rt.synchronize_stream(0)


@pytest.mark.parametrize(
    ("name", "blocks", "count"), [("FillShare", 8, 400_000), ("FillShare", 2, 8), ("FillOnThread", 1, 8)]
)
def test_a_library_without_hooks_fills_fresh_memory(machine, binary, name, blocks, count):
    out = machine.empty(count, np.int32)
    assert launch(binary, name, struct.pack("<Qii", out.address, count, -3), blocks=blocks) == 0
    np.testing.assert_array_equal(out.numpy(), np.arange(count) - 3)


def test_mapped_virtual_memory(machine, binary):
    size, out = 2 << 20, np.zeros(8, np.int32)
    properties = {"handleType": 0, "allocationType": 0, "memAttr": 4, "location": {"id": 0, "type": 1}}
    pages = ok(acl.rt.malloc_physical(size, properties, 0))
    address = ok(acl.rt.reserve_mem_address(2 * size, 0, 0, 0))
    ok(acl.rt.map_mem(address + size, size, 0, pages, 0))
    assert launch(binary, "FillShare", struct.pack("<Qii", address + size, 8, 5)) == 0
    ok(acl.rt.memcpy(out.ctypes.data, out.nbytes, address + size, out.nbytes, 2))
    assert out.tolist() == list(range(5, 13))
    ok(acl.rt.unmap_mem(address + size))
    ok(acl.rt.release_mem_address(address))
    ok(acl.rt.free_physical(pages))


def test_its_stores_race_and_its_wild_pointers_are_named(tmp_path):
    (tmp_path / "libops.so").write_bytes(prebuilt_library())
    with ascendsim.Machine() as machine:
        streams, out = [machine.stream(), machine.stream()], machine.empty(8, np.int32)
        binary = ok(acl.rt.binary_load_from_file(describe(tmp_path / "libops.json"), mode(1)))
        function = ok(acl.rt.binary_get_function(binary, "FillShare"))
        for first, stream in enumerate(streams):
            queue(function, struct.pack("<Qii", out.address, 8, first), stream=stream)
        machine.synchronize()
        assert launch(binary, "FillShare", struct.pack("<Qii", out.address, 5000, 0)) == EXCEPTION
    assert [(each.kind, Path(each.sites[0].file).name) for each in machine.findings] == [
        ("race", "prebuilt.cpp"),
        ("out-of-bounds", "prebuilt.cpp"),
    ]


def test_its_poll_lets_other_work_run(machine, binary):
    @aicpu.kernel
    def set_word(word):
        word[0] = 1
        aicpu.data_store_barrier()

    word, streams = machine.array(np.int32([0])), [machine.stream(), machine.stream()]
    queue(ok(acl.rt.binary_get_function(binary, "AwaitWord")), struct.pack("<Q", word.address), stream=streams[0])
    set_word.queue[1, streams[1]](word)
    assert word.numpy()[0] == 1


def test_failures_have_their_codes_and_reasons(machine, binary):
    assert launch(binary, "Return", struct.pack("<I", 201)) == END_OF_SEQUENCE
    assert launch(binary, "Missing") == EXCEPTION
    assert "11003 (symbol not found): libops.so has no symbol Missing" in acl.get_recent_err_msg()
    assert acl.rt.binary_get_function(binary, "Skipped")[1] == PARAM_INVALID


@pytest.mark.parametrize(("name", "code", "story"), [("Crash", EXCEPTION, "got SIG"), ("Hang", TIMEOUT, "timed out")])
def test_a_crash_or_a_hang_costs_the_scheduler_its_state(machine, binary, name, code, story):
    out = machine.empty(1, np.int32)

    def count():
        assert launch(binary, "Count", struct.pack("<Q", out.address)) == 0
        return out.numpy()[0]

    assert count() + 1 == count()
    assert launch(binary, name, milliseconds=100 * (name == "Hang")) == code
    message = acl.get_recent_err_msg()
    assert all(part in message for part in (f"kernel {name}", story, "prebuilt.cpp:")), message
    assert "last words" in (Bench(machine).folder / "aicpu_custom_scheduler.0.log").read_text().splitlines()[-1]
    assert count() == 1


def test_the_monitor_can_be_closed_through_a_descriptor_with_no_library(machine, binary, tmp_path):
    logic = ok(
        acl.rt.binary_load_from_file(describe(tmp_path / "logic.json", ["CloseAicpuMonitor"], kernelSo=""), mode(0))
    )
    nap = struct.pack("<I", 300_000)
    sleeper = describe(tmp_path / "libops.json", ["Sleep"], opKernelLib="CUSTAICPUKernel")
    sleeper = ok(acl.rt.binary_load_from_file(sleeper, mode(0)))
    for closed, code in ((b"\1", 0), (b"\0", TIMEOUT)):
        assert launch(logic, "CloseAicpuMonitor", closed) == 0
        assert launch(sleeper, "Sleep", nap if code == 0 else struct.pack("<I", 20_000_000), milliseconds=1) == code


def test_a_package_keeps_its_library_in_an_archive(machine, tmp_path):
    for folder in ("config", "kernel"):
        (tmp_path / folder).mkdir()
    (tmp_path / "libkfc.so").write_bytes(prebuilt_library())
    with tarfile.open(tmp_path / "kernel/ops.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "libkfc.so", "aicpu_kernels_device/libkfc.so")
    binary = ok(
        acl.rt.binary_load_from_file(describe(tmp_path / "config/libkfc.json", opKernelLib="KFCKernel"), mode(0))
    )
    assert [launch(binary, "Return", struct.pack("<I", code)) for code in (0, 1042, 301)] == [0, 1042, 107022]
    absent = ok(acl.rt.binary_load_from_file(describe(tmp_path / "config/libabsent.json"), mode(0)))
    assert launch(absent, "Return") == EXCEPTION
    assert "11002" in acl.get_recent_err_msg()


def test_data_is_registered_launched_and_unloaded(machine, binary):
    folder = Bench(machine).folder
    data = ok(acl.rt.binary_load_from_data(prebuilt_library(), mode(2)))
    function = ok(acl.rt.register_cpu_func(data, "Return", "MyOperator"))
    assert function == ok(acl.rt.binary_get_function(data, "MyOperator"))
    assert launch(data, "MyOperator", struct.pack("<I", 201)) == END_OF_SEQUENCE
    assert acl.rt.register_cpu_func(data, "Count", "MyOperator")[1] == PARAM_INVALID
    assert acl.rt.register_cpu_func(binary, "Return", "Other")[1] == PARAM_INVALID
    assert len(list(folder.glob("cust_*/libaicpu_*.so"))) == 1
    ok(acl.rt.binary_unload(data))
    assert list(folder.glob("cust_*/libaicpu_*.so")) == []
    assert launch(binary, "Return") == 0


@pytest.mark.parametrize(
    ("text", "number", "code", "reason"),
    [
        ("{", 0, PARSE_FILE, "not JSON"),
        ("[]", 0, PARSE_FILE, "must hold a JSON object"),
        ('{"A": {"opInfo": 3}}', 0, PARSE_FILE, "A: opInfo must be an object"),
        ('{"A": {"opInfo": {"opKernelLib": "AICPUKernel"}}}', 0, PARSE_FILE, "needs the string functionName"),
        ('{"A": {"opInfo": {"functionName": "f", "opKernelLib": "GPU"}}}', 0, PARSE_FILE, "opKernelLib must be one of"),
        ("{}", 2, PARAM_INVALID, "cpuKernelMode"),
        ("{}", 1, FILE_OPEN, "bad.so"),
    ],
)
def test_a_bad_descriptor(machine, tmp_path, text, number, code, reason):
    (tmp_path / "bad.json").write_text(text)
    assert acl.rt.binary_load_from_file(str(tmp_path / "bad.json"), mode(number))[1] == code
    assert reason in acl.get_recent_err_msg()


def test_a_name_that_leads_out_of_the_folder(machine, tmp_path):
    (tmp_path / "up.so").write_bytes(prebuilt_library())
    assert acl.rt.binary_load_from_file(describe(tmp_path / "up.json", kernelSo="../x.so"), mode(1))[1] == EXCEPTION
    assert "21001 (invalid parameter): the library name '../x.so'" in acl.get_recent_err_msg()
    assert list(Bench(machine).folder.rglob("x.so*")) == []


@pytest.mark.parametrize("has_hooks", [True, False])
def test_kernels_call_back_into_the_machine(tmp_path, has_hooks):
    library = tmp_path / "libcalls.so"
    if has_hooks:
        built = programs.ascendsim("cc", "--aicpu-library", SOURCES / "calls.cc", "-o", library)
        assert built.status == 0, built
    else:
        library.write_bytes(
            build_shared_library(
                "libcalls.so", [], generated={"c.cpp": (SOURCES / "calls.cc").read_text()}
            ).read_bytes()
        )
    outcome = programs.run(SOURCES / "calls.py", "--", describe(tmp_path / "libcalls.json", ["Calls"]))
    assert (outcome.status, outcome.out) == (0, "[10 10]\n[5 5] []\n"), outcome
