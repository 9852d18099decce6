"""Turns an operator's own case into a template: the same case, with its sizes and types left open."""

import itertools
import math
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ascendsim.host.ops.codegen import FORMAT_CODES
from ascendsim.host.ops.descriptions import Record, Row
from ascendsim.optest.cases import Case, Operand, Shape, Tensor, members
from ascendsim.optest.data import UnsupportedError, is_integer, numpy_type, type_name

Sizes = tuple[int, ...]  # one for each variable
Types = tuple[str | None, ...]  # one for each declared input and output; None where the case leaves it out

_INDICES = re.compile(r"ind(ex|ices)|idx|ids?$|target|label|segment", re.IGNORECASE)
_NOT_SIZES = re.compile(r"ax[ie]s|dims?$|perm|type|mode|stride|pad|dilation|seed", re.IGNORECASE)
_LEAST_SCALAR_SIZE = 8  # a smaller attribute equals a dimension too often by chance
_WILDEST_VALUE = 1e4


class Point(NamedTuple):
    template: "Template"
    sizes: Sizes
    types: Types

    @property
    def elements(self) -> int:
        """Of its largest input, or of the largest output whose shape follows the inputs'."""
        return max((math.prod(_filled(dims, self.sizes)) for dims in self.template.pattern), default=1)

    def resized(self, variable: int, size: int) -> "Point":
        return self._replace(sizes=(*self.sizes[:variable], max(size, 1), *self.sizes[variable + 1 :]))


# A dimension is a constant, or the product of the variables with these numbers.
Dimension = int | tuple[int, ...]
Dimensions = tuple[Dimension, ...]


