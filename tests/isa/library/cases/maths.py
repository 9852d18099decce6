"""Elementwise calls with several results or a scalar operand, random numbers, and layouts' arithmetic."""

import numpy as np
from helpers.operation_table import BOTH, blank
from isa.basic.vector.cases.lanes import F32, I16, I32, NEW, U32, data
from isa.library.cases import case

# Known answers of Philox 4x32-10, from the Random123 library's test vectors: (counter, key, result).
KNOWN = (
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
)


def philox(counter, key, rounds):
    a, b, c, d = (counter >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96))
    for _ in range(rounds):
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high1 ^ b ^ key[0], low1, high0 ^ d ^ key[1], low0
        key = (key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32
    return [a, b, c, d]


def braces(words):
    return "{" + ", ".join(f"{word}u" for word in words) + "}"


def random_numbers():
    tensors = {"u": blank(U32, 64), "z": blank(F32, 64)}
    for index, (counter, key, wanted) in enumerate(KNOWN):
        python, cpp = (
            f"philox_random(u, {key}, {counter}, 4, 10)",
            f"PhiloxRandom<10>(u, {braces(key)}, {braces(counter)}, 4)",
        )
        yield case(f"philox-known-{index}", python, cpp, tensors, NEW, None, u=wanted)
    counter, start = [2**32 - 2, 2**32 - 1, 5, 0], 2**64 - 2 + (5 << 64)
    stream = np.array([word for step in range(16) for word in philox(start + step, (3, 4), 7)])
    cpp = f"PhiloxKey key = {{3, 4}}; PhiloxCounter counter = {braces(counter)}; PhiloxRandom(u, key, counter, 30)"
    yield case("philox-carries", f"philox_random(u, [3, 4], {counter}, 30)", cpp, tensors, NEW, None, u=stream[:30])
    python = f"philox_random(z, [3, 4], {counter}, adv.PhiloxRandomParams(16, 4, 8))"
    cpp = f"PhiloxRandom(z, {{3, 4}}, {braces(counter)}, {{16, 4, 8}})"
    yield case("philox-strided", python, cpp, tensors, NEW, None, z=stream.reshape(4, 16)[:, :8] % 2**23 / 2**23)


def cases():
    x, i, j = data(F32, 64, 1, -4, 4), data(I16, 64, 2, -999, 999), data(I16, 64, 3, 0, 9999)
    tensors = {"x": x, "i": i, "j": j, "z": blank(F32, 64), "w": blank(F32, 64), "s": blank(I16, 16)}
    yield case(
        "sincos", "sincos(z, w, x, 50)", "SinCos(z, w, x, tmp, 50)", tensors, NEW, z=np.sin(x[:50]), w=np.cos(x[:50])
    )
    # The reference's example, to the digits that it prints.
    example = {"x": np.resize(F32([-1.251, 1.074, -6.137, 0.0841, 5.633]), 8), "z": blank(F32, 8)}
    wanted = [-0.1411, 0.916, 0, 0.0486, 5.633]
    yield case("gelu-v2", "faster_gelu_v2(z, x, 5)", "FasterGeluV2(z, x, 5)", example, BOTH, (0, 1e-3), z=wanted)
    python, cpp = "reduce_xor_sum(s, i, i[16:], 20)", "ReduceXorSum(s, i, i[16], tmp, 20)"
    yield case("xor-sum", python, cpp, tensors, s=[sum(int(a) ^ int(b) for a, b in zip(i[:20], i[16:], strict=False))])
    yield case(
        "xor-sum-saturates", "reduce_xor_sum(s, j, j[32:], 32)", "ReduceXorSum(s, j, j[32], 32)", tensors, s=[32767]
    )

    n = np.arange(64, dtype=I32) % 3
    tensors = {"n": n, "b": blank(np.bool_, 64), "c": np.zeros(64, np.bool_)}
    python, cpp = (
        "logical_ands(b, n, 2, 64); adv.logical_ors(c, 7, n, 40)",
        "LogicalAnds(b, n, 2, 64); LogicalOrs(c, 7, n, 40)",
    )
    yield case("logical-scalars", python, cpp, tensors, NEW, None, b=n > 0, c=[True] * 40)
    python = "logical_ands(b, n, n[1:], 64); adv.logical_ors(c, n[3:], n, 64, adv.LogicalAndsConfig(False, 0))"
    cpp = """static constexpr LogicalOrsConfig left = {false, 0};
        LogicalAnds(b, n, n[1], 64); LogicalOrs<left>(c, n[3], n, 64)"""
    yield case("logical-elements", python, cpp, tensors, NEW, None, b=n > 0, c=n > 0)
    yield from random_numbers()
    cpp = """n.SetValue(0, min(7u, 3u));
        if (likely(n.GetSize()) && !unlikely(0)) n.SetValue(1, max(-7, 3));
        { using namespace std; n.SetValue(2, min(4, 5)); } { using namespace Std; n.SetValue(3, max(4, 5)); }"""
    yield case("min-max", None, cpp, {"n": n}, BOTH, n=[3, 3, 4, 5])

    cpp = """auto plain = MakeLayout(MakeShape(3, 4, 5), MakeStride(20, 5, 1));
        Layout nested = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, 5)),
            MakeStride(MakeStride(3, 6), MakeStride(1, 24)));
        auto fixed = Crd2Idx(MakeCoord(Std::Int<2>{}, Std::Int<3>{}),
            Shape<Std::Int<4>, Std::Int<8>>{}, Stride<Std::Int<8>, Std::Int<1>>{});
        static_assert(decltype(fixed)::value == 19);
        static_assert(is_layout<decltype(plain)>::value && !is_layout<Shape<int>>::value);
        n.SetValue(0, plain(MakeCoord(1, 2, 3))); n.SetValue(1, Crd2Idx(MakeCoord(11, 12), nested));
        n.SetValue(2, plain(43)); n.SetValue(3, Std::get<1>(plain.GetStride()))"""
    wanted = [
        np.ravel_multi_index((1, 2, 3), (3, 4, 5)),
        129,
        np.dot(np.unravel_index(43, (3, 4, 5), "F"), (20, 5, 1)),
        5,
    ]
    yield case("layouts", None, cpp, {"n": n}, n=wanted)
