import operator

import numpy as np
from helpers.operation_table import BOTH, Case, blank
from isa.basic.vector.cases.lanes import (
    BF16,
    BITS,
    F16,
    F32,
    I8,
    I32,
    I64,
    NEW,
    OLD,
    U8,
    U32,
    data,
    name_of,
    places,
    written,
)

RELATIONS = {name.upper(): getattr(operator, name) for name in ("lt", "gt", "eq", "le", "ge", "ne")}


def bits(flags):
    return [sum(int(flag) << bit for bit, flag in enumerate(flags[at : at + 8])) for at in range(0, len(flags), 8)]


def whole(dtype, seed):
    return data(I32, 256, seed, -3, 4).astype(dtype)


def comparisons():
    x, y = whole(F32, 1), whole(F32, 2)
    tensors = {"x": x, "y": y, "z": blank(U8, 128)}
    for name, holds in RELATIONS.items():
        code = f"asc.compare(z, x, y, asc.CMPMODE.{name}, 128); asc.compares(z[32:], x, 2, asc.CMPMODE.{name}, 64)"
        wanted = written(U8, 128, np.r_[0:16, 32:40], bits(holds(x, y)[:128]) + bits(holds(x, 2)[:64]))
        yield Case(f"compare-{name}", code, tensors, z=wanted, chips=OLD)
    for dtype, chips in ((F16, BOTH), (I32, BOTH), (I8, NEW), (BF16, NEW), (I64, NEW), (np.float64, NEW)):
        a, b = whole(dtype, 1), whole(dtype, 2)
        code = "asc.compare(z, x, y, asc.CMPMODE.EQ, 256)"
        yield Case(
            f"compare-{name_of(dtype)}", code, tensors | {"x": a, "y": b}, z=bits(a == b), chips=chips, cpp=False
        )
    code = "asc.compare(z, x, y, asc.CMPMODE.LT, 10, 2, asc.BinaryRepeatParams(1, 1, 1, 8, 16, 8))"
    less = x[places(F32, 64, 2, 1, 16)] < y[:128]
    yield Case("compare-ignores-its-mask", code, tensors, z=bits(less), chips=OLD)
    yield Case("compare-masked", code, tensors, z=bits(less & (np.arange(128) % 64 < 10)), chips=NEW)
    plain = "64, 2, asc.UnaryRepeatParams()"
    for name, sources, holds, chips in (
        ("scalar", "x, 1", x > 1, BOTH),
        ("scalar-first", "1, x", x < 1, NEW),
        ("scalar-in-tensor", "x, y[3:]", x > y[3], NEW),
    ):
        for form, extent in (("count", "128"), ("masked", plain)):
            code = f"asc.compare_scalar(z, {sources}, asc.CMPMODE.GT, {extent})"
            yield Case(f"compare-{name}-{form}", code, tensors, z=bits(holds[:128]), chips=chips)
    code = "asc.compare(x, y, asc.CMPMODE.GE, 64, asc.BinaryRepeatParams()); asc.get_cmp_mask(z)"
    yield Case("compare-to-register", code, tensors, z=bits((x >= y)[:64]) + [0] * 8)
    yield Case("compare-operator", None, tensors, cpp="z = x <= y", z=bits(x <= y))


def selections():
    x, y, chooser = data(F32, 256, 1), data(F32, 256, 2), data(U8, 32, 3, 0, 255)
    flags = np.array([chooser[lane // 8] >> lane % 8 & 1 for lane in range(256)], bool)
    tensors = {"x": x, "y": y, "z": blank(F32, 256), "bits": chooser, "address": blank(U32, 64)}
    first_repeat = np.tile(flags[:64], 4)
    for name, sources, mode, result, chips in (
        ("tensors", "x, y", "TENSOR_TENSOR_MODE", np.where(flags, x, y), BOTH),
        ("same-bits", "x, y", "CMPMASK_SPR", np.where(first_repeat, x, y), OLD),
        ("scalar", "x, 7", "TENSOR_SCALAR_MODE", np.where(flags, x, 7), OLD),
        ("scalar-first", "7, y", "TENSOR_SCALAR_MODE", np.where(flags, 7, y), NEW),
        ("scalar-in-tensor", "x, y[3:]", "TENSOR_SCALAR_MODE", np.where(flags, x, y[3]), NEW),
    ):
        call = f"asc.select(z, bits, {sources}, asc.SelMode.VSEL_{mode}"
        yield Case(f"select-{name}", f"{call}, 203)", tensors, z=result[:203], chips=chips)
        where = places(F32, BITS, 3)
        code = f"{call}, {BITS}, 3, asc.BinaryRepeatParams())"
        yield Case(f"select-{name}-masked", code, tensors, z=written(F32, 256, where, result[where]), chips=chips)
    for dtype in (F16, I8, I64):
        a, b = data(dtype, 256, 1), data(dtype, 256, 2)
        code = "asc.select(z, bits, x, y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 256)"
        typed = tensors | {"x": a, "y": b, "z": blank(dtype, 256)}
        yield Case(f"select-{name_of(dtype)}", code, typed, z=np.where(flags, a, b), chips=NEW, cpp=False)
    yield Case(
        "select-by-register",
        "asc.set_cmp_mask(bits); asc.select(z, x, y, 4, asc.BinaryRepeatParams(), asc.SelMode.VSEL_CMPMASK_SPR)",
        tensors,
        cpp="SetCmpMask(bits); Select<float, SELMODE::VSEL_CMPMASK_SPR>(z, x, y, 4, {})",
        z=np.where(first_repeat, x, y),
    )
    yield Case(
        "select-by-address",
        "asc.duplicate(address, int(bits.get_phy_addr()), 8); asc.set_cmp_mask(address)\n"
        "asc.select(z, x, y, 4, asc.BinaryRepeatParams(), asc.SelMode.VSEL_TENSOR_TENSOR_MODE)",
        tensors,
        cpp="Duplicate(address, uint32_t(bits.GetPhyAddr()), 8); SetCmpMask(address);"
        " Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(z, x, y, 4, {})",
        scratch=["address"],
        z=np.where(flags, x, y),
    )
    code = "asc.set_cmp_mask(y); asc.select(z, bits, x, 4, asc.BinaryRepeatParams())"
    yield Case("select-register-scalar", code, tensors, z=np.where(flags, x, y[0]))


def cases():
    yield from comparisons()
    yield from selections()
