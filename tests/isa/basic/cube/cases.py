"""Cases for the copies and the cube core. Products are of small whole numbers, so that every result is exact."""

import ml_dtypes
import numpy as np
from helpers.operation_table import BOTH, Case, Typed, blank

from ascendsim import asc

RANDOM = np.random.default_rng(9)
OLD, NEW = (2201,), (3510,)
HALF, BFLOAT, E4M3, E5M2 = np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
PLACES = ("A1", "A2", "B2", "C2", "CO1", "C2PIPE2GM", "VECCALC")

PRELUDE = (
    "\n".join(
        f"template <typename T> __aicore__ LocalTensor<T> {place}(const GlobalTensor<T>&, uint32_t at = 0) "
        f"{{ return LocalTensor<T>(TPosition::{place}, at, 0); }}"
        for place in PLACES
    )
    + """
#define settle PipeBarrier<PIPE_ALL>
#define NZ(...) Laid<CFG_NZ>(__VA_ARGS__)
template <const FixpipeConfig& config, typename T, typename U, template <typename> class Tensor, typename Params>
__aicore__ void Laid(const Tensor<T>& dst, const LocalTensor<U>& src, const Params& params)
{ Fixpipe<T, U, config>(dst, src, params); }
__aicore__ MmadParams sizes(int m, int n, int k, bool fresh = true, int flag = 0)
{ return {m, n, k, flag, false, fresh}; }
__aicore__ FixpipeParamsV220 out(int n, int m, int src, int dst, QuantMode_t mode = NoQuant, uint64_t word = 0,
    bool relu = false, int flag = 0, bool split = false)
{ return {n, m, src, dst, relu, mode, word, 1, 0, 0, flag, split}; }
template <typename T> __aicore__ LoadData3DParamsV2<T> window(const GlobalTensor<T>&, int h, int w, int c, int k, int m,
    int filter, int stride, int pad, bool transpose = false)
{
    const uint8_t pads[] = {pad, pad, pad, pad};
    return {pads, h, w, c, k, m, 0, 0, stride, stride, filter, filter, 1, 1, transpose, false, T(pad * 2)};
}
"""
)


def _place(position):
    return lambda like, at=0: asc.LocalTensor(like.dtype, asc.TPosition[position], at, 0)


def _out(n, m, src, dst, mode=0, word=0, relu=False, flag=0, split=False):
    return asc.FixpipeParamsV220(n, m, src, dst, asc.QuantModes(mode), word, 1, 0, 0, relu, flag, split)


def _window(like, h, w, c, k, m, filter, stride, pad, transpose=False):
    return asc.LoadData3DParamsV2(
        [pad] * 4, h, w, c, k, m, 0, 0, stride, stride, filter, filter, 1, 1, transpose, pad * 2
    )


NAMES = {place: _place(place) for place in PLACES} | {
    "settle": lambda: asc.pipe_barrier(asc.PipeID.PIPE_ALL),
    "NZ": lambda *arguments: asc.fixpipe(*arguments, asc.FixpipeConfig.cfg_nz),
    "sizes": lambda m, n, k, fresh=True, flag=0: asc.MmadParams(m, n, k, unit_flag=flag, cmatrix_init_val=fresh),
    "out": _out,
    "window": _window,
}


def whole(dtype, *shape, most=4):
    return RANDOM.integers(-most, most + 1, shape).astype(dtype)


