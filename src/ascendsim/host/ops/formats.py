"""Tensor formats."""

from __future__ import annotations

_NAMES = """NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0 FRACTAL_DECONV_TRANSPOSE
    FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0
    BN_WEIGHT FILTER_HWCK HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT
    HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC
    FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL
    FRACTAL_Z_WINO C1HWC0 FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8 END"""

FORMATS = {name: code for code, name in enumerate(_NAMES.split())} | {"MAX": 0xFF}
# Formats that lay elements out in the order of the shape, with the rank that each needs.
PLAIN_RANKS = {
    FORMATS[name]: None if name == "ND" else len(name)
    for name in ("ND", "NC", "NCL", "NCHW", "NHWC", "HWCN", "NDHWC", "NCDHW")
}
# Formats that lay them out in blocks, so that the storage has a shape of its own.
PRIVATE = {
    code
    for name, code in FORMATS.items()
    if name.startswith("FRACTAL_NZ") or name in ("NC1HWC0", "NC1HWC0_C04", "NDC1HWC0", "FRACTAL_Z", "FRACTAL_Z_3D")
}


def primary(format: int) -> int:
    """Without the sub-format and C0, which the higher bytes hold."""
    return format & 0xFF


def name_of(format: int) -> str:
    return next((name for name, code in FORMATS.items() if code == primary(format)), str(format))
