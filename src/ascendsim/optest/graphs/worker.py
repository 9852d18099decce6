"""The program that runs one graph for Session::RunGraph. It replaces the request in a file with the outputs."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ascendsim import aclnn
from ascendsim.host.ops.codegen import FORMAT_CODES
from ascendsim.host.ops.descriptions import DYNAMIC, Record, rows_of, setting
from ascendsim.host.ops.dtypes import ELEMENT_TYPES
from ascendsim.host.ops.formats import PLAIN_RANKS
from ascendsim.machine.chips import chip_named
from ascendsim.optest.cases import Tensor, members
from ascendsim.optest.comparison import Array
from ascendsim.optest.data import UnsupportedError, device_bytes, from_device, to_device, type_code, type_name
from ascendsim.optest.library import config_for
from ascendsim.optest.operator_call import OperatorCall
from ascendsim.optest.runs import append_event
from ascendsim.remote.calling import CallFailed, checked_call

Node = dict[str, Any]  # as graph_nodes.h describes it
_CONSTANTS = ("Const", "Constant", "Variable")


class GraphError(Exception):
    """The graph is wrong."""


class Value(NamedTuple):
    output: str  # its name in the node that made it
    tensor: Tensor
    array: Array


class GraphRun:
    def __init__(self, library: Path, operators: list[Record], soc: str) -> None:
        self._library, self._units = library, chip_named(soc).units
        self._records = {record["name"]: record for record in operators}
        self._values: list[list[Value]] = []  # of each node

    def run(self, graph: dict[str, Any]) -> list[Value]:
        if "AiCore" in graph["options"].get("ge.exec.exclude_engines", ""):
            raise UnsupportedError("its graph leaves out the AI Core")
        fed = _fed_tensors(graph)
        for place, node in enumerate(graph["nodes"]):
            if node["type"] == "Data" and place not in fed:
                raise GraphError(f"the Data node {node['name']} is not among the graph's inputs")
            given = fed.get(place) or (node["attributes"].get("value") if node["type"] in _CONSTANTS else None)
            self._values.append([_value(given, node)] if given else self._run_node(node))
        return [
            self._output(each["node"], index)
            for each in graph["outputs"]
            for index in each["indexes"] or range(len(self._values[each["node"]]))
        ]

    def _output(self, place: int, which: int | str) -> Value:
        if not 0 <= place < len(self._values):
            raise GraphError("the graph has a cycle")
        for index, value in enumerate(self._values[place]):
            if which in (index, value.output):
                return value
        raise GraphError(f"a node has no output {which}")

    def _run_node(self, node: Node) -> list[Value]:
        """The prototype and the OpDef list inputs, outputs and attributes in one order, maybe by other names."""
        if (record := self._records.get(node["type"])) is None:
            raise UnsupportedError(f"its graph has a node of another operator, {node['type']}")
        operator = aclnn.load(self._library, node["type"])
        checked_call("aclrtSetDevice", 0)
        groups = [[self._input(port) for port in ports if "source" in port] for ports in _ports(node, "input", record)]
        inputs = _operands([[each.tensor for each in group] for group in groups], record["inputs"])
        arrays = _operands([[each.array for each in group] for group in groups], record["inputs"])
        pairs = zip(node["attribute_names"], operator.attributes, strict=False)
        names = {own: name for own, name in pairs if own not in operator.attributes}
        given = {names.get(name, name): value for name, value in node["attributes"].items()}
        attributes = {name: value for name, value in given.items() if name in operator.attributes}
        stated = [[port["desc"] for port in ports] for ports in _ports(node, "output", record)]
        outputs = self._outputs(operator, record, inputs, arrays, attributes, stated)
        found = OperatorCall(operator, inputs, arrays, _operands(outputs, record["outputs"]), attributes, ()).run()
        named = [(name, each) for name, group in zip(node["output_names"], outputs, strict=False) for each in group]
        return [
            Value(name, tensor._replace(shape=array.shape), array)
            for (name, tensor), array in zip(named, found, strict=False)
        ]

    def _input(self, port: dict[str, Any]) -> Value:
        """A tensor with no format of its own takes the one that the input states."""
        value = self._output(port["source"], port["output"])
        if value.tensor.format != "ND" or port["desc"] is None:
            return value
        formats = {name: port["desc"][name] for name in ("format", "origin_format")}
        return value._replace(tensor=value.tensor._replace(**formats))

    def _outputs(
        self,
        operator: aclnn.LoadedOperator,
        record: Record,
        inputs: list[Any],
        arrays: list[Any],
        attributes: dict[str, Any],
        stated: list[list[Any]],
    ) -> list[list[Tensor]]:
        """Inference decides. What the example states counts where the operator has no function to infer it."""
        rows = self._fitting_rows(record, inputs)
        counts = {name: len(descs) for name, descs in zip(operator.outputs, stated, strict=True)}
        try:
            inferred = list(map(members, operator.infer(arrays, attributes, counts)))
        except aclnn.AclnnError as error:
            if "has no InferShape function" not in str(error):
                raise
            if not all(desc and min(desc["shape"], default=0) >= 0 for descs in stated for desc in descs):
                raise UnsupportedError("its graph needs an InferShape function that is not in op_host") from None
            inferred = [[aclnn.TensorSpec(tuple(desc["shape"]), desc["dtype"]) for desc in descs] for descs in stated]

        def score(row: list[tuple[int, int]]) -> int:
            cells = zip(row[len(inputs) :], stated, inferred, strict=True)
            return sum(
                2 * (desc is not None and desc["dtype"] == code) + (spec.dtype == ELEMENT_TYPES.get(code))
                for (code, _), descs, specs in cells
                for desc, spec in zip(descs, specs, strict=True)
            )

        def tensors(code: int, descs: list[Any], specs: list[Any]) -> Iterator[Tensor]:
            for desc, spec in zip(descs, specs, strict=True):
                shape, format = spec.shape, desc["format"] if desc else "ND"
                if min(shape, default=0) < 0:
                    if not desc or min(desc["shape"], default=0) < 0:
                        raise UnsupportedError("its graph has an output whose size is known only after it runs")
                    shape = tuple(desc["shape"])
                yield Tensor(shape, type_name(code), format, shape, format)

        codes = [code for code, _ in max(rows, key=score)[len(inputs) :]]
        return [list(tensors(*each)) for each in zip(codes, stated, inferred, strict=True)]

    def _fitting_rows(self, record: Record, inputs: list[Any]) -> list[list[tuple[int, int]]]:
        """With none, the graph engine would insert conversions, or use the AI CPU."""

        def fits(tensor: Tensor, code: int, format: int) -> bool:
            own = FORMAT_CODES.get(f"FORMAT_{tensor.format}")
            return type_code(tensor.dtype) == code and (own == format or {own, format} <= PLAIN_RANKS.keys())

        config = config_for(record, self._units) or {}
        rows = [
            row
            for row in rows_of(record, config)
            if all(fits(each, *cell) for operand, cell in zip(inputs, row, strict=False) for each in members(operand))
        ]
        if not rows:
            given = ", ".join(f"{each.dtype} {each.format}" for operand in inputs for each in members(operand)[:1])
            raise UnsupportedError(f"its graph gives {record['name']} ({given}), for which it has no AI Core kernel")
        return rows


def _fed_tensors(graph: dict[str, Any]) -> dict[int, Any]:
    """By the place of their Data node. Many examples give each the index 0; then the order of SetInputs counts."""
    nodes = graph["nodes"]
    places = [place for place in graph["inputs"] if nodes[place]["type"] == "Data"]
    if sorted(indexes := [nodes[place]["attributes"]["index"] for place in places]) == list(range(len(places))):
        places = [place for _, place in sorted(zip(indexes, places, strict=True))]
    if len(graph["tensors"]) < len(places):
        raise GraphError(f"RunGraph got {len(graph['tensors'])} tensors, and the graph has {len(places)} Data inputs")
    return dict(zip(places, graph["tensors"], strict=False))


def _value(given: dict[str, Any], node: Node) -> Value:
    desc, data = given["desc"], np.frombuffer(bytes.fromhex(given["data"]), np.uint8)
    if desc["placement"]:
        raise UnsupportedError("its graph has an input in device memory")
    shape, dtype = tuple(desc["shape"]), type_name(desc["dtype"])
    if min(shape, default=0) < 0 or (size := device_bytes(dtype, shape)) > data.size:
        raise GraphError(f"the tensor of {node['name']} is {dtype} of shape {shape}, and has {data.size} bytes")
    tensor = Tensor(shape, dtype, desc["format"], tuple(desc["origin_shape"]), desc["origin_format"])
    return Value("y", tensor, from_device(data[:size], dtype, shape))


def _ports(node: Node, side: str, record: Record) -> list[list[Any]]:
    """For each input or output of the OpDef."""
    names = [*node[f"{side}_names"], *[None] * len(record[f"{side}s"])][: len(record[f"{side}s"])]
    return [[port for port in node[f"{side}s"] if port["name"] == name] for name in names]


def _operands(groups: list[list[Any]], records: list[Record]) -> list[Any]:
    return [
        None if not group else group if setting(record, "ParamType") == DYNAMIC else group[0]
        for group, record in zip(groups, records, strict=True)
    ]


def _encoded(value: Value) -> bytes:
    tensor, data = value.tensor, to_device(value.array, value.tensor.dtype).tobytes()
    head = (type_code(tensor.dtype), FORMAT_CODES[f"FORMAT_{tensor.format}"], len(data), value.array.ndim)
    return " ".join(map(str, (*head, *value.array.shape))).encode() + b"\n" + data


def main(setup: str, path: str) -> int:
    library, operators, soc = json.loads(Path(setup).read_bytes())
    try:
        outputs = GraphRun(Path(library), operators, soc).run(json.loads(Path(path).read_text(errors="replace")))
    except UnsupportedError as error:
        append_event({"unsupported": str(error)})
    except (GraphError, CallFailed) as error:
        append_event({"graph_error": str(error)})
    else:
        Path(path).write_bytes(b"".join(map(_encoded, outputs)))
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