def times(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def up(value, unit=16):
    return -(-value // unit) * unit


def nz(matrix, width):
    return matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2)


def zz(matrix, width):
    return matrix.reshape(-1, 16, matrix.shape[1] // width, width).transpose(0, 2, 1, 3)


def nibbles(values):
    codes = values.astype(np.uint8).reshape(-1, 2) & 15
    return codes[:, 0] | codes[:, 1] << 4


def cube(name, code, tensors, *, chips=BOTH, cpp=None, core="cube", **expected):
    steps = code and "\n".join(line.strip() for line in code.replace("|", "\nsettle()\n").splitlines() if line.strip())
    return Case(name, steps, tensors, chips=chips, cpp=cpp, in_gm=tuple(tensors), core=core, **expected)


def nd_to_l1(name, rows, columns, pitch, at=0):
    return (
        f"asc.data_copy(A1({name}, {at}), {name}, asc.Nd2NzParams(1, {rows}, {columns}, 0, {columns}, {pitch}, 1, 0))"
    )


def straight(name, place, fractals, at):
    """An operand that device memory already holds in the layout of L0."""
    return (
        f"asc.load_data(A1({name}, {at}), {name}, asc.LoadData2DParams(0, {fractals}, 1, 0, 0, False, 0)) |\n"
        f"asc.load_data({place}({name}), A1({name}, {at}), asc.LoadData2DParams(0, {fractals}, 1, 0, 0, False, 0))\n"
    )


def laid_out(chip, a, b):
    """A and B in the layouts of L0A and L0B, and the code that loads them."""
    width = 32 // a.itemsize
    tensors = {"a": (zz if chip == 2201 else nz)(a, width), "b": nz(b.T, width)}
    return tensors, straight("a", "A2", a.nbytes // 512, 0) + straight("b", "B2", b.nbytes // 512, 65536)


def copies():
    x = np.arange(512, dtype=np.float32)
    rows = x.reshape(16, 32)
    gm = {"in_gm": ("g",)}
    yield Case("count in", "asc.data_copy(z, g[3:], 40)", {"g": x, "z": blank(np.float32, 64)}, **gm, z=x[3:43])
    yield Case("count out", "asc.data_copy(g, x, 24)", {"x": x, "g": blank(np.float32, 64)}, **gm, g=x[:24])
    yield Case("count within UB", "asc.data_copy(z, x[8:], 16)", {"x": x, "z": blank(np.float32, 64)}, z=x[8:24])
    gaps = blank(np.float32, 64).reshape(2, 32)
    gaps[:, :16] = x[:48].reshape(2, 24)[:, :16]
    for name, target, source in (("in", "z", "g"), ("out", "g", "x"), ("within UB", "z", "x")):
        code = f"asc.data_copy({target}, {source}, asc.DataCopyParams(2, 2, 1, 2))"
        tensors = {"g": x, "x": x, "z": x} | {target: blank(np.float32, 64)}
        yield Case(f"blocks {name}", code, tensors, **gm, **{target: gaps})
    code = "asc.data_copy(z, g, asc.DataCopyParams(2, 2, 1, 2), asc.DataCopyEnhancedParams())"
    yield Case("enhanced", code, {"g": x, "z": blank(np.float32, 64)}, **gm, z=gaps)

    def padded(name, code, cpp, expected, chips=BOTH):
        return Case(name, code, {"g": x, "z": blank(np.float32, 64)}, cpp=cpp, chips=chips, **gm, z=expected)

    five = x[:14].reshape(2, 7)[:, :5]
    call = "asc.data_copy_pad(z, g, asc.DataCopyExtParams(2, 20, 8, 0, 0), asc.DataCopyPadExtParams(asc.float32, {}))"
    cpp = "DataCopyPad(z, g, DataCopyExtParams(2, 20, 8, 0, 0), DataCopyPadExtParams<float>({}))"
    both = np.pad(five, ((0, 0), (1, 2)), constant_values=-3)
    yield padded("pad with a value", call.format("True, 1, 1, -3"), cpp.format("true, 1, 1, -3"), both)
    yield padded(
        "pad with SetPadValue",
        "asc.set_pad_value(-3)\n" + call.format("False, 1, 2, 0"),
        "SetPadValue(-3.0f); " + cpp.format("false, 1, 2, 0"),
        both,
    )
    repeated = np.hstack([five, *[five[:, :1]] * 3])
    yield padded("tail repeats the first", call.format("False, 0, 0, 0"), cpp.format("false, 0, 0, 0"), repeated)
    yield padded(
        "compact",
        call.format("True, 0, 0, 9")[:-1] + ", asc.PaddingMode.Compact)",
        cpp.format("true, 0, 0, 9").replace("Pad(", "Pad<float, PaddingMode::Compact>("),
        [*five.reshape(-1), *[9] * 6],
        NEW,
    )
    code = "asc.data_copy_pad(z, g, asc.DataCopyParams(1, 12, 0, 0), asc.DataCopyPadParams(True, 0, 5, 0x40000000))"
    yield padded("pad with bits", code, None, [0, 1, 2, 2, 2, 2, 2, 2])
    ragged = blank(np.float32, 16)
    ragged[1:4], ragged[5:8] = x[:3], x[16:19]
    code = "asc.data_copy_pad(g[1:], x, asc.DataCopyExtParams(2, 12, 1, 4, 0))"
    yield Case("exact lengths out", code, {"x": x, "g": blank(np.float32, 16)}, **gm, g=ragged)
    code = """
        asc.set_loop_mode_para(asc.LoopModeParams(2, 2, 128, 32, 512, 64), asc.DataCopyMVType.OUT_TO_UB)
        asc.data_copy(z, g, asc.DataCopyParams(1, 1, 0, 0))
        asc.reset_loop_mode_para(asc.DataCopyMVType.OUT_TO_UB)
        asc.data_copy(z[32:], g[8:], 8)"""
    yield padded("loop mode", code, None, [*rows[[0, 1, 4, 5], :8], x[8:16]], NEW)

    for dtype, name in ((np.float32, "float32"), (HALF, "float16"), (BFLOAT, "bfloat16"), (np.int8, "int8")):
        old, new = whole(dtype, 64), whole(dtype, 64)
        for mode, function in (("add", np.add), ("max", np.maximum), ("min", np.minimum)):
            yield Case(
                f"atomic {mode} {name}",
                f"asc.set_atomic_{mode}(asc.{name})\nasc.data_copy(g, x, 32)\nasc.set_atomic_none()\n"
                "asc.data_copy(g[32:], x, 32)",
                {"x": new, "g": old},
                cpp=f"SetAtomic{mode.title()}<{getattr(asc, name).cpp}>(); DataCopy(g, x, 32); DisableDmaAtomic();"
                "DataCopy(g[32], x, 32)",
                **gm,
                g=[function(old, new)[:32], new[:32]],
            )

    code = "asc.data_copy(z, g, asc.Nd2NzParams(2, 4, 12, 128, 32, 4, 1, 64))"
    yield padded("ND to NZ", code.replace("(2, 4", "(1, 4"), None, nz(np.pad(rows[:4, :12], ((0, 0), (0, 4))), 8))
    pair = [nz(rows[first : first + 4, :16], 8) for first in (0, 4)]
    yield Case("two ND to NZ", code.replace("12,", "16,"), {"g": x, "z": blank(np.float32, 128)}, **gm, z=pair)
    code = "asc.data_copy(z, g, asc.Dn2NzParams(1, 4, 12, 0, 32, 4, 1, 0))"
    yield padded("DN to NZ", code, None, nz(np.pad(rows[:12, :4].T, ((0, 0), (0, 4))), 8), NEW)
    yield padded(
        "small C0",
        "asc.data_copy(z, g, asc.Nd2NzParams(1, 3, 3, 0, 32, 1, 1, 0), True)",
        "DataCopy<float, true>(z, g, Nd2NzParams(1, 3, 3, 0, 32, 1, 1, 0))",
        np.pad(rows[:3, :3], ((0, 1), (0, 1))),
        NEW,
    )
    code = "asc.data_copy(g, x, asc.Nz2NdParamsFull(1, 16, 32, 1, 16, 32, 1))"
    yield Case("NZ to ND", code, {"x": nz(rows, 16), "g": blank(np.float32, 512)}, **gm, g=rows)
    yield padded(
        "slices",
        "asc.data_copy(z, g, [asc.SliceInfo(0, 15, 0, 1, 16), asc.SliceInfo(0, 2, 0, 1, 3)], "
        "[asc.SliceInfo(3, 20, 2, 1, 32), asc.SliceInfo(1, 5, 1, 1, 16)], 2)",
        "SliceInfo to[] = {{0, 15, 0, 1, 16}, {0, 2, 0, 1, 3}}, from[] = {{3, 20, 2, 1, 32}, {1, 5, 1, 1, 16}};"
        "DataCopy(z, g, to, from, 2)",
        rows[1:6:2][:, [*range(3, 11), *range(13, 21)]],
    )
    for name, loops, nearest, expected in (
        ("transposing", "[1, 32], [4, 1], [6, 4], [0, 0], [0, 0]", False, rows[:4, :6].T),
        ("constant", "[1, 32], [1, 6], [3, 2], [1, 2], [2, 0]", False, np.pad(rows[:2, :3] + 7, ((2, 0), (1, 2))) - 7),
        ("nearest", "[1, 32], [1, 6], [3, 2], [1, 2], [2, 0]", True, np.pad(rows[:2, :3], ((2, 0), (1, 2)), "edge")),
    ):
        braced = loops.replace("[", "{").replace("]", "}")
        yield padded(
            f"{name} DMA",
            f"asc.nd_dma_dci()\nasc.data_copy(z, g, asc.NdDmaParams(asc.NdDmaLoopInfo({loops}), -7), "
            f"asc.NdDmaConfig({nearest}))",
            f"static constexpr NdDmaConfig config = {{{int(nearest)}}}; NdDmaDci();"
            f"DataCopy<float, 2, config>(z, g, NdDmaParams<float, 2>{{{{{braced}}}, -7}})",
            expected,
            NEW,
        )


def multiplications():
    m, n, k = 32, 48, 64
    finish = f"| asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, {n}, {k})) | asc.fixpipe(c, CO1(c), out({n}, {m}, {m}, {n}))"
    for chip in BOTH:
        pairs = [(HALF, HALF), (BFLOAT, BFLOAT), (np.float32, np.float32), (np.int8, np.int8)]
        for left, right in pairs + [(E4M3, E5M2)] * (chip == 3510):
            a, b = whole(left, m, k), whole(right, k, n)
            tensors, load = laid_out(chip, a, b)
            tensors["c"] = blank(np.int32 if left is np.int8 else np.float32, m * n)
            yield cube(f"mmad {np.dtype(left).name}", load + finish, tensors, chips=(chip,), c=times(a, b))
        a, b, bias = whole(HALF, m, k), whole(HALF, k, n), whole(HALF, 64)
        tensors, load = laid_out(chip, a, b)
        tensors |= {"c": blank(np.float32, m * n), "v": bias}
        store = f"asc.fixpipe(c, CO1(c), out({n}, {m}, {m}, {n}))"
        code = f"""{load} asc.data_copy(A1(v, 32768), v, 64) |
            asc.data_copy(C2(c), A1(v, 32768), asc.DataCopyParams(1, {2 if chip == 2201 else 4}, 0, 0)) |
            asc.mmad(CO1(c), A2(a), B2(b), C2(c), sizes({m}, {n}, {k}, False)) |
            asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, {n}, {k}, False)) | {store}"""
        yield cube("bias, then accumulation", code, tensors, chips=(chip,), c=2 * times(a, b) + bias[:n])
        code = f"""{load} | asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, {n}, {k}, True, 3))
            asc.fixpipe(c, CO1(c), out({n}, {m}, {m}, {n}, asc.QuantModes.NoQuant, 0, False, 3))
            asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, {n}, {k}, False, 2))"""
        yield cube("unit flags", code, tensors, chips=(chip,), c=times(a, b))
        code = (
            f"{load} | asc.mmad(CO1(c), A2(a), B2(b), sizes(20, 40, 50)) | asc.fixpipe(c, CO1(c), out(40, 20, 32, 40))"
        )
        yield cube("ragged", code, tensors, chips=(chip,), c=times(a[:20, :50], b[:50, :40]))
        vector = tensors["a"].reshape(1, -1)[:, :k]
        code = f"{load} | asc.mmad(CO1(c), A2(a), B2(b), sizes(1, {n}, {k})) |"
        code += f"asc.fixpipe(c, CO1(c), out({n}, 1, 16, {n}))"
        yield cube("GEMV", code, tensors, chips=(chip,), c=times(vector, b))
        # Halfway between two neighbours of HF32, the lower of which is odd.
        step = 2.0 ** -(11 if chip == 2201 else 10)
        tensors, load = laid_out(chip, np.full((m, k), 1 + 1.5 * step, np.float32), np.eye(k, n, dtype=np.float32))
        tensors["c"] = blank(np.float32, m * n)
        for rounding, steps in (("NEAREST_EVEN", 2), ("NEAREST_ZERO", 1)):
            code = f"asc.set_hf32_mode(asc.HF32Mode.ENABLE)\nasc.set_hf32_trans_mode(asc.HF32TransMode.{rounding})\n"
            expected = np.full((m, n), 1 + steps * step)
            yield cube(f"HF32 {rounding}", code + load + finish, tensors, chips=(chip,), c=expected)
        code = "asc.set_hf32_mode(1)\nasc.set_hf32_trans_mode(1)\n"
        yield cube("HF32 by numbers", code + load + finish, tensors, chips=(chip,), c=expected)

    a, b = whole(np.int8, m, 128, most=7), whole(np.int8, 128, n, most=7)
    tensors = {"a": Typed(nibbles(zz(a, 64)), asc.int4), "b": Typed(nibbles(nz(b.T, 64)), asc.int4)}
    code = straight("a", "A2", 4, 0) + straight("b", "B2", 6, 65536) + finish.replace(f"{k}))", "128))")
    yield cube("mmad int4", code, tensors | {"c": blank(np.int32, m * n)}, chips=OLD, c=times(a, b))

    dense, places = (
        whole(np.int8, n, 16, 2),
        np.sort(RANDOM.permuted(np.tile(np.arange(4), (n, 16, 1)), axis=2)[..., :2]),
    )
    full, a = np.zeros((n, 16, 4), np.int8), whole(np.int8, m, k)
    np.put_along_axis(full, places, dense, 2)
    indices = ((places - [0, 1]).reshape(n, 8, 4) << [0, 2, 4, 6]).sum(2).astype(np.uint8)
    code = f"""{straight("a", "A2", 4, 0)} asc.data_copy(A1(b, 8192), b, 1536)
        asc.data_copy(A1(i, 16384), i, 384) |
        asc.load_data_with_sparse(B2(b), A1(b, 8192), A1(i, 16384), asc.LoadData2DParams(0, 3, 0, 0, 0, False, 0))
        {finish.replace("asc.mmad", "asc.mmad_with_sparse")}"""
    tensors = {"a": zz(a, 32), "b": dense, "i": indices, "c": blank(np.int32, m * n)}
    yield cube("sparse", code, tensors, chips=OLD, c=times(a, full.reshape(n, k).T))

    k = 128
    for name, per_byte in (("float8_e4m3", 1), ("float4_e2m1", 2)):
        a, b = whole(np.float32, m, k), whole(np.float32, n, k)
        exponents = [RANDOM.integers(126, 130, (lines, k // 32)).astype(np.uint8) for lines in (m, n)]
        scaled = [
            each * np.repeat(2.0 ** (scale - 127.0), 32, 1) for each, scale in zip((a, b), exponents, strict=True)
        ]
        tensors, code = {"c": blank(np.float32, m * n)}, ""
        for index, (matrix, place) in enumerate(((a, "A2"), (b, "B2"))):
            stored = nz(matrix, 32 * per_byte)
            stored = (
                stored.astype(E4M3) if per_byte == 1 else nibbles(stored.astype(ml_dtypes.float4_e2m1fn).view("u1"))
            )
            x, s, blocks, at = "ab"[index], "st"[index], len(matrix) // 16, index * 65536
            tensors |= {x: Typed(stored, getattr(asc, name)), s: Typed(zz(exponents[index], 2), asc.float8_e8m0)}
            code += f"""asc.data_copy(A1({x}, {at}), {x}, {matrix.size})
                asc.data_copy(A1({s}, {at + 32768}), {s}, {exponents[index].size}) |
                asc.load_data({place}({x}), A1({x}, {at}), A1({s}, {at + 32768}), \
                asc.LoadData2DParamsV2(0, 0, {blocks}, {4 // per_byte}, {blocks}, {blocks}, False, 0), \
                asc.LoadData2DMxParams(0, 0, {blocks}, 2, 2, 2))\n"""
        code += finish.replace("asc.mmad", "asc.mmad_mx").replace("64))", "128))")
        yield cube(f"MX {name}", code, tensors, chips=NEW, c=times(scaled[0], scaled[1].T))


def loads():
    """B comes row-major, and each way to transpose it is seen in the product."""
    m, n, k = 32, 64, 32
    finish = f"| asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, {n}, {k})) | asc.fixpipe(c, CO1(c), out({n}, {m}, {m}, {n}))"
    rectangle = "asc.load_data(B2(b), A1(b, 8192), asc.LoadData2DParamsV2(0, 0, 2, {}, 2, 4, True, 0))"
    whole_window = "asc.load_data(B2(b), A1(b, 8192), window(b, 1, 32, 64, 64, 32, 1, 1, 0))"
    by_rows = "\n".join(
        f"asc.load_data(B2(b, {2048 * row}), A1(b, 8192), asc.LoadData2DParams({row}, 4, 2, 0, 0, True, 0))"
        for row in (0, 1)
    )
    squares = "asc.load_data_with_transpose(B2(b), A1(b, 8192), asc.LoadData2dTransposeParams{})"
    for name, dtype, load, chips in (
        ("fractal by fractal", HALF, by_rows, BOTH),
        ("squares", np.int8, squares.format("(0, 2, 1, 1, 0)"), BOTH),
        ("squares V2", np.int8, squares.format("V2(0, 2, 2, 1, 0, 0)"), NEW),
        ("rectangle of 8 bits", np.int8, rectangle.format(2), NEW),
        ("rectangle of 16 bits", HALF, rectangle.format(4), NEW),
        ("rectangle of 32 bits", np.float32, rectangle.format(8), NEW),
        ("window of 16 bits", HALF, whole_window, BOTH),
        ("window of 32 bits", np.float32, whole_window, BOTH),
    ):
        a, b = whole(dtype, m, k), whole(dtype, k, n)
        code = f"""{nd_to_l1("a", m, k, m)}\n{nd_to_l1("b", k, n, k, 8192)} |
            asc.load_data(A2(a), A1(a), window(a, 1, {m}, {k}, {k}, {m}, 1, 1, 0))\n{load} {finish}"""
        tensors = {"a": a, "b": b, "c": blank(np.int32 if dtype is np.int8 else np.float32, m * n)}
        yield cube(f"load {name}", code, tensors, chips=chips, c=times(a, b))

    for channels, stride in ((32, 1), (20, 2)):
        image, weights = whole(HALF, 7, 9, channels), whole(HALF, 3, 3, channels, 16)
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(image, ((1, 1), (1, 1), (0, 0)), constant_values=2), (3, 3), (0, 1)
        )[::stride, ::stride]
        expected = np.einsum("hwcij,ijcn->hwn", windows.astype(np.float64), weights.astype(np.float64)).reshape(-1, 16)
        groups = (slice(0, 16), slice(16, None))
        stored = np.concatenate([image[..., group].reshape(-1) for group in groups])
        b = np.concatenate([weights[:, :, group].reshape(-1, 16) for group in groups])
        m, k = len(expected), len(b)
        code = f"""asc.data_copy(A1(a), a, {up(len(stored))})\n{straight("b", "B2", up(k) // 16, 65536)}
            asc.load_data(A2(a), A1(a), window(a, 7, 9, {channels}, {k}, {m}, 3, {stride}, 1)) |
            asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, 16, {k})) | asc.fixpipe(c, CO1(c), out(16, {m}, {up(m)}, 16))"""
        tensors = {"a": np.pad(stored, (0, 16)), "b": nz(np.pad(b, ((0, up(k) - k), (0, 0))).T, 16)}
        tensors["c"] = blank(np.float32, m * 16)
        yield cube(f"convolution of {channels} channels", code, tensors, c=expected)

    x = whole(HALF, 256)
    expected = x.copy().reshape(4, 64)
    expected[:2, :32] = 5
    yield cube(
        "fill",
        "asc.data_copy(A1(x), x, 256) | asc.fill(A1(x), asc.InitConstValueParams(2, 2, 2, 5)) |"
        "asc.data_copy(z, A1(x), 256)",
        {"x": x, "z": blank(HALF, 256)},
        cpp="DataCopy(A1(x), x, 256); settle(); Fill(A1(x), InitConstValueParams<half>(2, 2, 2, 5)); settle();"
        "DataCopy(z, A1(x), 256)",
        chips=OLD,
        z=expected,
    )


def word(scale, offset=0, signed=True):
    return int(np.float32(scale).view(np.uint32)) | (offset & 0x1FF) << 37 | signed << 46


def results():
    m, n, k = 32, 64, 32
    for chip in BOTH:
        for dtype, sums in ((HALF, np.float32), (np.int8, np.int32)):
            a, b = whole(dtype, m, k), whole(dtype, k, n)
            c, (operands, load) = times(a, b), laid_out(chip, a, b)
            scales = 2.0 ** RANDOM.integers(-2, 2, n)
            operands |= {"c": blank(sums, 8), "w": np.array([word(scale, 3) for scale in scales], np.uint64)}
            load += f"asc.data_copy(A1(w, 32768), w, {n}) | asc.mmad(CO1(c), A2(a), B2(b), sizes({m}, {n}, {k})) | "
            bytes_mode, rows = "QF322B8_PRE" if dtype is HALF else "REQ8", f"{n}, {m}, {m}, {n}, asc.QuantModes."
            quantised = np.clip(np.rint(c * scales) + 3, -128, 127)
            forms = [
                ("rectified", sums, f"asc.fixpipe(z, CO1(c), out({rows}NoQuant, 0, True))", np.maximum(c, 0)),
                ("NZ", sums, f"NZ(z, CO1(c), out({n}, {m}, {m}, {2 * m}))", nz(c, 16)),
                (
                    "unsigned bytes",
                    np.uint8,
                    f"asc.fixpipe(z, CO1(c), out({rows}{bytes_mode}, {word(2.5, -9, False)}))",
                    np.clip(np.clip(np.rint(c * 2.5), -256, 255) - 9, 0, 255),
                ),
                ("by column", np.int8, f"asc.fixpipe(z, CO1(c), A1(w, 32768), out({rows}V{bytes_mode}))", quantised),
                (
                    "merged channels",
                    np.int8,
                    f"NZ(z, CO1(c), out({n}, {m}, {m}, {m}, asc.QuantModes.{bytes_mode}, {word(1)}))",
                    nz(np.clip(c, -128, 127), 32),
                ),
                (
                    "by registers",
                    np.int8,
                    f"asc.data_copy(C2PIPE2GM(w), A1(w, 32768), {n})\nasc.set_fix_pipe_config(C2PIPE2GM(w))\n"
                    "asc.set_fixpipe_nz2nd_flag(1, 0, 0)\nasc.data_copy(z, CO1(c), "
                    f"asc.DataCopyCO12DstParams({n}, {m}, {n}, {m}, asc.QuantModes.V{bytes_mode}, 0, False, True))",
                    quantised,
                ),
            ]
            if dtype is HALF:
                split = f"NZ(z, CO1(c), out({n}, {m}, {m}, {m}, asc.QuantModes.NoQuant, 0, False, 0, True))"
                forms += [
                    ("half", HALF, f"asc.fixpipe(z, CO1(c), out({rows}F322F16))", c),
                    ("bfloat16", BFLOAT, f"asc.fixpipe(z, CO1(c), out({rows}F322BF16))", c),
                    ("split channels", sums, split, nz(c, 8)),
                ]
            else:
                forms.append(("dequantised", HALF, f"asc.fixpipe(z, CO1(c), out({rows}DEQF16, {word(0.25)}))", c / 4))
            if dtype is HALF and chip == 2201:
                through = f"NZ(A1(z), CO1(c), out({n}, {m}, {m}, {m}, asc.QuantModes.F322F16)) |"
                through += f"asc.data_copy(z, A1(z), {m * n})"
                forms.append(("into L1", HALF, through, nz(c, 16)))
            elif dtype is HALF:
                forms.append(("fp8", E4M3, f"asc.fixpipe(z, CO1(c), out({rows}QF322FP8_PRE, {word(0.5)}))", c / 2))
            for name, result, code, expected in forms:
                tensors = operands | {"z": blank(result, m * n)}
                yield cube(f"{np.dtype(sums).name} out {name}", load + code, tensors, chips=(chip,), z=expected)
