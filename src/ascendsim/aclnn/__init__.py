"""Operators in two phases, with executors that can be reused. docs/operators.md is the manual.

executor = aclnn.plan("Add", x, y, 2.0, out)  # phase 1: the arguments of aclnnAddGetWorkspaceSize
executor.run(workspace, stream)               # phase 2
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.support.lazy_names import lazy_names

if TYPE_CHECKING:
    from ascendsim.aclnn._loaded import LoadedOperator, TensorSpec, load
    from ascendsim.aclnn._python_calls import AclnnError, Executor, Tensor, TensorList, plan, run
    from ascendsim.aclnn._python_operators import CompositeOperator, Operator, Tiling
    from ascendsim.host.ops.l0 import L0

__all__ = [
    "L0",
    "AclnnError",
    "CompositeOperator",
    "Executor",
    "LoadedOperator",
    "Operator",
    "Tensor",
    "TensorList",
    "TensorSpec",
    "Tiling",
    "load",
    "plan",
    "run",
]

# AI CPU kernels and the machine import this package, and need little of it.
__getattr__, __dir__ = lazy_names(
    globals(), "._python_calls", "ascendsim.host.ops.l0", "._python_operators", "._loaded"
)
