"""Copies, loads and matrix products."""

import ml_dtypes
import numpy as np
from isa.c_api.cases import RANDOM, calls, numbers

F, H = np.float32, np.float16
g = numbers(F, 256)
ROWS = g.reshape(-1, 8)


def _padded(rows, left, right, value):
    return np.pad(rows, ((0, 0), (left, right)), constant_values=value)


def _through_ub(chip, inward, outward):
    """`g` is in device memory, and `u` is the same in UB. What goes out is read back."""
    back = "; asc_sync(); asc_copy_gm2ub(z, spare, 256)"
    rows = inward | {
        code + back: np.concatenate([result.reshape(-1), np.zeros(64, F)])[:64] for code, result in outward.items()
    }
    rows = {
        f"asc_copy_ub2gm_sync(spare, zeros, 256); {code}" if back in code else code: result
        for code, result in rows.items()
    }
    inputs = {"g": g, "u": g, "spare": np.zeros(64, F), "zeros": np.zeros(64, F)}
    return calls(f"copies_{chip}", chip, inputs, rows, in_gm=("g", "spare"), scratch=("spare",))


_INWARD = {
    "asc_copy_gm2ub(z, g, 128)": g[:32],
    "asc_copy_gm2ub_align_sync(z, g + 1, 64)": g[1:17],
    "asc_copy_ub2ub(z, u, 64)": g[:16],
    "asc_copy_ub2ub(z, u, 3, 1, 1, 0)": ROWS[:6:2],
}
_OUTWARD = {
    "asc_copy_ub2gm(spare, u, 64)": g[:16],
    "asc_copy_ub2gm_align(spare, u, 20)": g[:5],
    "asc_set_atomic_max_float(); asc_copy_ub2gm(spare, u, 64); asc_set_atomic_none()": np.maximum(g[:16], 0),
}
_COPIES_2201 = _through_ub(
    2201,
    _INWARD
    | {
        "asc_copy_gm2ub(z, g, 3, 1, 2, 0)": ROWS[:9:3],
        "asc_set_copy_pad_val(9.0f); asc_copy_gm2ub_align(z, g, 2, 20, 1, 2, 12, 0)": _padded(ROWS[:2, :5], 1, 2, 9),
    },
    _OUTWARD
    | {
        "asc_copy_ub2gm(spare, u, 3, 1, 1, 0)": ROWS[:6:2],
        "asc_copy_ub2gm_align(spare, u, 2, 12, 0, 0, 1, 0)": ROWS[:4:2, :3],
    },
)
_NDIM = " ".join(
    f"asc_set_ndim_loop{index}_stride({strides});"
    for index, strides in enumerate(["1, 8", "8, 1", "0, 0", "0, 0", "0, 0"])
)
_COPIES_3510 = _through_ub(
    3510,
    _INWARD
    | {
        "asc_copy_gm2ub(z, g, 3, 32, 96, 32)": ROWS[:9:3],
        "asc_set_gm2ub_pad(0);"
        " asc_copy_gm2ub_align(z, g, 2, 20, 1, 2, true, asc_load_l2_cache_mode::NOTALLOC_KEEP, 32, 32)": _padded(
            ROWS[:2, :5], 1, 2, 0
        ),
        "asc_set_gm2ub_loop_size(2, 2); asc_set_gm2ub_loop1_stride(64, 32); asc_set_gm2ub_loop2_stride(256, 64);"
        " asc_copy_gm2ub_align(z, g, 32); asc_set_gm2ub_loop_size(1, 1)": ROWS[[0, 2, 8, 10]],
        f"{_NDIM} asc_ndim_pad_count_config pads; pads.loop1_rp_count = 1; asc_set_ndim_pad_count(pads);"
        " asc_set_ndim_pad_value(5.0f); asc_ndim_copy_gm2ub(z, g, 6, 3, 1, 1, 1, 2, 0, true, 0)": np.pad(
            ROWS[:6, :3].T, ((0, 1), (2, 0)), constant_values=5
        ),
    },
    _OUTWARD
    | {
        "asc_copy_ub2gm(spare, u, 3, 32, 32, 64)": ROWS[:6:2],
        "asc_copy_ub2gm_align(spare, u, 2, 12, 0, 12, 64)": ROWS[:4:2, :3],
        "asc_set_ub2gm_loop_size(2, 2); asc_set_ub2gm_loop1_stride(64, 32); asc_set_ub2gm_loop2_stride(256, 64);"
        " asc_copy_ub2gm_align(spare, u, 32); asc_set_ub2gm_loop_size(1, 1)": ROWS[[0, 2, 8, 10]],
    },
)

