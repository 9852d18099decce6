"""Transpose, TransData and Broadcast. Expected results are placed element by element."""

import numpy as np
from helpers.operation_table import BOTH, blank
from isa.basic.vector.cases.lanes import F32, I16, NEW, U8
from isa.library.cases import case


def numbered(dtype, *shape):
    return (
        (np.arange(np.prod(shape)) % 251 + 1 if dtype is U8 else np.arange(np.prod(shape)) + 1)
        .reshape(shape)
        .astype(dtype)
    )


def placed(values, shape, place):
    result = np.zeros(shape, values.dtype)
    for index in np.ndindex(values.shape):
        result[place(*index)] = values[index]
    return result


def transposing(kind, shape, source, wanted, chips):
    tiling = f"host.get_transpose_tiling_info({list(shape)}, 0, {source.itemsize}, 0)"
    python = f"transpose(z, x, asc.TransposeType.TRANSPOSE_{kind}, {tiling}, tmp)"
    cpp = f"Transpose(z, x, tmp, TransposeType::TRANSPOSE_{kind}, {{{len(shape)}, {str(shape)[1:-1]}}})"
    tensors = {"x": source, "z": blank(source.dtype, wanted.size + 32)}
    return case(f"transpose-{kind}-{'x'.join(map(str, shape))}", python, cpp, tensors, chips, None, z=wanted)


def heads():
    for dtype, (b, n, s, d) in ((I16, (2, 3, 32, 32)), (F32, (1, 3, 16, 20))):
        values, d1, h1 = numbered(dtype, b, n, s, d), -(-d // 16), -(-n * d // 16)
        apart = placed(values, (b, n, d1, s, 16), lambda i, j, k, m: (i, j, m // 16, k, m % 16))
        joined = placed(values, (b, h1, s, 16), lambda i, j, k, m, d=d: (i, (j * d + m) // 16, k, (j * d + m) % 16))
        for kind, source, wanted in (
            ("NZ2ND_0213", apart, placed(values, (b, s, n, d1 * 16), lambda i, j, k, m: (i, k, j, m))),
            ("NZ2NZ_0213", apart, placed(values, (b, s, d1, n, 16), lambda i, j, k, m: (i, k, m // 16, j, m % 16))),
            ("NZ2NZ_012_WITH_N", joined, apart),
            ("NZ2ND_012_WITH_N", joined, placed(values, (b, n, s, d1 * 16), lambda *index: index)),
            ("NZ2ND_012_WITHOUT_N", apart, placed(values, (b, s, h1 * 16), lambda i, j, k, m, d=d: (i, k, j * d + m))),
            ("NZ2NZ_012_WITHOUT_N", apart, joined),
        ):
            yield transposing(kind, values.shape, source, wanted, BOTH)


def convolutions():
    x = numbered(I16, 3, 18, 2, 3, 5)
    plain = placed(x, (3, 18, 2, 16), lambda n, c, d, h, w: (n, c, d, 5 * h + w))
    for name, blocked in (
        ("NDC1HWC0", placed(x, (3, 2, 2, 3, 5, 16), lambda n, c, d, h, w: (n, d, c // 16, h, w, c % 16))),
        ("FRACTAL_Z_3D", placed(x, (2, 2, 3, 5, 1, 16, 16), lambda n, c, d, h, w: (d, c // 16, h, w, 0, n, c % 16))),
    ):
        ends = ("NCDHW", x.shape, plain), (name, blocked.shape, blocked)
        for (first, one, source), (second, other, wanted) in (ends, ends[::-1]):
            python = f"trans_data(z, x, asc.DataFormat.{first}, {one}, asc.DataFormat.{second}, {other})"
            cpp = f"""static constexpr TransDataConfig config = {{DataFormat::{first}, DataFormat::{second}}};
                auto from = MakeLayout(MakeShape{one}, MakeStride());
                auto to = MakeLayout(MakeShape{other}, MakeStride());
                TransDataParams<decltype(from), decltype(to)> params = {{from, to}};
                TransData<config>(z, x, {"tmp, " * (first == "NCDHW")}params)"""
            tensors = {"x": source, "z": blank(I16, wanted.size + 32)}
            yield case(f"trans-data-{first}-{second}", python, cpp, tensors, BOTH, None, z=wanted)


def cases():
    yield from heads()
    yield from convolutions()
    x = numbered(F32, 16, 48)
    yield transposing("ND2ND_ONLY", x.shape, x, x.T, BOTH)
    x = numbered(U8, 3, 5, 7)
    yield transposing("ND2ND_021", (15, 7), x, x.reshape(15, 7).T, NEW)
    for kind, subscripts in (("021", "ijk->ikj"), ("102", "ijk->jik"), ("210", "ijk->kji")):
        yield transposing(f"ND2ND_{kind}", x.shape, x, np.einsum(subscripts, x), NEW)
    x = numbered(U8, 32, 6)
    wanted = placed(x, (3, 2, 16, 2), lambda h, w: (w // 2, h // 16, h % 16, w % 2))
    yield transposing("ND2NZ_WITH_INTLV", x.shape, x, wanted, NEW)

    x = numbered(I16, 2, 1, 5, 1)
    cpp = """uint32_t to[] = {2, 3, 5, 4}, from[] = {2, 1, 5, 1}; BroadcastTiling tiling;
        GetBroadcastTilingInfo<int16_t>(4, to, from, false, tiling); Broadcast(z, x, to, from, &tiling)"""
    python, tensors = "broadcast(z, x, [2, 3, 5, 4], [2, 1, 5, 1])", {"x": x, "z": blank(I16, 128)}
    yield case("broadcast-4d", python, cpp, tensors, NEW, None, z=np.tile(x, (1, 3, 1, 4)))
