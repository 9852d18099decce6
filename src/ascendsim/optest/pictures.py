"""Makes the picture of where an output's wrong elements lie, which the HTML report shows."""

import numpy as np
from numpy.typing import NDArray

from ascendsim.report.document import Picture

_MOST_ROWS, _MOST_COLUMNS = 32, 64  # of cells
_ROWS_OF_A_VECTOR = 16


def picture(output: str, wrong: NDArray[np.bool_]) -> Picture:
    """A row is the last axis. A vector is wrapped at a power of two, where tiles and blocks line up."""
    axes = [length for length in wrong.shape if length > 1]
    wrapped = max(_MOST_COLUMNS, 1 << (wrong.size // _ROWS_OF_A_VECTOR).bit_length())
    width = axes[-1] if len(axes) > 1 else min(wrapped, wrong.size)
    height = -(-wrong.size // width)
    cell = [-(-height // _MOST_ROWS), -(-width // _MOST_COLUMNS)]

    def count(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        rows = np.pad(flags.reshape(-1), (0, height * width - flags.size)).reshape(height, width)
        sums = np.stack([rows[top : top + cell[0]].sum(axis=0) for top in range(0, height, cell[0])])
        return np.add.reduceat(sums, np.arange(0, width, cell[1]), axis=1)

    bad, every = count(wrong), count(np.ones_like(wrong))
    # One wrong element always shows, and so does one right one.
    shades = np.where(bad == every, 9, -(-8 * bad // np.maximum(every, 1)))
    cells = ["".join(row) for row in np.where(every > 0, shades.astype(str), " ")]
    return {"output": output, "shape": list(wrong.shape), "width": width, "cell": cell, "cells": cells}
