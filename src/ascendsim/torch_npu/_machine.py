"""Calls to the machine, made for the user's Python line."""

from __future__ import annotations

import sys
import threading
from functools import cache
from typing import Any

import torch

from ascendsim.host.libraries import find_call
from ascendsim.machine.python_sites import python_site
from ascendsim.machine.sites import UNKNOWN_SITE, Site
from ascendsim.remote import session
from ascendsim.remote.calling import CallFailed
from ascendsim.runtime.errors import RtCode
from ascendsim.support.packages import import_modules

import_modules("ascendsim.host.torch")
_declared = cache(find_call)


def user_site() -> Site:
    """Autograd's threads run no line of the user's. They work for the `backward` that the main thread waits in."""
    site = python_site()
    if site is UNKNOWN_SITE:
        return python_site(sys._current_frames().get(threading.main_thread().ident or 0))
    return site


def call(name: str, *arguments: object) -> Any:
    declared = _declared(name)
    assert declared is not None
    reply = session.current().call(declared, arguments, user_site())
    if reply.status:
        message = reply.message.removeprefix(f"{name}: ")
        if reply.status == RtCode.MEMORY_ALLOCATION:
            raise torch.OutOfMemoryError(f"NPU out of memory: {message}")
        raise CallFailed(reply.status, message)
    return reply.values[0] if reply.values else None
