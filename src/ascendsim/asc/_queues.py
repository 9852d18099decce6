"""pyasc's TPipe, queues and buffers. As in C++, they only pick buffers; isa/ says what that means for the pipes."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from ascendsim.asc._operations import running_core
from ascendsim.asc._queue_buffers import QueueBuffers
from ascendsim.asc._tensors import LocalTensor, ShapeInfo
from ascendsim.isa.basic import allocation
from ascendsim.isa.basic.sync import queues
from ascendsim.isa.basic.sync.events import HardEvent
from ascendsim.isa.basic.sync.queues import QueueMisuse
from ascendsim.isa.basic.sync.slots import route
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.positions import TPosition
from ascendsim.machine.core import Core
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import round_up


class TQueBind:
    """At depth 0 a tensor stays with the caller, who passes it to each call. `mask` is a hint."""

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0
    ) -> None:
        self._src, self._dst, self._depth = TPosition(src), TPosition(dst), int(depth)
        self._position = route(self._src, self._dst, running_core().arch).position
        self._place(0, 0, 0)

    def _place(self, start: int, count: int, size: int) -> None:
        self._start, self._size = start, round_up(size, BLOCK)
        self._buffers = QueueBuffers(self._src, self._dst, self._depth, start, count, self._size)

    def alloc_tensor(self, dtype: DataType | LocalTensor) -> LocalTensor:
        return self._tensor(dtype, self._buffers.alloc(running_core()))

    def free_tensor(self, tensor: LocalTensor) -> None:
        self._buffers.free(running_core(), tensor.offset)

    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> bool:
        ends = None if src_user_pos is dst_user_pos is None else self._ends(src_user_pos, dst_user_pos)
        self._buffers.put(running_core(), tensor.offset, getattr(tensor, "_tag", 0), ends)
        return True

    def deque(
        self,
        dtype: DataType | LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> LocalTensor:
        ends = None if src_user_pos is dst_user_pos is None else self._ends(src_user_pos, dst_user_pos)
        if not self._depth and isinstance(dtype, LocalTensor):
            return self._tensor(dtype, self._buffers.take_in_place(running_core(), dtype.offset, ends))
        offset, tag = self._buffers.take(running_core(), ends)
        tensor = self._tensor(dtype, offset)
        tensor._tag = tag
        return tensor

    def free_all_event(self) -> None:
        self._buffers.await_frees(running_core())

    def has_idle_buffer(self) -> bool:
        return self._buffers.has_idle()

    def has_tensor_in_que(self) -> bool:
        return bool(self._buffers.queued)

    def get_tensor_count_in_que(self) -> int:
        return len(self._buffers.queued)

    def vacant_in_que(self) -> bool:
        return len(self._buffers.queued) < self._depth

    def _ends(self, src: TPosition | None, dst: TPosition | None) -> tuple[TPosition, TPosition]:
        return self._src if src is None else TPosition(src), self._dst if dst is None else TPosition(dst)

    def _tensor(self, dtype: DataType | LocalTensor, offset: int) -> LocalTensor:
        if isinstance(dtype, DataType):
            tensor = LocalTensor.__new__(LocalTensor)
            tensor.dtype, tensor._tag = dtype, 0
        else:
            tensor = dtype
        tensor.position, tensor.offset, tensor.limit = self._position, offset, offset + self._size
        return tensor


class TQue(TQueBind):
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0) -> None:
        super().__init__(pos, pos, depth, mask)


class TBuf:
    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self._position = TPosition(pos)
        self._start: int | None = None
        self._size = 0

    def _place(self, start: int, count: int, size: int) -> None:
        self._start, self._size = start, round_up(size, BLOCK)

    def get(self, dtype: DataType, len: int | None = None, shape: Sequence[int] | None = None) -> LocalTensor:
        count = prod(shape) if len is None and shape is not None else len
        tensor = self.get_with_offset(self._size * 8 // dtype.bits if count is None else count, 0, dtype)
        if shape is not None:
            tensor.set_shape_info(ShapeInfo(shape))
        return tensor

    def get_with_offset(self, size: int, buf_offset: int, dtype: DataType) -> LocalTensor:
        core = running_core()
        if self._start is None:
            queues.misused(core, QueueMisuse.NO_BUFFERS, self._position, self._position, 0)
        assert self._start is not None
        size, buf_offset = int(size), int(buf_offset)
        allocation.require_room(core, buf_offset + dtype.bytes_of(size), self._size)
        return LocalTensor(dtype, self._position, self._start + buf_offset, size)


class _BufferSource:
    def _reserve(self, core: Core, position: TPosition, count: int, size: int) -> int:
        raise NotImplementedError

    def init_buffer(
        self, que: TQueBind | TBuf | None = None, num: int = 0, len: int = 0, *, buf: TBuf | None = None
    ) -> None:
        """`init_buffer(queue, num, len)` or `init_buffer(buffer, len)`."""
        target = que or buf
        if target is None:
            raise TypeError("init_buffer needs a queue or a TBuf")
        count, size = (1, len or num) if isinstance(target, TBuf) else (num, len)
        target._place(self._reserve(running_core(), target._position, int(count), int(size)), int(count), int(size))
        if isinstance(target, TQueBind) and isinstance(self, TPipe):
            for slot in range(count):
                offset = target._start + slot * target._size
                queues.placed(running_core(), target._src, target._dst, offset, not target._depth, static_ids=False)

    def init_buf_pool(self, buf_pool: TBufPool, len: int = 0, share_buf: TBufPool | None = None) -> None:
        core, len = running_core(), int(len)
        if share_buf is not None:
            allocation.require_room(core, len, share_buf._size)
        buf_pool._start = self._reserve(core, buf_pool._position, 0, len) if share_buf is None else share_buf._start
        buf_pool._size, buf_pool._used = round_up(len, BLOCK), 0


class TBufPool(_BufferSource):
    """`buf_id_size` is a hint."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        self._position = TPosition(pos)
        self._start = self._size = self._used = 0

    def _reserve(self, core: Core, position: TPosition, count: int, size: int) -> int:
        first = self._start + self._used
        self._used += max(count, 1) * round_up(size, BLOCK)
        allocation.require_room(core, self._used, self._size)
        return first

    def reset(self) -> None:
        allocation.reset_pool(running_core(), self._position, self._start, self._size)
        self._used = 0


class _CurrentPipe:
    def __init__(self, core: Core) -> None:
        self.pipe: TPipe | None = None


class TPipe(_BufferSource):
    def __init__(self) -> None:
        self.init()

    def _reserve(self, core: Core, position: TPosition, count: int, size: int) -> int:
        return allocation.reserve_buffers(core, position, count, size)

    def init(self) -> None:
        core = running_core()
        core.state(_CurrentPipe).pipe = self
        allocation.begin_pipe(core)

    def reset(self) -> None:
        allocation.reset_pipe(running_core())

    def destroy(self) -> None:
        allocation.end_pipe(running_core(), drain=True)

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        return allocation.pick_event_id(running_core(), event, keep=True)

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        return allocation.pick_event_id(running_core(), event, keep=False)

    def release_event_id(self, id: int, event: HardEvent = HardEvent.V_S) -> None:
        allocation.release_event_id(running_core(), event, id)

    def get_base_addr(self, logic_pos: TPosition = TPosition.VECCALC) -> int:
        return running_core().buffer(allocation.buffer_kind(running_core(), logic_pos)).address


def get_tpipe_ptr() -> TPipe:
    pipe = running_core().state(_CurrentPipe).pipe
    if pipe is None:
        raise RuntimeError("this kernel has made no TPipe")
    return pipe
