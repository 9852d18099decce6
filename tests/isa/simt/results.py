"""What the SIMT test kernels must give, in either language. Each reads INPUT and writes int32 results."""

import numpy as np

THREADS = 128
INPUT = ((np.arange(1024) * 37 + 11) % 251).astype(np.int32)
_X = INPUT[:THREADS]
_LANE = np.arange(THREADS) % 32
_WARPS = _X.reshape(-1, 32)


def _indices():
    bz, by, bx, tz, ty, tx = np.indices((2, 3, 2, 2, 3, 4))
    return (((((bz * 10 + by) * 10 + bx) * 10 + tz) * 10 + ty) * 10 + tx).reshape(-1)


def _from_lane(lanes):
    return _X[np.arange(THREADS) - _LANE + lanes]


def _each_warp(values):
    return np.repeat(values, 32)


def _ballot(votes):
    return _each_warp((votes.reshape(-1, 32) << np.arange(32)).sum(axis=1).astype(np.uint32).view(np.int32))


def _warps():
    return [
        _from_lane(_LANE // 8 * 8 + 3),
        _from_lane(np.where(_LANE % 16 >= 2, _LANE - 2, _LANE)),
        _from_lane(np.where(_LANE + 5 < 32, _LANE + 5, _LANE)),
        _from_lane(np.where(_LANE >= 16, _LANE - 16, _LANE)),  # xor reaches a lower group, not a higher one
        _ballot(_X % 2),
        _each_warp(2 * (_WARPS > 3).all(axis=1) + (_WARPS > 247).any(axis=1)),
        _each_warp(_WARPS.sum(axis=1)),
        _each_warp(_WARPS.max(axis=1) - 100),
        _each_warp(_WARPS.min(axis=1) - 100),
    ]


def _divergent():
    total = np.zeros(THREADS, np.int64)
    for turn in range(4):
        inside = turn <= _X % 4
        total += inside * _each_warp((inside * _X).reshape(-1, 32).sum(axis=1))
        chosen = inside & ((_LANE + turn) % 3 == 0)
        total += chosen * _each_warp(chosen.reshape(-1, 32).sum(axis=1))
    return [total, np.full(THREADS, -1)]


def _tickets():
    return [np.bincount(_X % 4), [np.bitwise_or.reduce(1 << _X % 29), 0, 0, 0], np.sort(_X)]


# Each atomic's old value, from 6, and the last value: add 5, sub 2, max 20, min 13, or 6, and 10, xor 3, exch 7,
# cas 1 -> 9, cas 7 -> 2, inc 2, inc 2, dec 5, dec 5, dec 3.
_ATOMICS = [6, 11, 9, 20, 13, 15, 10, 9, 7, 7, 2, 0, 1, 0, 5, 3]

RESULTS = {
    name: np.concatenate([np.ravel(part) for part in parts]).astype(np.int32)
    for name, parts in {
        "indices": [_indices()],
        "reverse": [_X[::-1] + np.roll(_X, -1), INPUT[128:256][::-1] + np.roll(INPUT[128:256], -1), [1]],
        "tickets": _tickets(),
        "atomics": [_ATOMICS, _ATOMICS],
        "warps": _warps(),
        "divergent": _divergent(),
        "handoff": [[_X[64:96].sum(), _X[69]]],
        "last_block": [[4], INPUT[:4], [INPUT[:4].sum()]],
        "lock": [[0, INPUT[:64].sum(), INPUT[:64].max()]],
        "ring": [INPUT[:8] * 3],
        "cores": [[1], np.zeros(15), [1], np.zeros(15), [INPUT[5]], np.zeros(15), [INPUT[5] + 1]],
        "vectors": [np.stack([_X[:8], _X[:8] + 1, _X[:8] + 2, np.full(8, -1)], axis=1).astype(np.int64).view(np.int32)],
    }.items()
}


def in_order(name, values):
    """Thread order is unspecified, so tickets may come in any."""
    values = np.asarray(values, np.int32)
    return np.concatenate([values[:8], np.sort(values[8:])]) if name == "tickets" else values
