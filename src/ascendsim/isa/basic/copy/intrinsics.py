"""The compiler's own copies between device memory and UB. They take raw pointers, which auto-sync cannot see."""

from __future__ import annotations

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.loops import loops
from ascendsim.isa.basic.copy.moves import BLOCK, move, require, require_multiple
from ascendsim.isa.basic.copy.padded import copy_padded_in
from ascendsim.isa.basic.copy.params import DataCopyExtParams, DataCopyMVType, DataCopyPadExtParams, PaddingMode
from ascendsim.isa.declare import instruction
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer
from ascendsim.machine.chips import BufferKind, CoreKind, lacking
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.support.mapping import round_up

_POINTERS = "template <typename T, typename U> void {}(T* dst, U* src, uint8_t sid"
_BLOCKS = "uint16_t nBurst, uint16_t lenBurst, uint16_t srcGap, uint16_t dstGap)"
_BYTES = "uint32_t nBurst, uint32_t lenBurst"


def _ends(core: Core, local: Pointer, device: Pointer) -> tuple[LocalTensor, GlobalTensor]:
    on_chip, in_memory = local.tensor(core), device.tensor(core)
    if not isinstance(on_chip, LocalTensor) or on_chip.kind is not BufferKind.UB:
        raise InvalidArgument(f"{local.address:#x} is passed as a pointer into UB, and is none")
    if not isinstance(in_memory, GlobalTensor):
        raise InvalidArgument("an on-chip pointer is passed as one to device memory")
    return on_chip, in_memory


def _raw(name: str, copy: Instruction | None) -> Instruction | None:
    if copy is not None:
        copy.name, copy.tensors = name, False
    return copy


def _check_bursts(core: Core, name: str, count: int, length: int) -> None:
    if not core.arch.byte_bursts:
        raise InvalidArgument(lacking(name, "byte_bursts", core.chip))
    require(count, "nBurst", 0, 4095)
    require(length, "lenBurst", 0, 2**21 - 1)


@instruction(f"{_POINTERS.format('copy_gm_to_ubuf')}, {_BLOCKS}", namespace="", on=CoreKind.VECTOR, hints=("sid",))
def blocks_in(
    core: Core, dst: Pointer, src: Pointer, n_burst: int, len_burst: int, src_gap: int, dst_gap: int
) -> Instruction | None:
    """Lengths and gaps count blocks of 32 bytes."""
    local, device = _ends(core, dst, src)
    width = len_burst * BLOCK
    source = device.region(core, width, (n_burst, width + src_gap * BLOCK), align=1)
    target = local.region(core, width, (n_burst, width + dst_gap * BLOCK), write=True)
    return _raw("copy_gm_to_ubuf", move("", PipeId.MTE2, target, source)) if source.size else None


@instruction(f"{_POINTERS.format('copy_ubuf_to_gm')}, {_BLOCKS}", namespace="", on=CoreKind.VECTOR, hints=("sid",))
def blocks_out(
    core: Core, dst: Pointer, src: Pointer, n_burst: int, len_burst: int, src_gap: int, dst_gap: int
) -> Instruction | None:
    local, device = _ends(core, src, dst)
    width = len_burst * BLOCK
    source = local.region(core, width, (n_burst, width + src_gap * BLOCK))
    target = device.region(core, width, (n_burst, width + dst_gap * BLOCK), write=True, align=1)
    return (
        _raw("copy_ubuf_to_gm", to_device_memory(core, move("", PipeId.MTE3, target, source))) if source.size else None
    )


@instruction(
    f"{_POINTERS.format('copy_gm_to_ubuf_align_v2')}, {_BYTES}, uint8_t leftPadding, uint8_t rightPadding,"
    " bool constantPadding, uint8_t l2CacheMode, uint64_t srcStride, uint32_t dstStride)",
    namespace="",
    on=CoreKind.VECTOR,
    hints=("sid", "l2CacheMode"),
)
def bytes_in(
    core: Core,
    dst: Pointer,
    src: Pointer,
    n_burst: int,
    len_burst: int,
    left_padding: int,
    right_padding: int,
    constant_padding: bool,
    src_stride: int,
    dst_stride: int,
) -> Instruction | None:
    """Strides are bytes from the start of one burst to the start of the next. Padding counts elements."""
    _check_bursts(core, "copy_gm_to_ubuf_align_v2", n_burst, len_burst)
    local, device = _ends(core, dst, src)
    width = round_up(len_burst + (left_padding + right_padding) * local.dtype.itemsize, BLOCK)
    is_packed = n_burst > 1 and dst_stride == len_burst and len_burst % BLOCK != 0
    if n_burst > 1 and not is_packed:
        require_multiple(dst_stride, "dstStride", BLOCK)
        require(dst_stride, "dstStride", 0, 2**21 - 1)
        if dst_stride < width:
            core.report(
                BadArgument(
                    f"dstStride is {dst_stride}, so bursts of {width} bytes overwrite each other",
                    help="this stride goes from the start of one burst to the start of the next; it is not a gap",
                )
            )
            target = local.region(core, len_burst, (n_burst, dst_stride), write=True)
            source = device.region(core, len_burst, (n_burst, src_stride))
            return _raw("copy_gm_to_ubuf_align_v2", move("", PipeId.MTE2, target, source))
    shape = DataCopyExtParams(n_burst, len_burst, src_stride - len_burst, max(dst_stride - width, 0) // BLOCK)
    if constant_padding and not left_padding and not right_padding:
        right_padding = (width - len_burst) // local.dtype.itemsize
    padding = DataCopyPadExtParams(False, left_padding, right_padding, 0)
    mode = PaddingMode.Compact if is_packed else PaddingMode.Normal
    return _raw("copy_gm_to_ubuf_align_v2", copy_padded_in(core, local, device, shape, padding, mode))


@instruction(
    f"{_POINTERS.format('copy_ubuf_to_gm_align_v2')}, {_BYTES}, uint8_t l2CacheMode, uint64_t dstStride,"
    " uint32_t srcStride)",
    namespace="",
    on=CoreKind.VECTOR,
    hints=("sid", "l2CacheMode"),
)
def bytes_out(
    core: Core, dst: Pointer, src: Pointer, n_burst: int, len_burst: int, dst_stride: int, src_stride: int
) -> Instruction | None:
    _check_bursts(core, "copy_ubuf_to_gm_align_v2", n_burst, len_burst)
    local, device = _ends(core, src, dst)
    if n_burst > 1 and src_stride != len_burst:
        require_multiple(src_stride, "srcStride", BLOCK)
    dst_loops, src_loops = loops(core, DataCopyMVType.UB_TO_OUT)
    source = local.region(core, len_burst, *src_loops, (n_burst, src_stride))
    target = device.region(core, len_burst, *dst_loops, (n_burst, dst_stride), write=True, align=1)
    copy = to_device_memory(core, move("", PipeId.MTE3, target, source)) if source.size else None
    return _raw("copy_ubuf_to_gm_align_v2", copy)
