"""Further names for headers. The vendor splits the basic device API over many; here each gives the whole of it."""

_INTERFACES = """atomic block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe limits list_tensor
    mm mm_bitmode proposal scalar set_atomic sys_var utils vec_bilinearinterpolation vec_binary vec_binary_scalar
    vec_brcb vec_cmpsel vec_createvecindex vec_duplicate vec_gather vec_gather_mask vec_mulcast vec_reduce vec_scatter
    vec_ternary_scalar vec_transpose vec_unary vec_vconv vec_vpadding"""
_STRUCTURES = "binary brcb data_copy fixpipe gather mm proposal transpose unary vdeq"
_OTHERS = "base_types basic_intf common cube_intf operator_intf tensor tpipe type vec_intf"

BASIC_API_HEADERS = frozenset(
    f"{folder}kernel_{name}.h"
    for folder in ("", "basic_api/")
    for name in (
        *(f"operator_{name}_intf" for name in _INTERFACES.split()),
        *(f"struct_{name}" for name in _STRUCTURES.split()),
        *_OTHERS.split(),
    )
)
# The real compiler searches some folders of the toolkit as well as its top.
_OTHER_NAMES = {
    "platform/platform_ascendc.h": "tiling/platform/platform_ascendc.h",
    "utils/tiling/platform/platform_ascendc.h": "tiling/platform/platform_ascendc.h",
    "adv_api/kernel_api.h": "kernel_operator.h",
    "adv_api/utils/init_global_memory.h": "kernel_operator.h",
    "adv_api/tiling_api.h": "tiling/tiling_api.h",
    "kernel_operator_layout.h": "kernel_operator.h",
    "kernel_operator_coord.h": "kernel_operator.h",
    **{f"std/{name}.h": f"utils/std/{name}.h" for name in ("algorithm", "cmath", "tuple", "type_traits", "utility")},
}


_REGISTER_PARTS = """addrreg common copy datacopy gather_mask histograms maskreg membar pack struct vec_arange
    vec_binary vec_binary_scalar vec_cmpsel vec_duplicate vec_fused vec_reduce vec_ternary_scalar vec_unary vec_vconv"""
_REGISTER_HEADERS = [
    f"{folder}reg_compute/kernel_reg_compute_{name}.h"
    for folder in ("", "basic_api/")
    for name in ("intf", "utils", *(f"{part}_intf" for part in _REGISTER_PARTS.split()))
]


# The high-level vector library, by folder. Most headers have a twin for the host, named with "_tiling".
_LIBRARY = {
    "activation": "geglu gelu logsoftmax reglu sigmoid silu simplesoftmax softmax softmaxflash softmaxflashv2"
    " softmaxflashv3 softmaxgrad swiglu swish",
    "filter": "dropout",
    "index": "arithprogression",
    "math": """acos acosh asin asinh atan atanh axpy bitwise_and bitwise_not bitwise_or bitwise_xor ceil clamp cos cosh
        cumsum digamma erf erfc exp floor fma fmod frac hypot is_finite is_inf is_nan lgamma log logical_and
        logical_ands logical_not logical_or logical_ors logical_xor philox power rint round sign sin sincos sinh tan
        tanh trunc where xor""",
    "normalization": "batchnorm deepnorm groupnorm layernorm layernormgrad layernormgradbeta normalize rmsnorm"
    " welfordfinalize",
    "pad": "broadcast pad",
    "quantization": "antiquantize ascend_antiquant ascend_dequant ascend_quant dequantize quantize",
    "reduce": "mean reduce reduce_xor_sum sum",
    "select": "selectwithbytesmask",
    "sort": "sort topk",
    "transpose": "confusion_transpose transdata",
}
_LIBRARY_HEADERS = {
    f"{top}/{folder}/{name}{side}.h": target
    for top in ("adv_api", "lib")
    for folder, names in _LIBRARY.items()
    for name in names.split()
    for side, target in (("", "kernel_operator.h"), ("_tiling", "tiling/tiling_api.h"))
}


def generate() -> dict[str, str]:
    targets = (
        dict.fromkeys([*BASIC_API_HEADERS, *_REGISTER_HEADERS], "kernel_operator.h") | _OTHER_NAMES | _LIBRARY_HEADERS
    )
    return {f"include/{name}": f"#include <{target}>\n" for name, target in targets.items()}
