"""IterateAll for a Matmul whose kernel copies A or B into L1 itself, one block at a time (MatmulCallBackFunc)."""

from __future__ import annotations

from collections.abc import Iterator

from ascendsim.isa.basic.cube.layout import ROWS, c0_of
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.matmul.config import CubeFormat
from ascendsim.isa.matmul.matmul import Matmul, cut
from ascendsim.isa.matmul.matrices import Matrix, Span
from ascendsim.isa.matmul.products import Accumulator
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.findings import InvalidArgument
from ascendsim.support.mapping import round_up

STAGE_BYTES = 64 << 10  # the last two pieces of L1 of this size take a block of A and of B
# A block's indices along M, N and K, then its sizes.
Request = tuple[int, ...]


def requests(mm: Matmul, result: Tensor, atomic: int, copies: tuple[bool, bool]) -> Iterator[Request]:
    """Yields each time that the kernel is to copy blocks, and multiplies them when it is resumed."""
    if mm.core.kind is not CoreKind.CUBE:
        raise InvalidArgument("Matmul's copy callbacks are supported only with ASCENDC_CUBE_ONLY")
    tiling = mm.tiling
    for rows, columns, _ in mm.walk():
        sums: Accumulator | None = None
        for k in cut(tiling.single_core_k, tiling.base_k):
            indices = rows.start // tiling.base_m, columns.start // tiling.base_n, k.start // tiling.base_k
            yield *indices, rows.size, columns.size, k.size
            a, b = _operand(mm, "A", rows, k, staged=copies[0]), _operand(mm, "B", columns, k, staged=copies[1])
            sums = mm.multiply(rows, columns, k, onto=sums, operands=(a, b))
            mm.core.barrier(mm.ordering.reader)
        if sums is not None:
            mm.store(sums, (rows, columns), mm.result(result), atomic=atomic)


def _operand(mm: Matmul, name: str, lines: Span, k: Span, *, staged: bool) -> Matrix | Scalar:
    matrix = mm.operand(name)
    if not staged or not isinstance(matrix, Matrix):
        return matrix
    dtype, c0 = matrix.tensor.dtype, c0_of(matrix.tensor.dtype)
    rows, columns = (k, lines) if matrix.transposed else (lines, k)
    pitch = round_up(rows.size, max(ROWS, c0) if matrix.transposed else ROWS)
    start = mm.core.chip.buffer_bytes[BufferKind.L1] - STAGE_BYTES * (2 if name == "A" else 1)
    # The block lies where it would if the matrix began this far before it.
    before = columns.start * pitch + rows.start * c0
    return Matrix(LocalTensor.at(dtype, TPosition.A1, start), CubeFormat.NZ, pitch, matrix.transposed, -before)
