"""Operators from C++ packages. Tiling runs in the host, and everything else here."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ascendsim.host.acl.numbers import NUMPY_TYPES
from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.descriptions import (
    Argument,
    Row,
    arguments_of,
    setting,
)
from ascendsim.host.ops.headers import ACLNN, Status, require
from ascendsim.host.ops.kernel_store import KernelStore
from ascendsim.host.ops.kernels import Operand, add_kernel, members
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.objects import BoolArray, FloatArray, IntArray, Scalar, ScalarList, Tensor, TensorList
from ascendsim.host.ops.operators import Definition, Parameter, Role
from ascendsim.host.ops.plans import Bases, View
from ascendsim.host.ops.tasks import Values
from ascendsim.machine.launch import MOST_BLOCKS, CoreKernel, Launch
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import not_supported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.kernels import Arguments, submit_kernel
from ascendsim.runtime.streams import Stream

_HANDLES: dict[str, Any] = {
    "Tensor": Tensor,
    "TensorList": TensorList,
    "Scalar": Scalar,
    "ScalarList": ScalarList,
    "ListInt": IntArray,
    "ListFloat": FloatArray,
    "ListBool": BoolArray,
}
_NUMBERS = {"Int": "<q", "Float": "<d", "Bool": "<?"}
_ELEMENTS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}
_RESULT = struct.Struct("<7Q")
_PLAIN_FORMATS = {0, 1, 2, 16, 27, 30, 35, 47}  # they lay elements out alike


class Tiler(NamedTuple):
    """The host's function, its argument, and the memory through which the two sides talk."""

    function: int
    entry: int
    scratch: int
    capacity: int


class _Tiled(NamedTuple):
    key: int
    blocks: int
    workspace: int
    batch_mode: int
    dynamic_ub_bytes: int
    needs_atomic: int
    data: bytes


class PackagedOperator:
    def __init__(self, host: HostThread, archive: int) -> None:
        require(archive, "the operator's package has no kernel library", Status.INNER_OPP_KERNEL_PKG_NOT_FOUND)
        self._store = KernelStore(lambda at, size: host.memory.read(archive + at, size))
        self._record = self._store.record
        self.name: str = self._record["name"]
        self._declared = [*self._record["inputs"], *self._record["outputs"]]
        self._forms = {form: arguments_of(self._record, all_tensors=form) for form in (False, True)}

    def bind(
        self, host: HostThread, all_tensors: bool, words: Sequence[int], tiler: Tiler
    ) -> tuple[Definition, list[Any]]:
        form = self._forms[all_tensors]
        build = functools.partial(self._build, form, tiler)
        definition = Definition(self.name, tuple(map(_parameter, form)), build, (self, all_tensors), is_individual=True)
        return definition, [_decode(host, argument, word) for argument, word in zip(form, words, strict=True)]

    def _build(self, form: Sequence[Argument], tiler: Tiler, host: HostThread, l0: L0, *values: Any) -> None:
        given, input_count = list(zip(form, values, strict=True)), len(self._record["inputs"])
        operands: list[Any] = [None] * len(self._declared)
        for argument, value in given:
            if argument.input is not None:
                operands[argument.input] = value
            if argument.output is not None:
                operands[input_count + argument.output] = value
        row = self._choose(host, operands)
        self._refuse_unsupported(operands)
        outputs = [view for operand in operands[input_count:] for view in members(operand)]
        if (
            outputs
            and not any(view.size for view in outputs)
            and not setting(self._record["core"], "LaunchWithZeroEleOutputTensors")
        ):
            return
        constants: dict[View, Values] = {}
        for index, operand in enumerate(operands):
            if not isinstance(operand, View | list | None):
                array = np.asarray(operand).astype(types.from_code(row[index][0]))
                operands[index] = l0._constant("CopyToNpu", array)
                constants[operands[index]] = array
        attributes = [_attribute_bytes(each.kind, value) for each, value in given if each.input is each.output is None]
        request = _request(operands[:input_count], operands[input_count:], row, constants, attributes)
        tiled = self._tile(host, tiler, request)
        kernel = self._store.kernel(host.system.chip, row, tiled.key)

        # The kernel has a parameter for each declared input and output, so it gets an in-place tensor twice.
        distinct = [argument for argument in form if (argument.input, argument.output) != (None, None)]
        places = [each.input if each.input is not None else input_count + (each.output or 0) for each in distinct]
        order = [at for at, each in enumerate(distinct) if each.input is not None]
        order += sorted(
            (at for at, each in enumerate(distinct) if each.output is not None), key=lambda at: distinct[at].output or 0
        )
        pairs = [(_parameter(each), operands[place]) for each, place in zip(distinct, places, strict=True)]
        fills = {
            at: value
            for at, place in enumerate(places)
            if (value := setting(self._declared[place], "InitValue")) is not None
        }
        add_kernel(l0, self.name, pairs, tiled.workspace, _Launcher(kernel, tiled, order), fills)

    def _choose(self, host: HostThread, operands: Sequence[Any]) -> Row:
        """The first combination of types and formats that fits."""
        is_strict = setting(self._record, "FormatMatchMode")
        tensors = [members(operand) if isinstance(operand, View | list) else [] for operand in operands]

        def fits(view: View, code: int, format: int) -> bool:
            alike = not is_strict and {format, view._layout.format} <= _PLAIN_FORMATS
            return types.code_of(view.dtype) == code and (alike or view._layout.format == format)

        rows = self._store.rows(host.system.chip)
        for row in rows:
            if all(fits(view, *cell) for views, cell in zip(tensors, row, strict=True) for view in views):
                return row
        listed = dict.fromkeys(f"({', '.join(str(NUMPY_TYPES.get(code, code)) for code, _ in row)})" for row in rows)
        found = ", ".join(f"{view.dtype} in format {view._layout.format}" for views in tensors for view in views)
        raise CallError(
            Status.PARAM_INVALID, f"{self.name} takes {' or '.join(listed)} in its own formats, not {found}"
        )

    def _refuse_unsupported(self, operands: Sequence[Any]) -> None:
        for record, operand in zip(self._declared, operands, strict=True):
            if "OutputShapeDependOnCompute" in record:
                raise not_supported(f"OutputShapeDependOnCompute (of {self.name})", ACLNN)
            if "IgnoreContiguous" in record and not all(view._layout.is_contiguous for view in members(operand)):
                raise not_supported(f"a strided tensor under IgnoreContiguous (of {self.name})", ACLNN)

    def _tile(self, host: HostThread, tiler: Tiler, request: bytes) -> _Tiled:
        require(len(request) <= tiler.capacity, f"the arguments take more than {tiler.capacity} bytes to describe")
        host.memory.write(tiler.scratch, request)
        status = host.call_back(tiler.function, tiler.entry, tiler.scratch)
        require(
            not status,
            f"the tiling function of {self.name} failed or is missing ({status:#x})",
            Status.INNER_TILING_ERROR,
        )
        key, blocks, workspace, batch, dynamic_ub, atomic, size = _RESULT.unpack(
            host.memory.read(tiler.scratch, _RESULT.size)
        )
        require(
            1 <= blocks <= MOST_BLOCKS,
            f"the tiling function of {self.name} set {blocks} blocks",
            Status.INNER_TILING_ERROR,
        )
        data = host.memory.read(tiler.scratch + _RESULT.size, size) if size else b""
        return _Tiled(key, blocks, workspace, batch, dynamic_ub, atomic, data)


