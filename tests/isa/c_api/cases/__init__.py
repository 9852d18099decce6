"""Cases for the C kernel API. Several calls share a kernel, because each kernel costs time to build."""

import re

import numpy as np
from helpers.operation_table import Case, Typed, blank

RANDOM = np.random.default_rng(10)


def numbers(dtype, count, low=-8, high=8):
    return RANDOM.uniform(low, high, count).astype(dtype)


def calls(name, chip, inputs, rows, *, before="", wrap="{}", size=64, **options):
    """`rows` maps C++ to what it leaves in `z`, a fresh tensor of that result's type. Tensors become pointers."""
    tensors, expected, statements = dict(inputs), {}, []
    for index, (code, result) in enumerate(rows.items()):
        array = (result.array if isinstance(result, Typed) else np.asarray(result)).reshape(-1)
        target = blank(array.dtype, max(size, array.size))
        tensors[f"z{index}"] = Typed(target, result.dtype) if isinstance(result, Typed) else target
        expected[f"z{index}"] = array
        statements.append(wrap.format(re.sub(r"\bz\b", f"z{index}", code)) + "; asc_sync();")
    pointers = " ".join(f"auto {each}_ = Pointer({each});" for each in tensors)
    renamed = " ".join(f"[[maybe_unused]] auto {each} = {each}_;" for each in tensors)
    if options.get("core", "vector") != "vector":
        options["in_gm"] = tuple(tensors)
    body = "\n    ".join([f"{pointers} {{ {renamed} {before}", *statements, "}"])
    return Case(name, None, tensors, cpp=body, chips=(chip,), **options, **expected)


PRELUDE = """#include "c_api/asc_simd.h"
template <typename T> __aicore__ T* Pointer(LocalTensor<T> tensor) { return (__ubuf__ T*)tensor.GetPhyAddr(); }
template <typename T> __aicore__ T* Pointer(GlobalTensor<T> tensor) { return (T*)tensor.GetPhyAddr(); }
#if ASCENDSIM_ARCH == 3510
template <typename T> __simd_callee__ ascendsim::CVector<T> In(T* from)
{
    ascendsim::CVector<T> loaded;
    asc_loadalign(loaded, from);
    return loaded;
}
#endif
"""