# One fractal each: the cube multiplies `a` by the transpose of what L0B holds.
a, b = (np.round(numbers(H, 256, -4, 4)).reshape(16, 16) for _ in "ab")
bias, product = np.round(numbers(F, 16)), a.astype(F) @ b.astype(F).T
factors = np.full(16, int(F(0.5).view(np.uint32)) | 1 << 46, np.uint64)
_BUFFERS = """__cbuf__ half a1[512], b1[512]; __cbuf__ float side[128]; __ca__ half a0[512]; __cb__ half b0[512];
    __cc__ float c0[256]; __fbuf__ uint64_t fb[16]; asc_set_l0c2gm_nz2nd(1, 1, 1);"""
_INPUTS = {"a": a, "b": b, "bias": bias, "factors": factors}
_MULTIPLY = "asc_mmad_sync(c0, a0, b0, 16, 16, 16, 0, false, false, true);"
_CONFIG = "asc_fill_value_config fill; fill.repeat = 1; fill.blk_num = {};".format
_WINDOW = "16, 16, 0, 0, 1, 1, 1, 1, 1, 1, false, false, false, {}, 16".format
_MAP = "asc_l13d_fmatrix_config map; map.l1_height = 4; map.l1_width = 4;"


def _cube(chip, load, out):
    """What both chips have, given how each loads `a1` and `b1`, and its copy of `c0` to `z` with a quantisation."""
    start, plain = "asc_copy_gm2l1_sync(a1, a, 512); asc_copy_gm2l1_sync(b1, b, 512);", out("NoQuant")
    finish = f"{load} {_MULTIPLY} {plain}"
    return start, finish, {
        f"{start} {finish}": product,
        f"{start} {_CONFIG(16)} asc_fill_l1_sync(b1, half(2.0f), fill); {finish}":
            a.astype(F) @ np.full((16, 16), 2, F),
        f"{start} create_cbuf_matrix(b1, 16 << 16 | 1, 0); asc_sync(); {finish}": np.zeros(256, F),
        f"{start} {load} asc_copy_gm2l1_sync(side, bias, 64); asc_copy_l12bt_sync(0, side, 64);"
        f" asc_mmad_sync(c0, a0, b0, 16, 16, 16, 0, false, true, false); {plain}": product + bias,
        f"{start} {load} {_MULTIPLY} asc_set_l0c_copy_prequant({factors[0]}); {out('QF322B8_PRE')}":
            np.rint(product / 2).astype(np.int8),
        f"{start} {load} {_MULTIPLY} asc_copy_gm2l1_sync(side, factors, 128); asc_copy_l12fb_sync(fb, side, 128);"
        f" asc_set_l0c2gm_config(0, uint64_t(fb) / 128, false); {out('VQF322B8_PRE')}":
            np.rint(product / 2).astype(np.int8),
        "asc_set_l0c2gm_config(3, 4, false); asc_store_dev(z, asc_get_l0c2gm_relu());"
        " asc_store_dev(z + 1, asc_get_l0c2gm_prequant());"
        " asc_store_dev(z + 2, asc_get_l0c2gm_unitflag())": np.array([3, 4, 0], np.uint64),
    }  # fmt: skip


