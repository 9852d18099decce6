"""Generates c_api/asc_simd.h from the templates beside this file."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from ascendsim.isa.dtypes import BY_CODE
from ascendsim.isa.numbers.conversions import RoundMode
from ascendsim.support.templates import render

_TEMPLATE = Path(__file__).with_name("templates") / "asc_simd.h.jinja"
# The vendor splits the API over these; here each gives the whole of it.
_PARTS = """atomic/atomic cache_ctrl/cache_ctrl cube_compute/cube_compute cube_datamove/cube_datamove misc/misc
    scalar_compute/scalar_compute sync/sync sys_var/sys_var vector_compute/vector_compute utils/enum utils/union
    vector_datamove/vector_datamove reg_compute/reg_convert reg_compute/reg_load reg_compute/reg_store
    reg_compute/reg_vector utils_intf"""
_REFUSED = """asc_get_overflow_status asc_get_phy_stack_base asc_get_smmu_tag_version asc_get_status
    asc_get_sys_virtual_base asc_load_image_to_cbuf asc_load_image_to_cbuf_sync asc_set_l0c2gm_lrelu_alpha
    asc_set_l0c2gm_quant_post asc_set_l0c2gm_relu_alpha asc_set_l3d_rpt_b asc_set_store_atomic_config_v2"""
_NOT_IN_REGISTERS = ("mx_fp8_e4m3_t", "mx_fp8_e5m2_t", "void", "bool", "double", "complex32", "complex64")

_ROUNDINGS = {
    "rn": RoundMode.CAST_RINT,
    "rna": RoundMode.CAST_ROUND,
    "rd": RoundMode.CAST_FLOOR,
    "ru": RoundMode.CAST_CEIL,
    "rz": RoundMode.CAST_TRUNC,
    "ro": RoundMode.CAST_ODD,
    "rh": RoundMode.CAST_HYBRID,
}
_CAST_TYPES = {
    "half": "half",
    "float": "float",
    "bfloat16": "bfloat16_t",
    "hif8": "hifloat8_t",
    "e4m3": "fp8_e4m3fn_t",
    "e5m2": "fp8_e5m2_t",
    "e2m1x2": "fp4x2_e2m1_t",
    "e1m2x2": "fp4x2_e1m2_t",
    "int4x2": "int4b_t",
}
_FIVE = "rn rna rd ru rz"
# By their roundings and whether they have a saturating form: source>target.
_CASTS = {
    (
        "",
        False,
    ): """e4m3>float e5m2>float hif8>float hif8>half half>float bfloat16>float int16>float int8>half uint8>half
        int4x2>int16 int4x2>half int4x2>bfloat16 e2m1x2>bfloat16 e1m2x2>bfloat16 int8>int16 int8>int32 int16>int32
        int16>uint32 int32>int64 uint8>uint16 uint8>uint32 uint16>uint32""",
    ("", True): """int16>uint8 uint16>uint8 int32>uint8 int32>int16 int32>uint16 uint32>uint8 uint32>int16 uint32>uint16
        int64>int32""",
    (_FIVE, False): "half>bfloat16 half>int32 int16>half int32>float int64>float bfloat16>e2m1x2 bfloat16>e1m2x2",
    (
        _FIVE,
        True,
    ): """bfloat16>half bfloat16>int32 half>int4x2 half>int8 half>uint8 half>int16 float>bfloat16 float>int16
        float>int32 float>int64""",
    (f"{_FIVE} ro", True): "float>half",
    ("rna rh", True): "half>hif8 float>hif8",
    ("rn", True): "float>e4m3 float>e5m2",
}


def generate() -> dict[str, str]:
    text = render(
        _TEMPLATE,
        unsupported=_REFUSED.split(),
        element_types=[dtype.cpp for dtype in BY_CODE.values() if dtype.cpp not in _NOT_IN_REGISTERS],
        conversions=list(conversions()),
        function_names=_function_names,
    )
    parts = {f"include/c_api/{name}.h": '#include "c_api/asc_simd.h"\n' for name in _PARTS.split()}
    return {"include/c_api/asc_simd.h": text, **parts}


def _function_names(definitions: str) -> list[str]:
    return sorted(set(re.findall(r"ASCENDSIM_INLINE \w+ (\w+)\(", definitions)))


def conversions() -> Iterator[tuple[str, str, str, int, bool, RoundMode]]:
    """Each function's name, its target and source types, which of the narrow lanes it uses, and how it converts."""
    bits = {dtype.cpp: dtype.bits for dtype in BY_CODE.values()}
    for (roundings, can_saturate), pairs in _CASTS.items():
        for pair in pairs.split():
            source, target = (_CAST_TYPES.get(name, f"{name}_t") for name in pair.split(">"))
            places = max(bits[source], bits[target]) // min(bits[source], bits[target])
            for rounding, saturates, place in product(roundings.split(" "), {False, can_saturate}, range(places)):
                suffixes = [rounding, "sat" * saturates, f"v{place + 1}" * bool(place)]
                name = "_".join(filter(None, ["asc", pair.replace(">", "2"), *suffixes]))
                yield name, target, source, place, saturates, _ROUNDINGS.get(rounding, RoundMode.CAST_NONE)
