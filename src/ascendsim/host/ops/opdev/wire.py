"""The table of functions that opdev's C++ calls by name, and the words of a call. call.h is the other side."""

from __future__ import annotations

import struct
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ascendsim.host.ops.executors import Executor
from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.host_functions import pad_to_words
from ascendsim.host.ops.objects import Description
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource

_Function = TypeVar("_Function", bound=Callable[..., Any])
_HEAD = struct.Struct("<2q")


class _Tag(IntEnum):
    NONE = 0
    BOOL = 1
    INTEGER = 2
    FLOAT = 3
    DOUBLE = 4
    TEXT = 5
    BYTES = 6
    HANDLE = 7
    LIST = 8
    TYPE_CODE = 9


class TypeCode(int):
    """An `op::DataType`. An AI CPU kernel reads it with another getter than a number."""


class _Entry(NamedTuple):
    run: Callable[..., Any]
    takes_host: bool
    takes_null: bool


_FUNCTIONS: dict[str, _Entry] = {}


def function(*names: str, takes_null: bool = False) -> Callable[[_Function], _Function]:
    """Declares a function that gets the calling thread, and then the arguments."""
    return _declare(names, takes_host=True, takes_null=takes_null)


def method(*names: str) -> Callable[[_Function], _Function]:
    """Declares a function that gets only the arguments."""
    return _declare(names, takes_host=False, takes_null=False)


def _declare(names: tuple[str, ...], *, takes_host: bool, takes_null: bool) -> Callable[[_Function], _Function]:
    def declare(run: _Function) -> _Function:
        _FUNCTIONS.update(dict.fromkeys(names, _Entry(run, takes_host, takes_null)))
        return run

    return declare


def name_of_request(request: bytes) -> str:
    return request[_HEAD.size :][: _HEAD.unpack_from(request)[1]].decode()


def answer(host: HostThread, request: bytes) -> bytes:
    name, *arguments = _decode(host, request)
    run, takes_host, takes_null = _FUNCTIONS[name]
    for argument in arguments:
        require(argument is not None or takes_null, "an argument is null", Status.PARAM_NULLPTR)
        require(not isinstance(argument, Executor) or name == "GetWorkspaceSize", "the executor is already released")
    return _encode(run(host, *arguments) if takes_host else run(*arguments))


def _decode(host: HostThread, data: bytes) -> list[Any]:
    """A C float becomes NumPy's, and a double Python's."""
    values, at = list[Any](), 0
    while at < len(data):
        tag, word = _HEAD.unpack_from(data, at)
        at += _HEAD.size
        if tag in (_Tag.NONE, _Tag.HANDLE):
            values.append((host.process.resources.get(word) or Description.from_handle(host, word)) if word else None)
        elif tag in _WORDS:
            values.append(_WORDS[tag](word))
        elif tag == _Tag.LIST:
            values.append(_decode(host, data[at : (at := at + 8 * word)]))
        else:
            content, at = data[at : at + word], at + word + -word % 8
            values.append(_CONTENTS[tag](content))
    return values


_WORDS: dict[int, type] = {_Tag.BOOL: bool, _Tag.INTEGER: int, _Tag.TYPE_CODE: TypeCode}
_CONTENTS: dict[int, Callable[[bytes], object]] = {
    _Tag.FLOAT: lambda content: np.frombuffer(content, np.float32)[0],
    _Tag.DOUBLE: lambda content: struct.unpack("<d", content)[0],
    _Tag.TEXT: lambda content: content.decode(errors="surrogateescape"),
    _Tag.BYTES: bytes,
}


def _encode(result: Any) -> bytes:
    if isinstance(result, list | tuple):
        return b"".join(map(_encode, result))
    if isinstance(result, bytes):
        return pad_to_words(result)
    if isinstance(result, float):
        return struct.pack("<d", result)
    return struct.pack("<Q", int(result.handle if isinstance(result, Resource) else result or 0) % 2**64)
