"""Operators in two phases, with executors that can be reused. docs/operators.md is the manual.

executor = aclnn.plan("Add", x, y, 2.0, out)  # phase 1: the arguments of aclnnAddGetWorkspaceSize
executor.run(workspace, stream)               # phase 2
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascendsim.aclnn._l0 import L0
    from ascendsim.aclnn._python_calls import AclnnError, Executor, Tensor, TensorList, plan, run
    from ascendsim.aclnn._python_operators import CompositeOperator, Operator, Tiling

__all__ = [
    "L0",
    "AclnnError",
    "CompositeOperator",
    "Executor",
    "Operator",
    "Tensor",
    "TensorList",
    "Tiling",
    "plan",
    "run",
]
_HOMES = {"L0": "_l0"} | dict.fromkeys(("CompositeOperator", "Operator", "Tiling"), "_python_operators")


def __getattr__(name: str) -> Any:
    """Late, since AI CPU kernels and the machine import this package and need little of it."""
    if name not in __all__:
        raise AttributeError(f"ascendsim.aclnn has no attribute {name}")
    globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, '_python_calls')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
