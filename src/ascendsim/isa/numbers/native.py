"""Gives formulas a second body, made of the native loops of loops.c."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from numpy.typing import DTypeLike

from ascendsim._compiled import extension
from ascendsim.machine.lowering import Lowered, Lowering
from ascendsim.machine.steps import Array, Formula

_LOOPS: Final = extension("loops")


def loop(name: str) -> object:
    """None if the install or the processor lacks it."""
    return getattr(_LOOPS, name, None)


def as_loops(formula: Formula, source_type: DTypeLike, *stages: tuple[object, DTypeLike]) -> Formula:
    """`formula` of one source. For `source_type` it is these loops in turn, each with the type of its results."""

    def expand(lowering: Lowering, source: Array, result: Array) -> bool:
        if source.dtype != source_type or result.dtype != stages[-1][1]:
            return False
        for each, dtype in stages[:-1]:
            values = lowering.scratch(source.size, dtype)
            if not lowering.add_loop(each, source, values):
                return False
            source = values
        return lowering.add_loop(stages[-1][0], source, result)

    return formula if any(each is None for each, _ in stages) else Lowered(formula, expand)


def looking_up(table: Callable[[], Array]) -> Formula:
    """The formula whose table has a result for each bit pattern of its source."""

    def look_up(source: Array, result: Array) -> None:
        table().take(source.view(f"u{source.itemsize}"), out=result, mode="wrap")

    def expand(lowering: Lowering, source: Array, result: Array) -> bool:
        return lowering.add_loop(loop(f"look_up_{source.itemsize}_{result.itemsize}"), table(), source, result)

    return Lowered(look_up, expand)
