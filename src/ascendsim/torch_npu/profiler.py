"""`torch_npu.profiler`. It runs its block, and prints ascendsim's estimate of the device's time. It writes no files."""

from __future__ import annotations

import sys
from enum import Enum
from typing import Any, NoReturn, Self

import torch

from ascendsim.torch_npu import npu
from ascendsim.torch_npu._refusals import refusal

schedule = torch.profiler.schedule


class ProfilerActivity(Enum):
    CPU = 0
    NPU = 1


class _Choices:
    """Settings that only shape the vendor's files. Each is its own name."""

    def __init__(self, names: str) -> None:
        vars(self).update({name: name for name in names.split()})


ProfilerLevel = _Choices("Level_none Level0 Level1 Level2")
ExportType = _Choices("Text Db")
AiCMetrics = _Choices(
    """AiCoreNone PipeUtilization ArithmeticUtilization Memory MemoryL0 MemoryUB MemoryAccess ResourceConflictRatio
    L2Cache"""
)


class _ExperimentalConfig:
    def __init__(self, *args: object, **settings: object) -> None:
        """The settings are ignored."""


def tensorboard_trace_handler(dir_name: str | None = None, *args: object, **settings: object) -> Any:
    def handle(_: profile) -> None:
        print(
            f"ascendsim: no profile is written to {dir_name}; `ascendsim run --trace FILE` writes a timeline",
            file=sys.stderr,
        )

    return handle


class profile:
    """The estimate covers the current stream from start to stop. Settings other than `on_trace_ready` are ignored."""

    def __init__(self, *, on_trace_ready: Any = None, **settings: object) -> None:
        self._on_trace_ready = on_trace_ready
        self._start: Any = npu.Event(enable_timing=True)
        self.step_num = 0
        self.estimated_milliseconds: float | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._start.record()

    def step(self) -> None:
        self.step_num += 1

    def stop(self) -> None:
        end: Any = npu.Event(enable_timing=True)
        end.record()
        npu.synchronize()
        self.estimated_milliseconds = milliseconds = self._start.elapsed_time(end)
        print(
            f"ascendsim: the profiled work takes {milliseconds * 1000:.1f} us (an estimate, not a measurement)",
            file=sys.stderr,
        )
        if self._on_trace_ready is not None:
            self._on_trace_ready(self)

    def __getattr__(self, name: str) -> NoReturn:
        raise refusal("torch_npu.profiler.profile", name)


def __getattr__(name: str) -> NoReturn:
    raise refusal("torch_npu.profiler", name)
