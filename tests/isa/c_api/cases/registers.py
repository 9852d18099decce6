"""Register functions. `r` is a register of the result's type, and `In(p)` loads one."""

import ml_dtypes
import numpy as np
from isa.c_api.cases import RANDOM, calls, numbers
from isa.c_api.cases.vector import ROUNDINGS, TYPES, half_away, rounded, to_round

from ascendsim.isa.c_api.codegen import conversions

F, H, U = np.float32, np.float16, np.uint32
x, y, p = numbers(F, 64), numbers(F, 64), numbers(F, 64, 0.5, 9)
i, j = numbers(np.int32, 64, -900, 900), numbers(np.int32, 64, 0, 9)
u, v = (RANDOM.integers(0, 2**32, 64).astype(U) for _ in "uv")
h, c, long = numbers(H, 256), RANDOM.integers(0, 256, 256).astype(np.uint8), numbers(F, 512)
order = RANDOM.permutation(64).astype(U)
INPUTS = {
    "x": x,
    "y": y,
    "p": p,
    "i": i,
    "j": j,
    "u": u,
    "v": v,
    "h": h,
    "c": c,
    "w": long,
    "order": order,
    "blocks": order % 8 * 32,
}
_SCOPE = "__VEC_SCOPE__ {{ vector_bool all = asc_create_mask_b8(PAT_ALL), m, n; {}; }}"
_CLOSE = {"tolerance": (1e-5, 1e-5)}


def _case(name, rows, inputs=INPUTS, **options):
    return calls(name, 3510, inputs, rows, wrap=_SCOPE, **options)


def _results(rows):
    declared = "ascendsim::CVector<std::remove_pointer_t<decltype(z)>> r, s;"
    return {f"{declared} {code}; asc_storealign(z, r, all)": result for code, result in rows.items()}


def _first(values, count=64):
    return np.pad(np.atleast_1d(values), (0, count - np.size(values)))


def _pairs(first, second):
    return np.stack([first, second], 1).reshape(-1)


def _arithmetic():
    table = {
        "abs": ("x", abs(x)), "neg": ("x", -x), "relu": ("x", np.maximum(x, 0)), "not": ("i", ~i),
        "exp": ("x", np.exp(x)),
        "sqrt": ("p", np.sqrt(p)), "ln": ("p", np.log(p)), "copy": ("x", x), "duplicate": ("x", np.full(64, x[0])),
        "ceil": ("x", np.ceil(x)), "floor": ("x", np.floor(x)), "rint": ("x", np.rint(x)), "round": ("x", half_away(x)),
        "trunc": ("x", np.trunc(x)), "add": ("x y", x + y), "sub": ("x y", x - y), "mul": ("x y", x * y),
        "div": ("x p", x / p),
        "max": ("x y", np.maximum(x, y)), "min": ("x y", np.minimum(x, y)), "and": ("i j", i & j), "or": ("i j", i | j),
        "xor": ("i j", i ^ j), "prelu": ("x y", np.where(x > 0, x, x * y)), "abs_sub": ("x y", abs(x - y)),
        "exp_sub": ("x y", np.exp(x - y)), "shiftleft": ("i j", i << j), "shiftright": ("i j", i >> j),
        "add_scalar": ("x 2", x + 2), "mul_scalar": ("x 2", x * 2), "max_scalar": ("x 2", np.maximum(x, 2)),
        "min_scalar": ("x 2", np.minimum(x, 2)), "leakyrelu": ("x 2", np.where(x > 0, x, x * 2)),
        "shiftleft_scalar": ("i 2", i << 2), "shiftright_scalar": ("i 2", i >> 2),
        "duplicate_scalar": ("2", np.full(64, 2, F)),
        "reduce_sum": ("i", _first(i.sum(dtype=np.int32))), "pair_reduce_sum": ("x", _first(x[::2] + x[1::2])),
        "reduce_sum_datablock": ("i", _first(i.reshape(8, 8).sum(1, dtype=np.int32))),
        "reduce_max_datablock": ("i", _first(i.reshape(8, 8).max(1))),
        "reduce_min_datablock": ("i", _first(i.reshape(8, 8).min(1))),
        "reduce_max": ("i", _first(np.int32([i.max(), i.argmax()]))),
        "reduce_min": ("i", _first(np.int32([i.min(), i.argmin()]))),
    }  # fmt: skip
    rows = {}
    for name, (sources, result) in table.items():
        operands = ", ".join(each if each.isdigit() else f"In({each})" for each in sources.split())
        rows[f"asc_{name}(r, {operands}, all)"] = result
    wide, carry = u.astype(np.uint64), u + v < u
    rows |= {
        "r = In(p); asc_madd(r, In(x), In(y), all)": p * x + y,
        "r = In(p); asc_axpy(r, In(x), 2, all)": p + x * 2,
        "asc_mull(s, r, In(u), In(v), all)": (wide * v >> 32).astype(U),
        "asc_add(m, s, In(u), In(v), all); asc_addc(n, r, In(u), In(u), m, all)": u + u + carry,
        "asc_sub(m, s, In(u), In(v), all); asc_subc(n, r, In(u), In(u), m, all)": (u - u) - (u < v).astype(U),
        "asc_muls_v2(r, In(x), 2, all)": _pairs(np.zeros(64, H), (x * 2).astype(H)),
        "asc_arange(r, 5)": np.arange(5, 69, dtype=np.int32),
        "asc_arange_descend(r, 5)": np.arange(68, 4, -1, dtype=np.int32),
        "asc_gather(r, In(i), In(order))": i[order],
        "asc_intlv(s, r, In(x), In(y))": _pairs(x, y)[64:],
        "asc_deintlv(s, r, In(x), In(y))": np.concatenate([x, y])[1::2],
        "asc_pack_to_low(r, In(u))": _first(u.astype(np.uint16), 128),
        "asc_pack_to_high(r, In(u))": np.roll(_first(u.astype(np.uint16), 128), 64),
        "asc_unpack_upper(r, In(c))": c[128:].astype(np.uint16),
        "asc_unpack_lower(r, In(c))": c[:128].astype(np.uint16),
        "asc_duplicate_scalar(r, 0); asc_frequency_histogram_bin1(r, In(c), all)": np.bincount(c, minlength=256)[
            128:
        ].astype(np.uint16),
        "asc_duplicate_scalar(r, 0); asc_cumulative_histogram_bin0(r, In(c), all)": np.bincount(c)[:128]
        .cumsum()
        .astype(np.uint16),
        "asc_gt(m, In(x), In(y), all); asc_squeeze(r, In(x), m)": _first(x[x > y]),
        "asc_gt(m, In(x), In(y), all); asc_unsqueeze(r, m)": (np.cumsum(x > y) - (x > y)).astype(np.int32),
    }
    return _case("register_arithmetic", _results(rows), **_CLOSE)


