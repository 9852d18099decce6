"""Calls on UB."""

import ml_dtypes
import numpy as np
from helpers.operation_table import Typed, blank
from isa.c_api.cases import RANDOM, calls, numbers

from ascendsim.isa.dtypes import int4

F, H = np.float32, np.float16
x, y, p = numbers(F, 128), numbers(F, 128), numbers(F, 128, 0.5, 9)
i, j = numbers(np.int16, 128, -900, 900), numbers(np.int16, 128, -900, 900)
h, g = np.round(numbers(H, 128)), np.round(numbers(H, 128))
old = blank(F, 64)
INPUTS = {"x": x, "y": y, "p": p, "i": i, "j": j, "h": h, "g": g}


def half_away(values):
    return np.trunc(values + np.copysign(0.5, values))


ROUNDINGS = {"_rn": np.rint, "_rna": half_away, "_rd": np.floor, "_ru": np.ceil, "_rz": np.trunc}


def rounded(values, target, suffix):
    """`values` in the type `target`, from their two neighbours in it."""
    exact = values.astype(np.float64)
    if np.dtype(target).kind in "iu":
        limits = np.iinfo(target)
        return np.clip(ROUNDINGS[suffix or "_rn"](exact), limits.min, limits.max).astype(target)
    info = ml_dtypes.finfo(target)
    step = 2.0 ** (np.maximum(np.floor(np.log2(np.maximum(abs(exact), 1e-30))), info.minexp) - info.nmant)
    steps = exact / step
    if suffix == "_ro":
        toward_zero = np.trunc(steps)
        return (
            step * np.where((steps != toward_zero) & (toward_zero % 2 == 0), toward_zero + np.sign(steps), toward_zero)
        ).astype(target)
    return (ROUNDINGS[suffix or "_rn"](steps) * step).astype(target)


# name: its sources, and its result
ELEMENTWISE = {
    "abs": ("x", abs(x)),
    "exp": ("x", np.exp(x)),
    "log": ("p", np.log(p)),
    "not": ("i", ~i),
    "rcp": ("p", 1 / p),
    "relu": ("x", np.maximum(x, 0)),
    "rsqrt": ("p", p**-0.5),
    "sqrt": ("p", np.sqrt(p)),
    "copy": ("i", i),
    "add_scalar": ("x, 1.5f", x + 1.5),
    "sub_scalar": ("x, 1.5f", x - 1.5),
    "mul_scalar": ("x, 1.5f", x * 1.5),
    "max_scalar": ("x, 1.5f", np.maximum(x, 1.5)),
    "min_scalar": ("x, 1.5f", np.minimum(x, 1.5)),
    "leakyrelu": ("x, 0.25f", np.where(x > 0, x, x / 4)),
    "shiftleft": ("i, 2", i << 2),
    "shiftright": ("i, 2", i >> 2),
    "shiftright_round": ("i, 2", (i + 2) >> 2),
    "axpy": ("x, 2.0f", x[:64] * 2 + old),
    "add": ("x, y", x + y),
    "sub": ("x, y", x - y),
    "mul": ("x, y", x * y),
    "div": ("x, p", x / p),
    "max": ("x, y", np.maximum(x, y)),
    "min": ("x, y", np.minimum(x, y)),
    "and": ("i, j", i & j),
    "or": ("i, j", i | j),
    "fma": ("x, y", (x * y)[:64] + old),
    "mul_add": ("x, y", x[:64] * old + y[:64]),
    "mul_add_relu": ("x, y", np.maximum(x[:64] * old + y[:64], 0)),
    "add_relu": ("x, y", np.maximum(x + y, 0)),
    "sub_relu": ("h, g", np.maximum(h - g, 0).astype(np.int8)),
    "mul_cast_half2int8": ("h, g", (h * g).astype(np.int8)),
    "mul_cast_half2uint8": ("h, g", np.maximum(h * g, 0).astype(np.uint8)),
}