class Template:
    """Dimensions of equal size share a variable. `case` has one operand for each declared input and output."""

    def __init__(self, case: Case, record: Record, value_inputs: Collection[str], rows: Sequence[Row]) -> None:
        self.case = case
        self._names = [each["name"] for each in record["inputs"]]
        self._fixed = {name for name in self._names if name in value_inputs or name in case.attributes}
        free = [each for name, one in self._inputs() if name not in self._fixed for each in members(one)]
        sizes = {size for tensor in free for size in tensor.shape or () if size > 1}
        sizes |= {size for size in self._sizes_in_attributes() if size > 1}
        # A layout such as NZ ties its dimensions together in ways that are not known here.
        for tensor in (each for operand in (*case.inputs, *case.outputs) for each in members(operand)):
            sizes -= set(tensor.shape or ()) ^ set(tensor.origin_shape or tensor.shape or ())
        self._variable_of = {size: number for number, size in enumerate(sorted(sizes))}
        self._shape_of_all = free[0].shape if len({tensor.shape for tensor in free}) == 1 else None
        ones = [axis for axis, size in enumerate(self._shape_of_all or ()) if size == 1]
        is_plain = all(tensor.shape == (tensor.origin_shape or tensor.shape) for tensor in free)
        self._variable_at = dict(zip(ones if is_plain else (), range(len(sizes), len(sizes) + len(ones)), strict=False))
        self.sizes: Sizes = (*sorted(sizes), *[1] * len(self._variable_at))
        inputs = [self._dimensions(tensor.shape or ()) for tensor in free]
        self._products = _products(inputs, self.sizes)
        outputs = [self._dimensions(each.shape or (), is_output=True) for one in case.outputs for each in members(one)]
        self.pattern = (*inputs, *outputs)
        self.explains_outputs = all(size in (0, 1) for dims in outputs for size in dims if isinstance(size, int))
        self.types: Types = tuple(each[0].dtype if (each := members(one)) else None for one in self._operands())
        self.all_types = list(dict.fromkeys([self.types, *self._other_types(rows)]))

    @property
    def structure(self) -> str:
        """Equal for templates that give the same cases, but for their data."""
        case = self.make(tuple(range(101, 101 + len(self.sizes))), self.types)
        return repr((self.pattern, self.types, case.attributes, [len(members(each)) for each in self._operands()]))

    def make(self, sizes: Sizes, types: Types) -> Case:
        """Its name, and with that its random data, depends only on what it is."""

        def input_tensor(name: str, dtype: str, tensor: Tensor) -> Tensor:
            if name in self._fixed:
                return tensor
            values = self._index_range(tensor.values, sizes) if _INDICES.search(name) else tensor.values
            return self._resized(tensor, sizes)._replace(dtype=dtype, values=_tamed(values, dtype))

        def output_tensor(dtype: str, tensor: Tensor) -> Tensor:
            return self._resized(tensor, sizes, is_output=True)._replace(dtype=dtype)

        pairs = zip(self._inputs(), types, strict=False)
        inputs = [_each(operand, partial(input_tensor, name, dtype or "")) for (name, operand), dtype in pairs]
        outputs = [
            _each(operand, partial(output_tensor, dtype or ""))
            for operand, dtype in zip(self.case.outputs, types[len(inputs) :], strict=True)
        ]
        attributes = {name: self._attribute(name, value, sizes) for name, value in self.case.attributes.items()}
        tensors = [tensor for operand in inputs for tensor in members(operand)]
        tensors = tensors or [tensor for operand in outputs for tensor in members(operand)] or [Tensor((), "")]
        largest = max(tensors, key=lambda tensor: math.prod(tensor.shape or ()))
        shape = "x".join(map(str, largest.shape or (1,)))
        name = f"sweep_{shape}_{largest.dtype}_{zlib.crc32(repr((inputs, types, attributes)).encode()):08x}"
        return replace(self.case, name=name, inputs=inputs, outputs=outputs, attributes=attributes, is_strict=True)

    def _inputs(self) -> Iterator[tuple[str, Operand]]:
        return zip(self._names, self.case.inputs, strict=True)

    def _operands(self) -> list[Operand]:
        return [*self.case.inputs, *self.case.outputs]

    def _sizes_in_attributes(self) -> Iterator[int]:
        """An operator such as Fill or BroadcastTo is given the shape of its output."""
        shapes = [tensor.shape for operand in self.case.outputs for tensor in members(operand)]
        for name, value in self.case.attributes.items():
            if _NOT_SIZES.search(name):
                continue
            if isinstance(value, list | tuple) and tuple(value) in shapes:
                yield from value
            elif type(value) is int and value >= _LEAST_SCALAR_SIZE and any(value in (each or ()) for each in shapes):
                yield value

    def _dimensions(self, shape: Shape, *, is_output: bool = False) -> Dimensions:
        def dimension(axis: int, size: int) -> Dimension:
            if size in self._variable_of:
                return (self._variable_of[size],)
            if shape == self._shape_of_all and axis in self._variable_at:
                return (self._variable_at[axis],)
            return self._products.get(size, size) if is_output else size

        return tuple(map(dimension, range(len(shape)), shape))

    def _resized(self, tensor: Tensor, sizes: Sizes, *, is_output: bool = False) -> Tensor:
        shape, origin = (
            each and _filled(self._dimensions(each, is_output=is_output), sizes)
            for each in (tensor.shape, tensor.origin_shape)
        )
        return tensor._replace(shape=shape, origin_shape=origin)

    def _attribute(self, name: str, value: Any, sizes: Sizes) -> Any:
        """One that repeats dimensions follows them."""
        if _NOT_SIZES.search(name):
            return value
        if type(value) is int and value >= _LEAST_SCALAR_SIZE and value in self._variable_of:
            return sizes[self._variable_of[value]]
        shapes = [tensor.shape or () for operand in self._operands() for tensor in members(operand)]
        if isinstance(value, list | tuple) and value and any(tuple(value) == each[-len(value) :] for each in shapes):
            return list(_filled(self._dimensions(tuple(map(int, value)), is_output=True), sizes))
        return value

    def _index_range(self, values: tuple[Any, ...], sizes: Sizes) -> tuple[Any, ...]:
        """Indices stay below every dimension that they were below."""
        if len(values) < 2 or not all(isinstance(end, int | float) for end in values[:2]):
            return values
        low, high = values[:2]
        limits = [(old, new) for old, new in zip(self.sizes, sizes, strict=True) if old > high]
        if not limits:
            return values
        highest = min(new - 1 if old == high + 1 else min(high, new - 1) for old, new in limits)
        return max(min(low, highest), -highest - 1), highest

    def _other_types(self, rows: Sequence[Row]) -> Iterator[Types]:
        """The OpDef's other combinations, where they have the case's formats and suit its data."""
        operands, count = self._operands(), len(self._names)
        is_stated = any("type" in name.lower() for name in self.case.attributes)
        kept = [name in self._fixed for name in self._names] + [is_stated] * (len(operands) - count)
        formats = [FORMAT_CODES.get(f"FORMAT_{each[0].format}") if (each := members(one)) else None for one in operands]
        plain = FORMAT_CODES["FORMAT_ND"]
        for row in rows:
            with suppress(UnsupportedError):
                types = tuple(old and type_name(code) for old, (code, _) in zip(self.types, row, strict=True))
                cells = [cell for cell in zip(self.types, types, kept, formats, row, strict=True) if cell[0]]
                if all(
                    (new == old if keeps else _is_alike(old or "", new or "")) and format in (own, plain)
                    for old, new, keeps, own, (_, format) in cells
                ):
                    yield types