def _cube_2201():
    load = "asc_copy_l12l0a_sync(a0, a1, 0, 1, 1, 0); asc_copy_l12l0b_sync(b0, b1, 0, 1, 1, 0);"
    out = "asc_copy_l0c2gm(z, c0, 16, 16, 16, 16, 0, uint64_t(QuantMode_t::{}), 0, false, true)".format
    start, finish, rows = _cube(2201, load, out)
    multiply, left = f"{_MULTIPLY} {out('NoQuant')}", a.astype(F)
    s4 = RANDOM.integers(-8, 8, (2, 16, 64))
    packed = ((s4[..., ::2] & 15) | s4[..., 1::2] << 4).astype(np.uint8)
    whole = "asc_copy_l0c2gm(z, (int32_t*)c0, 16, 16, 16, 16, 0, 0, 0, false, true)"
    rows |= {
        f"asc_copy_gm2l1_sync((void*)a1, (void*)a, 2, 8, 0, 0); asc_copy_gm2l1_sync(b1, b, 0, 1, 1, 0); {finish}":
            product,
        f"{start} asc_copy_gm2l1_nd2nz_sync(b1, a, 1, 16, 16, 0, 16, 16, 1, 0); {finish}": left @ left.T,
        f"asc_copy_gm2l0a_sync(a0, b, 0, 1, 1, 0); asc_copy_gm2l0b_sync(b0, a, 0, 1, 1, 0); {multiply}": product.T,
        f"{start} asc_copy_l12l0a_trans_sync(a0, a1, 0, 1, 1, 0, false, 0);"
        f" asc_copy_l12l0b_trans_sync(b0, b1, 0, 1, 1, 0, false, 0); {multiply}": left.T @ b,
        f"{_CONFIG(1)} asc_fill_l0a_sync(a0, half(2.0f), fill); asc_fill_l0b_sync(b0, half(3.0f), fill); {multiply}":
            np.full(256, 96, F),
        f"{start} {load} {_MAP} asc_set_l13d_fmatrix(map); asc_set_l13d_fmatrix_b(map); asc_set_l13d_size(0);"
        f" asc_set_l13d_padding(half(0));"
        f" asc_load3d_v2_config once; asc_set_l13d_rpt(once); asc_copy_l12l0a_sync(a0, b1, {_WINDOW('false')});"
        f" {multiply}": b.astype(F) @ b.T,
        f"{start} {load} {_MULTIPLY} asc_copy_l0c2l1_sync(a1, c0, 16, 16, 16, 16, 0, uint64_t(QuantMode_t::F322F16),"
        f" 0, false, false);"
        " asc_copy_l12gm(z, a1, 1, 16, 0, 0)": product.astype(H),
        "asc_copy_gm2l0a_sync((uint8_t*)a0, s4, 0, 1, 1, 0); asc_copy_gm2l0b_sync((uint8_t*)b0, s4, 1, 1, 1, 0);"
        " asc_set_l0c_copy_params(1, 1, 1);"
        f" asc_mmad_s4_sync((int32_t*)c0, (int4b_t*)a0, (int4b_t*)b0, 16, 64, 16, 0, 0, 0, false, false, false,"
        f" true); {whole}": (s4[0] @ s4[1].T).astype(np.int32),
        # Indices of 0 take the first two of every four columns.
        "asc_copy_gm2l0a_sync((int8_t*)a0, s8, 0, 2, 1, 0); asc_copy_gm2l1_sync(b1, s8, 512);"
        " asc_copy_gm2l1_sync(side, none, 128);"
        " asc_copy_l12l0b_sparse_sync((int8_t*)b0, (int8_t*)b1, (int8_t*)side, 0, 1);"
        f" asc_mmad_sparse_sync((int32_t*)c0, (int8_t*)a0, (int8_t*)b0, 16, 64, 16, 0, false, true); {whole}":
            _sparse(s4.astype(np.int8)),
    }  # fmt: skip
    rows |= {
        f"{start} {load} asc_copy_gm2l1_sync(side, g, 512); {_MULTIPLY} asc_copy_l12l0c_sync(c0, side, 4, 2, 2, 0);"
        f" asc_mmad_sync(c0, a0, b0, 16, 16, 16, 0, false, false, false); {out('NoQuant')}":
            product + np.vstack([g[:128].reshape(4, 32)[:, :16], product[4:]]),
        "asc_set_store_atomic_config_v1(4, 0); asc_store_atomic_config got; asc_get_store_atomic_config(got);"
        " asc_store_dev(z, got.config); int64_t first = asc_get_program_counter();"
        " asc_store_dev(z + 1, asc_get_program_counter() > first)": np.array([4, 1], np.uint64),
    }  # fmt: skip
    inputs = _INPUTS | {"g": g, "s4": packed, "s8": s4.astype(np.int8), "none": np.zeros(128, np.uint8)}
    return calls("cube_2201", 2201, inputs, rows, before=_BUFFERS, wrap="{{ {}; }}", core="cube")


