"""What the install has built serves only the sources and the compiler that it was built from."""

import ctypes
import os
import sys

import pytest

from ascendsim.remote.codegen import client_library
from ascendsim.support import prebuilt
from ascendsim.support.compilers import build_shared_library, find_compiler
from ascendsim.toolchain.toolkit import ensure_toolkit


@pytest.fixture
def answer(tmp_path, monkeypatch):
    """The answer of a library whose source says 1, and whose prebuilt copy says 2."""
    other = build_shared_library("libanswer.so", [], generated={"a.c": "int answer(void) { return 2; }"})
    (package := tmp_path / "package").mkdir()
    (package / "a.h").write_text("#define ANSWER 1\n")
    monkeypatch.setattr(prebuilt, "PACKAGE", package)
    monkeypatch.setattr(prebuilt, "FOLDER", package / "_compiled/prebuilt")
    monkeypatch.setenv("ASCENDSIM_CACHE_DIR", str(tmp_path / "cache"))

    def ask(*, prebuilt_by=None):
        prebuilt.folder_for.cache_clear()
        if prebuilt_by is not None:
            (folder := prebuilt.folder_for(prebuilt_by)).mkdir(parents=True)
            (folder / other.name).write_bytes(other.read_bytes())
        source = {"a.c": f'#include "{package}/a.h"\nint answer(void) {{ return ANSWER; }}'}
        return ctypes.CDLL(str(build_shared_library(other.name, [], generated=source))).answer()

    yield ask
    prebuilt.folder_for.cache_clear()


def test_a_prebuilt_library_serves_until_a_source_changes(answer):
    assert answer(prebuilt_by=find_compiler().identity) == 2
    (prebuilt.PACKAGE / "a.h").write_text("#define ANSWER 3\n")
    assert answer() == 3


def test_one_by_another_compiler_does_not(answer):
    assert answer(prebuilt_by="another compiler") == 1


def test_the_client_names_the_python_that_runs_and_not_the_one_that_built_it():
    python = os.fsencode(sys.executable) + b"\0"
    assert python not in client_library().read_bytes()
    assert python in (ensure_toolkit().root / "lib64/libascendcl.so").read_bytes()
