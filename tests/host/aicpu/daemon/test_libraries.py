"""Custom libraries and the engine."""

import os
import struct
import zlib

import numpy as np
import pytest
from helpers.aicpu import Bench

import ascendsim
from ascendsim.asc._host import call
from ascendsim.host.aicpu.daemon.libraries import builtin_folder
from ascendsim.host.aicpu.daemon.link import FrameKind

CUSTOM, KFC, CUSTOM_KFC = 4, 5, 6


def own_folder(bench, device=0):
    return bench.folder / f"cust_aicpu_{device}_0_{os.getpid()}"


def returning(bench, code, kernel_type=CUSTOM, name="libreturn.so"):
    return bench.kernel(kernel_type, name, "Return", struct.pack("<I", code))


def test_equal_content_is_stored_once_for_all_devices(bench):
    assert bench.batch("batchLoadsoFrombuf", ("a.so", b"same"), ("b.so", b"same")).code == 0
    call("aclrtSetDevice", 1)
    assert bench.kernel(2, "", "loadOpFromBuf", bench.library_entry("c.so", b"same")).code == 0
    call("aclrtSetDevice", 0)
    links = [own_folder(bench) / "a.so", own_folder(bench) / "b.so", own_folder(bench, 1) / "c.so"]
    stored = bench.folder / "lib" / f"a.so.0.0.{os.getpid()}"
    assert [link.readlink() for link in links] == [stored] * 3
    assert stored.stat().st_mode & 0o777 == 0o640

    assert bench.batch("deleteCustOp", ("a.so", b""), ("b.so", b""), ("absent.so", b"")).code == 0
    assert not own_folder(bench).exists()
    bench.install("a.so", b"other")
    assert (links[0].read_bytes(), links[2].read_bytes()) == (b"other", b"same")
    bench.batch("deleteCustOp", ("a.so", b""))
    assert list((bench.folder / "lib").iterdir()) == [stored]


def test_content_decides_where_hashes_agree(bench):
    assert zlib.crc32(b"plumless") == zlib.crc32(b"buckeroo")
    bench.batch("batchLoadsoFrombuf", ("p.so", b"plumless"), ("q.so", b"buckeroo"))
    assert (own_folder(bench) / "q.so").read_bytes() == b"buckeroo"


def test_a_name_keeps_its_bytes_until_it_is_deleted(bench, library):
    bench.install("old.so", library)
    assert bench.install("old.so", b"new").code == returning(bench, 0, name="old.so").code == 0
    bench.batch("deleteCustOp", ("old.so", b""))
    assert returning(bench, 0, name="old.so").code == 11002
    bench.install("old.so", library.replace(b"\0Hang\0", b"\0Hung\0"))
    assert "has no symbol Hang" in bench.kernel(CUSTOM, "old.so", "Hang").reason


@pytest.mark.parametrize(
    "name", ["../x.so", "/tmp/x.so", "..", ".", "", "a b.so", "é.so", "x\0.so", "x.so\n", "x" * 129]
)
@pytest.mark.parametrize("logic_kernel", ["batchLoadsoFrombuf", "deleteCustOp"])
def test_a_bad_name_is_refused_and_stops_its_batch(bench, name, logic_kernel):
    before = sorted(bench.folder.rglob("*.so*"))
    outcome = bench.batch(logic_kernel, (name, b"x"), ("after.so", b"y"))
    assert (outcome.code, "name" in outcome.reason) == (21001, True)
    assert sorted(bench.folder.rglob("*.so*")) == before
    assert bench.install("x" * 128, b"x").code == 0


def test_bad_batches(bench):
    entry = bench.put(bench.library_entry("fine.so", b"x"))
    for count, address in [(0, entry), (1025, entry), (1, 0), (1, 1 << 40), (1000, entry)]:
        assert bench.logic("batchLoadsoFrombuf", "IQ", count, address).code == 21001
    assert "empty" in bench.install("empty.so", b"").reason


def test_a_folder_that_leads_elsewhere_is_refused(bench, tmp_path):
    entry = bench.put(bench.library_entry("x.so", b"x"))
    arguments = bench.put(struct.pack("<IQ", 1, entry))
    event = struct.pack("<24xI4xQQQ8xII8x", 2, bench.put(b"batchLoadsoFrombuf\0"), 0, arguments, 0, 1)
    (bench.folder / "cust_aicpu_0_0_1").symlink_to(tmp_path)
    outcome = bench.send(FrameKind.KERNEL, event, pid=1)
    assert (outcome.code, "not a real path" in outcome.reason, list(tmp_path.iterdir())) == (21001, True, [])


