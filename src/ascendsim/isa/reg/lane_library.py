"""Builds the lane library from its sources and the table of operations."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ascendsim.isa import dtypes
from ascendsim.isa.dtypes import BY_CODE, DataType
from ascendsim.isa.numbers.conversions import FORMATS
from ascendsim.isa.numbers.formats import decode
from ascendsim.isa.reg import table
from ascendsim.isa.reg.table import Formula
from ascendsim.support.compilers import as_one_unit, build_shared_library
from ascendsim.support.prebuilt import processor_flags

_FLAGS = "-fvisibility=hidden -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math"
_COMPUTED_AS = dict.fromkeys(table.FLOATS, "float") | dict.fromkeys(table.COMPLEX, "Complex")


def lane_library() -> Path:
    folder = Path(__file__).with_name("lanes")
    generated = {"tables.h": _tables(), "lanes.cpp": as_one_unit(folder), "formulas.cpp": _formulas(folder)}
    flags = [*_FLAGS.split(), *processor_flags()]
    return build_shared_library("libascendsim_lanes.so", [], generated=generated, flags=flags)


def entry_points() -> tuple[int, ...]:
    """The addresses of `run` and `noteScalar` of lanes/register_link.h."""
    library = ctypes.CDLL(str(lane_library()))
    functions = library.ascendsim_lanes_run, library.ascendsim_lanes_scalar
    return tuple(ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions)


def _tables() -> str:
    types = list(BY_CODE.values())

    def chosen(test: Callable[[DataType], bool]) -> int:
        return sum(test(dtype) << dtype.code for dtype in types)

    accumulating = sum(_accumulates(each) << i for i, each in enumerate(table.FORMULAS))
    names = ("k" + "".join(word.capitalize() for word in dtype.name.split("_")) for dtype in types)
    lines = [
        "#pragma once\n#include <cstdint>\nnamespace ascendsim::lanes {",
        f"#define ASCENDSIM_ROUTINES(X) {' '.join(f'X({name})' for name in table.ROUTINES)}",
        table.OPERATION_ENUM,
        f"enum Type : uint8_t {{ {', '.join(names)}, kTypes }};",
        f"constexpr uint8_t kSizes[] = {{{', '.join(str(dtype.itemsize) for dtype in types)}}};",
        f"constexpr uint64_t kIntegerTypes = {chosen(DataType.is_int)}, kSignedTypes = {chosen(DataType.is_signed)};",
        f"constexpr uint64_t kNibbleTypes = {chosen(lambda dtype: dtype.bits == 4)};",
        f"constexpr uint64_t kFirstFormula = {table.FIRST_FORMULA}, kAccumulating = {accumulating};",
        "struct Format { int fractionBits, leastExponent; double largest, overflow; uint32_t values[256]; };",
        f"inline constexpr Format kFormats[] = {{{', '.join(map(_format, types))}}};\n}}\n",
    ]
    return "\n".join(lines)


def _format(dtype: DataType) -> str:
    if dtype not in FORMATS:
        return "{}"
    values = []
    if dtype.itemsize == 1:
        numbers = decode(np.arange(1 << dtype.bits, dtype=np.uint8), dtype)[:: 8 // dtype.bits]
        values = numbers.astype(np.float32).view(np.uint32).tolist()
    fields = ", ".join(map(str, FORMATS[dtype])).replace("inf", "__builtin_inf()").replace("nan", '__builtin_nan("")')
    return f"{{{fields}, {{{', '.join(map(str, values))}}}}}"


def _formulas(folder: Path) -> str:
    lines = ['#pragma GCC optimize("vect-cost-model=dynamic")', f'#include "{folder}/formulas.h"']
    lines.append("namespace ascendsim::lanes {")
    for formula in table.FORMULAS:
        lines.append(f"template <typename T> T {formula.name}Lane(T a, T b, T d) {{ return {formula.expression}; }}")
    lines.append("const Formula kFormulas[] = {")
    for formula in table.FORMULAS:
        traits = formula.on_bits, formula.flushes, formula.saturates, formula.is_test
        whole = [_on_whole_registers(formula, dtype) for dtype in (dtypes.float32, dtypes.int32)]
        lines.append(f"{{{{{', '.join(_kernels(formula))}}}, {', '.join(whole)}, {_booleans(*traits)}}},")
    return "\n".join([*lines, "};\n}\n"])


def _accumulates(formula: Formula) -> bool:
    return bool(re.search(r"\bd\b", formula.expression))


def _booleans(*values: bool) -> str:
    return ", ".join(str(each).lower() for each in values)


def _on_whole_registers(formula: Formula, dtype: DataType) -> str:
    if dtype not in formula.types:
        return "nullptr"
    lane = "uint32_t" if formula.on_bits else dtype.cpp
    traits = _booleans(_accumulates(formula), formula.flushes, formula.saturates, formula.is_test)
    return f"WholeFormula<{lane}, {formula.name}Lane<{lane}>, {traits}>"


def _kernels(formula: Formula) -> Iterator[str]:
    for dtype in BY_CODE.values():
        lane = _COMPUTED_AS.get(dtype, dtype.cpp)
        needed = dtype is dtypes.uint64 if formula.on_bits else dtype in formula.types
        yield f"OverLanes<{lane}, {formula.name}Lane<{lane}>>" if needed else "nullptr"