def _repeated(name, sources):
    strides = "1, 1, 1, 8, 8, 8" if sources in ("x, y", "x, p", "i, j", "h, g") else "1, 1, 8, 8"
    return f"asc_set_vector_mask(0, (1ull << 40) - 1); asc_{name}(z, {sources}, 1, {strides})"


TYPES = {"half": H, "float": F, "bfloat16": ml_dtypes.bfloat16}
FIVE = list(ROUNDINGS)
CASTS = {
    "bfloat16": {"float": [""], "int32": FIVE},
    "float": {"bfloat16": FIVE, "float": FIVE, "half": ["", "_ro", *FIVE], "int16": FIVE, "int32": FIVE, "int64": FIVE},
    "half": {
        "float": [""],
        "int4": ["", *FIVE],
        "int8": ["", *FIVE],
        "uint8": ["", *FIVE],
        "int16": FIVE,
        "int32": FIVE,
    },
    "int8": {"half": [""]},
    "uint8": {"half": [""]},
    "int16": {"half": ["", *FIVE], "float": [""]},
    "int32": {"float": ["", *FIVE], "int16": [""], "int64": [""]},
    "int64": {"int32": [""], "float": FIVE},
}


def to_round(name, count):
    """Numbers of a type, with ties among them."""
    dtype = np.dtype(TYPES.get(name, name))
    if dtype.kind in "iu":
        return RANDOM.integers(max(np.iinfo(dtype).min, -(2**27)), min(np.iinfo(dtype).max, 2**27), count).astype(dtype)
    return np.concatenate([np.arange(-8, 8) / 2, numbers(F, count - 16, -7, 7)]).astype(dtype)


def _nibbles(values):
    return Typed(((values[::2] & 15) | values[1::2] << 4).astype(np.uint8), int4)


def _casts(source):
    values, rows = to_round(source, 64), {}
    for target, suffixes in CASTS[source].items():
        for suffix in suffixes:
            if target == "int4":
                result = _nibbles(rounded(values, np.int8, suffix))
            elif source == target:
                result = ROUNDINGS[suffix](values)
            else:
                result = rounded(values, TYPES.get(target, target), suffix)
            rows[f"asc_{source}2{target}{suffix}(z, v, 64)"] = result
    return calls(f"casts_of_{source}", 2201, {"v": values}, rows)


def _extremes(kind):
    rows, pick = x.reshape(2, 64), getattr(np, kind)
    values, places = pick(rows, 1), getattr(np, f"arg{kind}")(rows, 1).astype(np.uint32).view(F)
    forms = {
        "value_index": [values, places],
        "index_value": [places, values],
        "only_value": [values],
        "only_index": [places],
    }
    return {f"asc_repeat_reduce_{kind}_{form}(z, x, 128)": np.stack(parts, 1) for form, parts in forms.items()} | {
        f"asc_datablock_reduce_{kind}(z, x, 128)": pick(x.reshape(-1, 8), 1)
    }


def _bits(flags):
    return np.packbits(flags, bitorder="little")


def _comparisons():
    rows, ties = {}, np.round(x)
    for name, test in {
        "lt": np.less,
        "gt": np.greater,
        "eq": np.equal,
        "le": np.less_equal,
        "ge": np.greater_equal,
        "ne": np.not_equal,
    }.items():
        rows[f"asc_{name}(z, h, g, 1, 1, 1, 1, 8, 8, 8)"] = _bits(test(h, g))
        rows[f"asc_{name}_scalar(z, t, 2.0f, 2, 1, 1, 8, 8)"] = _bits(test(ties, 2))
        rows[f"asc_{name}_sync(h, g, 1, 1, 1, 1, 8, 8, 8); asc_get_cmp_mask(z)"] = _bits(test(h, g))
    return calls("comparisons", 2201, {"h": h, "g": g, "t": ties}, rows)


def _sorted(values, indices):
    order = np.argsort(-values, kind="stable")
    return np.stack([values[order], indices[order].astype(np.uint32).view(F)], 1).reshape(-1)


