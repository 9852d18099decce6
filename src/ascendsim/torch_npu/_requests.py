"""Answers the requests of shim/shim.cpp. Each has two integers, and gets one back."""

from __future__ import annotations

import atexit
import ctypes
import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import torch

from ascendsim.torch_npu import _blocks, _streams
from ascendsim.torch_npu._machine import call
from ascendsim.torch_npu._shim import shim

_DONE, _FAILED, _OUT_OF_MEMORY = 0, 1, 2
_DEVICE_TO_DEVICE = 3
_failure = threading.local()  # keeps a message alive until C++ has read it
_dropped_events: deque[int] = deque()
_OWN_OPERATORS = torch.library.Library("_ascendsim", "DEF")


class _Answer(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int64), ("value", ctypes.c_int64), ("message", ctypes.c_char_p))


@cache
def device_count() -> int:
    return int(call("aclrtGetDeviceCount"))


def synchronize_device(device: int) -> None:
    call("torch: synchronize device", _blocks.releases(), device)


def synchronize_stream(stream: int) -> None:
    call("torch: synchronize stream", _blocks.releases(), stream)


def copy_async(target: int, source: int, size: int, kind: int, stream: int) -> None:
    call("torch: prepare launch", stream)
    call("aclrtMemcpyAsync", target, size, source, size, kind, stream)


def _copy_storage(target: int, source: int) -> None:
    new = _blocks.live[target]
    copy_async(target, source, min(new.size, _blocks.live[source].size), _DEVICE_TO_DEVICE, new.users[0])


def _record_event(event: int, stream: int) -> int:
    with suppress(IndexError):
        while True:
            call("aclrtDestroyEvent", _dropped_events.popleft())
    return int(call("torch: record event", _blocks.releases(), event, stream))


_HANDLERS: dict[bytes, Callable[[int, int], Any]] = {
    b"allocate": _blocks.allocate,
    b"allocate_pinned": lambda size, _: _blocks.allocate_pinned(size),
    b"is_pinned": lambda address, _: _blocks.is_pinned(address),
    b"release": lambda address, _: _blocks.release(address),
    b"record_stream": _blocks.record_stream,
    b"copy_storage": _copy_storage,
    b"device_count": lambda *_: device_count(),
    b"synchronize_device": lambda device, _: synchronize_device(device),
    b"default_stream": lambda device, _: _streams.default_stream(device),
    b"pooled_stream": lambda device, _: _streams.pooled_stream(device),
    b"query_stream": lambda stream, _: call("torch: query stream", stream),
    b"synchronize_stream": lambda stream, _: synchronize_stream(stream),
    b"prepare_launch": lambda stream, _: call("torch: prepare launch", stream),
    b"record_event": _record_event,
    b"wait_event": lambda event, stream: call("torch: wait for event", _blocks.releases(), event, stream),
    b"query_event": lambda event, _: call("aclrtQueryEventStatus", event),
    b"synchronize_event": lambda event, _: call("aclrtSynchronizeEvent", event),
    b"nanoseconds_between": lambda start, end: call("aclrtEventElapsedTime", start, end) * 1e6,
    b"destroy_event": lambda event, _: _dropped_events.append(event),
}


def _handle(request: bytes, first: int, second: int, answer: Any) -> None:
    try:
        answer[0].value = int(_HANDLERS[request](first, second) or 0)
        answer[0].status = _DONE
    except KeyboardInterrupt:
        pass  # the answer says "interrupted" until it is filled in
    except BaseException as error:  # no exception can pass through C++, so it throws one of its own
        _failure.message = (str(error) or type(error).__name__).encode()
        answer[0].status = _OUT_OF_MEMORY if isinstance(error, torch.OutOfMemoryError) else _FAILED
        answer[0].message = _failure.message


def _interrupt() -> None:
    raise KeyboardInterrupt


def _stop_serving() -> None:
    shim.ShimSetHandler(None)


def _refuse_after_fork() -> None:
    def refuse(*_: int) -> None:
        raise RuntimeError("a forked process can't use the npu device after its parent has; use the 'spawn' method")

    if _streams.used_devices():
        _HANDLERS.update({name: refuse for name in _HANDLERS if name not in (b"release", b"is_pinned")})


_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64, ctypes.POINTER(_Answer))(_handle)


def serve() -> None:
    _OWN_OPERATORS.define("interrupt() -> ()")
    _OWN_OPERATORS.impl("interrupt", _interrupt, "CompositeExplicitAutograd")
    shim.ShimSetHandler(_HANDLER)
    atexit.register(_stop_serving)
    os.register_at_fork(after_in_child=_refuse_after_fork)
