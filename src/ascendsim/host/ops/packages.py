"""An operator from a C++ package: chooses its types, runs its tiling, and adds its kernel to a plan."""

from __future__ import annotations

import struct
import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from ascendsim.executor.coverage.folder import current_folder
from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops import formats
from ascendsim.host.ops.coverage import TILING_OFFSET, watch_tiling
from ascendsim.host.ops.descriptions import Record, Row, setting, tensors_of
from ascendsim.host.ops.groups import context_addresses, group_names
from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.host_functions import Described, HostFunctions, Node, Tiling
from ascendsim.host.ops.kernel_store import KernelStore
from ascendsim.host.ops.kernels import Operand, add_kernel, members
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.launchers import PackagedLauncher
from ascendsim.host.ops.objects import Layout
from ascendsim.host.ops.operators import Parameter, Role
from ascendsim.host.ops.output_shapes import WORDS_PER_SHAPE, ShapeUpdate
from ascendsim.host.ops.plans import WORKSPACE, Buffer, View, temporary
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_memory import FIRST_PYTHON_FUNCTION
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.support.mapping import round_up

_IDENTIFYING_BYTES = 32  # an archive's header, with its checksum: another library may come to the same address
_MOST_ROWS_SHOWN = 12
_SCALAR_TYPES = ("uint64", "int64", "uint32", "int32", "uint16", "int16", "uint8", "int8", "float32", "float16")


class Caller(Enum):
    """Who launches the kernel. It decides what tiling is told of the tensors."""

    GENERATED = auto()  # a generated aclnn function: dense copies, in the OpDef's formats
    PYTHON = auto()  # dense copies, in their own formats
    L0 = auto()  # ADD_TO_LAUNCHER_LIST_AICORE: the tensors as they are


class Numbers(NamedTuple):
    """An input that came as a scalar or an array. It takes the type that the OpDef has for it."""

    values: Any


def host_view(l0: L0, layout: Layout, values: bytes) -> View:
    """Copies values from the host to the workspace. Tiling can read them."""
    buffer, count = Buffer(WORKSPACE, size=round_up(len(values), 512), values=values), len(values)
    target = View(buffer, Layout.dense(np.dtype(np.uint8), [count]))
    l0._compute("CopyToNpu", [], [target], lambda: np.frombuffer(values, np.uint8), np.asarray)
    return View(buffer, layout)


def _loaded(process: HostProcess) -> dict[tuple[int, int, int, bytes], PackagedOperator]:
    return {}


def packaged_operator(host: HostThread, definition: int, archive: int = 0, serve: int = 0) -> PackagedOperator:
    """`definition` is the address of an `Operator` of registry.h, which has the other two unless they are given."""
    if not archive:
        archive = struct.unpack("<Q", host.memory.read(definition, 8))[0]
    require(archive, "the operator's package has no kernel library", Status.INNER_OPP_KERNEL_PKG_NOT_FOUND)
    loaded = host.process.state(_loaded)
    key = (definition, archive, serve, host.memory.read(archive, _IDENTIFYING_BYTES))
    if key not in loaded:
        store = KernelStore(lambda at, size: host.memory.read(archive + at, size))  # refuses an older package
        serve = serve or struct.unpack("<Q", host.memory.read(definition + 8, 8))[0]
        loaded[key] = PackagedOperator(host, store, HostFunctions(store.record["name"], serve, definition))
        if coverage := current_folder():
            coverage.add_keys(loaded[key].name, lambda: store.keys(host.system.chip))
            if serve < FIRST_PYTHON_FUNCTION:  # a Python host plants its own probes
                (tiling,) = struct.unpack("<Q", host.memory.read(definition + TILING_OFFSET, 8))
                watch_tiling(coverage, host.process.pid, tiling, host.call_back)
    return loaded[key]


