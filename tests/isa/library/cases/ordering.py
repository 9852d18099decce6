"""Sort and TopK with a config."""

import numpy as np
from helpers.operation_table import blank
from isa.basic.vector.cases.lanes import F32, I16, I32, I64, NEW, OLD, U32, data
from isa.library.cases import case


def cases():
    x, labels = np.r_[data(I16, 39, 1), I16(-32768)], data(I64, 40, 2, -(2**40), 2**40)
    tensors = {"x": x, "labels": labels, "z": blank(I16, 48), "places": blank(U32, 40), "moved": blank(I64, 40)}
    up, down = (sorted(range(40), key=lambda place: sign * int(x[place])) for sign in (1, -1))
    yield case("sort", "sort(z, x, 40)", "Sort(z, x, tmp, 40)", tensors, NEW, None, z=x[up])
    python, cpp = "sort(z, places, x, 40)", "Sort<int16_t>(z, places, x, 40)"
    yield case("sort-places", python, cpp, tensors, NEW, None, z=x[up], places=up)
    python = "sort(z, moved, x, labels, 40, adv.SortConfig(is_descend=True))"
    cpp = """static constexpr SortConfig down = {SortType::RADIX_SORT, true};
        Sort<int16_t, int64_t, false, down>(z, moved, x, labels, tmp, 40)"""
    yield case("sort-labels", python, cpp, tensors, NEW, None, z=x[down], moved=labels[down])

    tensors |= {"n": blank(I32, 8), "x": np.resize(x, 64)}
    config = "adv.TopKConfig(adv.TopKAlgo.RADIX_SELECT, adv.TopKOrder.SMALLEST)"
    python = f"topk(z, n, x, n, n, 8, adv.TopKInfo(1, 64, 40), config={config})"
    cpp = """static constexpr TopKConfig least = {TopKAlgo::RADIX_SELECT, TopKOrder::SMALLEST};
        TopK<int16_t, false, false, false, TopKMode::TOPK_NORMAL, least>(z, n, x, n, {}, tmp, 8, {}, {1, 64, 40})"""
    yield case("top-k-radix", python, cpp, tensors, NEW, None, z=np.pad(x[up[:8]], (0, 8)), n=up[:8])

    y = np.where(np.arange(32) == 20, np.nan, data(F32, 32, 3))
    tensors = {"y": y, "z": blank(F32, 8), "n": blank(I32, 8)}
    for largest in (True, False):
        order = [20, *np.argsort(-y if largest else y)[:7]]
        python = f"topk(z, n, y, n, n, 8, adv.TopKInfo(1, 32, 32), {largest})"
        cpp = f"TopK<float>(z, n, y, n, {{}}, 8, {{}}, {{1, 32, 32}}, {str(largest).lower()})"
        yield case(f"top-k-nan-{largest}", python, cpp, tensors, OLD, None, z=y[order], n=order)