def _channels(mode, blocks, filler):
    """What a padding mode makes of the first `blocks` blocks of `a`, or of as many groups of its bytes."""
    source, width = a.reshape(-1).view(np.uint8), [1, 2, 4, 8, 16, 4, 8, 16][mode - 1]
    if mode > 5:
        return source.reshape(-1, 32)[:blocks, :width].reshape(-1)
    padded = np.resize(np.array([filler], H).view(np.uint8), (blocks, 32))
    padded[:, :width] = source[: blocks * width].reshape(-1, width)
    return padded.reshape(-1)


def _channel_padding_2201():
    back = "; asc_sync(); asc_copy_l12gm(z, a1, 1, {}, 0, 0)".format
    rows = {f"asc_copy_gm2l1_pad{m}(a1, a, 3, 1, 0, 0){back(3)}": _channels(m, 3, 3) for m in range(1, 6)}
    rows |= {f"asc_copy_gm2l1_pad{m}_sync(a1, a, 256){back(1 << m - 6)}": _channels(m, 8, 3) for m in (6, 7, 8)}
    rows[f"asc_copy_gm2l1_pad8(a1, a, 2, 1, 2, 0){back(1)}"] = a[[0, 3], :8].reshape(-1)
    before = f"{_BUFFERS} asc_set_l13d_padding(half(3.0f));"
    return calls("channels", 2201, {"a": a}, rows, before=before, core="cube")


def _sparse(stored):
    fractals = stored.reshape(-1, 16, 32).astype(np.int32)
    return np.hstack(fractals[:2]).reshape(16, 16, 4)[..., :2].reshape(16, 32) @ fractals[0].T


def _results(target, mode="NoQuant", rows="true", columns="false", first="0"):
    conversion = f"0, 0, uint64_t(QuantMode_t::{mode}), 0, false, {rows}, 0, 0, false, 0, false, false, false"
    return f"({target}, c0, 16, 16, 16, 16, {first}, {conversion}, {columns})"


