"""A Python kernel as a core's scalar unit."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ascendsim.asc._structs import Struct
from ascendsim.isa import tensors
from ascendsim.isa.basic import allocation
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.launch import Overdue, Trap
from ascendsim.machine.polls.cores import TURNS_AHEAD
from ascendsim.machine.polls.turns import Turn
from ascendsim.machine.sites import Frame, Site, is_users
from ascendsim.machine.tasks import TaskFailed
from ascendsim.support.loop_exits import turns_left


class KernelEnded(BaseException):
    """Leaves the kernel on this core, as a `return` in its outermost function would."""


@contextmanager
def as_trap(core: Core) -> Iterator[None]:
    """Around the user's code: an exception in it ends the kernel, at its line."""
    try:
        yield
    except KernelEnded:
        pass
    except (Fault, Trap, TaskFailed):
        raise
    except Overdue as error:
        core.site = _raising_site(error) or core.site
        raise
    except (Exception, SystemExit) as error:
        core.site = _raising_site(error) or core.site
        raise Trap(f"{type(error).__name__}: {error}".removesuffix(": ")) from error


class PythonProgram:
    def __init__(self, function: Callable[..., object], arguments: dict[str, Any]) -> None:
        self._function = function
        self._arguments = arguments

    def run(self, core: Core) -> None:
        own = {
            name: copy.deepcopy(each) if isinstance(each, Struct) else each for name, each in self._arguments.items()
        }
        with as_trap(core):
            self._function(**own)
        if core.state(allocation.Allocations).pipe_alive:
            allocation.end_pipe(core, drain=True)

    def fingerprint(self) -> int:
        return hash(tuple((frame.f_lasti, *map(_state, frame.f_locals.values())) for frame in _users_frames()))

    def turns_left(self, turn: Turn) -> int | None:
        return turns_left(_users_frames(), TURNS_AHEAD, turn.reads)


def _users_frames() -> Iterator[FrameType]:
    """Innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if is_users(frame.f_code):
            yield frame
        frame = frame.f_back


def _state(value: object) -> object:
    if isinstance(value, tensors.Tensor | tensors.Pointer) or not hasattr(value, "__dict__") or callable(value):
        return repr(value)
    return repr(vars(value))


def _raising_site(error: BaseException) -> Site | None:
    frames: list[Frame] = []
    trace = error.__traceback__
    while trace is not None:
        code = trace.tb_frame.f_code
        # A compiled module's frames name their file by a relative path.
        is_ours = str(trace.tb_frame.f_globals.get("__name__")).startswith("ascendsim.")
        if is_users(code) and not is_ours and "-packages/" not in code.co_filename:
            frames.insert(0, Frame(code.co_filename, trace.tb_lineno, code.co_name))
        trace = trace.tb_next
    return Site(*frames) if frames else None
