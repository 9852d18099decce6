"""Tensor formats, and the codes of data types that PyTorch lacks."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from ascendsim.runtime.headers import DataType
from ascendsim.torch_npu._operands import Tensor

__all__ = [
    "Format", "float4_e1m2fn_x2", "float4_e2m1fn_x2", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu",
    "get_npu_format", "hifloat8", "int4", "npu_format_cast",
]  # fmt: skip

_FIRST_CODE = 256  # added to ACL's code, to stay clear of PyTorch's own
hifloat8, int4 = _FIRST_CODE + DataType.HIFLOAT8, _FIRST_CODE + DataType.INT4
float8_e5m2, float8_e4m3fn = _FIRST_CODE + DataType.FLOAT8_E5M2, _FIRST_CODE + DataType.FLOAT8_E4M3FN
float4_e2m1fn_x2, float4_e1m2fn_x2 = _FIRST_CODE + DataType.FLOAT4_E2M1, _FIRST_CODE + DataType.FLOAT4_E1M2
float8_e8m0fnu = _FIRST_CODE + DataType.FLOAT8_E8M0


class Format(IntEnum):
    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    FRACTAL_NZ = 29
    NCDHW = 30


def get_npu_format(tensor: Tensor) -> Format:
    return {4: Format.NCHW, 5: Format.NCDHW}.get(tensor.dim(), Format.ND)


def npu_format_cast(tensor: Tensor, acl_format: Any) -> Tensor:
    if acl_format not in (Format.ND, Format.NCHW, Format.NCDHW):
        name = next((each.name for each in Format if each == acl_format), acl_format)
        raise NotImplementedError(f"ascendsim does not support the private tensor format {name}")
    return tensor.clone()
