"""The calls behind aclnn.load: a packaged operator, called by its declared inputs, outputs and attributes."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.api.python import Handle, Planned, planned, tensor_argument
from ascendsim.host.ops.attributes import attribute_bytes
from ascendsim.host.ops.descriptions import DYNAMIC, OPTIONAL, Record, attribute_kind, setting
from ascendsim.host.ops.executors import Executors
from ascendsim.host.ops.headers import ACLNN, Status, require
from ascendsim.host.ops.host_functions import Described, Node, Tiling, deterministic_level
from ascendsim.host.ops.kernels import members
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.objects import Layout, Shape
from ascendsim.host.ops.operators import Definition, Parameter, Role, plan_call
from ascendsim.host.ops.plans import WORKSPACE, Buffer, View
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostThread

if TYPE_CHECKING:
    from ascendsim.host.ops.packages import PackagedOperator

Place = tuple[int, int]  # the operator's record in its library, and the Python function that serves it


class HostArray(NamedTuple):
    """A tensor that is not on the device. It has no values if only its shape and type are known."""

    layout: Layout
    values: bytes


@python_call("aclnn.load", ACLNN)
def load(host: HostThread, place: Place) -> tuple[list[str], list[str], list[str], list[str]]:
    operator = _operator(host, place)
    read = operator.functions.value_inputs(host)
    by_value = [each for at, each in enumerate(operator.inputs) if at in read or setting(each, "ValueDepend")]
    inputs, outputs, attributes, values = (
        [each["name"] for each in records]
        for records in (operator.inputs, operator.outputs, operator.record["attributes"], by_value)
    )
    return inputs, outputs, attributes, values


@python_call("aclnn.infer", ACLNN)
def infer(
    host: HostThread, place: Place, inputs: Sequence[Any], attributes: Mapping[str, Any], counts: Mapping[str, int]
) -> list[Any]:
    operator = _operator(host, place)
    _check_count(operator, "inputs", operator.inputs, inputs)
    described = [_described(host, *each) for each in zip(operator.inputs, inputs, strict=True)]
    first_type = next((each.layout.dtype for group in described for each in group), types.FLOAT)
    outputs = [[Described(Layout.dense(first_type, ()))] * counts.get(record["name"], 1) for record in operator.outputs]
    node = Node(described, outputs, _attributes(operator, attributes))
    shapes, codes = iter(operator.functions.infer_shapes(host, node)), operator.functions.infer_types(host, node)
    if codes is None:
        declared = operator.output_types(host, [[each.layout for each in group] for group in described])
        codes = [code for code, group in zip(declared, outputs, strict=True) for _ in group]
    dtypes = map(types.from_code, codes)
    groups: list[list[tuple[Shape, types.DType]]] = [[(next(shapes), next(dtypes)) for _ in group] for group in outputs]
    return [
        group if setting(record, "ParamType") == DYNAMIC else next(iter(group), None)
        for record, group in zip(operator.outputs, groups, strict=True)
    ]


@python_call("aclnn.launch", ACLNN)
def plan(
    host: HostThread,
    place: Place,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    attributes: Mapping[str, Any],
    origin_formats: Mapping[str, int],
) -> Planned:
    operator = _operator(host, place)
    _check_count(operator, "inputs", operator.inputs, inputs)
    _check_count(operator, "outputs", operator.outputs, outputs)
    parameters, given = [], []
    for role, records, values in ((Role.INPUT, operator.inputs, inputs), (Role.OUTPUT, operator.outputs, outputs)):
        for record, value in zip(records, values, strict=True):
            is_on_host, kind = role is Role.INPUT and isinstance(value, HostArray), setting(record, "ParamType")
            parameter = Parameter(
                record["name"], Role.ATTRIBUTE if is_on_host else role, kind == DYNAMIC, kind in (OPTIONAL, DYNAMIC)
            )
            parameters.append(parameter)
            given.append(value if is_on_host else tensor_argument(host, parameter, value))
    encoded = tuple(_attributes(operator, attributes))
    formats = tuple(origin_formats.get(parameter.name) for parameter in parameters)
    identity = (operator, encoded, formats, deterministic_level(host))
    build = functools.partial(_build, operator, encoded, formats)
    definition = Definition(operator.name, tuple(parameters), build, identity, is_individual=True)
    host.process.state(Executors).always_reports_leaks = True
    return planned(plan_call(host, definition, given))


@python_call("aclnn.tile", ACLNN)
def tile(
    host: HostThread, place: Place, operands: Sequence[Sequence[HostArray]], attributes: Mapping[str, Any]
) -> Tiling:
    """Runs the tiling alone. `operands` has a list for each declared input and output."""
    operator = _operator(host, place)
    views = [[View(Buffer(WORKSPACE, values=each.values), each.layout) for each in group] for group in operands]
    return operator.tiling(host, views, _attributes(operator, attributes))


def _operator(host: HostThread, place: Place) -> PackagedOperator:
    from ascendsim.host.ops.packages import packaged_operator

    return packaged_operator(host, place[0], serve=place[1])


def _build(
    operator: PackagedOperator,
    attributes: Sequence[bytes],
    formats: Sequence[int | None],
    host: HostThread,
    l0: L0,
    *values: Any,
) -> None:
    from ascendsim.host.ops.packages import Caller, host_view

    operands = [host_view(l0, *each) if isinstance(each, HostArray) else each for each in values]
    for operand, format in zip(operands, formats, strict=True):
        for view in members(operand):
            view._layout = view._layout._replace(original_format=format)
    count = len(operator.inputs)
    operator.add_launch(host, l0, Caller.PYTHON, operands[:count], operands[count:], attributes)


def _check_count(operator: PackagedOperator, side: str, records: Sequence[Record], given: Sequence[Any]) -> None:
    names = ", ".join(record["name"] for record in records)
    require(len(given) == len(records), f"{operator.name} has {len(records)} {side} ({names}), not {len(given)}")


def _described(host: HostThread, record: Record, value: Any) -> list[Described]:
    if isinstance(value, HostArray):
        return [Described(*value)]
    if isinstance(value, list):
        return [each for member in value for each in _described(host, record, member)]
    kind = setting(record, "ParamType")
    require(value is not None or kind in (OPTIONAL, DYNAMIC), f"{record['name']} is null", Status.PARAM_NULLPTR)
    is_list = kind == DYNAMIC and isinstance(value, Handle)
    found = tensor_argument(host, Parameter(record["name"], Role.INPUT, is_list), value)
    tensors = [] if found is None else getattr(found, "members", [found])
    return [Described(each.layout._replace(original_shape=each.layout.shape)) for each in tensors]


def _attributes(operator: PackagedOperator, given: Mapping[str, Any]) -> list[bytes]:
    records = {record["name"]: record for record in operator.record["attributes"]}
    for name in given:
        require(name in records, f"{operator.name} has no attribute {name}; it has {', '.join(records) or 'none'}")
    encoded = []
    for name, record in records.items():
        kind = attribute_kind(operator.record, record)
        value = setting(record, kind) if given.get(name) is None else given[name]
        require(value is not None or setting(record, "AttrType") == OPTIONAL, f"the attribute {name} is required")
        try:
            encoded.append(attribute_bytes(kind, value))
        except (TypeError, ValueError, OverflowError):
            raise CallError(Status.PARAM_INVALID, f"the attribute {name} is of type {kind}, not {value!r}") from None
    return encoded
