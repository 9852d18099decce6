"""Reads case files: the CSV format of the vendor's ops-test-kit, for kernels."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.machine.chips import Chip
from ascendsim.optest.cells import literal

_ALIASES = {"fp16": "float16", "fp32": "float32", "float": "float32", "fp64": "float64", "double": "float64"}
_ALIASES |= {"bf16": "bfloat16", "half": "float16", "c32": "complex32", "c64": "complex64", "c128": "complex128"}
# Each would change the result, so a case that fills one is skipped.
_UNSUPPORTED = ("api_name", "manual_input_binaries", "manual_golden_binaries", "manual_xpu_binaries", "stc_inputs")
_EMPTY = ("", "()", "[]", "{}", "None")
_HEADING = re.compile(r"^.*\b(?:op|api)[_ ]name\b.*", re.MULTILINE | re.IGNORECASE)
_LARGEST_FILE = 64 << 20
_MOST_DIMENSIONS, _ELEMENT_BITS = 32, 56  # NumPy can describe such an array in any type

Shape = tuple[int, ...]


class Tensor(NamedTuple):
    shape: Shape | None  # None for an output whose shape InferShape gives
    dtype: str
    format: str = "ND"
    origin_shape: Shape | None = None
    origin_format: str = "ND"
    values: tuple[Any, ...] = ()  # the lowest, the highest, and then some that must appear


Operand = Tensor | list[Tensor] | None


def members(operand: Any) -> list[Any]:
    """Of one tensor, a list of them, or None."""
    return [] if operand is None else operand if isinstance(operand, list) else [operand]


def flat(operands: Iterable[Any]) -> list[Any]:
    return [member for operand in operands for member in members(operand)]


def fields_of(operands: Iterable[Operand], field: str) -> list[Any]:
    """One field of each tensor, nested as in a column of the file."""
    return [
        tuple(getattr(each, field) for each in operand) if isinstance(operand, list) else getattr(operand, field, None)
        for operand in operands
    ]


class CaseError(Exception):
    """The case does not fit the operator, or its plug-in failed."""


@dataclass
class Case:
    name: str
    operator: str = ""
    inputs: list[Operand] = field(default_factory=list)
    outputs: list[Operand] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    in_place: tuple[int | None, ...] = ()  # for each output tensor, the input tensor whose memory it is
    computed_shapes: tuple[int, ...] = ()  # outputs that may turn out smaller
    tolerances: tuple[Any, ...] = ()  # (rtol, ptol) for each output tensor, or none
    absolute: tuple[float | None, ...] = ()  # likewise
    is_strict: bool = False  # one value that is undefined or far off fails it
    cores: int | None = None  # the AI Cores that tiling may use
    skipped: str = ""  # why
    error: str = ""  # what is wrong with its row

    @property
    def elements(self) -> int:
        """Of its largest operand."""
        operands = (*self.inputs, *self.outputs)
        return max((sum(math.prod(each.shape or ()) for each in members(one)) for one in operands), default=0)


class _BadCellError(ValueError):
    pass


def find_heading(text: str) -> tuple[int, str] | None:
    """Where the line with the headings starts, and its delimiter."""
    heading = _HEADING.search(text)
    return (heading.start(), max(",;\t", key=heading[0].count)) if heading else None


def column_name(heading: str) -> str:
    return heading.strip().lower().replace(" ", "_")


def read_cases(path: Path, chip: Chip) -> list[Case]:
    """A row that can't be read is a case with an `error`. Lines above the headings are ignored."""
    csv.field_size_limit(_LARGEST_FILE)
    cases, names = [], set()
    try:
        if path.stat().st_size > _LARGEST_FILE:
            return [Case("file", error=f"{path} is larger than {_LARGEST_FILE >> 20} MiB; split it")]
        text = path.read_text("utf-8-sig", errors="replace")
        if not (heading := find_heading(text)):
            return [Case("file", skipped=f"{path.name} has no column op_name")]
        start, delimiter = heading
        reader = csv.reader(io.StringIO(text[start:]), delimiter=delimiter, skipinitialspace=True)
        columns = list(map(column_name, next(reader)))
        for number, cells in enumerate(reader, text.count("\n", 0, start) + 2):
            if not any(cell.strip() for cell in cells) or cells[0].startswith("```"):  # pasted from Markdown
                continue
            row = dict(zip(columns, map(str.strip, cells), strict=False))
            name = row.get("testcase_name") or f"row_{number}"
            name += f"_row_{number}" * (name in names)
            names.add(name)
            try:
                if any(cell.strip() for cell in cells[len(columns) :]):
                    raise _BadCellError(f"{len(columns) + 1}: it has no heading; put quotes around a cell with commas")
                cases.append(_Row(row).case(name, chip))
            except _BadCellError as error:
                cases.append(Case(name, error=f"{path}, row {number}, column {error}"))
    except (OSError, csv.Error) as error:
        cases.append(Case("file", error=f"can't read {path}: {error}"))
    return cases


