"""Phase 1 of the aclnn function that is generated for a packaged operator."""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence
from typing import Any

from ascendsim.host.ops.attributes import attribute_bytes
from ascendsim.host.ops.descriptions import Argument, arguments_of
from ascendsim.host.ops.executors import Executor
from ascendsim.host.ops.host_functions import deterministic_level
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.objects import BoolArray, FloatArray, IntArray, Scalar, ScalarList, Tensor, TensorList
from ascendsim.host.ops.operators import Definition, Parameter, Role, plan_call
from ascendsim.host.ops.packages import Caller, Numbers, PackagedOperator
from ascendsim.runtime.hosts import HostThread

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


def plan_generated(host: HostThread, operator: PackagedOperator, all_tensors: bool, words: Sequence[int]) -> Executor:
    form = _form(operator, all_tensors)
    build, identity = functools.partial(_build, operator, form), (operator, all_tensors, deterministic_level(host))
    definition = Definition(operator.name, tuple(map(_parameter, form)), build, identity, is_individual=True)
    return plan_call(host, definition, [_decode(host, each, word) for each, word in zip(form, words, strict=True)])


@functools.lru_cache(maxsize=1024)
def _form(operator: PackagedOperator, all_tensors: bool) -> list[Argument]:
    return arguments_of(operator.record, all_tensors=all_tensors)


def _build(operator: PackagedOperator, form: Sequence[Argument], host: HostThread, l0: L0, *values: Any) -> None:
    inputs: list[Any] = [None] * len(operator.inputs)
    outputs: list[Any] = [None] * len(operator.outputs)
    attributes = []
    for argument, value in zip(form, values, strict=True):
        if argument.input is not None:
            inputs[argument.input] = value if value is None or argument.kind.startswith("Tensor") else Numbers(value)
        if argument.output is not None:
            outputs[argument.output] = value
        if argument.input is argument.output is None:
            attributes.append(attribute_bytes(argument.kind, value))
    operator.add_launch(host, l0, Caller.GENERATED, inputs, outputs, attributes)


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
