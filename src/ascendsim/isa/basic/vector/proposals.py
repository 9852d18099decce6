"""Region proposals, which are the records that the 310P sorts: x1, y1, x2, y2, score, label and two unused elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.copy.moves import require
from ascendsim.isa.basic.vector.forms import tensors, vector_instruction
from ascendsim.isa.basic.vector.rearranging import rearrangement
from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.declare import Types
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region

FIELDS, SCORE = 8, 4
_Y1, _LABEL = 1, 5
_RUN = 16  # proposals in one repeat
_OPTIONS: dict[str, Any] = {"types": Types(FLOATS), "needs": "sorts_proposals"}
_PARAMETERS = f"{tensors('dst', 'src')}, int32_t repeatTime"


def descending(scores: NDArray[Any], run: int) -> NDArray[np.intp]:
    """The order that sorts each `run` scores; equal ones keep their order."""
    order = np.argsort(-scores.astype(np.float32).reshape(-1, run), axis=1, kind="stable")
    return np.asarray(order + np.arange(0, len(scores), run)[:, None]).reshape(-1)


def _count(repeats: int) -> int:
    require(repeats, "repeatTime", 0, 255)
    return repeats * _RUN


def _field(core: Core, proposals: LocalTensor, count: int, field: int, *, write: bool = False) -> Region:
    require(field, "modeNumber", 0, _LABEL)
    size = proposals.dtype.itemsize
    return proposals.region(core, size, (count, FIELDS * size), offset=field * size, write=write)


def _index_fields(proposals: LocalTensor) -> list[int]:
    """Where the library keeps a 32-bit index: in the label, or for halves in y1 and the label."""
    return [_Y1, _LABEL] if proposals.dtype.itemsize == 2 else [_LABEL]


@vector_instruction(
    f"template <typename T> void ProposalConcat({_PARAMETERS}, int32_t modeNumber)",
    python="proposal_concat",
    **_OPTIONS,
)
def concat(core: Core, dst: LocalTensor, src: LocalTensor, repeat_time: int, mode_number: int) -> Instruction | None:
    if not (count := _count(repeat_time)):
        return None
    read, written = src.elements(core, count), _field(core, dst, count, mode_number, write=True)
    return rearrangement("ProposalConcat", (read,), (written,), src.dtype.itemsize, lambda values: [values])


@vector_instruction(
    f"template <typename T> void ProposalExtract({_PARAMETERS}, int32_t modeNumber)",
    python="proposal_extract",
    **_OPTIONS,
)
def extract(core: Core, dst: LocalTensor, src: LocalTensor, repeat_time: int, mode_number: int) -> Instruction | None:
    if not (count := _count(repeat_time)):
        return None
    read, written = _field(core, src, count, mode_number), dst.elements(core, count, write=True)
    return rearrangement("ProposalExtract", (read,), (written,), src.dtype.itemsize, lambda values: [values])


@vector_instruction(f"template <typename T> void RpSort16({_PARAMETERS})", python="rp_sort16", **_OPTIONS)
def sort16(core: Core, dst: LocalTensor, src: LocalTensor, repeat_time: int) -> Instruction | None:
    return sort(core, "RpSort16", dst, src, repeat_time)


def sort(
    core: Core,
    name: str,
    dst: LocalTensor,
    src: LocalTensor,
    repeats: int,
    index: LocalTensor | None = None,
    work: LocalTensor | None = None,
) -> Instruction | None:
    """Sorts each 16 proposals, or with `work` all of them. Each takes its `index` along."""
    if not (count := _count(repeats)):
        return None
    reads = [src.elements(core, count * FIELDS), *([] if index is None else [index.elements(core, count)])]
    written = dst.elements(core, count * FIELDS, write=True)
    spoiled = None if work is None else work.region(core, written.size, write=True)

    def late() -> Instruction:
        order = descending(reads[0].load(src.dtype.numpy)[SCORE::FIELDS], _RUN if work is None else count)

        def arrange(fields: NDArray[Any], *indices: NDArray[Any]) -> Sequence[NDArray[Any]]:
            proposals = fields.reshape(count, FIELDS).copy()
            if indices:
                proposals[:, _index_fields(src)] = indices[0].reshape(count, -1)
            return [proposals[order]]

        return rearrangement(name, reads, (written,), src.dtype.itemsize, arrange, work=spoiled)

    return Instruction(name, pipe=PipeId.V, late=late)


def split(core: Core, scores: LocalTensor, indices: LocalTensor, src: LocalTensor, repeats: int) -> Instruction | None:
    """The library's Extract."""
    if not (count := _count(repeats)):
        return None
    writes = scores.elements(core, count, write=True), indices.elements(core, count, write=True)

    def arrange(fields: NDArray[Any]) -> Sequence[NDArray[Any]]:
        proposals = fields.reshape(count, FIELDS)
        return proposals[:, SCORE], np.ascontiguousarray(proposals[:, _index_fields(src)])

    return rearrangement("Extract", (src.elements(core, count * FIELDS),), writes, src.dtype.itemsize, arrange)
