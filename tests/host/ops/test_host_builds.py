"""Building host code and kernels on the way: what they print, how they fail, and what their time counts for."""

import json
import struct
import subprocess
import time
from types import SimpleNamespace

import pytest

from ascendsim.host.ops.cpu_kernels import launch
from ascendsim.host.ops.kernel_store import built_kernel
from ascendsim.runtime.errors import CallError
from ascendsim.toolchain.operators.aclnn_calls import describe
from ascendsim.toolchain.toolkit import ensure_toolkit

CONSTRUCTOR = r"""
extern "C" int puts(const char*);
int printed = puts("\xb2\xe2\xca\xd4") + puts("ascendsim record [\"Twice\", \"Sizes\"]");
"""


def test_a_host_constructor_may_print_text_that_is_not_utf8(tmp_path):
    toolkit = ensure_toolkit()
    (tmp_path / "host.cpp").write_text(CONSTRUCTOR)
    subprocess.run([toolkit.compiler.path, "-c", "host.cpp"], cwd=tmp_path, check=True)
    assert describe([tmp_path / "host.o"], toolkit)["record"] == [["Twice", "Sizes"]]


def test_a_compiler_that_is_killed_is_named():
    with pytest.raises(CallError, match="compiling the kernel of Twice ended with status -9"):
        built_kernel("Twice", ("sh", "-c", "kill -9 $$"))


def test_compiling_an_ai_cpu_kernel_does_not_count_towards_timeouts(tmp_path):
    (tmp_path / "library.so").write_bytes(b"a library")
    command = json.dumps(["sh", "-c", 'sleep 0.3; printf %s "$0"', str(tmp_path / "library.so")]).encode()
    package, discounted = struct.pack("<Q", len(command)) + command, []
    driver = SimpleNamespace(discount=lambda since: discounted.append(time.monotonic() - since))
    host = SimpleNamespace(
        memory=SimpleNamespace(read=lambda address, size: package[address : address + size]),
        process=SimpleNamespace(state=lambda make: make(None)),
        runtime=SimpleNamespace(driver=driver),
    )
    launch.packaged_library(host, "Twice", 0)
    assert sum(discounted) >= 0.3
