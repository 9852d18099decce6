"""Ends a Python kernel that is overdue and never calls the machine, which can therefore never take the turn back."""

from __future__ import annotations

import ctypes
import sys
import threading
from types import FrameType

from ascendsim.machine.launch import Overdue
from ascendsim.machine.sites import is_users

LOOK_EVERY = 1.0  # seconds


def stop_if_in_users_code(machine_thread: threading.Thread) -> None:
    frame: FrameType | None = sys._current_frames().get(machine_thread.ident or 0)
    if frame is None or not is_users(frame.f_code):
        return
    modules = set()
    while frame is not None:
        modules.add(str(frame.f_globals.get("__name__")))
        frame = frame.f_back
    # Under a built kernel, such a frame is a library's that the machine uses. An import must never be cut in half.
    is_python_kernel = any(name.startswith("ascendsim.asc.") for name in modules)
    if not is_python_kernel or modules & {"bdb", "importlib._bootstrap"}:  # bdb is a debugger at its prompt
        return
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(machine_thread.ident or 0), ctypes.py_object(Overdue))
