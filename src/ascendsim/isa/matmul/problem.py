"""What a Matmul object has been told to multiply, and the instructions for any part of that."""

from __future__ import annotations

from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ascendsim.isa.basic.copy.atomics import combined, to_device_memory
from ascendsim.isa.basic.copy.moves import BLOCK, require
from ascendsim.isa.basic.cube.arithmetic import Ties, round_to_hf32
from ascendsim.isa.basic.cube.layout import ROWS, c0_of
from ascendsim.isa.basic.cube.mmad import PLAIN_TYPES, SCALED_TYPES
from ascendsim.isa.basic.cube.quantise import check_conversion, mode_for, per_column
from ascendsim.isa.declare import describe_types
from ascendsim.isa.dtypes import Scalar, float32, int32
from ascendsim.isa.matmul.config import CubeFormat, MatmulOperand, MatmulPolicy, MatmulSetup
from ascendsim.isa.matmul.matrices import Matrix, Scales, Source, Span, grid_of
from ascendsim.isa.matmul.ordering import Ordering
from ascendsim.isa.matmul.products import Accumulator, Conversion, Factor, carry_out, product
from ascendsim.isa.matmul.staging import Staging
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Tensor
from ascendsim.isa.tiling.cube import TCubeTiling
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import PipeId
from ascendsim.support.mapping import ceil_div, round_up

_ATOMICS = ("", "add", "max", "min")


class Given(NamedTuple):
    tensor: Tensor
    transposed: bool


