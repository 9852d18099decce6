import ctypes
import errno
import threading
import time

import pytest

from ascendsim.support.cache import CacheError, cache_root, cached_folder, content_key, work_folder
from ascendsim.support.compilers import BuildError, build_shared_library, find_compiler, run_tool


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_CACHE_DIR", str(tmp_path / "缓存 folder"))


class Builds:
    def __init__(self, inputs=()):
        self.count, self.inputs = 0, inputs

    def __call__(self, folder):
        self.count += 1
        time.sleep(0.02)
        (folder / "result").write_text("whole")
        return self.inputs


def test_only_the_user_can_enter_the_cache():
    cache_root().chmod(0o755)
    assert cache_root().stat().st_mode & 0o777 == 0o700


def test_keys_tell_parts_apart():
    assert content_key("ab", "c") != content_key("a", "bc")


def test_eight_first_uses_build_once():
    build = Builds()
    threads = [threading.Thread(target=cached_folder, args=("kind", "key", build)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert build.count == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "result").write_text("wrong"),
        lambda folder: (folder / "result").unlink(),
        lambda folder: folder.with_suffix(".json").write_text("{"),
        lambda folder: folder.with_suffix(".json").write_text('{"version": 1, "generation": 0, "outputs": 3}'),
    ],
)
def test_a_damaged_entry_is_rebuilt(damage):
    build = Builds()
    damage(cached_folder("kind", "key", build))
    assert (cached_folder("kind", "key", build) / "result").read_text() == "whole"
    assert build.count == 2


def test_editing_an_input_rebuilds_and_touching_it_does_not(tmp_path):
    header = tmp_path / "a.h"
    header.write_text("one")
    build = Builds([header])
    first = cached_folder("kind", "key", build)
    header.touch()
    assert cached_folder("kind", "key", build) == first
    header.write_text("two")
    assert cached_folder("kind", "key", build) != first
    assert build.count == 2


def test_a_full_disk_is_a_clear_error_and_leaves_no_entry():
    def fail(folder):
        (folder / "result").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(CacheError, match="No space left"):
        cached_folder("kind", "key", fail)
    assert (cached_folder("kind", "key", Builds()) / "result").read_text() == "whole"


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("ASCENDSIM_CXX", "no-such-compiler")
    with pytest.raises(BuildError, match="no-such-compiler"):
        find_compiler()


def test_a_library_follows_its_headers(tmp_path):
    source, header = tmp_path / "a b.cpp", tmp_path / "值 $1.h"
    source.write_text(f'#include "{header.name}"\n#include "two.h"\nextern "C" int value() {{ return VALUE * TWO; }}')
    for value in (3, 4):
        header.write_text(f"#define VALUE {value}")
        library = build_shared_library("libvalue.so", [source], generated={"two.h": "#define TWO 2"})
        assert ctypes.CDLL(library).value() == 2 * value


def test_a_library_follows_its_compiler(tmp_path, monkeypatch):
    (source := tmp_path / "a.cpp").write_text('extern "C" int value() { return VALUE; }')
    real = find_compiler().path
    for value in (3, 4):
        (compiler := tmp_path / f"c++{value}").write_text(f'#!/bin/sh\nexec {real} -DVALUE={value} "$@"\n')
        compiler.chmod(0o755)
        monkeypatch.setenv("ASCENDSIM_CXX", str(compiler))
        assert ctypes.CDLL(build_shared_library("libcompiler.so", [source])).value() == value


def test_a_tool_that_fails_on_a_nearly_full_disk_says_so(monkeypatch):
    monkeypatch.setattr("ascendsim.support.compilers._BYTES_FOR_A_BUILD", 1 << 62)
    with pytest.raises(BuildError, match="MiB free; free some space or set TMPDIR"):
        run_tool(["false"])


def test_a_work_folder_lasts_until_its_code_is_damaged():
    def use():
        with work_folder("kind", "key") as folder:
            was_kept = (folder / "a.o").exists()
            (folder / "a.o").write_text("whole")
        return folder, was_kept

    (folder, first), (_, second) = use(), use()
    (folder / "a.o").write_text("wrong")
    assert (first, second, use()[1]) == (False, True, False)
