"""Builds and runs the unit tests of an AI CPU kernel. They are host programs, so AddressSanitizer checks them."""

import os
import subprocess
import time
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from ascendsim.optest.cpu_kernels.library import cpu_sources
from ascendsim.optest.host_objects import compile_host
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import Run, judge_program
from ascendsim.optest.settings import TestKind
from ascendsim.optest.units import has_picked_tests, picked_tests, working_folder
from ascendsim.optest.workspace import Workspace
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import run_tool

_SUPPORT = "tests/ut/op_kernel_aicpu"  # of a repository
_ROLE = "aicpu test"
_REPORT_START, _REPORT_LINES = "ERROR: AddressSanitizer", 14
_SANITIZER_OPTIONS = "detect_leaks=0:alloc_dealloc_mismatch=0:allocator_may_return_null=1"  # about tests' own arrays


def run_cpu_unit_tests(workspace: Workspace, source: Path, name: str) -> Iterator[TestResult]:
    if not has_picked_tests(source, name, workspace):
        return
    program, operator = _program(workspace, source), workspace.operator
    for test in picked_tests(program, name, workspace):
        if isinstance(test, TestResult):
            yield test
            continue
        with working_folder(operator, operator.root / _SUPPORT if operator.root else None) as folder:
            run = _run([str(program), f"--gtest_filter={test}"], folder, workspace.settings.timeout)
        result = judge_program(TestKind.UNITS, f"{name}::{test}", run, workspace)
        result.kernels = [f"{each}:aicpu" for each in operator.cpu_kernel_types]
        if result.outcome is Outcome.FAILED and _REPORT_START in run.output:
            lines = run.output[run.output.index(_REPORT_START) :].splitlines()[:_REPORT_LINES]
            result.message = "\n".join(takewhile(lambda line: line and " testing::" not in line, lines))
        yield result


def _program(workspace: Workspace, source: Path) -> Path:
    root, toolkit, kernel = workspace.operator.root, workspace.toolkit, cpu_sources(workspace.operator, workspace)
    helpers = sorted(root.glob(f"{_SUPPORT}/utils/*.cpp")) if root else []
    own = [f"-I{root / _SUPPORT}", f"-I{root / _SUPPORT}/utils", f"-I{root}"] if root else []
    # What operators share is compiled without the operator's folder, so that they share its object too.
    shared = [option for option in kernel.options if option != f"-I{kernel.folder}"]
    objects = [
        compile_host(
            path,
            _ROLE,
            [*(kernel.options if path.is_relative_to(workspace.operator.folder) else shared), *own],
            toolkit,
            workspace.settings.timeout,
        )
        for path in (source, *map(Path, kernel.sources), *helpers)
    ]

    def link(folder: Path) -> None:
        flags = ["-fsanitize=address", "-pthread", "-Wl,--allow-multiple-definition"]  # some tests include the kernel
        inputs = [*(str(each.path) for each in objects), "-lgtest_main", "-lgtest"]
        run_tool([toolkit.compiler.path, *flags, *inputs, "-o", folder / source.stem])

    return cached_folder("operator-programs", content_key(*(each.digest for each in objects)), link) / source.stem


def _run(command: list[str], folder: Path, seconds: float) -> Run:
    start, environment = time.monotonic(), {"ASAN_OPTIONS": _SANITIZER_OPTIONS, **os.environ}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=environment,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as expired:
        return Run(1, True, (expired.output or b"").decode(errors="replace"), [], [], seconds)
    return Run(done.returncode, False, done.stdout.decode(errors="replace"), [], [], time.monotonic() - start)
