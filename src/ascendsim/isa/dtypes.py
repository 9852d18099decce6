"""Element types, with their names in both languages."""

from __future__ import annotations

import struct
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

Scalar = int | float
_FLOAT = struct.Struct("<f4x")


class DataType:
    __slots__ = ("bits", "code", "cpp", "itemsize", "name", "numpy")

    def __init__(self, code: int, name: str, cpp: str, numpy: DTypeLike, bits: int = 0) -> None:
        self.code = code  # its number in compiled code
        self.name = name
        self.cpp = cpp
        self.numpy: np.dtype[Any] = np.dtype(numpy)  # uint8 where NumPy has no such type, or two share a byte
        self.itemsize = self.numpy.itemsize
        self.bits = bits or 8 * self.itemsize
        BY_CODE[code] = self

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return by_code, (self.code,)

    def bytes_of(self, count: int) -> int:
        return count * self.bits // 8

    def sizeof(self) -> int:
        return self.itemsize

    def is_int(self) -> bool:
        return "int" in self.name

    def is_float(self) -> bool:
        return "float" in self.name

    def is_numeric(self) -> bool:
        return self.is_int() or self.is_float()

    def is_signed(self) -> bool:
        return self.name.startswith("int")

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_void(self) -> bool:
        return self is void

    def convert(self, value: Scalar) -> Any:
        """`value` as a NumPy scalar of this type; integers wrap, as in C."""
        if self.numpy.kind in "iu":
            whole = int(value) if value - value == 0 else 0
            return np.array(whole & 0xFFFF_FFFF_FFFF_FFFF, np.uint64).astype(self.numpy)[()]
        return self.numpy.type(value)

    def from_bits(self, bits: int) -> Scalar:
        if self is float32:
            return float(_FLOAT.unpack(bits.to_bytes(8, "little"))[0])
        value: Scalar = np.frombuffer(bits.to_bytes(8, "little"), self.numpy, 1)[0].item()
        return value

    def to_bits(self, value: Scalar) -> int:
        return int.from_bytes(np.array(self.convert(value), self.numpy).tobytes(), "little")


BY_CODE: dict[int, DataType] = {}

void = DataType(0, "void", "void", np.uint8)  # also any type that instructions do not know
bool8 = DataType(1, "bool", "bool", np.bool_)
int8 = DataType(2, "int8", "int8_t", np.int8)
uint8 = DataType(3, "uint8", "uint8_t", np.uint8)
int16 = DataType(4, "int16", "int16_t", np.int16)
uint16 = DataType(5, "uint16", "uint16_t", np.uint16)
int32 = DataType(6, "int32", "int32_t", np.int32)
uint32 = DataType(7, "uint32", "uint32_t", np.uint32)
int64 = DataType(8, "int64", "int64_t", np.int64)
uint64 = DataType(9, "uint64", "uint64_t", np.uint64)
float16 = DataType(10, "float16", "half", np.float16)
bfloat16 = DataType(11, "bfloat16", "bfloat16_t", ml_dtypes.bfloat16)
float32 = DataType(12, "float32", "float", np.float32)
float64 = DataType(13, "float64", "double", np.float64)
int4 = DataType(14, "int4", "int4b_t", np.uint8, bits=4)
float8_e4m3 = DataType(15, "float8_e4m3", "fp8_e4m3fn_t", ml_dtypes.float8_e4m3fn)
float8_e5m2 = DataType(16, "float8_e5m2", "fp8_e5m2_t", ml_dtypes.float8_e5m2)
float8_e8m0 = DataType(17, "float8_e8m0", "fp8_e8m0_t", ml_dtypes.float8_e8m0fnu)
hifloat8 = DataType(18, "hifloat8", "hifloat8_t", np.uint8)
float4_e2m1 = DataType(19, "float4_e2m1", "fp4x2_e2m1_t", np.uint8, bits=4)
float4_e1m2 = DataType(20, "float4_e1m2", "fp4x2_e1m2_t", np.uint8, bits=4)
complex32 = DataType(21, "complex32", "complex32", np.uint32)
complex64 = DataType(22, "complex64", "complex64", np.complex64)
mx_float8_e4m3 = DataType(23, "mx_float8_e4m3", "mx_fp8_e4m3_t", np.uint8)
mx_float8_e5m2 = DataType(24, "mx_float8_e5m2", "mx_fp8_e5m2_t", np.uint8)


def by_code(code: int) -> DataType:
    return BY_CODE[code]


def from_numpy(dtype: DTypeLike) -> DataType:
    wanted = np.dtype(dtype)
    for candidate in BY_CODE.values():
        if candidate.numpy == wanted and candidate is not void:
            return candidate
    raise TypeError(f"the chip has no element type for NumPy's {wanted}")