def _masks():
    lane, first, second = np.arange(64), x > y, x > 0
    both = "asc_gt(m, In(x), In(y), all); asc_gt_scalar(n, In(x), 0, all);"
    tests = {
        "lt": np.less,
        "gt": np.greater,
        "eq": np.equal,
        "le": np.less_equal,
        "ge": np.greater_equal,
        "ne": np.not_equal,
    }
    rows = {f"asc_{name}(m, In(j), (vector_int32_t)In(order), all)": test(j, order) for name, test in tests.items()}
    rows |= {f"asc_{name}_scalar(m, In(j), 4, all)": test(j, 4) for name, test in tests.items()}
    rows |= {
        "m = asc_create_mask_b32(PAT_M3)": lane % 3 == 0,
        "uint32_t left = 74; asc_update_mask_b32(left); m = asc_update_mask_b32(left)": lane < 10,
        f"{both} asc_and(m, m, n, all)": first & second,
        f"{both} asc_or(m, m, n, all)": first | second,
        f"{both} asc_xor(m, m, n, all)": first ^ second,
        f"{both} asc_not(m, n, all)": ~second,
        f"{both} asc_copy(m, n)": second,
        f"{both} vector_bool other; asc_intlv_b32(m, other, m, n)": _pairs(first, second)[:64],
        "asc_copy(m, In(u), 1)": np.unpackbits(u[2:4].view(np.uint8), bitorder="little"),
        "asc_loadalign(m, u)": np.unpackbits(u[:8].view(np.uint8), bitorder="little")[::4],
    }
    return _case(
        "register_masks",
        _results({f"{code}; asc_select(r, In(x), In(p), m)": np.where(flags, x, p) for code, flags in rows.items()}),
    )