class Problem:
    """The setters of the Matmul object, under pyasc's names."""

    def __init__(self, core: Core, setup: MatmulSetup) -> None:
        self.core, self.setup = core, setup
        self.sum_type = int32 if setup.a.dtype.is_int() else float32
        self.given: dict[str, Given | Scalar] = {}
        self._tiling: TCubeTiling | None = None
        self._ordering: Ordering | None = None
        self._c_pitch = 0
        self._bias: Tensor | None = None
        self._factors: int | Tensor | None = None
        self._indices: GlobalTensor | None = None
        self._hf32: Ties | None = None
        self._has_local_workspace = False

    @property
    def tiling(self) -> TCubeTiling:
        if self._tiling is None:
            raise InvalidArgument("this Matmul has no tiling", help="register it with one, or call Init")
        return self._tiling

    @property
    def ordering(self) -> Ordering:
        self._ordering = self._ordering or Ordering(self.core)
        return self._ordering

    def restart(self) -> None:
        """The next Iterate begins at the first block."""

    def init(self, tiling: Any) -> None:
        self._tiling = TCubeTiling(*(int(getattr(tiling, field.name)) for field in fields(TCubeTiling)))
        self.restart()

    def set_org_shape(self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int = 0) -> None:
        self._change(m=org_m, n=org_n, k_a=org_ka, k_b=org_ka if org_kb is None else org_kb)
        self._c_pitch = org_kc or 0

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        self._change(single_core_m=single_m, single_core_n=single_n, single_core_k=single_k)

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        self.set_single_shape(tail_m, tail_n, tail_k)

    def set_tensor_a(self, tensor: Tensor | Scalar, transpose: bool = False) -> None:
        self._give("A", self.setup.a, tensor, transpose)

    def set_tensor_b(self, tensor: Tensor | Scalar, transpose: bool = False) -> None:
        self._give("B", self.setup.b, tensor, transpose)

    def set_tensor_scale_a(self, tensor: Tensor, transpose: bool = False) -> None:
        self.given["ScaleA"] = Given(tensor, transpose)

    def set_tensor_scale_b(self, tensor: Tensor, transpose: bool = True) -> None:
        self.given["ScaleB"] = Given(tensor, transpose)

    def set_local_workspace(self, tmp_buffer: LocalTensor) -> None:
        self._has_local_workspace = tmp_buffer.kind is BufferKind.UB

    def set_bias(self, tensor: Tensor) -> None:
        self._bias = tensor

    def disable_bias(self) -> None:
        self._bias = None

    def set_quant_scalar(self, quant_scalar: int) -> None:
        self._factors = quant_scalar

    def set_quant_vector(self, quant_vector: Tensor) -> None:
        self._factors = quant_vector

    def set_sparse_index(self, index_global: GlobalTensor) -> None:
        self._indices = index_global

    def set_hf32(self, enable_hf32: bool = False, trans_mode: int = 0) -> None:
        self._hf32 = None if not enable_hf32 else Ties.AWAY if trans_mode else Ties.EVEN

    def operand(self, name: str) -> Matrix | Scalar:
        """A as M by K, or B as N by K."""
        given, tiling = self._require(name), self.tiling
        if not isinstance(given, Given):
            return given
        if name == "A":
            kind, whole, single = self.setup.a, (tiling.m, tiling.k_a), (tiling.single_core_m, tiling.single_core_k)
        else:
            kind, whole, single = self.setup.b, (tiling.n, tiling.k_b), (tiling.single_core_n, tiling.single_core_k)
        across = (given.transposed != (kind.format == CubeFormat.COLUMN_MAJOR)) != (name == "B")
        c0, on_chip = c0_of(kind.dtype), isinstance(given.tensor, LocalTensor)
        # On chip there is only the core's own part, unless the MDL template of dav-3510 is told the whole shape.
        in_l1 = isinstance(given.tensor, LocalTensor) and given.tensor.kind is BufferKind.L1
        told = in_l1 and self.setup.config.do_multi_data_load and self.core.arch.matmul_whole_shape_in_l1
        lines, k = single if on_chip and not told else whole
        rows, columns = (k, lines) if across else (lines, k // 2 if name == "B" and self._indices else k)
        if kind.format == CubeFormat.NZ:
            pitch = round_up(rows, max(ROWS, c0) if across and on_chip else ROWS)
        else:
            pitch = round_up(columns, c0) if on_chip else columns
        return Matrix(given.tensor, kind.format, pitch, across)

    def result(self, tensor: Tensor, shape: tuple[int, int] | None = None) -> Matrix:
        """C in `tensor`: as a part of the whole matrix, or on its own with `shape`."""
        tiling, format = self.tiling, self.setup.c.format
        if tensor.dtype is not self.setup.c.dtype:
            raise InvalidArgument(f"C was declared as {self.setup.c.dtype}, but the tensor is {tensor.dtype}")
        if shape is None and isinstance(tensor, LocalTensor):
            shape = tiling.single_core_m, self._c_pitch or tiling.single_core_n
        rows, columns = shape or (tiling.m, self._c_pitch or tiling.n)
        pitches = {
            CubeFormat.NZ: round_up(rows, ROWS),
            CubeFormat.COLUMN_MAJOR: rows,
            CubeFormat.ND_ALIGN: round_up(columns, BLOCK // tensor.dtype.itemsize),
        }
        return Matrix(tensor, format, pitches.get(format, columns))

    def multiply(
        self,
        rows: Span,
        columns: Span,
        k: Span | None = None,
        *,
        onto: Accumulator | None = None,
        operands: tuple[Matrix | Scalar, Matrix | Scalar] | None = None,
        bias_offset: int = 0,
    ) -> Accumulator:
        self._check()
        k = k or Span(0, self.tiling.single_core_k)
        a, b = operands or (self.operand("A"), self.operand("B"))
        factors = self._factor("A", a, rows, k), self._factor("B", b, columns, k)
        start: Source | Accumulator | None = onto
        if onto is not None and (onto.rows.size < rows.size or onto.columns.size < columns.size):
            raise InvalidArgument("enPartialSum adds to a smaller block than the one that it computes")
        if onto is None and self._bias is not None and not k.start:
            start = self._bias_source(self._bias, Span(bias_offset + columns.start, columns.size))
        result = Accumulator(self.sum_type, rows, columns)
        work = product(self.core, self.ordering.reader, result, factors, k.size, start, self.setup.a.dtype)
        self.ordering.read(
            work, on_chip=any(region.space.on_chip for region in work.reads[: len(work.reads) - bool(onto)])
        )
        return result

    def store(
        self,
        sums: Accumulator,
        part: tuple[Span, Span],
        target: Matrix,
        *,
        at_origin: bool = False,
        atomic: int = 0,
        batched: bool = False,
    ) -> None:
        """`part` goes to its own place in `target`, or to the start."""
        require(atomic, "enAtomic", 0, 3)
        core, dtype, tensor = self.core, target.tensor.dtype, target.tensor
        in_l0c = isinstance(tensor, LocalTensor) and tensor.kind is BufferKind.L0C
        group = 8 if self.setup.config.is_enable_channel_split else max(ROWS, BLOCK // dtype.itemsize)
        rows, columns = (Span(0, span.size) if at_origin else span for span in part)
        staging = None if batched else self._staging(target, rows, columns, group)
        if staging is not None:
            self.ordering.write(staging.fill(core), on_chip=True)
            target = target._replace(tensor=staging)
        work = carry_out(
            core,
            PipeId.M if in_l0c else PipeId.FIX,
            target.target(core, rows, columns, group),
            sums.grid(core, *part),
            dtype,
            self._conversion(part[1]),
        )
        if isinstance(tensor, GlobalTensor) and atomic:
            work = combined(work, _ATOMICS[atomic], dtype)
        elif isinstance(tensor, GlobalTensor) and core.has(BufferKind.L0C):
            work = to_device_memory(core, work)
        self.ordering.write(work, on_chip=isinstance(tensor, LocalTensor))
        if staging is not None:
            self.ordering.write(staging.deliver(core), on_chip=True)

    def _staging(self, target: Matrix, rows: Span, columns: Span, group: int) -> Staging | None:
        """For a result that is longer than its UB tensor, where the real library copies only the tensor's size."""
        tensor = target.tensor
        if not self.ordering.served or self.core.arch.fixpipe_to_ub or target.format == CubeFormat.ND_ALIGN:
            return None
        if not isinstance(tensor, LocalTensor) or tensor.kind is not BufferKind.UB or (tensor.capacity or 0) < BLOCK:
            return None
        unbounded = target._replace(tensor=LocalTensor.at(tensor.dtype, tensor.position, 0))
        size = unbounded.target(self.core, rows, columns, group).region.end
        return Staging(tensor, size) if tensor.offset + size > round_up(tensor.limit, BLOCK) else None

    def _change(self, **sizes: int) -> None:
        known = self._tiling or TCubeTiling()
        self._tiling = replace(known, **{name: int(size) for name, size in sizes.items() if size >= 0})
        self.restart()

    def _give(self, name: str, kind: MatmulOperand, tensor: Tensor | Scalar, transpose: bool) -> None:
        if isinstance(tensor, Tensor) and tensor.dtype is not kind.dtype:
            raise InvalidArgument(f"{name} was declared as {kind.dtype}, but the tensor is {tensor.dtype}")
        if transpose and not kind.is_trans:
            self.core.report(
                BadArgument(
                    f"matrix {name} is transposed, but its MatmulType does not allow for that",
                    warning=True,
                    help="set ISTRANS in the MatmulType: without it the real library's results may be wrong",
                )
            )
        self.given[name] = Given(tensor, bool(transpose)) if isinstance(tensor, Tensor) else tensor
        self.restart()

    def _require(self, name: str) -> Given | Scalar:
        if name not in self.given:
            raise InvalidArgument(f"this Matmul computes before SetTensor{name} has been called")
        return self.given[name]

    @property
    def _goes_through_ub(self) -> bool:
        setup, bias = self.setup, self._bias
        plain = CubeFormat.ND in (setup.a.format, setup.b.format, setup.c.format)
        return plain or setup.c.position == TPosition.GM or isinstance(bias, GlobalTensor)

    def _check(self) -> None:
        setup, tiling, chip = self.setup, self.tiling, self.core.chip
        scaled = setup.policy is MatmulPolicy.MatmulWithScalePolicy
        allowed = (SCALED_TYPES if scaled else PLAIN_TYPES).on(chip.arch, "Matmul")
        if (self.sum_type, setup.a.dtype, setup.b.dtype) not in allowed:
            pairs = ", ".join(describe_types(choice[1:]) for choice in allowed if isinstance(choice, tuple))
            raise InvalidArgument(
                f"{'MX ' * scaled}Matmul does not multiply {setup.a.dtype} by {setup.b.dtype} on {chip.label}",
                help=pairs and f"it takes {pairs}",
            )
        if chip.arch.vector_moves_l0c and not self._has_local_workspace and self._goes_through_ub:
            rule = f"on {chip.label} this Matmul works in UB, and has no space there"
            self.core.report(BadArgument(rule, help="call SetLocalWorkspace before it computes"))
        if setup.config.intra_block_part_sum:
            raise InvalidArgument("a Matmul with intraBlockPartSum is not supported")
        for name, size, kind in (
            ("baseM x baseK", setup.a.dtype.bytes_of(tiling.base_m * tiling.base_k), BufferKind.L0A),
            ("baseK x baseN", setup.b.dtype.bytes_of(tiling.base_k * tiling.base_n), BufferKind.L0B),
            ("baseM x baseN", 4 * tiling.base_m * tiling.base_n, BufferKind.L0C),
        ):
            if not 0 < size <= chip.buffer_bytes[kind]:
                raise InvalidArgument(
                    f"the tiling's {name} is {size} bytes, and {kind.name} takes 1 to {chip.buffer_bytes[kind]}"
                )

    def _factor(self, name: str, matrix: Matrix | Scalar, lines: Span, k: Span) -> Factor:
        core, tiling = self.core, self.tiling
        if not isinstance(matrix, Matrix):
            return Factor(float(matrix))
        if name == "B" and self._indices is not None:
            # Two bits for each stored element, in fractals of 16 lines by 32 elements.
            pitch, blocks = round_up(tiling.n, ROWS) * 8, ceil_div(k.size, 2 * BLOCK)
            dims, offset = ((lines.size, 8), (blocks, pitch), (8, 1)), lines.start * 8 + k.start // (2 * BLOCK) * pitch
            dense = matrix.source(core, lines, Span(k.start // 2, k.size // 2))
            return Factor(dense, indices=grid_of(core, self._indices, 1, *dims, offset=offset))
        scales = None
        if self.setup.policy is MatmulPolicy.MatmulWithScalePolicy:
            given = self._require(f"Scale{name}")
            assert isinstance(given, Given)
            whole = (tiling.m, tiling.k_a) if name == "A" else (tiling.n, tiling.k_b)
            single = (tiling.single_core_m if name == "A" else tiling.single_core_n, tiling.single_core_k)
            format = (self.setup.a if name == "A" else self.setup.b).scale_format
            shape = single if isinstance(given.tensor, LocalTensor) else whole
            scales = Scales(given.tensor, format, *shape, given.transposed == (name == "B")).source(core, lines, k)
        rounds = self._hf32 is not None and matrix.tensor.dtype is float32
        rounding = partial(round_to_hf32, arch=core.arch, ties=self._hf32 or Ties.EVEN) if rounds else None
        return Factor(matrix.source(core, lines, k), scales, rounding=rounding)

    def _bias_source(self, bias: Tensor, columns: Span) -> Source:
        if not self.tiling.is_bias:
            self.core.report(
                BadArgument(
                    "this Matmul has a bias, but its tiling's isBias is 0",
                    warning=True,
                    help="call EnableBias(true) on the tiling object: otherwise the real library has no room for it",
                )
            )
        if bias.dtype.is_int() != (self.sum_type is int32):
            raise InvalidArgument(f"a {bias.dtype} bias cannot be added to {self.sum_type} sums")
        source = Matrix(bias, CubeFormat.ND, 0).source(self.core, Span(0, 1), columns)
        return source._replace(numbers=lambda view: view.view(np.int32)) if bias.dtype is int32 else source

    def _conversion(self, columns: Span) -> Conversion:
        factors, target, relu = self._factors, self.setup.c.dtype, self.setup.config.enable_relu
        mode = mode_for(self.sum_type, target, scaled=factors is not None)
        if mode is None:
            how = "with a quantisation factor" if factors is not None else "without SetQuantScalar or SetQuantVector"
            raise InvalidArgument(f"Matmul cannot turn its {self.sum_type} sums into {target} {how}")
        check_conversion(mode, self.sum_type, target, self.core.arch)
        if not isinstance(factors, Tensor):
            return Conversion(mode, factors or 0, None, relu)
        words = grid_of(self.core, factors, 8, (columns.size, 8), offset=8 * columns.start)
        return Conversion(per_column(mode), 0, words, relu)
