"""Copies to L1 that pad a few bytes to a block, or keep only a block's first few."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.copy.moves import BLOCK, move, rearrange, require, require_multiple
from ascendsim.isa.c_api.declaring import CUBE, GM, L1, V220, Work, declare
from ascendsim.isa.cpp_types import U16, U32
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.regions import POISON

FILLER = "padding of copies to L1"  # its bytes
_PADDED, _KEPT = {1: 1, 2: 2, 3: 4, 4: 8, 5: 16}, {6: 4, 7: 8, 8: 16}  # bytes of a block, by mode


def copy_bursts(
    mode: int, core: Core, dst: L1, src: GM, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16
) -> Work:
    require(mode, "the padding mode", 1, 8)
    if not n_burst or not len_burst:
        return None
    if mode in _KEPT:
        require(dst_gap, "where padding is removed, the target's gap", 0, 0)
        dims = (n_burst, (len_burst + src_gap) * BLOCK), (len_burst, BLOCK)
        source = src.region(core, _KEPT[mode], *dims, align=1)
        return move("", PipeId.MTE2, dst.region(core, source.size, write=True), source)
    require(len_burst, "where padding is added, len_burst", 1, 1)
    require(src_gap, "where padding is added, the source's gap", 0, 0)
    width, filler = _PADDED[mode], core.modes.get(FILLER, b"")
    block = np.resize(np.frombuffer(filler or bytes([POISON]), np.uint8), BLOCK)

    def arrange(data: NDArray[Any]) -> NDArray[Any]:
        blocks = np.empty((n_burst, BLOCK), data.dtype)
        blocks[:] = not filler if data.dtype == np.bool_ else block
        blocks[:, :width] = data.reshape(-1, width)
        return blocks

    target = dst.region(core, BLOCK, (n_burst, (1 + dst_gap) * BLOCK), write=True)
    copy = rearrange("", PipeId.MTE2, target, src.region(core, n_burst * width, align=1), arrange)
    copy.leaves_undefined = not filler
    return copy


def copy_one_burst(mode: int, core: Core, dst: L1, src: GM, size: U32) -> Work:
    require_multiple(size, "size", BLOCK)
    return copy_bursts(mode, core, dst, src, 1, size // BLOCK, 0, 0)


for _mode in (*_PADDED, *_KEPT):
    declare(f"asc_copy_gm2l1_pad{_mode}", copy_bursts, _mode, on=CUBE, needs=V220)
    declare(f"asc_copy_gm2l1_pad{_mode}", copy_one_burst, _mode, sync=True, on=CUBE, needs=V220)
