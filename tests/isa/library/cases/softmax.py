"""The flash forms of softmax, and softmax in NZ format."""

import numpy as np
from helpers.operation_table import BOTH, blank
from isa.basic.vector.cases.lanes import F16, F32, data
from isa.library.cases import case

ROUGH = (2e-3, 1e-4)


def blocks(column, width=8):
    return np.repeat(column, width)


def strips(matrix):
    return np.stack(np.hsplit(matrix, matrix.shape[1] // 16))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


def two_pieces():
    """A second piece's results must be those of the whole row."""
    row = data(F32, 256, 1, -3, 3).reshape(4, 64)
    whole = row.astype(float)
    tensors = {"x": row[:, :32], "y": row[:, 32:], **{name: blank(F32, 128) for name in "zsmer"}}
    top, first_top = whole.max(1), whole[:, :32].max(1)
    total = np.exp(whole - top[:, None]).sum(1)
    tiling = "adv.SoftMaxTiling(4, 32)"
    python = f"softmax_flash(z, s, m, x, e, s, m, t := {tiling}); adv.softmax_flash(z, s, m, y, e, s, m, t, True)"
    cpp = "SoftmaxFlash(z, s, m, x, e, s, m, tmp, {4, 32}); SoftmaxFlash<float>(z, s, m, y, e, s, m, {4, 32}, true)"
    shares = softmax(whole)
    wanted = {"z": shares[:, 32:], "s": blocks(total), "m": blocks(top), "e": blocks(shares[:, :32].sum(1))}
    yield case("flash-v1", python, cpp, tensors, **wanted)

    python = (
        f"softmax_flash_v2(z, r, s, m, x, e, s, m, t := {tiling});"
        " adv.softmax_flash_v2(z, r, s, m, y, e, s, m, t, is_update=True)"
    )
    cpp = """static constexpr SoftmaxConfig c = {false, 4, 32, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
        constexpr SoftMaxTiling t = SoftMaxFlashV2TilingFunc(SoftMaxShapeInfo{4, 32, 4, 32}, 4, 4, 4096);
        SoftmaxFlashV2<float, false, false, false, false, c>(z, r, s, m, x, e, s, m, tmp, t);
        SoftmaxFlashV2<float, true, false, false, false, c>(z, r, s, m, y, e, s, m, tmp, t)"""
    wanted = {"s": total, "m": top, "e": np.exp(first_top - top), "r": whole[:, 32:].max(1)}
    yield case("flash-row-max", python, cpp, tensors, z=np.exp(whole[:, 32:] - top[:, None]), **wanted)


def version_three():
    x, alpha = data(F16, 8 * 640, 1, 0, 4).reshape(8, 640), 0.75
    old = {name: data(F32, 8, seed, 1, 3) for seed, name in enumerate(("mean", "sum", "top"))}
    tensors = {"x": x, "z": blank(F16, x.size), "e": blank(F16, 128), **{name: blocks(old[name]) for name in old}}
    wide, column, weight = x.astype(float), np.arange(640), alpha / (1 - alpha)
    owner = np.where(column < 512, column // 64, column % 64 // 8)
    local, mean = np.stack([wide[:, owner == piece].sum(1) / 80 for piece in range(8)], 1), wide.mean(1)
    moved = wide + weight * (local[:, column // 80] - mean[:, None])
    for update in (False, True):
        new_mean = (mean + 2 * old["mean"]) / 3 if update else mean
        scores = moved + weight * (mean - new_mean)[:, None]
        earlier = old["top"] + weight * (old["mean"] - new_mean) if update else np.full(8, -np.inf)
        top = np.maximum(scores.max(1), earlier)
        powers, factor = np.exp(scores - top[:, None]), np.exp(earlier - top)
        wanted = {"mean": blocks(new_mean), "top": blocks(top), "sum": blocks(powers.sum(1) + factor * old["sum"])}
        wanted |= {"e": blocks(factor, 16)} if update else {}
        operands, params = "z, mean, sum, top, x, e, mean, sum, top", f"8, 640, 8, 640, 3, 8, {alpha}"
        python = f"softmax_flash_v3({operands}, adv.SoftMaxParams({params}), {update})"
        cpp = f"SoftmaxFlashV3<half, float, {str(update).lower()}>({operands}, tmp, {{}}, {{{params}}})"
        yield case(f"flash-v3-{update}", python, cpp, tensors, BOTH, ROUGH, z=powers, **wanted)


def cases():
    yield from two_pieces()
    yield from version_three()
    x, y = data(F32, 16 * 48, 1, -3, 3).reshape(16, 48), data(F32, 16 * 48, 2).reshape(16, 48)
    tensors = {"x": strips(x), "y": strips(y), "z": blank(F32, x.size), "s": blank(F32, 128), "m": blank(F32, 128)}
    valid, shape = x[:, :40].astype(float), "adv.SoftMaxShapeInfo(16, 48, 16, 40)"
    top = valid.max(1)
    python = f"softmax(z, s, m, x, adv.SoftMaxTiling(), data_format_nz=True, shape={shape})"
    cpp = "SoftMax<float, false, false, true>(z, s, m, x, tmp, {}, {16, 48, 16, 40})"
    wanted = {"s": blocks(np.exp(valid - top[:, None]).sum(1)), "m": blocks(top)}
    yield case("softmax-nz", python, cpp, tensors, z=strips(np.pad(softmax(valid), ((0, 0), (0, 8)))), **wanted)
    python = "softmax_grad(z, y, x, adv.SoftMaxTiling(16, 48), data_format_nz=True)"
    cpp = "SoftmaxGrad<float, false, true>(z, y, x, tmp, {16, 48})"
    wanted = strips(x * (y - (x.astype(float) * y).sum(1, keepdims=True)))
    yield case("softmax-grad-nz", python, cpp, tensors, tolerance=(1e-4, 1e-4), z=wanted)

    marked, one = np.arange(16) % 5 == 1, 0x3F800000
    for name, maxima, nz, step in (("nz", blocks(marked), True, 0), ("packed", np.resize(marked, 128), False, 3)):
        layout = strips if nz else np.asarray
        python = f"adjust_softmax_res(x, m, {one}, 7, {shape}, {nz}, {step})"
        cpp = f"AdjustSoftMaxRes<float, float, {str(nz).lower()}, {step}>(x, m, {one}, 7.0f, {{16, 48, 16, 40}})"
        given = {"x": layout(x), "m": maxima.astype(F32)}
        yield case(f"adjust-{name}", python, cpp, given, x=layout(np.where(marked[:, None], 7, x)))
