import numpy as np
from helpers.operation_table import BOTH, Case, blank
from isa.basic.vector.cases.lanes import (
    BITS,
    F16,
    F32,
    I16,
    I32,
    I64,
    NEW,
    OLD,
    U16,
    U32,
    active,
    data,
    name_of,
    places,
    written,
)

KINDS = {"SUM": np.sum, "MAX": np.max, "MIN": np.min}
NEUTRAL = {"SUM": 0, "MAX": -np.inf, "MIN": np.inf}
CLOSE = (1e-5, 1e-4)


def as_value(index, dtype):
    return np.array(index, f"u{np.dtype(dtype).itemsize}").view(dtype)


def groups():
    x = data(F32, 512, 1)
    tensors = {"x": x, "z": blank(F32, 256)}
    for kind, reduce in KINDS.items():
        lower, title = kind.lower(), f"ReduceType::{kind}"
        for form, mask in (("length", 43), ("bits", BITS)):
            rows, lanes = x[places(F32, mask, 3, 2, 17)].reshape(3, -1), np.array(active(mask, 64))
            cpp_mask = "43" if form == "length" else "mask"
            prefix = f"uint64_t mask[2] = {{{BITS[0]}ull, 0}}; (void)mask;"

            for name, size in (("ReduceDataBlock", 8), ("ReducePairElem", 2))[: 2 if kind == "SUM" else 1]:
                per_repeat = 64 // size
                skipping, filling = blank(F32, 256), blank(F32, 256)
                for repeat, group in np.ndindex(3, per_repeat):
                    members, at = rows[repeat][lanes // size == group], repeat * 2 * per_repeat + group
                    filling[at] = reduce(members) if len(members) else NEUTRAL[kind]
                    skipping[at] = filling[at] if len(members) else skipping[at]
                python = {8: "reduce_data_block", 2: "reduce_pair_elem"}[size]
                code = f"asc.{python}(asc.ReduceType.{kind}, z, x, {mask}, 3, 2, 2, 17)"
                cpp = f"{prefix} {name}<{title}>(z, x, {cpp_mask}, 3, 2, 2, 17)"
                for chips, wanted in ((OLD, skipping), (NEW, filling)):
                    yield Case(
                        f"{python}-{lower}-{form}", code, tensors, cpp=cpp, chips=chips, z=wanted, tolerance=CLOSE
                    )
                older = f"{'block' if size == 8 else 'pair'}_reduce_{lower}"
                code = f"asc.{older}(z, x, 3, {mask}, 2, 2, 17)"
                yield Case(f"{older}-{form}", code, tensors, chips=OLD, z=skipping, tolerance=CLOSE)

            best = reduce(rows, axis=1)
            if kind == "SUM":
                wanted, tolerance = written(F32, 256, [0, 2, 4], best), CLOSE
            else:
                indices = as_value(lanes[(rows == best[:, None]).argmax(axis=1)], F32)
                wanted, tolerance = written(F32, 256, [0, 4, 8, 1, 5, 9], [*best, *indices]), None
            code = f"asc.reduce_repeat(asc.ReduceType.{kind}, z, x, {mask}, 3, 2, 2, 17)"
            cpp = f"{prefix} ReduceRepeat<{title}>(z, x, {cpp_mask}, 3, 2, 2, 17)"
            yield Case(f"reduce_repeat-{lower}-{form}", code, tensors, cpp=cpp, z=wanted, tolerance=tolerance)
            code = f"asc.whole_reduce_{lower}(z, x, {mask}, 3, 2, 2, 17)"
            yield Case(f"whole_reduce_{lower}-{form}", code, tensors, chips=OLD, z=wanted, tolerance=tolerance)
    code = "asc.repeat_reduce_sum(z, x, 3, 64, 0, 1, 1, 8)"
    yield Case("repeat_reduce_sum", code, tensors, z=x[:192].reshape(3, 64).sum(axis=1), tolerance=CLOSE)
    code = "asc.set_mask_count(); asc.block_reduce_max(z, x, 1, 75, 1, 1, 8); asc.set_mask_norm()"
    yield Case("block-reduce-counter", code, tensors, z=[x[at : min(at + 8, 75)].max() for at in range(0, 75, 8)])


def orders():
    x = data(F16, 256, 1)
    rows, tensors = x.reshape(2, 128), {"x": x, "z": blank(F16, 16)}
    best, index = rows.max(axis=1), as_value(rows.argmax(axis=1), F16)
    for order, wanted in (
        ("INDEX_VALUE", np.stack([index, best], 1)),
        ("ONLY_VALUE", best),
        ("ONLY_INDEX", rows.argmax(axis=1).astype(U32).view(F16)),
    ):
        yield Case(
            f"order-{order}",
            f"asc.whole_reduce_max(z, x, 128, 2, 1, 1, 8, asc.ReduceOrder.ORDER_{order})",
            tensors,
            z=wanted,
        )
    yield Case(
        "extreme-register",
        "asc.whole_reduce_max(z, x, 128, 2, 1, 1, 8)\n"
        "for at, value in enumerate(asc.get_reduce_repeat_max_min_spr(asc.half)): w.set_value(at, value)",
        tensors | {"w": blank(F16, 16)},
        cpp="WholeReduceMax(z, x, 128, 2, 1, 1, 8); half value, index; GetReduceRepeatMaxMinSpr(value, index);"
        " w.SetValue(0, value); w.SetValue(1, index)",
        chips=OLD,
        scratch=["z"],
        w=[x.max(), as_value(x.argmax(), F16)],
    )
    # In order these would give 2048; pairs first gives 2050.
    tensors = {"x": np.array([2048, 0, 1, 1], F16), "z": blank(F16, 16)}
    yield Case("sums-as-a-tree", "asc.whole_reduce_sum(z, x, 4, 1, 1, 1, 8)", tensors, z=[2050])
    shorts = data(I16, 128, 1, 20000, 30000)
    code = "asc.whole_reduce_sum(z, x, 128, 1, 1, 1, 8)"
    yield Case("sum-widens", code, {"x": shorts, "z": blank(I32, 8)}, chips=NEW, z=[shorts.sum()])


def totals():
    for dtype, chips in ((F32, BOTH), (F16, BOTH), (I32, NEW), (I64, NEW), (U16, NEW)):
        x = data(dtype, 1024, 1, -9, 9) if np.dtype(dtype).kind == "f" else data(dtype, 1024, 1, -999, 9999)
        tensors = {"x": x, "z": blank(dtype, 16), "work": blank(dtype, 64)}
        options = {"chips": chips, "scratch": ["work"], "cpp": None if dtype is F32 else False}
        extents = [("count", "700", np.arange(700))]
        if dtype is F32:
            extents += [(form, f"{m}, 5, 9", places(F32, m, 5, 1, 9)) for form, m in (("length", 43), ("bits", BITS))]
        for form, extent, where in extents:
            label = f"{name_of(dtype)}-{form}"
            if dtype is not U16:
                tolerance = (2e-2, 0.5) if dtype is F16 else CLOSE
                total = [x[where].astype(np.float64).sum()]
                code = f"asc.reduce_sum(z, x, work, {extent})"
                yield Case(f"reduce_sum-{label}", code, tensors, z=total, tolerance=tolerance, **options)
            for name, find in (("max", np.argmax), ("min", np.argmin)):
                at = where[find(x[where])]
                code = f"asc.reduce_{name}(z, x, work, {extent}, True); asc.reduce_{name}(z[2:], x, work, {extent})"
                yield Case(
                    f"reduce_{name}-{label}",
                    code,
                    tensors,
                    z=np.array([x[at], as_value(at, dtype), x[at]], dtype),
                    **options,
                )
    x = data(F32, 128, 1)
    yield Case(
        "sum-register",
        "asc.reduce_sum(z, x, x, 100); z.set_value(1, asc.get_reduce_repeat_sum_spr(asc.float32))",
        {"x": x, "z": blank(F32, 8)},
        cpp="ReduceSum(z, x, x, 100); z.SetValue(1, GetReduceRepeatSumSpr<float>())",
        z=[x[:100].sum()] * 2,
        tolerance=CLOSE,
    )
    yield Case(
        "sum-register-as-bits",
        None,
        {"x": x, "z": blank(F32, 8)},
        cpp="ReduceSum(z, x, x, 100); int64_t bits = GetAccVal(); z.SetValue(1, *(float*)&bits)",
        z=[x[:100].sum()] * 2,
        tolerance=CLOSE,
    )


def cases():
    for group in (groups, orders, totals):
        yield from group()
