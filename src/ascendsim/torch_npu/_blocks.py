"""Keeps account of the memory of live tensors, and of the streams that use it."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import dataclass

from ascendsim.host.torch.tensors import Release
from ascendsim.torch_npu import _streams
from ascendsim.torch_npu._machine import call, user_site


@dataclass(slots=True, eq=False)
class Block:
    size: int
    device: int | None  # None for pinned memory
    users: tuple[int, ...]  # the stream that allocated it, and those of `record_stream`
    is_live: bool = True


live: dict[int, Block] = {}
used: Counter[int | None] = Counter()
peak: Counter[int | None] = Counter()
_dropped: deque[Release] = deque()


def allocate(size: int, stream: int) -> int:
    address: int = call("torch: allocate", releases(), size, _streams.device_of(stream))
    adopt(address, size, stream)
    return address


def allocate_pinned(size: int) -> int:
    address: int = call("torch: allocate", releases(), size, None)
    live[address] = Block(size, None, ())
    return address


def adopt(address: int, size: int, stream: int) -> None:
    device = _streams.device_of(stream)
    live[address] = Block(size, device, (stream,))
    used[device] += size
    peak[device] = max(peak[device], used[device])


def is_pinned(address: int) -> bool:
    return address in live and live[address].device is None


def record_stream(address: int, stream: int) -> None:
    if (block := live.get(address)) and stream not in block.users:
        block.users += (stream,)


def release(address: int) -> None:
    """The machine hears of it with the next call that allocates or orders.

    Until then a card would not reuse the memory either, and extensions rely on that: many drop their workspace tensor
    just before they launch. Also, the collector may drop a tensor in the middle of another call.
    """
    if block := live.pop(address, None):
        used[block.device] -= block.size
        block.is_live = False
        _dropped.append((address, block.users, tuple(user_site().frame)))  # type: ignore[arg-type]


def releases() -> list[Release]:
    taken = []
    try:
        while True:
            taken.append(_dropped.popleft())
    except IndexError:
        return taken
