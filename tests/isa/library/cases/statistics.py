"""Welford's calls, BatchNorm and GroupNorm."""

import numpy as np
from helpers.operation_table import BOTH, blank
from isa.basic.vector.cases.lanes import F16, F32, I32, NEW, data
from isa.library.cases import case


def welford():
    """Three pieces of a row, of which the last is short, must give the row's own mean and variance."""
    x = data(F16, 48, 1, -3, 9)
    zeros = np.zeros(16, F32)
    tensors = {"x": x, "counts": I32([3] * 5 + [2] * 11), "m": blank(F32, 8), "v": blank(F32, 8)}
    tensors |= dict.fromkeys(("m0", "v0", "m1", "v1"), zeros)
    steps = [("m1, v1, m0, v0", 0, 16, 1), ("m0, v0, m1, v1", 16, 16, 1 / 2), ("m1, v1, m0, v0", 32, 5, 1 / 3)]
    pythons = [
        f"welford_update({states}, x[{start}:], adv.WelfordUpdateParam(1, 16, {count}, {weight}),"
        " adv.WelfordUpdateConfig(True)); adv."
        for states, start, count, weight in steps
    ]
    cpps = [
        f"WelfordUpdate<half, float, false, whole>({states}, x[{start}], tmp, {{1, 16, {count}, {weight:.9f}f}}); "
        for states, start, count, weight in steps
    ]
    lanes = [x[lane:37:16].astype(float) for lane in range(16)]

    def moments(mean, variance, pieces):
        chosen = [lane[:pieces] for lane in lanes]
        return {mean: [each.mean() for each in chosen], variance: [each.var() * len(each) for each in chosen]}

    for name, pieces, length, counts, sizes, corrects, chips in (
        ("even", 2, 32, "", "2, 16, 2, 16, 0, 0", False, BOTH),
        ("tail", 3, 37, "", "3, 16, 3, 5, 2, 11", False, BOTH),
        ("counts", 3, 37, "counts, ", "3, 16, 0, 16, 0, 0", False, BOTH),
        ("corrected", 3, 37, "counts, ", "3, 16, 0, 16, 0, 0", True, NEW),
    ):
        row, operands = x[:length].astype(float), f"m, v, m{pieces % 2}, v{pieces % 2}, {counts}"
        para = f"{sizes}, {1 / 16}, {1 / length}, {1 / (length - 1)}"
        python = f"welford_finalize({operands}adv.WelfordFinalizePara({para}), adv.WelfordFinalizeConfig({corrects}))"
        cpp = f"static constexpr WelfordUpdateConfig whole = {{true}}; {''.join(cpps[:pieces])}"
        cpp += f"static constexpr WelfordFinalizeConfig config = {{{str(corrects).lower()}}};"
        cpp += f" WelfordFinalize<false, config>({operands}tmp, {{{para}}})"
        wanted = {"m": [row.mean()], "v": [row.var(ddof=corrects)]}
        wanted |= moments("m0", "v0", 2) | moments("m1", "v1", 3 if pieces == 3 else 1)
        yield case(f"welford-{name}", "".join(pythons[:pieces]) + python, cpp, tensors, chips, **wanted)

    python = "welford_update(m, v, m0, v0, x, adv.WelfordUpdateParam(1, 16, 5, 0.25))"
    cpp, start = "WelfordUpdate(m, v, m0, v0, x, {1, 16, 5, 0.25f})", x[:5].astype(float)
    yield case("welford-leaves-the-rest", python, cpp, tensors, m=start / 4, v=0.75 * start**2)


def cases():
    yield from welford()
    x, gamma, beta = data(F32, 192, 1), data(F32, 8, 2), data(F32, 8, 3)
    tensors = {"x": x, "g": gamma, "b": beta, "z": blank(F32, 192), "m": blank(F32, 32), "v": blank(F32, 32)}
    host, batch = "host.get", x.reshape(6, 32).astype(float)
    wanted = (batch - batch.mean(0)) / np.sqrt(batch.var(0) + 0.01) * gamma[:6, None] + beta[:6, None]
    python = f"batchnorm(z, m, v, x, g, b, 0.01, {host}_batch_norm_nd_tiling_info([6, 4, 8], [6, 4, 8], 999, 4, False))"
    cpp = "BatchNorm(z, m, v, x, g, b, tmp, 0.01f, {6, 32})"
    yield case("batch-norm", python, cpp, tensors, z=wanted, m=batch.mean(0), v=batch.var(0))
    groups = x.reshape(2, 3, 2, 16).astype(float)
    mean, variance = groups.mean((2, 3), keepdims=True), groups.var((2, 3), keepdims=True)
    wanted = (groups - mean) / np.sqrt(variance + 0.01) * gamma[:6].reshape(3, 2, 1) + beta[:6].reshape(3, 2, 1)
    python = f"groupnorm(z, m, v, x, g, b, 0.01, {host}_group_norm_nd_tiling_info([2, 6, 2, 8], 999, 4, False, 3))"
    cpp = "GroupNorm(z, m, v, x, g, b, 0.01f, {2, 6, 16, 3})"
    yield case("group-norm", python, cpp, tensors, z=wanted, m=mean, v=variance)