def _parameter(argument: Argument) -> Parameter:
    if not argument.kind.startswith("Tensor"):
        return Parameter(argument.name, Role.ATTRIBUTE, is_optional=argument.is_optional)
    role = Role.INPUT if argument.output is None else Role.OUTPUT if argument.input is None else Role.IN_PLACE
    return Parameter(argument.name, role, argument.kind == "TensorList", argument.is_optional)


def _decode(host: HostThread, argument: Argument, word: int) -> object:
    if argument.kind in _NUMBERS:
        return struct.unpack_from(_NUMBERS[argument.kind], word.to_bytes(8, "little"))[0]
    if not word:
        default = argument.default if argument.is_optional else None
        return tuple(default) if isinstance(default, list) else default
    if argument.kind == "String":
        return host.memory.read_string(word)
    described = _HANDLES[argument.kind].from_handle(host, word)
    return getattr(described, "value", described)


def _attribute_bytes(kind: str, value: Any) -> bytes:
    if kind == "String":
        return str(value or "").encode(errors="surrogateescape") + b"\0"
    if kind in _ELEMENTS:
        return np.array(value, _ELEMENTS[kind]).tobytes()
    return _words(len(value or ())) + np.array(value or (), _ELEMENTS[kind.removeprefix("List")]).tobytes()


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}q", *values)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def _request(
    inputs: Sequence[Operand],
    outputs: Sequence[Operand],
    row: Row,
    constants: dict[View, Values],
    attributes: Sequence[bytes],
) -> bytes:
    """What ComputeNodeInfo's constructor reads."""

    def counted(data: bytes) -> bytes:
        return _words(len(_padded(data)) // 8) + _padded(data)

    def tensor(view: View, code: int, format: int) -> bytes:
        storage = view.shape if format in _PLAIN_FORMATS else view._layout.storage_shape or view.shape
        head = _words(code, format, len(view.shape), *view.shape, len(storage), *storage)
        return head + counted(constants[view].tobytes() if view in constants else b"")

    parts, cells = [], iter(row)
    for side in (inputs, outputs):
        parts.append(_words(len(side)))
        for operand, cell in zip(side, cells, strict=False):
            parts += [_words(len(members(operand))), *(tensor(view, *cell) for view in members(operand))]
    return b"".join([*parts, _words(len(attributes)), *map(counted, attributes)])


@dataclass(frozen=True)
class _Launcher:
    kernel: CoreKernel
    tiled: _Tiled
    order: Sequence[int]  # which operand each of the kernel's parameters is

    def __call__(
        self, host: HostThread, stream: Stream, bases: Bases, operands: Sequence[Operand], workspace: int
    ) -> None:
        """The tiling data and each list follow the pointers, in the kernel's arguments."""
        given = [operands[index] for index in self.order]
        pointers = [operand._address(bases) if isinstance(operand, View) else 0 for operand in given]
        blocks = {
            at: _list_bytes(each, lambda view: view._address(bases))
            for at, each in enumerate(given)
            if isinstance(each, list)
        }
        data, placeholders = _words(*pointers, workspace, 0), []
        for index, block in {**blocks, len(given) + 1: _padded(self.tiled.data)}.items():
            placeholders.append((8 * index, len(data)))
            data += block
        launch = Launch(self.kernel, self.tiled.blocks, data, self.tiled.dynamic_ub_bytes, bool(self.tiled.batch_mode))
        submit_kernel(host, stream, launch, arguments=Arguments(data, tuple(placeholders)))


def _list_bytes(views: Sequence[View], address: Callable[[View], int]) -> bytes:
    """As ListTensorDesc reads it."""
    shapes = b"".join(_words(index << 32 | len(view.shape), *(view.shape or (1,))) for index, view in enumerate(views))
    return _words(8 + len(shapes)) + shapes + _words(*map(address, views))