class PackagedOperator:
    def __init__(self, host: HostThread, store: KernelStore, functions: HostFunctions) -> None:
        self._store, self.functions = store, functions
        self.record, self.name = store.record, functions.name
        units = host.system.chip.units
        config: Record = next((each for each in self.record["configs"] if each["name"] in units), {})
        self.inputs, self.outputs = (tensors_of(self.record, config, side) for side in ("inputs", "outputs"))

    def add_launch(
        self,
        host: HostThread,
        l0: L0,
        caller: Caller,
        inputs: Sequence[Operand | Numbers],
        outputs: Sequence[Operand],
        attributes: Sequence[bytes],
        shapes: View | None = None,
    ) -> None:
        """There is an operand for each declared input and output. One that is updated in place is in both.

        `shapes` is the tensor of OP_OUTSHAPE.
        """
        groups = group_names(self.record, attributes)
        context_addresses(host, groups)
        row = self._choose(host, caller, [*inputs, *outputs])
        written = [view for operand in outputs for view in members(operand)]
        runs_when_empty = setting(self.record["core"], "LaunchWithZeroEleOutputTensors")
        if written and not any(view.size for view in written) and not runs_when_empty:
            return
        operands = [*(_on_device(l0, each, code) for each, (code, _) in zip(inputs, row, strict=False)), *outputs]
        records = [*self.inputs, *self.outputs]
        keeps_strides = self._keeps_strides(caller)
        tiling = self._tile(host, caller, row, operands, attributes)
        started = time.monotonic()
        kernel = self._store.kernel(host.system.chip, row, tiling.key)
        host.runtime.driver.discount(started)  # other ranks may be waiting, with a timeout, while it compiles

        update = self._shape_update(outputs, shapes)
        if update is not None:
            operands.append(update.shapes)
            records.append({"name": "of output shapes"})
            l0.abandon_cache("a kernel whose output shape is known only after it runs")

        # The kernel has a parameter for each declared input and output, so it gets an in-place tensor twice.
        firsts = [next(at for at, other in enumerate(operands) if other is operand) for operand in operands]
        distinct = list(dict.fromkeys(firsts))
        order = [distinct.index(first) for first in firsts]
        is_written = set(firsts[len(inputs) :])
        pairs = [
            (Parameter(records[at]["name"], _role(at < len(inputs), at in is_written)), operands[at]) for at in distinct
        ]
        fills = {
            order[at]: value
            for at, record in enumerate(self.outputs, len(inputs))
            if (value := _initial_value(record, row[at][0])) is not None
        }
        add_kernel(
            l0,
            self.name,
            pairs,
            tiling.workspace,
            PackagedLauncher(kernel, tiling, order, groups),
            fills,
            strided={order[at] for at, keeps in enumerate(keeps_strides) if keeps},
            details={"tiling_key": tiling.key, "blocks": tiling.blocks},
        )
        if update is not None:
            l0._steps.append(update)

    def tiling(self, host: HostThread, operands: Sequence[Operand], attributes: Sequence[bytes]) -> Tiling:
        """What a launch from Python would get. No kernel is compiled for it."""
        return self._tile(host, Caller.PYTHON, self._choose(host, Caller.PYTHON, operands), operands, attributes)

    def output_types(self, host: HostThread, inputs: Sequence[Sequence[Layout]]) -> list[int]:
        """Those of the first combination that has these inputs."""
        operands: list[Operand] = [[View(Buffer(WORKSPACE), layout) for layout in group] for group in inputs]
        row = self._choose(host, Caller.PYTHON, [*operands, *[None] * len(self.outputs)])
        return [code for code, _ in row[len(inputs) :]]

    def _keeps_strides(self, caller: Caller) -> list[bool]:
        return [caller is Caller.L0 or "IgnoreContiguous" in record for record in (*self.inputs, *self.outputs)]

    def _tile(
        self, host: HostThread, caller: Caller, row: Row, operands: Sequence[Operand], attributes: Sequence[bytes]
    ) -> Tiling:
        described = [
            [self._describe(view, caller, format, keeps) for view in members(operand)]
            for operand, (_, format), keeps in zip(operands, row, self._keeps_strides(caller), strict=True)
        ]
        count = len(self.inputs)
        return self.functions.tile(host, Node(described[:count], described[count:], attributes))

    def _describe(self, view: View, caller: Caller, format: int, keeps_strides: bool) -> Described:
        layout = view._layout
        if caller is not Caller.L0:
            is_plain = layout.format in formats.PLAIN_RANKS
            layout = layout._replace(
                format=format if caller is Caller.GENERATED else layout.format,
                storage_shape=layout.shape if is_plain else layout.stored_shape,
                original_shape=layout.shape,
                shows_strides=keeps_strides and (caller is Caller.GENERATED or not layout.is_contiguous),
            )
        return Described(layout, view._buffer.values[types.bytes_of(layout.dtype, layout.offset) :])

    def _choose(self, host: HostThread, caller: Caller, operands: Sequence[Operand | Numbers]) -> Row:
        """The first combination of types and formats that fits best."""
        is_strict = caller is Caller.GENERATED and setting(self.record, "FormatMatchMode")
        layouts = [[] if isinstance(each, Numbers) else [view._layout for view in members(each)] for each in operands]

        def fits(layout: Layout, code: int, format: int) -> bool:
            alike = not is_strict and {format, layout.format} <= formats.PLAIN_RANKS.keys()
            return types.code_of(layout.dtype) == code and (alike or formats.primary(layout.format) == format)

        def differences(row: Row) -> int:
            cells = list(zip(operands, layouts, row, strict=True))
            count = sum(isinstance(each, Numbers) and _usual_code(each) != code for each, _, (code, _) in cells)
            if caller is not Caller.GENERATED:
                count += sum(layout.format != format for _, group, (_, format) in cells for layout in group)
            return count

        rows = self._store.rows(host.system.chip)
        fitting = [
            row
            for row in rows
            if all(fits(layout, *cell) for group, cell in zip(layouts, row, strict=True) for layout in group)
        ]
        if not fitting:
            code = Status.INNER_FIND_KERNEL_ERROR if caller is Caller.L0 else Status.PARAM_INVALID
            raise CallError(code, self._no_row_fits(rows, layouts))
        return min(fitting, key=differences)

    def _no_row_fits(self, rows: Sequence[Row], layouts: Sequence[Sequence[Layout]]) -> str:
        def cell(code: int, format: int) -> str:
            name = types.name_of(types.ELEMENT_TYPES[code]) if code in types.ELEMENT_TYPES else f"type {code}"
            return name if format == formats.FORMATS["ND"] else f"{name} {formats.name_of(format)}"

        given = [at for at, group in enumerate(layouts) if group]
        names = ", ".join([*self.inputs, *self.outputs][at]["name"] for at in given)
        found = ("/".join({cell(types.code_of(each.dtype), each.format): 0 for each in layouts[at]}) for at in given)
        listed = list(dict.fromkeys(f"({', '.join(cell(*row[at]) for at in given)})" for row in rows))
        more = f" or {len(listed) - _MOST_ROWS_SHOWN} others" * (len(listed) > _MOST_ROWS_SHOWN)
        return (
            f"{self.name} takes ({names}) as {' or '.join(listed[:_MOST_ROWS_SHOWN])}{more}, not ({', '.join(found)})"
        )

    def _shape_update(self, outputs: Sequence[Operand], shapes: View | None) -> ShapeUpdate | None:
        pairs = zip(self.outputs, outputs, strict=True)
        changing = [view for record, each in pairs if "OutputShapeDependOnCompute" in record for view in members(each)]
        if not any("OutputShapeDependOnCompute" in record for record in self.outputs):
            require(shapes is None, f"{self.name} is given OP_OUTSHAPE, but has no OutputShapeDependOnCompute")
            return None
        words = WORDS_PER_SHAPE * max(len(changing), 1)
        require(shapes is None or shapes.size >= words, f"the tensor of OP_OUTSHAPE needs {words} elements")
        return ShapeUpdate(self.name, shapes or temporary(types.INT64, [words]), changing, shapes is not None)


def _role(is_input: bool, is_written: bool) -> Role:
    return Role.OUTPUT if not is_input else Role.IN_PLACE if is_written else Role.INPUT


def _usual_code(numbers: Numbers) -> int:
    dtype = np.asarray(numbers.values).dtype
    return types.code_of(types.FLOAT if dtype.kind == "f" else dtype)


def _on_device(l0: L0, operand: Operand | Numbers, code: int) -> Operand:
    if not isinstance(operand, Numbers):
        return operand
    array = np.atleast_1d(operand.values).astype(types.from_code(code))
    return host_view(l0, Layout.dense(array.dtype, array.shape), array.tobytes())


def _initial_value(record: Record, code: int) -> float | None:
    """InitValue takes a number, or numbers by type."""
    value = setting(record, "InitValue")
    if not isinstance(value, list):
        return None if value is None else int(value)
    by_type = {_SCALAR_TYPES[kind]: number for kind, number in value}
    number = by_type.get(str(types.from_code(code)), value[0][1])
    return float(number) if isinstance(number, str) else int(number)
