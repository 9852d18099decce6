"""Random numbers by Philox 4x32 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", 2011)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import float32, int32, uint32
from ascendsim.isa.library.declaring import BEHIND_A_TEMPLATE, library_call
from ascendsim.isa.library.matrices import require
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId

plain_record("PhiloxRandomParams", "stride row column", __name__)

_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORD, _WORDS = 0xFFFF_FFFF, 4
_FRACTION, _ONE = 0x7F_FFFF, 0x3F80_0000  # of a float
_HEAD = (
    "template <uint16_t rounds, typename T> void PhiloxRandom(const LocalTensor<T>& dst,"
    " const uint32_t key[2], const uint32_t counter[4]"
)
_TYPES = Types((), (uint32, int32, float32))


def _words(key: Sequence[int], counter: Sequence[int], steps: Array, rounds: int) -> Array:
    """Four for each of the counter's values, which are `steps` beyond the first."""
    state: list[Array] = []
    carry: Array = steps.astype(np.uint64)
    for word in counter:
        state.append((carry + word) & _WORD)
        carry = (carry + word) >> 32
    for turn in range(rounds):
        low, high = ((word + turn * step) & _WORD for word, step in zip(key, _KEY_STEPS, strict=True))
        first, second = state[0] * _MULTIPLIERS[0], state[2] * _MULTIPLIERS[1]
        state = [second >> 32 ^ state[1] ^ low, second & _WORD, first >> 32 ^ state[3] ^ high, first & _WORD]
    return np.stack(state, axis=-1).astype(np.uint32).reshape(-1)


def _generating(
    core: Core, dst: LocalTensor, key: Sequence[int], counter: Sequence[int], steps: Array, count: int, rounds: int
) -> Instruction | None:
    require(rounds in (7, 10), f"PhiloxRandom of {rounds} rounds; it takes 7 or 10")
    require((len(key), len(counter)) == (2, _WORDS), "PhiloxRandom takes a key of 2 words and a counter of 4")
    written, key, counter = dst.elements(core, count, write=True), list(map(int, key)), list(map(int, counter))

    def run() -> None:
        words = _words(key, counter, steps, rounds)[:count]
        written.store((words & _FRACTION | _ONE).view(np.float32) - 1 if dst.dtype is float32 else words)

    return Instruction("PhiloxRandom", (), (written,), run, PipeId.V) if count else None


@library_call(f"{_HEAD}, uint16_t count)", "philox_random", _TYPES, namespace=BEHIND_A_TEMPLATE)
def consecutive(
    core: Core, dst: LocalTensor, key: Sequence[int], counter: Sequence[int], count: int, rounds: int = 7
) -> Instruction | None:
    return _generating(core, dst, key, counter, np.arange(-(-count // _WORDS)), count, rounds)


@library_call(f"{_HEAD}, const PhiloxRandomParams& params)", "philox_random", _TYPES, namespace=BEHIND_A_TEMPLATE)
def strided(
    core: Core, dst: LocalTensor, key: Sequence[int], counter: Sequence[int], params: Any, rounds: int = 7
) -> Instruction | None:
    """The stride is in the stream of numbers; the rows of the result follow each other."""
    stride, rows, columns = params.stride, params.row, params.column
    require(
        rows and 0 < columns <= stride and columns % _WORDS == stride % _WORDS == 0,
        f"{rows} rows of {columns} at a stride of {stride}; both must be multiples of 4, the stride no less",
    )
    require(rows * columns <= core.buffer(dst.kind).size, f"{rows} rows of {columns}, which UB cannot hold")
    steps = np.arange(rows)[:, None] * (stride // _WORDS) + np.arange(columns // _WORDS)
    return _generating(core, dst, key, counter, steps, rows * columns, rounds)