def distinct(templates: Iterable[Template]) -> list[Template]:
    """Of those with one structure, the one whose data varies most stays."""
    ordered = sorted(templates, key=lambda template: _dull_inputs(template.case))
    first: dict[str, Template] = {}
    for template in ordered:
        first.setdefault(template.structure, template)
    varied = [template for template in first.values() if template.sizes and _has_elements(template.case)]
    return varied or list(first.values())


def _has_elements(case: Case) -> bool:
    return not any(0 in (tensor.shape or ()) for operand in case.inputs for tensor in members(operand))


def _dull_inputs(case: Case) -> int:
    ranges = [tensor.values for operand in case.inputs for tensor in members(operand)]
    return sum(len(set(each[:2]) - {None}) == 1 or _tamed(each, "float32") != each for each in ranges)


def _tamed(values: tuple[Any, ...], dtype: str) -> tuple[Any, ...]:
    """A sweep looks for faults of shape. Infinities and huge numbers would hide them among faults of rounding."""
    ends = values[:2]
    if len(ends) < 2 or None in ends or is_integer(numpy_type(dtype)):
        return ends
    if all(abs(end) <= _WILDEST_VALUE for end in ends):
        return ends
    return (0.5, 2) if ends[0] >= 0 else (-2, -0.5) if ends[1] <= 0 else (-2, 2)


def _is_alike(old: str, new: str) -> bool:
    """A range that was chosen for one kind of number may be outside the domain for another."""

    def kind(name: str) -> object:
        dtype = numpy_type(name)
        return dtype.kind if is_integer(dtype) or dtype.kind == "c" else dtype.itemsize > 1

    return kind(old) == kind(new)


def _products(inputs: Sequence[Dimensions], sizes: Sizes) -> dict[int, Dimension]:
    """The sizes that an output gets by joining neighbouring axes of an input."""
    runs = (dims[start:end] for dims in inputs for end in range(len(dims) + 1) for start in range(end - 1))
    varying = [
        [each for each in run if isinstance(each, tuple)]
        for run in runs
        if all(each == 1 or isinstance(each, tuple) for each in run)
    ]
    joined = [tuple(itertools.chain.from_iterable(run)) for run in varying]
    products: dict[int, Dimension] = {math.prod(sizes[each] for each in run): run for run in joined}
    return {size: run for size, run in products.items() if size > 1}


def _filled(dimensions: Dimensions, sizes: Sizes) -> Shape:
    return tuple(each if isinstance(each, int) else math.prod(sizes[at] for at in each) for each in dimensions)


def _each(operand: Operand, change: Callable[[Tensor], Tensor]) -> Operand:
    return list(map(change, operand)) if isinstance(operand, list) else operand and change(operand)
