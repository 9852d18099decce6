"""The Matmul object: going through a product block by block, all at once, or in batches. Names are pyasc's."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ascendsim.isa.basic.copy.moves import move
from ascendsim.isa.basic.cube.layout import ROWS, c0_of
from ascendsim.isa.basic.sync.matmul_flags import MatmulFlags
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.matmul.config import CubeFormat, LayoutMode, MatmulPolicy, MatmulSetup, ScheduleType
from ascendsim.isa.matmul.matrices import Matrix, Span
from ascendsim.isa.matmul.problem import Problem
from ascendsim.isa.matmul.products import NAME, Accumulator
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Tensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import PipeId
from ascendsim.support.mapping import ceil_div, round_up

_TRIANGLES = (MatmulPolicy.TrianUpperMatmulPolicy, MatmulPolicy.TrianLowerMatmulPolicy)
_SPLITS = (MatmulPolicy.SplitMMatmulPolicy, MatmulPolicy.SplitNMatmulPolicy)


class _Block(NamedTuple):
    rows: Span
    columns: Span
    k: Span


class _Ready(NamedTuple):
    """A block that has been computed, and not yet fetched."""

    sums: Accumulator
    block: _Block
    number: int


class Matmul(Problem):
    def __init__(self, core: Core, setup: MatmulSetup) -> None:
        super().__init__(core, setup)
        self._blocks: Iterator[tuple[int, _Block]] | None = None
        self._ready: deque[_Ready] = deque()
        self._latest: Accumulator | None = None
        self._workspace: GlobalTensor | None = None
        self._batches = (0, 0)
        self._batches_fetched = 0
        if self.ordering.served and not setup.cube_only:
            core.state(MatmulFlags).add_object()

    @property
    def is_server(self) -> bool:
        """Whether this core only answers its vector cores' calls, and so leaves the kernel once it is registered."""
        on_its_own = self.setup.cube_only or self.setup.config.enable_mix_dual_master
        return self.core.kind is CoreKind.CUBE and bool(self.core.block.vectors) and not on_its_own

    @property
    def _idle(self) -> bool:
        return self.ordering.served and self.setup.cube_only

    def restart(self) -> None:
        self._blocks = None

    def end(self) -> None:
        self.restart()
        self._ready.clear()

    def set_workspace(self, addr: GlobalTensor) -> None:
        self._workspace = addr.viewed(self.setup.c.dtype)

    def set_batch_num(self, batch_a: int, batch_b: int) -> None:
        self._batches = batch_a, batch_b

    def wait(self) -> None:
        if not self._idle:
            self.ordering.finish()

    def iterate(self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: Tensor | None = None) -> bool:
        if self._idle:
            return False
        if self.setup.config.enable_mix_dual_master or self.setup.config.schedule_type == ScheduleType.OUTER_PRODUCT:
            raise InvalidArgument("Iterate is not supported with MixDualMaster or OUTER_PRODUCT: use IterateAll")
        ahead = not sync and self.ordering.served
        if self._blocks is None:
            self._blocks = enumerate(self.walk())
            self._ready.clear()
            if ahead:
                # The cube core goes through all the blocks without being asked again.
                for index, block in enumerate(self.walk()):
                    self._compute(index, block, en_partial_sum)
        index, found = next(self._blocks, (0, None))
        if found is None:
            self.restart()
            return False
        if not ahead:
            self._ready.clear()
            self._compute(index, found, en_partial_sum)
            self.ordering.finish()
        if local_c_matrix is not None:
            self.get_tensor_c(local_c_matrix, en_sequential_write=True)
        return True

    def get_tensor_c(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: Tensor | None = None,
    ) -> None:
        if self._idle:
            return
        ready = self._next_ready(keep=sync)
        for each in (tensor, optional_tensor):
            if each is not None:
                # Blocks that were computed ahead reach UB one at a time, from the workspace.
                alone = en_sequential_write or (isinstance(each, LocalTensor) and not sync)
                self._store_block(ready, each, alone=alone, atomic=en_atomic)
        if sync or isinstance(tensor, LocalTensor) or optional_tensor is not None:
            self.ordering.finish()

    def get_cached_tensor_c(self, en_atomic: int = 0, en_sequential_write: bool = False) -> GlobalTensor:
        """The next block that was computed ahead, in the workspace."""
        ready = self._next_ready(keep=False)
        tensor = self._require_workspace()
        if en_sequential_write:
            tensor = tensor.shifted(ready.number * self.tiling.base_m * self.tiling.base_n)
        self._store_block(ready, tensor, alone=en_sequential_write, atomic=en_atomic)
        self.ordering.finish()
        return tensor

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        """`wait_iterate_all` only announces a later wait."""
        if self._idle:
            return
        leader, partners = self._sharers(tensor)
        if leader is not self.core:
            self.ordering.join_leader()
        else:
            self.ordering.await_partners(partners)
            if not fake_msg:
                self._compute_all(tensor, en_atomic, alone=bool(en_sequential_write))
            self.ordering.release_partners(partners)
        self.restart()
        if sync:
            self.ordering.finish()

    def iterate_batch(
        self,
        tensor: Tensor,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        en_partial_sum: bool = False,
        en_atomic: int = 0,
        sync: bool = True,
        loops: int = 1,
    ) -> None:
        """Batch counts of 0 are those of `set_batch_num`."""
        if self._idle:
            return
        tiling = self.tiling
        batch_a, batch_b = batch_a or self._batches[0], batch_b or self._batches[1]
        count = max(batch_a, batch_b)
        if min(batch_a, batch_b) < 1 or count % min(batch_a, batch_b):
            raise InvalidArgument(f"batches of {batch_a} and {batch_b}: one must be a multiple of the other")
        whole = Span(0, tiling.single_core_m), Span(0, tiling.single_core_n)
        # Where C has no G axis and the inputs have one, the products along it are summed.
        groups = max(tiling.a_layout_info_g, tiling.b_layout_info_g)
        summed = min(groups, count) if tiling.c_layout_info_g == 1 and self.setup.c.layout != LayoutMode.NORMAL else 1
        for index in range(loops * count):
            a = self._batch_of("a", self.operand("A"), index * batch_a // count, matrix_stride_a)
            b = self._batch_of("b", self.operand("B"), index * batch_b // count, matrix_stride_b)
            self._latest = self.multiply(
                *whole,
                onto=self._latest if en_partial_sum or index % summed else None,
                operands=(a, b),
                bias_offset=index // summed * tiling.single_core_n * self.setup.config.is_bias_batch,
            )
            if (index + 1) % summed == 0:
                target = self._batch_result(tensor, index // summed, alone=en_sequential_write)
                self.store(self._latest, whole, target, atomic=en_atomic, batched=True)
        if sync:
            self.ordering.finish()

    def iterate_n_batch(
        self,
        batch_loop: int,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        sync: bool = True,
    ) -> None:
        self._batches_fetched = 0
        strides = matrix_stride_a, matrix_stride_b
        workspace = self._require_workspace()
        self.iterate_batch(workspace, batch_a, batch_b, en_sequential_write, *strides, sync=sync, loops=batch_loop)

    def get_batch_tensor_c(self, batch_a: int, batch_b: int, tensor: LocalTensor | None = None) -> GlobalTensor:
        """The results of IterateNBatch's next loop in the workspace, which are also copied to `tensor`."""
        workspace = self._require_workspace()
        size = max(batch_a, batch_b) * self._size_of(self.result(workspace, self._single), *self._single)
        cached = workspace.shifted(self._batches_fetched * size)
        self._batches_fetched += 1
        if tensor is not None:
            regions = tensor.elements(self.core, size, write=True), cached.elements(self.core, size)
            self.ordering.write(move(NAME, PipeId.FIX, *regions), on_chip=True)
        self.ordering.finish()
        return cached

    @property
    def _single(self) -> tuple[int, int]:
        return self.tiling.single_core_m, self.tiling.single_core_n

    def walk(self) -> Iterator[_Block]:
        """The blocks in the order of the tiling. Those of one step across the direction of travel come together."""
        tiling, policy = self.tiling, self.setup.policy
        rows, columns = cut(tiling.single_core_m, tiling.base_m), cut(tiling.single_core_n, tiling.base_n)
        depths = cut(
            tiling.single_core_k, tiling.base_k if self.setup.config.is_partial_output else tiling.single_core_k
        )
        along, across = (columns, rows) if tiling.iterate_order == 1 else (rows, columns)
        step = max(1, tiling.step_m if tiling.iterate_order == 1 else tiling.step_n)
        for first in range(0, len(across), step):
            for one, other, k in product(along, across[first : first + step], depths):
                block = _Block(other, one, k) if tiling.iterate_order == 1 else _Block(one, other, k)
                below = block.rows.start // tiling.base_m - block.columns.start // tiling.base_n
                if policy not in _TRIANGLES or (below <= 0 if policy is _TRIANGLES[0] else below >= 0):
                    yield block

    def _compute(self, index: int, block: _Block, partial_sum: bool) -> None:
        self._latest = self.multiply(*block, onto=self._latest if partial_sum else None)
        self._ready.append(_Ready(self._latest, block, index))

    def _compute_all(self, tensor: Tensor, atomic: int, *, alone: bool) -> None:
        if self.setup.policy in _TRIANGLES or alone:
            for index, block in enumerate(self.walk()):
                self._store_block(_Ready(self.multiply(*block), block, index), tensor, alone=alone, atomic=atomic)
        elif min(*self._single, self.tiling.single_core_k) > 0:
            whole = _Block(*(Span(0, size) for size in (*self._single, self.tiling.single_core_k)))
            self._store_block(_Ready(self.multiply(*whole), whole, 0), tensor, alone=False, atomic=atomic)

    def _next_ready(self, *, keep: bool) -> _Ready:
        if not self._ready:
            raise InvalidArgument("GetTensorC has no block to fetch: Iterate has not computed another")
        return self._ready[0] if keep and len(self._ready) == 1 else self._ready.popleft()

    def _store_block(self, ready: _Ready, tensor: Tensor, *, alone: bool, atomic: int) -> None:
        """A block on its own starts at the tensor's start. Otherwise it goes to its place in the whole."""
        part = [ready.block.rows, ready.block.columns]
        if self.setup.policy in _SPLITS:
            axis = _SPLITS.index(self.setup.policy)
            start, size = part[axis]
            half = ceil_div(size, 2) if axis == 0 else round_up(size, 2 * ROWS) // 2
            part[axis] = Span(start + half, size - half) if self.core.sub_block else Span(start, min(half, size))
            alone = True
        rows, columns = part
        if rows.size > 0 and columns.size > 0:
            target = self.result(tensor, (rows.size, columns.size) if alone else None)
            self.store(ready.sums, (rows, columns), target, at_origin=alone, atomic=atomic)

    def _sharers(self, tensor: Tensor) -> tuple[Core, list[Core]]:
        """Who computes a product that a block's cores ask for together, and who else asks."""
        block = self.core.block
        if self.setup.config.enable_mix_dual_master and not self.setup.cube_only:
            return block.cores[0], block.cores[1:]
        shared = self.setup.a.ib_share and self.setup.b.ib_share and isinstance(tensor, GlobalTensor)
        if shared and self.core.kind is CoreKind.VECTOR:
            return block.vectors[0], block.vectors[1:]
        return self.core, []

    def _require_workspace(self) -> GlobalTensor:
        if self._workspace is None:
            raise InvalidArgument("this Matmul has nowhere to keep its results", help="call SetWorkspace")
        return self._workspace

    def _batch_of(self, name: str, matrix: Matrix | Scalar, index: int, stride: int) -> Matrix | Scalar:
        if not isinstance(matrix, Matrix):
            return matrix
        lines, k = self._single["ab".index(name)], self.tiling.single_core_k
        rows, columns = (k, lines) if matrix.transposed else (lines, k)
        interleaved = self._interleaved(name, matrix, index)
        if interleaved is not None:
            return interleaved
        if isinstance(matrix.tensor, GlobalTensor):
            matrix = matrix._replace(pitch=round_up(rows, ROWS) if matrix.format == CubeFormat.NZ else columns)
        return matrix._replace(offset=index * (stride or self._size_of(matrix, rows, columns)))

    def _batch_result(self, tensor: Tensor, index: int, *, alone: bool) -> Matrix:
        matrix = self.result(tensor, self._single)
        interleaved = None if alone else self._interleaved("c", matrix, index)
        return interleaved or matrix._replace(offset=index * self._size_of(matrix, *self._single))

    def _interleaved(self, name: str, matrix: Matrix, index: int) -> Matrix | None:
        """One matrix of a layout in which the rows of several alternate."""
        layout = getattr(self.setup, name).layout
        if layout not in (LayoutMode.BSNGD, LayoutMode.SBNGD):
            return None
        axes = ("b", "s1", "n", "g", "s2") if name == "c" else "bsngd"
        b, s, n, g, d = (getattr(self.tiling, f"{name}_layout_info_{axis}") for axis in axes)
        if min(b, s, n, g, d) < 1:
            raise InvalidArgument(f"the tiling has no layout for {name.upper()}", help=f"call Set{name.upper()}Layout")
        if layout == LayoutMode.SBNGD:
            return matrix._replace(pitch=b * n * g * d, offset=index * d)
        outer, inner = divmod(index, n * g)
        return matrix._replace(pitch=n * g * d, offset=(outer * s * n * g + inner) * d)

    @staticmethod
    def _size_of(matrix: Matrix, rows: int, columns: int) -> int:
        if matrix.format == CubeFormat.NZ:
            return matrix.pitch * round_up(columns, max(c0_of(matrix.tensor.dtype), 1))
        return matrix.pitch * (columns if matrix.format == CubeFormat.COLUMN_MAJOR and not matrix.transposed else rows)


def cut(size: int, step: int) -> list[Span]:
    if step < 1 <= size:
        raise InvalidArgument("the tiling's baseM, baseN and baseK must be positive")
    return [Span(start, min(step, size - start)) for start in range(0, size, max(step, 1))]
