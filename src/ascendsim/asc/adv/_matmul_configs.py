"""pyasc's ways to make a MatmulConfig."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import make_dataclass, replace
from typing import Any

from ascendsim.asc.adv._matmul import MatmulApiStaticTiling, MatmulType
from ascendsim.isa.matmul.config import BatchMode, MatmulConfig, MatmulConfigMode

__all__ = [
    "MatmulBatchParams",
    "MatmulFuncParams",
    "MatmulQuantParams",
    "MatmulShapeParams",
    "get_basic_config",
    "get_ib_share_norm_config",
    "get_matmul_api_tiling",
    "get_mdl_config",
    "get_mm_config",
    "get_normal_config",
    "get_special_basic_config",
    "get_special_mdl_config",
]

# The parameters that are not named as the field that they set.
_FIELD_OF = {
    "intrinsics_limit": "intrinsics_check",
    "batch_loop": "is_n_batch",
    "is_b_batch": "is_n_batch",
    "is_vec_nd2_nz": "en_vec_nd2nz",
    "en_vec_nd2_nz": "en_vec_nd2nz",
    "bmm_mode": "batch_mode",
    "is_msg_reuse": "enable_reuse",
    "do_mte2_pre_load": "do_mte2_preload",
    "is_double_cache": "enable_double_cache",
    "enable_l1_cache": "enable_l1_cache_ub",
    "is_a2_b2_shared": "is_a2b2_shared",
}
_NOT_NORM = MatmulConfig(do_norm=False, en_unit_flag=False)
_MDL = replace(_NOT_NORM, do_multi_data_load=True, batch_mode=BatchMode.NONE)
_SPECIAL_MDL = replace(_MDL, do_multi_data_load=False, do_special_mdl=True)
_IB_SHARE = MatmulConfig(do_norm=False, do_ib_share_norm=True)
_BASIC = "basic_m basic_n basic_k"
_SINGLE = "single_core_m single_core_n single_core_k"
_COMMON = "intrinsics_limit batch_loop"
_QUANT = "is_per_tensor has_anti_quant_offset"


def _changed(config: MatmulConfig, values: dict[str, Any]) -> MatmulConfig:
    return replace(config, **{_FIELD_OF.get(name, name): value for name, value in values.items() if value is not None})


def _parameters(name: str, names: str) -> Any:
    made = make_dataclass(name, [(each, Any, None) for each in names.split()])  # type: ignore[list-item,unused-ignore]
    made.__module__ = __name__
    return made


def _maker(start: MatmulConfig, names: str) -> Callable[..., MatmulConfig]:
    parameters = _parameters("parameters", names)
    return lambda *args, **kwargs: _changed(start, vars(parameters(*args, **kwargs)))


get_normal_config = _maker(
    MatmulConfig(),
    f"{_COMMON} is_vec_nd2_nz bmm_mode is_msg_reuse iterate_order schedule_type en_unit_flag enable_mix_dual_master",
)
get_mdl_config = _maker(
    _MDL,
    f"{_COMMON} do_mte2_preload is_vec_nd2_nz {_QUANT} en_unit_flag is_msg_reuse enable_ub_reuse enable_l1_cache_ub "
    "enable_mix_dual_master enable_kdim_reorder_load",
)
get_special_mdl_config = _maker(_SPECIAL_MDL, f"{_COMMON} do_mte2_pre_load is_vec_nd2_nz {_QUANT}")
get_basic_config = _maker(replace(_NOT_NORM, do_basic_block=True), f"{_BASIC} {_COMMON} bmm_mode")
get_special_basic_config = _maker(
    replace(_NOT_NORM, do_special_basic_block=True), f"{_BASIC} {_SINGLE} step_m step_n {_COMMON} bmm_mode"
)
get_ib_share_norm_config = _maker(_IB_SHARE, f"{_COMMON} is_vec_nd2_nz bmm_mode is_double_cache en_unit_flag")

MatmulShapeParams = _parameters("MatmulShapeParams", f"{_SINGLE} {_BASIC}")
MatmulQuantParams = _parameters("MatmulQuantParams", _QUANT)
MatmulBatchParams = _parameters("MatmulBatchParams", "is_b_batch batch_mode is_bias_batch")
MatmulFuncParams = _parameters(
    "MatmulFuncParams",
    "intrinsics_limit en_vec_nd2_nz enable_double_cache enable_l1_cache do_mte2_pre_load iterate_order schedule_type "
    "enable_reuse enable_ub_reuse is_partial_output is_a2_b2_shared is_enable_channel_split enable_kdim_reorder_load",
)


def get_mm_config(*args: Any, **kwargs: Any) -> MatmulConfig:
    """Takes a MatmulConfigMode and any of the four parameter records, in any order."""
    given = [*args, *kwargs.values()]
    mode = next((each for each in given if isinstance(each, int)), MatmulConfigMode.CONFIG_NORM)
    config = (MatmulConfig(), _MDL, _SPECIAL_MDL, _IB_SHARE)[mode]
    for each in given:
        config = _changed(config, {} if isinstance(each, int) else vars(each))
    return config


def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    l1_size: int,
    a_type: MatmulType,
    b_type: MatmulType,
    c_type: MatmulType,
    bias_type: MatmulType | None = None,
) -> MatmulApiStaticTiling:
    """One block of A and of B at a time, twice over if L1 has room. C and the bias do not change that."""
    fixed: dict[str, int] = {}
    m, n, k = mm_cfg.basic_m, mm_cfg.basic_n, mm_cfg.basic_k
    if m and n and k:
        fixed |= {"base_m": m, "base_n": n, "base_k": k, "is_bias": int(mm_cfg.enable_set_bias)}
    if fixed and mm_cfg.single_core_m and mm_cfg.single_core_n and mm_cfg.single_core_k:
        depth = 1 + (2 * (a_type.dtype.bytes_of(m * k) + b_type.dtype.bytes_of(k * n)) <= l1_size)
        fixed |= dict.fromkeys(("m", "single_core_m"), mm_cfg.single_core_m)
        fixed |= dict.fromkeys(("n", "single_core_n"), mm_cfg.single_core_n)
        fixed |= dict.fromkeys(("k_a", "k_b", "single_core_k"), mm_cfg.single_core_k)
        fixed |= dict.fromkeys(("step_m", "step_n", "step_k_a", "step_k_b"), 1)
        fixed |= {"depth_a1": depth, "depth_b1": depth, "iterate_order": 0}
    return MatmulApiStaticTiling(mm_cfg, fixed)
