"""INFER_SHAPE, the ADD_TO_LAUNCHER_LIST macros, and the copies of framework_op.h."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascendsim.host.ops import formats
from ascendsim.host.ops.attributes import attribute_bytes
from ascendsim.host.ops.cpu_kernels.launch import Attribute, add_cpu_kernel, packaged_library
from ascendsim.host.ops.headers import ACLNN, Status, require
from ascendsim.host.ops.host_functions import Described, Node, pack_words
from ascendsim.host.ops.kernels import Operand
from ascendsim.host.ops.objects import Array, BoolArray, FloatArray, IntArray, Scalar, Tensor, TensorList
from ascendsim.host.ops.opdev.builder import Builder, reshaped, storage_of
from ascendsim.host.ops.opdev.wire import TypeCode, function, method
from ascendsim.host.ops.packages import Caller, PackagedOperator, packaged_operator
from ascendsim.runtime.host_calls import not_supported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import SqeType

_KINDS: dict[type, str] = {
    bool: "Bool",
    int: "Int",
    TypeCode: "Int",
    np.float32: "Float",
    float: "Double",
    str: "String",
    IntArray: "ListInt",
    FloatArray: "ListFloat",
    BoolArray: "ListBool",
}
_CPU_FIELDS: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    TypeCode: "type",
    np.float32: "real",
    str: "string",
    IntArray: "integers",
    FloatArray: "reals",
}
Group = list[Any]  # what a macro such as OP_INPUT gives: its kind, and then its arguments


@method("ADD_TO_LAUNCHER_LIST_AICORE")
def _add_kernel(builder: Builder, name: str, definition: int, *groups: Group) -> None:
    earlier, builder.lacks = builder.lacks, name
    operator = _operator(builder.host, name, definition)
    if _gather(groups, "workspaces"):
        raise not_supported(f"OP_WORKSPACE (of {name})", ACLNN)
    views: dict[Tensor, Operand] = {}  # one for a tensor that is both an input and an output

    def operand(value: Tensor | TensorList | None) -> Operand:
        if isinstance(value, TensorList):
            return [builder.view(member) for member in value.members if member is not None]
        return None if value is None else views.setdefault(value, views.get(value) or builder.view(value))

    inputs = _fitted(operator, "inputs", groups, operand, None)
    outputs = _fitted(operator, "outputs", groups, operand, None)
    attributes = [_attribute(value) for value in _gather(groups, "attributes")]
    shapes = next((builder.view(tensor) for tensor in _gather(groups, "shapes")[::2]), None)
    operator.add_launch(builder.host, builder.l0, Caller.L0, inputs, outputs, attributes, shapes)
    builder.lacks = earlier


@function("INFER_SHAPE")
def _infer_shape(host: HostThread, name: str, definition: int, *groups: Group) -> None:
    operator = _operator(host, name, definition)

    def described(value: Tensor | TensorList | None) -> list[Described]:
        storages = [(tensor.layout, storage_of(tensor)) for tensor in _tensors(value)]
        return [Described(layout, bytes(each) if isinstance(each, bytearray) else b"") for layout, each in storages]

    inputs, outputs = (_fitted(operator, side, groups, described, []) for side in ("inputs", "outputs"))
    node = Node(inputs, outputs, [_attribute(value) for value in _gather(groups, "attributes")])
    tensors = [tensor for value in _gather(groups, "outputs") for tensor in _tensors(value)]
    for tensor, shape in zip(tensors, operator.functions.infer_shapes(host, node), strict=True):
        if formats.primary(tensor.layout.format) in formats.PRIVATE:
            raise not_supported(f"INFER_SHAPE of an output in {formats.name_of(tensor.layout.format)}", ACLNN)
        message = f"the InferShape function of {name} gave the shape {list(shape)}"
        require(min(shape, default=0) >= 0, message, Status.INNER_INFERSHAPE_ERROR)
        tensor.layout = reshaped(tensor.layout, shape)


@function("ADD_TO_LAUNCHER_LIST_AICPU")
def _add_cpu_kernel(
    host: HostThread, builder: Builder, name: str, library: int, sets_shapes: bool, names: list[str], *groups: Group
) -> None:
    earlier, builder.lacks = builder.lacks, name
    if not library:
        raise not_supported(f"for these arguments {name} runs on the AI CPU, and no folder has that kernel. It", ACLNN)
    inputs = [
        None if tensor is None else builder.dense(tensor)
        for value in _gather(groups, "inputs")
        for tensor in (_tensors(value) if value is not None else [None])
    ]
    outputs = [builder.dense(tensor) for value in _gather(groups, "outputs") for tensor in _tensors(value)]
    attributes = _cpu_attributes(host, name, names, _gather(groups, "attributes"))
    add_cpu_kernel(
        builder.l0, name, packaged_library(host, name, library), inputs, outputs, attributes, sets_shapes=sets_shapes
    )
    builder.lacks = earlier


@method("ADD_TO_LAUNCHER_LIST")
def _add_other_task(builder: Builder, name: str, engine: str) -> None:
    builder.lacks = name
    raise not_supported(f"for these arguments {name} runs on {engine}. That", ACLNN)


@method("CopyToNpu")
def _copy_to_npu(builder: Builder, source: Tensor) -> Tensor:
    builder.l0._never_repeats = "CopyToNpu (host to device)"
    return _on_device(builder, source)


@method("CopyToNpuSync")
def _copy_to_npu_sync(builder: Builder, source: Tensor) -> Tensor:
    builder.l0.abandon_cache("CopyToNpuSync")
    return _on_device(builder, source)


@method("CopyNpuToNpu")
def _copy_npu_to_npu(builder: Builder, source: Tensor, destination: Tensor) -> None:
    builder.l0._never_repeats = "CopyNpuToNpu (device to device)"
    size, room = (each.layout.size * each.layout.dtype.itemsize for each in (source, destination))
    require(size <= room, f"the source has {size} bytes, and the destination {room}")
    first, second = (builder.view(each) for each in (source, destination))
    for view in (first, second):
        start = view._layout.offset * view.dtype.itemsize
        view._layout = reshaped(view._layout, [size])._replace(dtype=np.dtype(np.uint8), offset=start)
    builder.l0._compute("CopyNpuToNpu", [first], [second], np.asarray, np.asarray, SqeType.SDMA)


def _on_device(builder: Builder, source: Tensor) -> Tensor:
    require(isinstance(storage_of(source), bytearray), "the source is not on the host")
    buffer = builder.view(source)._buffer
    buffer.values = b""  # tiling cannot read a device tensor
    return builder.tensor(source.layout, buffer)


def _operator(host: HostThread, name: str, definition: int) -> PackagedOperator:
    message = f"no loaded package has the operator {name}; build it together with the operator that launches it"
    require(definition, message, Status.INNER_FIND_KERNEL_ERROR)
    return packaged_operator(host, definition)


def _gather(groups: Sequence[Group], kind: str) -> list[Any]:
    return [value for group in groups if group[0] == kind for value in group[1:]]


def _fitted(
    operator: PackagedOperator, side: str, groups: Sequence[Group], convert: Callable[[Any], Any], absent: Any
) -> list[Any]:
    """One for each declared input or output. The last ones may be left out."""
    given, count = _gather(groups, side), len(getattr(operator, side))
    require(not any(given[count:]), f"{operator.name} has {count} {side}, and is given {len(given)}")
    for value in given:
        require(isinstance(value, Tensor | TensorList | None), f"one of the {side} of {operator.name} is no tensor")
    return [*map(convert, given[:count]), *[absent] * (count - len(given))]


def _tensors(value: Tensor | TensorList | None) -> list[Tensor]:
    return [each for each in (value.members if isinstance(value, TensorList) else [value]) if each is not None]


def _attribute(value: Any) -> bytes:
    """By its C++ type, and not by the OpDef's, as in the real library."""
    if value is None:
        return pack_words(0)
    if isinstance(value, Scalar):
        return value.stored.tobytes()
    require(type(value) in _KINDS, "an attribute is not a number, a string, a scalar or an array")
    return attribute_bytes(_KINDS[type(value)], value.value if isinstance(value, Array) else value)


def _cpu_attributes(host: HostThread, operator: str, names: list[str], values: list[Any]) -> dict[str, Attribute]:
    """What the real library passes on. It loses the rest and still succeeds, so the user is told."""
    if values and len(values) != len(names):
        host.say(f"the kernel of {operator} gets no attributes: {len(names)} are named, and {len(values)} are given")
        return {}
    attributes = {}
    for name, value in zip(names, values, strict=False):
        if field := _CPU_FIELDS.get(type(value)):
            plain: Any = list(value.value) if isinstance(value, Array) else value
            attributes[name] = Attribute(**{field: plain})
        elif isinstance(value, float):
            host.say(f"the kernel of {operator} reads the attribute {name} as 0: it is a double, and must be a float")
            attributes[name] = Attribute()
        elif value is not None:
            host.say(f"the kernel of {operator} does not get the attribute {name}: the AI CPU takes none of that type")
    return attributes
