"""How each C++ argument travels from a built kernel to Python: as 64-bit words.

A codec gives both ends: the C++ expressions that make the words, and the function that reads them.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from ascendsim.isa.cpp_types import TYPES, Enumeration, Record
from ascendsim.isa.dtypes import BY_CODE, DataType, Scalar, uint64
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer
from ascendsim.support.signatures import Parameter

Words = Iterator[int]

NUMBERS = (int, float, np.generic)
_INTEGERS = (int, np.integer, np.bool_)
_STRING_CODE = 255
_ON_CHIP = re.compile(r"__(ubuf|cbuf|ca|cb|cc|fbuf)__")
_POSITIONS = {position.value: position for position in TPosition}
_INTEGER_NAMES = {"int": "int32_t", "size_t": "uint64_t", "TEventID": "int8_t", "event_t": "int32_t"}
_FLOAT_NAMES = {dtype.cpp for dtype in BY_CODE.values() if dtype.is_float()}


@dataclass(frozen=True)
class Codec:
    code: str
    words: Callable[[str], list[str]]  # from the argument's C++ expression
    decode: Callable[[Words], Any]
    accepts: tuple[type, ...]  # from a Python kernel
    bounds: tuple[int, int] | None = None  # of an integer type
    fixed: bool = True  # equal words mean an equal value; false for what points to device memory or text
    enum: type[IntEnum] | None = None


def codec_for(parameter: Parameter, type_parameters: Collection[str]) -> Codec:
    base = _base_type(parameter.type)
    if _ON_CHIP.search(parameter.type) and base.endswith("*") and not parameter.array:
        return _ON_CHIP_POINTER
    if parameter.array:
        if parameter.array == "[]":
            raise TypeError(f"give the length of the array {parameter.name}")
        return _array(_codec(base, type_parameters), int(parameter.array[1:-1]))
    return _codec(base, type_parameters)


def is_output(parameter: Parameter) -> bool:
    """A reference through which a number comes back."""
    by_reference = parameter.type.endswith("&") and not parameter.type.startswith("const")
    base = _base_type(parameter.type)
    return by_reference and "Tensor<" not in base and not isinstance(_declared(base), Record) and "..." not in base


def element_type(parameter: Parameter) -> str | None:
    """T for a LocalTensor<T> or a GlobalTensor<T>."""
    found = re.search(r"Tensor<(.*)>", parameter.type)
    return found[1] if found else None


def result_words(values: tuple[Scalar, ...]) -> list[int]:
    """Each number as a flag and its bits, which `ascendsim::Result` converts to the declared type."""
    words = []
    for value in values:
        if isinstance(value, _INTEGERS):
            words += [0, int(value) & 0xFFFF_FFFF_FFFF_FFFF]
        else:
            words += [1, int(np.array(value, np.float64).view(np.uint64))]
    return words


def _base_type(text: str) -> str:
    text = re.sub(r"\b(const|volatile|__\w+__)\b", "", text).replace("&", "")
    return re.sub(r"\s+", "", text)


def _declared(base: str) -> Enumeration | Record | None:
    return TYPES.get(base.partition("<")[0].rpartition("::")[2])


def _codec(base: str, type_parameters: Collection[str]) -> Codec:
    if base.endswith("..."):
        return _VARIADIC
    if base == "char*":
        return _STRING
    if base.endswith("*") or base == "GM_ADDR":
        return _POINTER
    if base.partition("<")[0].endswith("LocalTensor"):
        return _LOCAL
    if base.partition("<")[0].endswith("GlobalTensor"):
        return _GLOBAL
    if base == "bool":
        return _BOOL
    if integer := re.fullmatch(r"(u?)int(\d+)_t", _INTEGER_NAMES.get(base, base)):
        return _integer(int(integer[2]), signed=not integer[1])
    declared = _declared(base)
    if isinstance(declared, Enumeration):
        return _enumeration(declared)
    if isinstance(declared, Record):
        return _record(declared)
    if base in _FLOAT_NAMES or any(re.search(rf"\b{name}\b", base) for name in type_parameters):
        return _ELEMENT
    raise TypeError(f"no way to pass a {base} to an operation")


def _word(argument: str) -> list[str]:
    return [f"uint64_t({argument})"]


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


def _integer(bits: int, *, signed: bool) -> Codec:
    if signed:
        return Codec("i", _word, lambda words: _signed(next(words)), _INTEGERS, (-(1 << bits - 1), (1 << bits - 1) - 1))
    return Codec("u", _word, next, _INTEGERS, (0, (1 << bits) - 1))


def _enumeration(declared: Enumeration) -> Codec:
    members = {member.value: member for member in declared.python}

    def decode(words: Words) -> int:
        value = _signed(next(words))
        return members.get(value, value)

    return Codec(declared.name, _word, decode, (int,), enum=declared.python)


def _record(declared: Record) -> Codec:
    fields = [(field.cpp.name, codec_for(field.cpp, ["T", "U"])) for field in declared.fields]
    return Codec(
        f"{declared.name}{{{''.join(codec.code for _, codec in fields)}}}",
        lambda argument: [word for name, codec in fields for word in codec.words(f"{argument}.{name}")],
        lambda words: declared.python(*[codec.decode(words) for _, codec in fields]),
        (declared.python,),
        fixed=all(codec.fixed for _, codec in fields),
    )


def _array(item: Codec, length: int) -> Codec:
    return Codec(
        f"{item.code}[{length}]",
        lambda argument: [word for index in range(length) for word in item.words(f"{argument}[{index}]")],
        lambda words: tuple(item.decode(words) for _ in range(length)),
        (list, tuple, np.ndarray),
        fixed=item.fixed,
    )


def _local(words: Words) -> LocalTensor:
    word = next(words)
    offset = (word & 0x7FFF_FFFF) - (word & 0x8000_0000)
    return LocalTensor.at(BY_CODE[word >> 40], _POSITIONS.get(word >> 32 & 0xFF, TPosition.MAX), offset, next(words))


def _global(words: Words) -> GlobalTensor:
    address, word = next(words), next(words)
    return GlobalTensor.at(BY_CODE[word >> 56], address, word & (1 << 56) - 1)


def _text(address: int) -> str:
    return ctypes.string_at(address).decode(errors="replace") if address else "(null)"


def _element(code: int, bits: int) -> Scalar | str:
    return _text(bits) if code == _STRING_CODE else (BY_CODE[code] if code else uint64).from_bits(bits)


def _variadic(words: Words) -> tuple[Scalar | str, ...]:
    rest = list(words)
    return tuple(map(_element, rest[: len(rest) // 2], rest[len(rest) // 2 :]))


def _element_words(argument: str) -> list[str]:
    return [f"::ascendsim::CodeOf({argument})", f"::ascendsim::BitsOf({argument})"]


def _tensor_words(argument: str) -> list[str]:
    return [f"{argument}.Head_()", f"{argument}.Tail_()"]


_BOOL = Codec("b", _word, lambda words: bool(next(words)), _INTEGERS)
_LOCAL = Codec("L", _tensor_words, _local, (LocalTensor,))
_GLOBAL = Codec("G", _tensor_words, _global, (GlobalTensor,), fixed=False)
_STRING = Codec("s", _word, lambda words: _text(next(words)), (str,), fixed=False)
_ELEMENT = Codec("e", _element_words, lambda words: _element(next(words), next(words)), NUMBERS)
_VARIADIC = Codec(
    "...", lambda name: [f"{word}..." for word in _element_words(name)], _variadic, (object,), fixed=False
)
_POINTER = Codec(
    "P",
    lambda argument: [f"::ascendsim::PointeeCode({argument})", f"uint64_t({argument})"],
    lambda words: Pointer(BY_CODE[next(words)], next(words)),
    (Pointer,),
    fixed=False,
)
_ON_CHIP_POINTER = replace(_POINTER, fixed=True)
TYPE_CODEC = Codec("t", lambda name: [f"::ascendsim::kCode<{name}>"], lambda words: BY_CODE[next(words)], (DataType,))