class _Row:
    def __init__(self, cells: dict[str, str]) -> None:
        self._cells = cells

    def case(self, name: str, chip: Chip) -> Case:
        if reason := self._reason_to_skip(chip):
            return Case(name, skipped=reason)
        for column in ("op_name", "input_shapes", "output_dtypes"):
            if not self._cells.get(column):
                raise _BadCellError(f"{column}: it is missing or empty")
        inputs, outputs = self._operands("input"), self._operands("output")
        return Case(
            name,
            self._cells["op_name"],
            inputs,
            outputs,
            self._read("attributes", _dictionary) or {},
            self._read("output_inplace_indexes", _indexes) or (),
            self._read("output_shape_unknown_indexes", _indexes) or (),
            _for_each_tensor(self._read("precision_tolerances", _ranges), outputs),
            _for_each_tensor(self._read("absolute_precision", _limits), outputs),
            bool(self._read("strict_compare", bool)),
            self._read("core_limit", lambda value: _core_limit(value, chip)),
        )

    def _reason_to_skip(self, chip: Chip) -> str:
        if self._read("is_enabled", bool) is False:
            return "is_enabled is false"
        series = [each.lower() for each in self._read("soc_series", lambda value: _leaves(value, str)) or ()]
        own = {chip.name.lower(), chip.family.lower(), *chip.units}
        wanted = {each for each in series if not each.startswith("-")}
        if (wanted and not wanted & own) or any(f"-{each}" in series for each in own):
            return f"soc_series leaves out {chip.family}"
        filled = [column for column in _UNSUPPORTED if self._cells.get(column, "") not in _EMPTY]
        return f"the column {filled[0]} is not supported" if filled else ""

    def _read(self, column: str, convert: Callable[[Any], Any]) -> Any:
        if not (text := self._cells.get(column, "")):
            return None
        try:
            value = literal(text)
            return None if value is None else convert(value)
        except (ValueError, TypeError, OverflowError) as error:
            shown = text if len(text) <= 60 else f"{text[:57]}..."
            raise _BadCellError(f"{column}: {error}: {shown}") from None

    def _operands(self, side: str) -> list[Operand]:
        dtypes = self._read(f"{side}_dtypes", _names) or ()
        # The name of a rule, such as ELEWISE, or nothing, leaves the shapes to InferShape.
        inferred = side == "output" and (self._cells.get("output_shapes") or "None").strip("'\"").isidentifier()
        shapes = [()] * len(dtypes) if inferred else self._read(f"{side}_shapes", _shapes) or []
        origins = None if inferred else self._read(f"{side}_ori_shapes", _shapes)
        formats, origin_formats = (self._read(f"{side}_{name}formats", _names) for name in ("", "ori_"))
        ranges = self._read("input_data_ranges", _ranges) if side == "input" else None
        columns = (dtypes, formats or origin_formats, origins or shapes, origin_formats or formats, ranges)
        counts = [len(members(shape)) if isinstance(shape, list) else 1 for shape in shapes]

        def tensor(index: int, member: int, shape: Shape) -> Tensor:
            dtype, format, origin, origin_format, values = (_pick(each, counts, index, member) for each in columns)
            if dtype is None:
                raise _BadCellError(f"{side}_dtypes: {side} {index} has a shape, and no type")
            dtype = _ALIASES.get(dtype.lower(), dtype.lower())
            if inferred:
                return Tensor(None, dtype, format or "ND", None, origin_format or "ND")
            return Tensor(shape, dtype, format or "ND", origin, origin_format or "ND", values or ())

        def operand(index: int, shape: Shape | list[Shape] | None) -> Operand:
            if isinstance(shape, list):
                return [tensor(index, member, each) for member, each in enumerate(shape)]
            return None if shape is None else tensor(index, 0, shape)

        return [operand(index, shape) for index, shape in enumerate(shapes)]


