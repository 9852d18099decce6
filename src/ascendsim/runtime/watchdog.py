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
    while frame is not None:
        if frame.f_globals.get("__name__") == "bdb":
            return  # somebody is at a debugger's prompt
        frame = frame.f_back
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(machine_thread.ident or 0), ctypes.py_object(Overdue))