def _reordering():
    words, square = np.arange(128, dtype=np.uint32) * 7, numbers(np.int16, 256, -999, 999)
    offsets, flags = RANDOM.permutation(128).astype(np.uint32), RANDOM.random(128) < 0.5
    blocks = RANDOM.permutation(8).astype(np.uint32)
    lists = np.concatenate([_sorted(x[:32], words[:32]), _sorted(x[32:64], words[32:64])])
    inputs = {"x": x, "y": y, "w": words, "square": square, "o": offsets * 4, "m": _bits(flags).view(np.uint32)}
    inputs |= {"b": blocks * 32, "lists": lists}
    rows = {
        "asc_duplicate(z, 2.5f, 50)": np.full(50, 2.5, F),
        "asc_duplicate(z, 7, 1, 1, 8)": np.full(64, 7, np.int32),
        "asc_brcb(z, w, 1, 8, 1)": np.repeat(words[:8], 8),
        "asc_transpose(z, square)": square.reshape(16, 16).T,
        "asc_bitsort(z, x, w, 1)": lists[:64],
        "float* from[4] = {lists, lists + 64}; asc_mrgsort4(z, from, 1, 32, 32, 0, 0, false, 3)": _sorted(
            x[:64], words[:64]
        ),
        "asc_gather(z, x, o, 100)": x[offsets[:100]],
        "asc_gather(z, x, o, 8, 2)": x[offsets],
        "asc_gather_datablock(z, w, b, 8, 1, 1)": words.reshape(-1, 8)[blocks],
        "asc_reduce(z, w, m, 128)": words[flags],
        "z[0] = asc_get_rsvd_count()": np.array([flags.sum()], np.int64),
        "asc_reduce(z, w, m, 2, 1, 2, 8, 0)": words[1::2],
        "asc_set_cmp_mask(m); asc_sync(); asc_select(z, x, y, 64)": np.where(flags, x, y)[:64],
        **_extremes("max"),
        **_extremes("min"),
    }
    return calls("reordering", 2201, inputs, rows, size=128)


def _transposes():
    data, rows = RANDOM.integers(0, 256, 512).astype(np.uint8), {}
    lists = "uint8_t *to[16], *from[16]; for (int k = 0; k < 16; ++k) to[k] = z + 32 * k, from[k] = data + 32 * k;"
    lists += "asc_set_va_reg(VA0, to); asc_set_va_reg(VA1, to + 8);"
    lists += "asc_set_va_reg(VA2, from); asc_set_va_reg(VA3, from + 8);"
    for bits in (16, 32):
        result = data.view(f"uint{bits}").reshape(16, -1).T.copy().view(np.uint8)
        rows[f"{lists} asc_transto5hd_b{bits}(VA0, VA2, 1, 0, 0)"] = result
    result = blank(np.uint8, 512).reshape(16, 32)
    result[:, 16:] = data.reshape(16, 32)[:, :16].T
    rows[f"{lists} asc_transto5hd_b8(VA0, VA2, 1, 0, 0, true, false)"] = result
    return calls("transposes", 2201, {"data": data}, rows, wrap="{{ {}; }}")


def _atomics():
    steps = ["add(z, 5)", "sub(z, 2)", "max(z, 200)", "min(z, 150)", "and(z, 0xF6)", "or(z, 1)", "xor(z, 3)"]
    steps += ["inc(z, 999)", "dec(z, 999)", "cas(z, 148, 7)", "exch(z, 9)"]
    code = "; ".join(f"auto old{k} = asc_atomic_{step}; z[{16 + k}] = old{k}" for k, step in enumerate(steps))
    result = blank(np.uint32, 27)
    result[0], result[16:] = 9, [100, 105, 103, 200, 150, 150, 151, 148, 149, 148, 7]
    return calls("atomics", 3510, {}, {code: result}, in_gm=("z0",))