def _memory():
    loads = {
        "asc_loadalign(r, w, 8)": long[8:72],
        "auto at = w; asc_loadalign_postupdate(r, at, 16); asc_loadalign_postupdate(r, at, 16)": long[16:80],
        "asc_loadalign(r, w, 2, 1, all)": long.reshape(-1, 8)[1:17:2],
        "asc_loadalign_brc_elem(r, w + 3)": np.full(64, long[3]),
        "asc_loadalign_brc_datablock(r, w)": np.tile(long[:8], 8),
        "asc_loadalign_brc_elem2datablock(r, w)": np.repeat(long[:8], 8),
        "asc_loadalign_upsample(r, h)": np.repeat(h[:64], 2),
        "asc_loadalign_downsample(r, h)": h[::2],
        "asc_loadalign_unpack(r, c)": c[:128].astype(np.uint16).view(np.uint8),
        "asc_loadalign_unpack4(r, c)": c[:64].astype(U).view(np.uint8),
        "asc_loadalign_deintlv(s, r, w)": long[1:128:2],
        "asc_load(r, w + 3)": long[3:67],
        "vector_load_unalign state; asc_loadunalign_pre(state, w + 1); asc_loadunalign(r, state, w + 1)": long[1:65],
        "asc_gather(r, w, In(order), all)": long[order],
        "asc_gather_datablock(r, w, In(blocks))": long.reshape(-1, 8)[order[:8] % 8],
    }
    stores = {
        "asc_storealign_1st(z, In(x))": x[:1],
        "asc_storealign_pack(z, In(u), all)": u.astype(np.uint16).view(U),
        "asc_storealign_pack_quarter(z, In(u), all)": u.astype(np.uint8).view(U),
        "asc_storealign_intlv(z, In(i), In(j))": _pairs(i, j),
        "auto at = z; asc_storealign_postupdate(at, In(x), 64, all); asc_storealign(at, In(y), 0, all)":
            np.concatenate([x, y]),
        "asc_storealign(z, asc_create_mask_b8(PAT_H))": np.repeat(np.uint8([255, 0]), 16),
        "asc_store(z, In(x), 5)": x[:5],
        "asc_scatter(z, In(x), In(order), all)": x[np.argsort(order)],
        "vector_store_unalign state; auto at = z; asc_storeunalign_postupdate(at, state, In(x), 3);"
        " asc_storeunalign_postupdate(at, state, In(y), 7); asc_storeunalign_post(at, state, 0)":
            np.concatenate([x[:3], y[:7]]),
        "vector_store_unalign state; vector_float r; asc_clear_ar_spr(); asc_gt(m, In(x), In(y), all);"
        " asc_squeeze_with_status(r, In(x), m);"
        " asc_storeunalign_postupdate(z, state, r); asc_storeunalign_post(z, state)": x[x > y],
        "asc_storealign(z, In(x), all); asc_mem_bar(VST_VLD); vector_float r; asc_neg(r, In(z), all);"
        " asc_storealign(z, r, all)": -x,
        "vector_float r; for (uint16_t row = 0; row < 2; ++row) { for (uint16_t k = 0; k < 2; ++k) {"
        " asc_loadalign(r, w, asc_update_addr_reg_b32(128, 8));"
        " asc_storealign(z, r, asc_update_addr_reg_b32(64, 128), all); } }":
            np.concatenate([long[at:][:64] for at in (0, 128, 8, 136)]),
    }  # fmt: skip
    return _case("register_memory", _results(loads) | stores)


def _casts():
    """Every rounding of each pair that NumPy has types for, and every place of the narrow lanes for some."""
    types = {f"{name}_t": name for name in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "bfloat16"]}
    types |= {"half": "half", "float": "float", "fp8_e4m3fn_t": "float8_e4m3fn", "fp8_e5m2_t": "float8_e5m2"}
    inputs, rows = {}, {}
    for name, target, source, place, saturates, _ in conversions():
        suffix = next((each for each in ("_ro", *ROUNDINGS) if f"{each}_" in f"{name}_"), "")
        if target not in types or source not in types or (place and suffix not in ("", "_rn")):
            continue
        to, of = (
            np.dtype(TYPES.get(types[each]) or getattr(ml_dtypes, types[each], types[each]))
            for each in (target, source)
        )
        if suffix and (saturates != (to.kind == "u") or (place and to.itemsize != 2)) and suffix != "_rz":
            continue
        values = inputs.setdefault(
            f"of_{types[source]}",
            to_round(of.name if types[source] not in TYPES else types[source], 256 // of.itemsize),
        )
        if to.kind == "u" and suffix and not saturates:
            continue
        taken = values[place :: to.itemsize // of.itemsize] if to.itemsize > of.itemsize else values
        wraps = not suffix and not saturates and to.kind in "iu" and to.itemsize < of.itemsize
        result = np.zeros(256 // to.itemsize, to)
        result[place * (to.itemsize < of.itemsize) :: max(1, of.itemsize // to.itemsize)] = (
            taken.astype(to) if wraps else rounded(taken, to, suffix)
        )
        rows[f"{name}(r, In(of_{types[source]}), all)"] = result
    each_chooses_saturation = "asc_set_ctrl(asc_get_ctrl() & ~(1ll << 60));"
    return _case("register_casts", _results(rows), inputs, before=each_chooses_saturation)


CASES = [_arithmetic(), _masks(), _memory(), _casts()]