def _pick(column: Sequence[Any] | None, counts: list[int], index: int, member: int) -> Any:
    """A column has an entry for each operand, or for each tensor. Its last entry stands for those that it lacks."""
    if not column:
        return None
    if len(column) == sum(counts) != len(counts):
        index, member = sum(counts[:index]) + member, 0
    entry = column[min(index, len(column) - 1)]
    return (entry or [None])[min(member, len(entry) - 1)] if isinstance(entry, list) else entry


def _for_each_tensor(column: Sequence[Any] | None, operands: list[Operand]) -> tuple[Any, ...]:
    counts = [len(each) if isinstance(each, list) else 1 for each in operands]
    places = [(index, member) for index, each in enumerate(operands) for member in range(len(members(each)))]
    return tuple(_pick(column, counts, *place) for place in places) if column else ()


def _sequence(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, tuple | list):
        raise TypeError("it must be a tuple")
    return tuple(value)


def _leaves(value: Any, kind: Any) -> tuple[Any, ...]:
    items = tuple(value) if isinstance(value, tuple | list) else (value,)
    if not all(isinstance(item, kind) for item in items):
        raise TypeError("an item has the wrong type")
    return items


def _nested(value: Any, leaf: Callable[[Any], Any], is_list: Callable[[Any], bool]) -> Iterator[Any]:
    """An entry for each operand. That of a tensor list is a Python list."""
    for entry in _sequence(value):
        yield None if entry is None else list(map(leaf, entry)) if is_list(entry) else leaf(entry)


def _holds_tuples(entry: Any) -> bool:
    return isinstance(entry, tuple | list) and any(isinstance(item, tuple | list) for item in entry)


def _shape(entry: Any) -> Shape:
    if not isinstance(entry, tuple | list) or not all(type(size) is int and size >= 0 for size in entry):
        raise ValueError(f"{entry!r:.60} is not a shape")
    if len(entry) > _MOST_DIMENSIONS:
        raise ValueError(f"a shape has more than {_MOST_DIMENSIONS} dimensions")
    if math.prod(filter(None, entry)) > 1 << _ELEMENT_BITS:
        raise ValueError(f"a shape has more than 2**{_ELEMENT_BITS} elements")
    return tuple(entry)


def _shapes(value: Any) -> list[Any]:
    is_single = any(isinstance(item, int) for item in _sequence(value))
    return list(_nested((value,) if is_single else value, _shape, _holds_tuples))


def _names(value: Any) -> list[Any]:
    listed = (value,) if isinstance(value, str) else value
    return list(_nested(listed, lambda name: _leaves(name, str | None)[0], lambda entry: not isinstance(entry, str)))


def _ranges(value: Any) -> list[Any]:
    """Also reads pairs of tolerances. A tuple of numbers by itself is for every operand."""
    is_single = not _holds_tuples(value) and any(item is not None for item in _sequence(value))
    return list(_nested((value,) if is_single else value, _numbers, _holds_tuples))


def _number(item: Any) -> Any:
    """It may be None, or text such as 'inf'."""
    if not isinstance(item, str | int | float | None):
        raise TypeError(f"{item!r:.60} is not a number")
    as_float = None if item is None else float(item)  # which refuses an integer that no type holds
    return as_float if isinstance(item, str) else item


def _numbers(entry: Any) -> tuple[Any, ...]:
    return tuple(map(_number, _sequence(entry or ())))


def _limits(value: Any) -> list[Any]:
    listed = value if isinstance(value, tuple | list) else (value,)
    return list(_nested(listed, _number, lambda entry: isinstance(entry, tuple | list)))


def _indexes(value: Any) -> tuple[int | None, ...]:
    return _leaves(value, int | None)


def _core_limit(value: Any, chip: Chip) -> int | None:
    if type(value) is not int or value < 1:
        raise ValueError("it must be a whole number, from 1")
    return value if value < chip.cube_cores else None


def _dictionary(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict) and value != ():
        raise TypeError("it must be a dictionary")
    if not all(isinstance(name, str) for name in value):
        raise TypeError("a name needs quotes")
    return dict(value)
