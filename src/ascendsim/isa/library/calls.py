"""Declares a library call in all its forms, and builds its instruction."""

from __future__ import annotations

import inspect
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ascendsim.isa.basic.vector.masks import BLOCK_BYTES
from ascendsim.isa.basic.vector.operands import undefined_elements
from ascendsim.isa.declare import Types, instruction
from ascendsim.isa.dtypes import DataType, bfloat16, float16
from ascendsim.isa.numbers.halves import Array, widen
from ascendsim.isa.positions import BUFFER_OF
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId
from ascendsim.machine.regions import POISON, Region, any_overlap
from ascendsim.support.signatures import parse_signature

TEMPORARY_BYTES = 256  # what the size calls in tiling/library_tiling.h ask for
TMP = "<|, uint8_t@ tempBuffer|>"
REUSE = "bool isReuseSource = false"
# These choose between ways to the same result.
_HINTS = {"isReuseSource", "reuseSource", "isBasicBlock", "basicBlock", "isReuseMask", "algorithm", "reduceDim"}
_HINTS |= {"highPrecision", "highPerformance", "taylorExpandLevel", "unusedTiling"}
_OPTIONAL = re.compile(r"<\|(.*?)\|>")
_Function = Callable[..., Instruction | None]


def library_call(prototype: str, python: str, types: Types) -> Callable[[_Function], _Function]:
    """In the prototype, `T@ x` is a LocalTensor<T>, and C++ has a form with and without each `<|part|>`.

    Python has the one form that the function has. It need not take `temp_buffer`.
    """
    prototype = re.sub(r"(\w+)@", r"const LocalTensor<\1>&", prototype)
    parts = _OPTIONAL.split(prototype)

    def declare(function: _Function) -> _Function:
        for kept in itertools.product((True, False), repeat=len(parts) // 2):
            form = "".join(part for index, part in enumerate(parts) if index % 2 == 0 or kept[index // 2])
            _declare_form(form, function, types, python if all(kept) else ())
        return function

    return declare


def _declare_form(form: str, function: _Function, types: Types, python: str | tuple[()]) -> None:
    signature = parse_signature(form)
    present = {each.python_name for each in (*signature.template, *signature.parameters)}
    core, *own = inspect.signature(function).parameters.values()
    parameters = [each for each in own if each.name in present]
    if "temp_buffer" in present and all(each.name != "temp_buffer" for each in own):
        parameters.append(inspect.Parameter("temp_buffer", core.kind, default=None))

    def call(core: Core, *values: Any) -> Instruction | None:
        named = {each.name: value for each, value in zip(parameters, values, strict=True)}
        temporary = named.pop("temp_buffer", None)
        work = function(core, **named)
        return work if work is None or temporary is None else _clobbering(core, work, temporary)

    call.__signature__ = inspect.Signature([core, *parameters])  # type: ignore[attr-defined]
    instruction(form, group="library", python=python, on=CoreKind.VECTOR, types=types, hints=_HINTS)(call)


def _clobbering(core: Core, work: Instruction, temporary: LocalTensor) -> Instruction:
    """The call also leaves the start of its temporary buffer undefined."""
    size = min(temporary.capacity or 0, TEMPORARY_BYTES) if temporary.position in BUFFER_OF else 0
    if size <= 0:
        return work
    region, run, spread = temporary.region(core, size, write=True), work.run, work.spread
    if run is None or any_overlap([region], [*work.reads, *work.writes]):
        return work

    def spoil(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        others = spread(undefined) if spread else [np.zeros(each.size, np.bool_) for each in work.writes]
        return [*others, np.ones(size, np.bool_)]

    def run_and_spoil() -> None:
        run()
        region.load().fill(POISON)

    return replace(work, writes=[*work.writes, region], run=run_and_spoil, spread=spoil, leaves_undefined=True)


class Matrix(NamedTuple):
    region: Region
    dtype: DataType
    rows: int
    columns: int
    repeats: bool = False  # a row holds one value, over and over

    def load(self) -> Array:
        values = self.region.load(self.dtype.numpy)
        if self.dtype in (float16, bfloat16):
            values = widen(values) if self.dtype is float16 else values.astype(np.float32)
        return values.reshape(self.rows, self.columns)

    def store(self, values: Array) -> None:
        """A narrower result is padded with zeros."""
        whole = np.zeros((self.rows, self.columns), self.dtype.numpy)
        values = np.reshape(values, (self.rows, -1))
        whole[:, : self.columns if self.repeats else values.shape[1]] = values
        self.region.store(whole)


def reading(core: Core, tensor: LocalTensor, rows: int, columns: int, pitch: int | None = None) -> Matrix:
    """The first `columns` of rows that are `pitch` elements apart."""
    if pitch is not None and columns > pitch:
        raise Fault(Kind.INVALID_ARGUMENT, f"{columns} valid elements in rows of {pitch}")
    size = tensor.dtype.itemsize
    return Matrix(tensor.region(core, columns * size, (rows, (pitch or columns) * size)), tensor.dtype, rows, columns)


def writing(core: Core, tensor: LocalTensor, rows: int, columns: int) -> Matrix:
    return Matrix(tensor.elements(core, rows * columns, write=True), tensor.dtype, rows, columns)


def per_block(dtype: DataType) -> int:
    return BLOCK_BYTES // dtype.itemsize


def whole_blocks(count: int, dtype: DataType) -> int:
    return count + -count % per_block(dtype)


def size_of(tensor: LocalTensor) -> int:
    if tensor.capacity is None:
        raise Fault(Kind.INVALID_ARGUMENT, "a call with no count, on a tensor that has no size")
    return tensor.capacity // tensor.dtype.itemsize


def computed(
    name: str, reads: Sequence[Matrix], writes: Sequence[Matrix], formula: Callable[..., Any], *, by_row: bool = True
) -> Instruction | None:
    """`formula` gives each write from each read, with halves as float32.

    With `by_row`, a row of a result is undefined if that row of a source has undefined bytes in every column: part
    of a row may be padding that does not reach the results in use.
    """
    if not all(each.region.size for each in (*reads, *writes)):
        return None

    def run() -> None:
        results = formula(*(each.load() for each in reads))
        for write, result in zip(writes, [np.array(each) for each in results], strict=True):
            write.store(result)

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        rows = np.zeros(writes[0].rows, np.bool_)
        for mask, read in zip(undefined, reads, strict=True):
            if read.rows == len(rows):
                rows |= undefined_elements(mask, read.dtype.itemsize).reshape(read.rows, -1).all(axis=1)
        return [np.repeat(rows, each.region.size // len(rows)) for each in writes]

    regions = [each.region for each in reads], [each.region for each in writes]
    return Instruction(name, *regions, run, PipeId.V, spread if by_row and reads else None)
