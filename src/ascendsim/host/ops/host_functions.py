"""Runs an operator's tiling and inference functions, which are in the host's process. registry.h is the other side."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascendsim.host.acl.device_info import SystemOption, get_process_option
from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.host_log import HostLog
from ascendsim.host.ops.objects import Layout, Shape
from ascendsim.machine.launch import MOST_BLOCKS
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread

_NO_FUNCTION = -1
_TILING = struct.Struct("<6Q")


class _Request(IntEnum):
    RESERVE = 0
    VALUE_INPUTS = 1
    TILE = 2
    INFER_SHAPES = 3
    INFER_TYPES = 4


class Described(NamedTuple):
    """A tensor as host functions see it. They see `values` only for a tensor on the host."""

    layout: Layout
    values: bytes = b""


class Node(NamedTuple):
    """One call. Each declared input and output has a list of tensors, which is empty if it is left out."""

    inputs: Sequence[Sequence[Described]]
    outputs: Sequence[Sequence[Described]]
    attributes: Sequence[bytes]


class Tiling(NamedTuple):
    key: int
    blocks: int
    workspace: int
    batch_mode: int
    dynamic_ub_bytes: int
    data: bytes


@dataclass(frozen=True)
class HostFunctions:
    name: str
    serve: int  # the function that answers requests
    operator: int  # its first argument

    def value_inputs(self, host: HostThread) -> set[int]:
        """The declared inputs whose values the functions read."""
        answer = self._run(host, _Request.VALUE_INPUTS, Node([], [], []), "registration", Status.INNER)
        return set(np.frombuffer(answer, np.int64).tolist())

    def tile(self, host: HostThread, node: Node) -> Tiling:
        answer = self._run(host, _Request.TILE, node, "tiling", Status.INNER_TILING_ERROR)
        key, blocks, workspace, batch_mode, dynamic_ub, size = _TILING.unpack_from(answer)
        message = f"the tiling function of {self.name} set {blocks} blocks"
        require(1 <= blocks <= MOST_BLOCKS, message, Status.INNER_TILING_ERROR)
        return Tiling(key, blocks, workspace, batch_mode, dynamic_ub, answer[_TILING.size :][:size])

    def infer_shapes(self, host: HostThread, node: Node) -> list[Shape]:
        """One for each output that is there."""
        answer = self._run(host, _Request.INFER_SHAPES, node, "InferShape", Status.INNER_INFERSHAPE_ERROR)
        return [shape for _, shape in _inferred(answer)]

    def infer_types(self, host: HostThread, node: Node) -> list[int] | None:
        """None if the operator has no such function."""
        code = Status.INNER_INFERSHAPE_ERROR
        answer = self._run(host, _Request.INFER_TYPES, node, "InferDataType", code, is_optional=True)
        return [code for code, _ in _inferred(answer)] or None

    def _run(
        self, host: HostThread, request: _Request, node: Node, what: str, code: Status, *, is_optional: bool = False
    ) -> bytes:
        call, log = _encode(node, deterministic_level(host)), host.state(HostLog)
        host.memory.write(host.call_back(self.serve, self.operator, _Request.RESERVE, len(call) // 8), call)
        with log.apart():
            address = host.call_back(self.serve, self.operator, request, 0)
            errors = log.take()
        length, status = struct.unpack("<2q", host.memory.read(address, 16))
        if status == _NO_FUNCTION and not is_optional:
            raise CallError(code, f"{self.name} has no {what} function in its library")
        if status > 0:
            raise CallError(code, f"the {what} function of {self.name} failed ({status:#x}){errors}")
        return host.memory.read(address, 8 * length)[16:]


def deterministic_level(host: HostThread) -> int:
    of_process = get_process_option(host, SystemOption.DETERMINISTIC)
    options = host.current_context.options if host.current_context else {}
    return options.get(SystemOption.DETERMINISTIC, of_process)


def pack_words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}q", *values)


def pad_to_words(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def _encode(node: Node, deterministic: int) -> bytes:
    """As node.h reads it."""

    def counted(data: bytes) -> bytes:
        return pack_words(len(pad_to_words(data)) // 8) + pad_to_words(data)

    def tensor(layout: Layout, values: bytes) -> bytes:
        strides, offset = (layout.strides, layout.offset) if layout.shows_strides else ((), 0)
        head = pack_words(types.code_of(layout.dtype), layout.origin_format, layout.format, offset)
        lists = (layout.origin_shape, layout.stored_shape, strides)
        return head + b"".join(pack_words(len(dims), *dims) for dims in lists) + counted(values)

    parts = []
    for side in (node.inputs, node.outputs):
        parts.append(pack_words(len(side)))
        for group in side:
            parts += [pack_words(len(group)), *(tensor(*each) for each in group)]
    parts += [pack_words(len(node.attributes)), *map(counted, node.attributes)]
    return b"".join([*parts, pack_words(deterministic)])


def _inferred(answer: bytes) -> Iterator[tuple[int, Shape]]:
    words = iter(np.frombuffer(answer, np.int64).tolist())
    for code in words:
        yield code, tuple(next(words) for _ in range(next(words)))
