"""Turns an instruction's steps into a list for the native runner, `step_runner.c`.

A copy becomes a strided copy. A NumPy ufunc becomes a call of its own inner loop, so it gives the same bits. A formula
that is `Lowered` says which loops do its work. Any other formula stays a call of Python.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike

from ascendsim._compiled import extension
from ascendsim.machine.steps import Array, Formula, Placed, Step, Steps, copy_items

STEP_RUNNER: Final = extension("step_runner")  # None if the install compiled nothing


class Lowered:
    """A formula with a second body, made of native loops. tests/executor/test_native_loops.py holds the two together.

    `expand(lowering, *arrays)` adds the loops. It returns False for arrays that it cannot serve, and must not have
    written the result by then.
    """

    def __init__(self, formula: Formula, expand: Callable[..., bool]) -> None:
        self.formula, self.expand = formula, expand

    def __call__(self, *arrays: Any) -> None:
        self.formula(*arrays)


class Lowering:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self.python_calls = 0
        self.runner: Any = STEP_RUNNER.Runner(steps.number_cell)

    def scratch(self, count: int, dtype: DTypeLike) -> Array:
        return self._steps.scratch(count, dtype)

    def add(self, formula: Formula, *arrays: Any) -> None:
        if not self._add_natively(formula, arrays):
            self._add_call(partial(formula, *arrays))

    def add_loop(self, loop: object, *arrays: Any) -> bool:
        """`loop` is a ufunc, or one of `isa/numbers/loops.c`. False if it has no form for these arrays."""
        operands = [np.asarray(each) if isinstance(each, np.generic) else each for each in arrays]
        if not STEP_RUNNER.has_loop(loop, *operands):
            return False
        result = operands[-1]
        if STEP_RUNNER.clobbers(*operands):  # NumPy would work on a copy
            operands[-1] = self.scratch(result.size, result.dtype)
        self.runner.add_loop(loop, *operands)
        if operands[-1] is not result:
            self.add(copy_items, operands[-1], result)
        return True

    def add_step(self, step: Step) -> None:
        if not step.moves:
            self.add(step.formula, *step.operands)
            return
        if step.formula is copy_items:
            source, target = (each.array() if isinstance(each, Placed) else each for each in step.operands)
            source_moves, target_moves = (isinstance(each, Placed) for each in step.operands)
            if self.runner.add_copy(source, target, source_moves, target_moves):
                return
        self._add_call(partial(self._steps.run_step, step))

    def _add_call(self, call: Callable[[], object]) -> None:
        self.runner.add_call(call)
        self.python_calls += 1

    def _add_natively(self, formula: Formula, arrays: tuple[Any, ...]) -> bool:
        if formula is copy_items:
            source = np.asarray(arrays[0]) if isinstance(arrays[0], np.generic) else arrays[0]
            return bool(self.runner.add_copy(source, arrays[1], False, False))
        if isinstance(formula, Lowered):
            return formula.expand(self, *arrays)
        return isinstance(formula, np.ufunc) and self.add_loop(formula, *arrays)


def lower(steps: Steps) -> None:
    """From now on the steps run natively, if this install can do that."""
    if STEP_RUNNER is not None and steps.native is None:
        lowering = Lowering(steps)
        for step in steps.steps:
            lowering.add_step(step)
        steps.native = lowering.runner
