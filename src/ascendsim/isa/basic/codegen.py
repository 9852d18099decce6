"""Further names for headers. The vendor splits the basic device API over many; here each gives the whole of it."""

_INTERFACES = """atomic block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe limits list_tensor
    mm mm_bitmode proposal scalar set_atomic sys_var utils vec_bilinearinterpolation vec_binary vec_binary_scalar
    vec_brcb vec_cmpsel vec_createvecindex vec_duplicate vec_gather vec_gather_mask vec_mulcast vec_reduce vec_scatter
    vec_ternary_scalar vec_transpose vec_unary vec_vconv vec_vpadding"""
_STRUCTURES = "binary brcb data_copy fixpipe gather mm proposal transpose unary vdeq"
_OTHERS = """base_types basic_intf common cube_intf event log macros operator_intf pop_stack_buffer prof_trace_intf reg
    tensor tensor_base tensor_impl tpipe type utils vec_intf"""

BASIC_API_HEADERS = frozenset(
    f"{folder}kernel_{name}.h"
    for folder in ("", "basic_api/")
    for name in (
        *(f"operator_{name}_intf" for name in _INTERFACES.split()),
        *(f"struct_{name}" for name in _STRUCTURES.split()),
        *_OTHERS.split(),
    )
)
_STD_HEADERS = "algorithm cmath tuple type_traits utility"
_STD_PARTS = """algorithm/max algorithm/min cmath/ceil_align cmath/ceil_division cmath/divide cmath/sqrt
    type_traits/enable_if type_traits/integral_constant type_traits/is_const type_traits/is_integral"""
# The real compiler searches some folders of the toolkit as well as its top.
_OTHER_NAMES = {
    "platform/platform_ascendc.h": "tiling/platform/platform_ascendc.h",
    "utils/tiling/platform/platform_ascendc.h": "tiling/platform/platform_ascendc.h",
    "adv_api/kernel_api.h": "kernel_operator.h",
    "adv_api/utils/init_global_memory.h": "kernel_operator.h",
    "adv_api/tiling_api.h": "tiling/tiling_api.h",
    "kernel_operator_layout.h": "kernel_operator.h",
    "kernel_operator_coord.h": "kernel_operator.h",
    "kernel_operator_tensor_trait.h": "kernel_operator.h",
    "utils/init_global_memory.h": "kernel_operator.h",
    "utils/debug/asc_time.h": "kernel_operator.h",
    "impl/dav_c220/kernel_operator_reg_others_impl.h": "kernel_operator.h",
    "lib/std/tuple.h": "utils/std/tuple.h",
    "lib/std/type_traits.h": "utils/std/type_traits.h",
    **{
        f"{folder}matmul/{name}.h": "lib/matmul_intf.h"
        for folder in ("", "lib/", "lib/matrix/", "adv_api/")
        for name in ("tiling", "constant_tiling", "matmul", "matmul_config", "matmul_client")
        if f"{folder}{name}" not in ("adv_api/matmul", "adv_api/matmul_config", "lib/matmul")
    },
    # What the tensor API includes from the toolkit beneath it.
    **{
        f"{top}utils/{name}.h": "ascendsim/builtins.h"
        for top in ("", "include/")
        for name in ("base/sys_constants", "base/sys_macros", "common_types")
    },
    "include/c_api/asc_simd.h": "c_api/asc_simd.h",
    "include/tensor_api/tensor.h": "tensor_api/tensor.h",
    **{f"include/utils/std/{name}.h": "ascendsim/std.h" for name in _STD_HEADERS.split()},
    **{f"impl/utils/std/{name}.h": "ascendsim/std.h" for name in _STD_PARTS.split()},
    **{f"std/{name}.h": f"utils/std/{name}.h" for name in _STD_HEADERS.split()},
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
    f"{top}{folder}/{name}{side}.h": target
    for top in ("adv_api/", "lib/", "")
    for folder, names in _LIBRARY.items()
    for name in names.split()
    for side, target in (("", "kernel_operator.h"), ("_utils", "kernel_operator.h"), ("_tiling", "tiling/tiling_api.h"))
}
# Earlier toolkits gave each function a folder, or kept it in that of its family.
_OLDER_LIBRARY_HEADERS = {
    path: target
    for family, names in _LIBRARY.items()
    for name in names.split()
    for folder in (family, name)
    for path, target in (
        (f"lib/{folder}/kernel_operator_{name}_intf.h", "kernel_operator.h"),
        (f"tiling/{folder}/{name}_tiling.h", "tiling/tiling_api.h"),
        (f"tiling/{folder}/{name}_tiling_intf.h", "tiling/tiling_api.h"),
    )
}


def generate() -> dict[str, str]:
    targets = dict.fromkeys([*BASIC_API_HEADERS, *_REGISTER_HEADERS], "kernel_operator.h")
    targets |= _OTHER_NAMES | _LIBRARY_HEADERS | _OLDER_LIBRARY_HEADERS
    return {f"include/{name}": f"#include <{target}>\n" for name, target in targets.items()}
