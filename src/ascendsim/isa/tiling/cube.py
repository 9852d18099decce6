"""The tiling of a matrix product."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from ascendsim.isa.cpp_types import I32, Cpp, record


@record(constructors=None, namespace="AscendC::tiling")
@dataclass
class TCubeTiling:
    used_core_num: I32 = 0
    m: Annotated[int, Cpp("int32_t", "M")] = 0
    n: Annotated[int, Cpp("int32_t", "N")] = 0
    k_a: Annotated[int, Cpp("int32_t", "Ka")] = 0
    k_b: Annotated[int, Cpp("int32_t", "Kb")] = 0
    single_core_m: I32 = 0
    single_core_n: I32 = 0
    single_core_k: I32 = 0
    base_m: I32 = 0
    base_n: I32 = 0
    base_k: I32 = 0
    depth_a1: I32 = 0
    depth_b1: I32 = 0
    step_m: I32 = 0
    step_n: I32 = 0
    is_bias: I32 = 0
    trans_length: I32 = 0
    iterate_order: I32 = 0
    share_mode: I32 = 0
    share_l1_size: I32 = 0
    share_l0c_size: Annotated[int, Cpp("int32_t", "shareL0CSize")] = 0
    share_ub_size: I32 = 0
    batch_m: I32 = 0
    batch_n: I32 = 0
    single_batch_m: I32 = 0
    single_batch_n: I32 = 0
    step_k_a: Annotated[int, Cpp("int32_t", "stepKa")] = 0
    step_k_b: Annotated[int, Cpp("int32_t", "stepKb")] = 0
    depth_a_l1_cache_ub: Annotated[int, Cpp("int32_t", "depthAL1CacheUB")] = 0
    depth_b_l1_cache_ub: Annotated[int, Cpp("int32_t", "depthBL1CacheUB")] = 0
    db_l0a: Annotated[int, Cpp("int32_t", "dbL0A")] = 0
    db_l0b: Annotated[int, Cpp("int32_t", "dbL0B")] = 0
    db_l0c: Annotated[int, Cpp("int32_t", "dbL0C")] = 0
    a_layout_info_b: Annotated[int, Cpp("int32_t", "ALayoutInfoB")] = 0
    a_layout_info_s: Annotated[int, Cpp("int32_t", "ALayoutInfoS")] = 0
    a_layout_info_n: Annotated[int, Cpp("int32_t", "ALayoutInfoN")] = 0
    a_layout_info_g: Annotated[int, Cpp("int32_t", "ALayoutInfoG")] = 0
    a_layout_info_d: Annotated[int, Cpp("int32_t", "ALayoutInfoD")] = 0
    b_layout_info_b: Annotated[int, Cpp("int32_t", "BLayoutInfoB")] = 0
    b_layout_info_s: Annotated[int, Cpp("int32_t", "BLayoutInfoS")] = 0
    b_layout_info_n: Annotated[int, Cpp("int32_t", "BLayoutInfoN")] = 0
    b_layout_info_g: Annotated[int, Cpp("int32_t", "BLayoutInfoG")] = 0
    b_layout_info_d: Annotated[int, Cpp("int32_t", "BLayoutInfoD")] = 0
    c_layout_info_b: Annotated[int, Cpp("int32_t", "CLayoutInfoB")] = 0
    c_layout_info_s1: Annotated[int, Cpp("int32_t", "CLayoutInfoS1")] = 0
    c_layout_info_n: Annotated[int, Cpp("int32_t", "CLayoutInfoN")] = 0
    c_layout_info_g: Annotated[int, Cpp("int32_t", "CLayoutInfoG")] = 0
    c_layout_info_s2: Annotated[int, Cpp("int32_t", "CLayoutInfoS2")] = 0
    batch_num: Annotated[int, Cpp("int32_t", "BatchNum")] = 0
    mx_type_para: I32 = 0