def _halves(values, high):
    result = blank(np.int8, 64).reshape(2, 2, 16)
    result[:, high] = values.reshape(2, 16)
    return result


def _dequantising():
    small, wide, packed = numbers(np.int16, 32, -6, 6), numbers(np.int32, 64, -99, 99), numbers(np.int8, 64, -8, 7)
    table = "float s[16]; int16_t o[16]; bool n[16]; for (int k = 0; k < 16; ++k) s[k] = k, o[k] = 1, n[k] = true;"
    rows = {"asc_set_deq_scale(half(0.5f)); asc_deq_int322half(z, wide, 64)": (wide / 2).astype(H)}
    rows["asc_int42half(z, packed, 64)"] = packed.astype(H)
    for high, name in enumerate("lh"):
        rows[f"asc_set_deq_scale(2.0f, 3, true); asc_deq_int162b8_{name}(z, small, 32)"] = _halves(small * 2 + 3, high)
        by_lane = f"asc_set_deq_scale(tmp, s, o, n); asc_sync(); asc_vdeq_int162b8_{name}(z, small, 32)"
        rows[by_lane] = _halves(small * (np.arange(32) % 16) + 1, high)
    inputs = {"small": small, "wide": wide, "packed": _nibbles(packed), "tmp": np.zeros(16, np.uint64)}
    return calls("dequantising", 2201, inputs, rows, before=table, scratch=("tmp",))


def _scalars(chip):
    rows = {
        "z[0] = asc_popc(0xF0F); z[1] = asc_clz(1 << 20); z[2] = asc_ffs(48); z[3] = asc_ffz(7)": [8, 43, 4, 3],
        "z[0] = asc_zero_bits_cnt(7); z[1] = asc_sflbits(15); z[2] = asc_set_nthbit(1, 4);"
        " z[3] = asc_clear_nthbit(7, 1)": [
            61,
            59,
            17,
            5,
        ],
        "z[0] = asc_float2int32_rn(2.5f); z[1] = asc_float2int32_rna(2.5f); z[2] = asc_float2int32_rd(-0.5f)": [
            2,
            3,
            -1,
        ],
        "asc_set_ffts_base_addr(77); z[0] = asc_get_ffts_base_addr(); z[1] = asc_get_core_id() >= 0": [77, 1],
        "int64_t was = asc_get_ctrl(); asc_set_ctrl(was ^ 1ll << 48); z[0] = asc_get_ctrl() ^ was; asc_set_ctrl(was)": [
            1 << 48
        ],
        "z[0] = asc_get_block_num(); z[1] = asc_get_block_idx(); z[2] = bcnt1(6) + bcnt0(0) + clz(1)": [1, 0, 129],
    }
    return calls(f"scalars_{chip}", chip, {}, {code: np.array(result, np.int64) for code, result in rows.items()})


_SUMS = {
    "asc_repeat_reduce_sum(z, x, 100)": np.array([x[:64].sum(), x[64:100].sum()]),
    "asc_datablock_reduce_sum(z, x, 2, 1, 1, 8)": x.reshape(-1, 8).sum(1),
    "asc_pair_reduce_sum_sync(z, x, 128)": x.reshape(-1, 2).sum(1),
}
_CLOSE = {"tolerance": (1e-5, 1e-4)}
CASES = [
    calls("counted", 2201, INPUTS, {f"asc_{n}(z, {a}, 50)": r[:50] for n, (a, r) in ELEMENTWISE.items()}, **_CLOSE),
    calls("repeated", 2201, INPUTS, {_repeated(n, a): r[:40] for n, (a, r) in ELEMENTWISE.items()}, **_CLOSE),
    calls("sums", 2201, {"x": x}, _SUMS, **_CLOSE),
    *map(_casts, CASTS),
    _comparisons(),
    _reordering(),
    _transposes(),
    _atomics(),
    _dequantising(),
    _scalars(2201),
    _scalars(3510),
]
