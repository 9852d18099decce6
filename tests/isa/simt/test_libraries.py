"""The maths and half libraries: one generated kernel, with a thread for each input, against Python's own results."""

import math
from statistics import NormalDist

import ml_dtypes
import numpy as np
import pytest
from helpers.kernels import DAV_3510
from helpers.programs import run

X = np.float32([0.1234, 0.5, 0.75, 0.999, 1.0009766 + 2**-11, 1.5, 2.5, 7.3, 1000.3, -0.3, -1.5, -2.5, -7.3, -1000.3])
N = np.int32([1, 2, 3, 255, 4097, 2049, 2051, 65519, 0x1000001, 0x7FFFFFFF, -1, -2049, -0x1000003, -0x80000000])


def half(value):
    return float(np.float16(value))


def bf16(value):
    return float(ml_dtypes.bfloat16(value))


def towards(dtype, value, direction):
    """The nearest `dtype` at or beyond `value`, on the side of `direction`."""
    nearest = dtype(value)
    wrong_side = (float(nearest) - value) * direction < 0
    return float(np.nextafter(nearest, dtype(direction * np.inf)) if wrong_side else nearest)


def away(x):
    return math.copysign(math.floor(abs(x) + 0.5), x)


def bessel_i(order, x):
    angles = (np.arange(2000) + 0.5) * np.pi / 2000
    return np.mean(np.exp(x * np.cos(angles)) * np.cos(order * angles))


def unsigned(n):
    return n & 0xFFFFFFFF


