"""The extents of a kernel's operands, to which the checks hold it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendsim.host.ops.objects import FORMAT_ND
from ascendsim.host.ops.plans import Bases, View
from ascendsim.machine.extents import Extent


def extents_of(
    names: Sequence[str], operands: Sequence[View | list[View] | None], workspace: View, bases: Bases
) -> tuple[Extent, ...]:
    extents = [Extent(workspace._address(bases), workspace.size, "the workspace")]
    for name, operand in zip(names, operands, strict=True):
        if isinstance(operand, View):
            extents.append(_extent(operand, name, name, bases))
        elif operand is not None:
            extents += [_extent(view, f"{name}[{index}]", name, bases) for index, view in enumerate(operand)]
    return tuple(extent for extent in extents if extent.size)


def _extent(view: View, name: str, parameter: str, bases: Bases) -> Extent:
    layout = view._layout._replace(offset=0)
    if layout.format == FORMAT_ND:  # the storage may be a larger tensor's; in other formats it has the view's padding
        layout = layout._replace(storage_shape=None)
    is_wide = view.dtype in (np.int64, np.uint64)
    return Extent(view._address(bases), layout.described_bytes, f"the tensor {name}", parameter, False, is_wide)
