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
    **{f"std/{name}.h": f"utils/std/{name}.h" for name in ("algorithm", "cmath", "tuple", "type_traits", "utility")},
}


_REGISTER_PARTS = """addrreg common copy datacopy gather_mask histograms maskreg membar pack struct vec_arange
    vec_binary vec_binary_scalar vec_cmpsel vec_duplicate vec_fused vec_reduce vec_ternary_scalar vec_unary vec_vconv"""
_REGISTER_HEADERS = [
    f"{folder}reg_compute/kernel_reg_compute_{name}.h"
    for folder in ("", "basic_api/")
    for name in ("intf", "utils", *(f"{part}_intf" for part in _REGISTER_PARTS.split()))
]


def generate() -> dict[str, str]:
    targets = dict.fromkeys([*BASIC_API_HEADERS, *_REGISTER_HEADERS], "kernel_operator.h") | _OTHER_NAMES
    return {f"include/{name}": f"#include <{target}>\n" for name, target in targets.items()}