QUANTILE = NormalDist().inv_cdf
# C++ of `float x`, `half h`, `bfloat16_t b`, `half2 p` (h and 2), `int n` and `unsigned u`: its value from x and n.
EXACT = {
    "__float2int_rn(x)": lambda x, n: round(x),
    "__float2int_rna(x)": lambda x, n: away(x),
    "__float2int_rd(x)": lambda x, n: math.floor(x),
    "__float2uint_ru(x)": lambda x, n: max(math.ceil(x), 0),
    "__float2int_rz(x * 0x1p30f)": lambda x, n: min(max(math.trunc(x * 2**30), -(2**31)), 2**31 - 1),
    "__float2ll_rz(NAN)": lambda x, n: 0,
    "__float2float_rna(x)": lambda x, n: away(x),
    "__int2float_rn(n)": lambda x, n: float(np.float32(n)),
    "__int2float_ru(n)": lambda x, n: towards(np.float32, n, 1),
    "__ll2float_rd(n)": lambda x, n: towards(np.float32, n, -1),
    "__float2half_rn(x)": lambda x, n: half(x),
    "__float2half_rz(x)": lambda x, n: towards(np.float16, x, -math.copysign(1, x)),
    "__float2half_ru(x)": lambda x, n: towards(np.float16, x, 1),
    "__half2float(__float2half_ro(x))": lambda x, n: max(
        (towards(np.float16, x, side) for side in (1, -1)), key=lambda each: np.float16(each).view(np.uint16) & 1
    ),
    "__int2half_rn_sat(n)": lambda x, n: half(min(max(n, -65504), 65504)),
    "__float2bfloat16_rd(x)": lambda x, n: towards(ml_dtypes.bfloat16, x, -1),
    "__half2bfloat16_rn(h)": lambda x, n: bf16(half(x)),
    "__bfloat162int_ru(b)": lambda x, n: math.ceil(bf16(x)),
    "__float22half2_rd(make_float2(0, x)).y": lambda x, n: towards(np.float16, x, -1),
    "(Simt::Cast<int32_t, float, RoundMode::CAST_FLOOR>(x))": lambda x, n: math.floor(x),
    "__asc_cvt_float2_to_fp8x2({0, x}, __ASC_SATFINITE, __ASC_E4M3) >> 8": lambda x, n: int(
        ml_dtypes.float8_e4m3fn(min(max(x, -448), 448)).view(np.uint8)
    ),
    "__hif822float2(__float22hif82_rna({2.5f, 0})).x": lambda x, n: 2.5,
    "hexp(__hneg(__habs(h)))": lambda x, n: half(math.exp(-abs(half(x)))),
    "hrint(b)": lambda x, n: round(bf16(x)),
    "h2rcp(p).x": lambda x, n: half(1 / half(x)),
    "__hfma_relu(h, 3, 1)": lambda x, n: half(max(half(x) * 3 + 1, 0)),
    "__hcmadd(p, make_half2(0, 1), p).x": lambda x, n: half(half(x) - 2),
    "(p + p).x": lambda x, n: half(x) * 2,
    "__high2float(__lowhigh2highlow(p))": lambda x, n: half(x),
    "__hmax(h, ASCRT_NAN_FP16)": lambda x, n: half(x),
    "__hisnan(__hmax_nan(b, ASCRT_NAN_BF16))": lambda x, n: 1,
    "__hne(h, ASCRT_NAN_FP16) + 2 * __hneu(h, ASCRT_NAN_FP16)": lambda x, n: 2,
    "__hltx2_mask(p, make_half2(1, 3))": lambda x, n: 0xFFFF0000 + 0xFFFF * (half(x) < 1),
    "__hbgex2(p, make_half2(1, 2))": lambda x, n: half(x) >= 1,
    "(*scratch = x, asc_atomic_add(scratch, 2) + 1000.0 * *scratch)": lambda x, n: x + 1000 * float(np.float32(x + 2)),
    "(*(half*)scratch = h, atomicAdd((half*)scratch, 1), *(half*)scratch)": lambda x, n: half(half(x) + 1),
    "(*(bfloat16_t*)scratch = b, atomicMax((bfloat16_t*)scratch, 1), *(bfloat16_t*)scratch)": lambda x, n: max(
        bf16(x), 1
    ),
    "(*(half2*)scratch = p, atomicSub((half2*)scratch, {1, h}), ((half2*)scratch)->y)": lambda x, n: half(2 - half(x)),
    "__saturatef(x)": lambda x, n: min(max(x, 0), 1),
    "sinpif(rintf(x)) + cospif(rintf(x) + 0.5f)": lambda x, n: 0,
    "__clz(n)": lambda x, n: 32 - unsigned(n).bit_length(),
    "__ffs(n)": lambda x, n: (n & -n).bit_length(),
    "__popc(u)": lambda x, n: unsigned(n).bit_count(),
    "__brev(u)": lambda x, n: int(f"{unsigned(n):032b}"[::-1], 2),
    "__mulhi(n, 77777)": lambda x, n: n * 77777 >> 32,
    "__umul64hi(u, ~0ull)": lambda x, n: unsigned(n) * (2**64 - 1) >> 64,
    "__byte_perm(u, 0xab, 0x4003)": lambda x, n: 0xAB << 24 | (n & 255) * 0x10100 | unsigned(n) >> 24,
    "__rhadd(n, 0x7fffffff)": lambda x, n: (n + 2**31) >> 1,
    "__sad(n, 5, 1)": lambda x, n: abs(n - 5) + 1,
    "max(n, 300) + 0.0 + umin(u, 7)": lambda x, n: max(n, 300) + min(unsigned(n), 7),
    "Simt::UintDiv(u, 0x24924925u, 3u)": lambda x, n: unsigned(n) // 7,
    "Simt::Max(n, 2) + 0.0 + Simt::Abs(x)": lambda x, n: max(n, 2) + abs(x),
    "__isGlobal(out) + 2 * __isLocal(&x) + 4 * __isUbuf(out)": lambda x, n: 3,
    "lanemask_lt()": lambda x, n: (1 << N.tolist().index(n)) - 1,
}
CLOSE = {
    "rsqrtf(fabsf(x))": lambda x, n: abs(x) ** -0.5,
    "norm3df(x, 2, 3) * rhypotf(x, 1)": lambda x, n: math.hypot(x, 2, 3) / math.hypot(x, 1),
    "sinpif(x) + Simt::Cospi(x)": lambda x, n: math.sin(math.pi * x) + math.cos(math.pi * x),
    "erfinvf(x / 1024)": lambda x, n: QUANTILE((x / 1024 + 1) / 2) / 2**0.5,
    "erfcinvf(fabsf(x) * 0x1p-90f)": lambda x, n: -QUANTILE(abs(x) * 2.0**-91) / 2**0.5,
    "normcdfinvf(fabsf(x) / 1024)": lambda x, n: QUANTILE(abs(x) / 1024),
    "normcdff(x)": lambda x, n: NormalDist().cdf(x),
    "erfcxf(fminf(fabsf(x), 26))": lambda x, n: math.exp(min(abs(x), 26) ** 2) * math.erfc(min(abs(x), 26)),
    "cyl_bessel_i0f(x / 16) + Simt::CylBesselI1(x / 64)": lambda x, n: bessel_i(0, x / 16) + bessel_i(1, x / 64),
    "(sincosf(x, scratch, scratch + 1), scratch[0] * scratch[1])": lambda x, n: math.sin(2 * x) / 2,
    "Simt::Tanh(x) * ASCRT_PI_F": lambda x, n: math.tanh(x) * math.pi,
}
CASES = EXACT | CLOSE
SOURCE = """
#include "host.h"
#include "kernel_operator.h"
#include "simt_api/asc_fp8.h"
using namespace AscendC;
__global__ void each(float* xs, int* ns, double* out)
{
    __ubuf__ float room[64];
    float x = xs[threadIdx.x], *scratch = room + 2 * threadIdx.x;
    int n = ns[threadIdx.x];
    unsigned u = n;
    half h = x;
    bfloat16_t b = x;
    half2 p = make_half2(h, 2);
    STATEMENTS
}
int main()
{
    Session session;
    DeviceVector<float> x(std::vector<float>{FLOATS});
    DeviceVector<int> n(std::vector<int>{INTEGERS});
    DeviceVector<double> out(TOTAL);
    each<<<1, THREADS, 0, session.stream>>>(x.data(), n.data(), out.data());
    session.Wait();
    for (double value : out.ToHost()) std::printf("%a\\n", value);
}
"""


@pytest.fixture(scope="module")
def results(request):
    statements = (f"out[{row * len(X)} + threadIdx.x] = double({text});" for row, text in enumerate(CASES))
    parts = {"STATEMENTS": "\n".join(statements), "TOTAL": len(CASES) * len(X), "THREADS": len(X)}
    parts |= {"FLOATS": ", ".join(f"{x.hex()}f" for x in X.tolist()), "INTEGERS": ", ".join(f"int({n})" for n in N)}
    text = SOURCE.replace("host.h", str(request.config.rootpath / "examples/host.h"))
    for name, part in parts.items():
        text = text.replace(name, str(part))
    source = request.getfixturevalue("tmp_path_factory").mktemp("simt") / "libraries.asc"
    source.write_text(text)
    outcome = run("--soc", DAV_3510, "--cflags=--enable-simt", source)
    assert outcome.status == 0 and not outcome.findings, outcome
    return dict(
        zip(CASES, np.reshape([float.fromhex(line) for line in outcome.out.split()], (-1, len(X))), strict=True)
    )


@pytest.mark.parametrize("text", CASES)
def test_value(text, results):
    expected = [float(CASES[text](x, n)) for x, n in zip(X.tolist(), N.tolist(), strict=True)]
    tolerance = 1e-6 * (text in CLOSE)
    np.testing.assert_allclose(results[text], expected, rtol=tolerance, atol=tolerance / 10)