def _cube_3510():
    load = "asc_copy_l12l0a_sync(a0, a1, 0, 0, 1, 1, 1, 1); asc_copy_l12l0b_sync(b0, b1, 0, 0, 1, 1, 1, 1);"
    start, finish, rows = _cube(3510, load, lambda mode: f"asc_copy_l0c2gm{_results('z', mode)}")
    out, left = f"asc_copy_l0c2gm{_results('z')}", a.astype(F)
    layout = "asc_set_gm2l1_nz_para(1 | 1 << 16 | 16ull << 32);"
    loops = "asc_set_gm2l1_loop_size(1, 1); asc_set_gm2l1_loop1_stride(0, 0); asc_set_gm2l1_loop2_stride(0, 0);"
    loops += "asc_set_gm2l1_pad(0);"
    e4 = np.round(numbers(F, 2048, -4, 4)).astype(ml_dtypes.float8_e4m3fn).reshape(2, 2, 16, 32)
    scales = RANDOM.integers(126, 129, (2, 16, 2)).astype(np.uint8)
    scaled = [np.hstack(e4[k].astype(F)) * np.repeat(2.0 ** (scales[k] - 127.0), 32, 1) for k in (0, 1)]
    mx = " ".join(
        f"asc_copy_gm2l1_sync({n}1, e4 + {1024 * k}, 1024);"
        f" asc_copy_l12l0{n}_sync((fp8_e4m3fn_t*){n}0, (fp8_e4m3fn_t*){n}1, 0, 0, 1, 2, 1, 1);"
        f" asc_copy_l12l0{n}_mx_sync(uint64_t({n}0) / 16, (fp8_e8m0_t*)side + {32 * k}, 0, 0, 1, 1, 1, 1);"
        for k, n in enumerate("ab")
    )
    rows |= {
        f"{layout} asc_copy_gm2l1_nd2nz_sync(a1, a, 32, 0, 16, 16, 0, false);"
        f" asc_copy_gm2l1_dn2nz_sync(b1, b, 32, 0, 16, 16, 0, false); {finish}": left @ b,
        f"{loops} asc_copy_gm2l1_sync(a1, a, 1, 16, 0, 0, 0);"
        f" asc_copy_gm2l1_align_sync(b1, b, 16, 32, 0, 0, false, 0, 32, 32); {finish}": product,
        f"{start} asc_copy_l12l0a_transpose_sync(a0, a1, 0, 0, 1, 1, 1, 1);"
        f" asc_copy_l12l0b_transpose_sync(b0, b1, 0, 0, 1, 1, 1, 1); {_MULTIPLY} {out}": left.T @ b,
        f"{start} {load} asc_set_l12l0_padding_val(0ull); asc_copy_l12l0b_trans_sync(b0, b1, 0, 1, 1, 0, 0, 0);"
        f" {_MULTIPLY} {out}": left @ b,
        f"{start} {load} {_MULTIPLY} asc_set_l0c2gm_channel_para(1ull << 48);"
        f" asc_copy_l0c2gm{_results('z', rows='false', columns='true')}": product.T,
        f"asc_copy_gm2l1_sync(side, scales, 64);"
        f" {mx} asc_mmad_mx_sync(c0, (fp8_e4m3fn_t*)a0, (fp8_e4m3fn_t*)b0, 16, 64, 16, 0, true, false, true); {out}":
            (scaled[0] @ scaled[1].T).astype(F),
    }  # fmt: skip
    # HiF8 spells these 1, 2 and their negatives.
    codes = RANDOM.integers(0, 4, (2, 16, 32))
    hif8, hif8_values = np.array([0x08, 0x10, 0x88, 0x90], np.uint8)[codes], np.array([1, 2, -1, -2], F)[codes]
    rows |= {
        f"{start} asc_set_gm2l1_loop_size(2, 4); asc_set_gm2l1_loop1_stride(256, 64);"
        " asc_set_gm2l1_loop2_stride(64, 128);"
        f" asc_copy_gm2l1_align_sync(a1, a, 2, 32, 0, 0, false, 0, 32, 32); {loops} {finish}":
            product.reshape(2, 4, 2, 16).transpose(1, 0, 2, 3),
        f"{start} asc_set_gm2l1_pad(0x42004200); asc_copy_gm2l1_sync(a1, a, 16, 1, 4, 0, 0); {finish}":
            _channels(4, 16, 3).view(H).reshape(16, 16).astype(F) @ b.T,
        f"{start} {load} {_MULTIPLY} asc_copy_l0c2l1(a1, c0, 16, 16, 256, 16, 0, 0, uint64_t(QuantMode_t::F322F16), 1,"
        f" false, false, 0, 0, false, 0, 0, false); asc_sync(); {finish}": np.maximum(product, 0) @ b.T,
        f"asc_copy_gm2l1_sync(a1, hif8, 512); asc_copy_gm2l1_sync(b1, hif8 + 512, 512); {load} asc_enable_hif8();"
        " asc_mmad_sync(c0, (uint8_t*)a0, (uint8_t*)b0, 16, 32, 16, 0, true, false, true); asc_enable_fp8();"
        f" {out}; asc_dci()": hif8_values[0] @ hif8_values[1].T,
    }  # fmt: skip
    inputs = _INPUTS | {"e4": e4, "scales": scales, "hif8": hif8}
    return calls("cube_3510", 3510, inputs, rows, before=_BUFFERS, wrap="{{ {}; }}", core="cube")


def _between_cores():
    """The vector core hands `a` to the cube core, and gets back `a` and its product with itself."""
    code = f"""if ASC_IS_AIV {{
        asc_copy_gm2ub_sync(u, a, 512); asc_copy_ub2l1(a1, u, 512); asc_sync_intra_arrive(PIPE_MTE3, 1);
        asc_sync_intra_wait(PIPE_MTE3, 2); asc_copy_ub2gm(z, v, 1536);
    }} else {{
        asc_sync_intra_wait(PIPE_MTE1, 1); asc_copy_l12ub_sync(v + 256, a1, false, 1, 16, 0, 0);
        asc_copy_l12l0a_sync(a0, a1, 0, 0, 1, 1, 1, 1); asc_copy_l12l0b_sync(b0, a1, 0, 0, 1, 1, 1, 1); {_MULTIPLY}
        asc_copy_l0c2ub{_results("v", first="0, false")}; asc_sync_intra_arrive(PIPE_FIX, 2);
    }}"""
    result = np.concatenate([(a.astype(F) @ a.T).reshape(-1), a.reshape(-1).view(F)])
    before = f"{_BUFFERS} __ubuf__ half u[256]; __ubuf__ float v[384];"
    return calls("between_cores", 3510, {"a": a}, {code: result}, before=before, core="mix")


CASES = [_COPIES_2201, _COPIES_3510, _cube_2201(), _channel_padding_2201(), _cube_3510(), _between_cores()]
