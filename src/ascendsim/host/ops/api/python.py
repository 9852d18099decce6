"""The calls behind the Python API, which passes scalars and arrays as plain values."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.api.builtins import DEFINITIONS
from ascendsim.host.ops.executors import Executor, Executors
from ascendsim.host.ops.headers import ACLNN, Status, require
from ascendsim.host.ops.objects import FORMAT_ND, Layout, Tensor, TensorList
from ascendsim.host.ops.operators import Definition, Parameter, Role, plan_call
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostThread

Planned = tuple[int, int, str, int, list[str]]  # the arguments of aclnn.Executor


class Handle(NamedTuple):
    number: int


class WholeArray(NamedTuple):
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


@python_call("aclnn.plan", ACLNN)
def plan(host: HostThread, which: str | Definition, arguments: Sequence[Any]) -> Planned:
    if isinstance(which, str):
        require(which in DEFINITIONS, f"there is no built-in operator {which}; there are {', '.join(DEFINITIONS)}")
    definition, c_types = DEFINITIONS[which] if isinstance(which, str) else (which, [""] * len(which.parameters))
    names = ", ".join(parameter.name for parameter in definition.parameters)
    require(len(arguments) == len(c_types), f"{definition.name} takes ({names}), not {len(arguments)} arguments")
    host.process.state(Executors).always_reports_leaks = True
    given = [_argument(host, *each) for each in zip(definition.parameters, c_types, arguments, strict=True)]
    return planned(plan_call(host, definition, given))


def planned(executor: Executor) -> Planned:
    steps = [step.name for step in executor.plan.steps]
    return executor.handle, executor.plan.workspace_bytes, executor.kind, executor.magic, steps


def tensor_argument(host: HostThread, parameter: Parameter, value: Any) -> Any:
    return _argument(host, parameter, "", value)


def _argument(host: HostThread, parameter: Parameter, c_type: str, value: Any) -> object:
    try:
        if value is None:
            return None
        if parameter.role is Role.ATTRIBUTE:
            return _attribute(c_type, value)
        if not parameter.is_list:
            return _tensor(host, value)
        if isinstance(value, Handle):
            return TensorList.from_handle(host, value.number)
        tensors = TensorList(host, [_tensor(host, member) for member in value])
        tensors.retire()
        return tensors
    except (TypeError, ValueError) as error:
        raise CallError(Status.PARAM_INVALID, f"{parameter.name}: {error}") from None


def _tensor(host: HostThread, value: object) -> Tensor:
    if isinstance(value, Handle):
        return Tensor.from_handle(host, value.number)
    if not isinstance(value, WholeArray):
        raise TypeError(f"expected an aclnn.Tensor or a device array, not {type(value).__name__}")
    types.code_of(value.dtype)
    tensor = Tensor(host, Layout.checked(value.dtype, value.shape, None, 0, FORMAT_ND, None), value.address)
    tensor.retire()  # only its executor knows it
    return tensor


def _attribute(c_type: str, value: Any) -> object:
    if c_type == "aclDataType":
        return value if isinstance(value, int) else types.code_of(value)
    if c_type == "aclIntArray*":
        return tuple(map(operator.index, value))
    if isinstance(value, np.generic):
        value = value.astype(types.widened(value.dtype)).item()
    if isinstance(value, list | np.ndarray) and not c_type:
        return tuple(np.asarray(value).tolist())
    if c_type and not isinstance(value, int | float | complex):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return float(value) if c_type == "double" else operator.index(value) if c_type.startswith("int") else value