def test_a_corrupt_library_fails_at_its_first_call(bench, library):
    bench.install("libreturn.so", library)
    pid = bench.process(custom=True).pid
    foreign = library[:18] + struct.pack("<H", 243) + library[20:]
    cases = {"text": b"not a library", "head": library[:40], "half": library[:5000], "foreign": foreign}
    cases |= {"pickle": b"ascendsim python kernels 1\nrubbish"}
    for name, content in cases.items():
        assert bench.install(name, content).code == 0
        outcome = returning(bench, 0, name=name)
        assert (outcome.code, name in outcome.reason) == (11002, True)
    assert [bench.kernel(CUSTOM, "libreturn.so", symbol).code for symbol in ("Missing", "abort")] == [11003, 11003]
    assert bench.kernel(CUSTOM, "../lib/x.so", "Return").code == 11001
    assert (returning(bench, 0).code, bench.process(custom=True).pid) == (0, pid)


def test_the_seven_kernel_types(bench, library):
    bench.install("libreturn.so", library)
    assert returning(bench, 0, 2).code == 11002
    folder = builtin_folder(bench.folder, 0, os.getpid())
    folder.mkdir()
    for name in ("libreturn.so", "libtf_kernels.so"):
        (folder / name).write_bytes(library)
    for kernel_type in (0, 2, 4, 10):
        assert [returning(bench, code, kernel_type).code for code in (0, 201, 301, 1000)] == [0, 6, 1, 1]
    for kernel_type in (KFC, CUSTOM_KFC):
        codes = [returning(bench, code, kernel_type).code for code in (0, 201, 301, 999, 1000, 1099, 1100)]
        assert codes == [0, 1, 8, 1, 1000, 1099, 1]
        assert [returning(bench, 1001, kernel_type, name).code for name in ("", "libabsent.so")] == [1001, 1001]
        assert bench.kernel(kernel_type, "", "Missing").code == 11003
    framework = [bench.kernel(1, "", "", struct.pack("<II", *words)).code for words in [(0, 0), (0, 201), (10, 0)]]
    assert framework == [0, 6, 11001]
    assert returning(bench, 0, 3).code == 11001


def test_each_scheduler_refuses_the_others_kernels(bench):
    for kernel_type, custom in ((4, False), (2, True)):
        event = struct.pack("<24xI4xQQ32x", kernel_type, bench.put(b"Return\0"), bench.put(b"libreturn.so\0"))
        assert bench.send(FrameKind.KERNEL, event, custom=custom).code == 21008


def test_profiling_and_diagnostics_reach_the_custom_scheduler(bench, library):
    bench.install("libreturn.so", library)
    record = bench.machine.array(np.zeros(64, np.uint8))
    bench.logic("SetAicpuDfx", "BQ", 1, record.address)
    for flag in (1, 0):
        bench.sub_event(4, 0, flag=flag)
        returning(bench, 201)
    bench.logic("SetAicpuDfx", "BQ", 1, 0)
    (line,) = (bench.folder / "aicpu_custom_scheduler.0.profile").read_text().splitlines()
    assert line.startswith("Return\t")
    assert struct.unpack("<4xI7s49x", record.numpy().tobytes()) == (6, b"Return\0")


def test_thread_mode_loads_at_once_in_the_same_process(library, monkeypatch, tmp_path):
    monkeypatch.setenv("ASCENDSIM_AICPU_MODE", "thread")
    monkeypatch.setenv("ASCEND_CUST_AICPU_KERNEL_CACHE_PATH", str(tmp_path))
    with ascendsim.Machine() as machine:
        bench = Bench(machine)
        assert bench.install("libreturn.so", library[:5000]).code == 11002
        assert bench.install("libreturn.so", library).code == returning(bench, 0).code == 0
        assert bench.folder.parent == tmp_path
        assert not (own_folder(bench) / "libreturn.so").is_symlink()
        assert list(bench.act(lambda run, dispatcher: dispatcher.processes)) == [False]
    assert list(tmp_path.iterdir()) == []


def test_socket_mode_stores_plain_files_for_the_custom_scheduler(library, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_AICPU_MODE", "socket")
    with ascendsim.Machine() as machine:
        bench = Bench(machine)
        assert bench.install("libreturn.so", library).code == returning(bench, 0).code == 0
        assert not (own_folder(bench) / "libreturn.so").is_symlink()
        assert list(bench.act(lambda run, dispatcher: dispatcher.processes)) == [False, True]
