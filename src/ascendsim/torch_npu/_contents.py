"""The bytes of small tensors, as this thread last saw or wrote them. They save an operator its look at the machine.

They belong to an era, which lasts while the machine gets only calls that can't change them. The machine refuses an
operator that was computed from the bytes of an earlier era.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence

from ascendsim.host.torch.operators import Effects, Span
from ascendsim.torch_npu import _blocks
from ascendsim.torch_npu._operands import Operand, device_bytes

_LARGEST_BYTES = 1 << 16
_MOST_STORAGES = 256


def _is_whole_block(operand: Operand) -> bool:
    """Otherwise it came from `from_blob`, and may share its bytes with any other tensor."""
    block = _blocks.live.get(operand.storage)
    return block is not None and block.size == operand.storage_bytes


def is_worth_keeping(operand: Operand) -> bool:
    return operand.storage_bytes <= _LARGEST_BYTES and _is_whole_block(operand)


class Contents(threading.local):
    def __init__(self) -> None:
        self.era: int | None = None
        self._kept: dict[_blocks.Block, bytes] = {}  # each is all of a storage, and all defined

    def of(self, operands: Iterable[Operand]) -> dict[int, bytes] | None:
        """By the address of the storage. None unless all are known."""
        found = {}
        for operand in operands:
            block = _blocks.live.get(operand.storage)
            if block not in self._kept or block.size != operand.storage_bytes:
                return None
            found[operand.storage] = self._kept[block]
        return found

    def note_look(self, era: int | None, operands: Iterable[Operand], undefined: Sequence[Span]) -> None:
        """The machine has made the operands' whole storages ready, if they are worth keeping."""
        if era != self.era:
            self.era = era
            self._kept.clear()
        for operand in filter(is_worth_keeping, operands if era is not None else ()):
            if not any(0 <= start - operand.storage < operand.storage_bytes for start, _ in undefined):
                self._keep(operand.storage, device_bytes(operand.storage, operand.storage_bytes))

    def note_writes(self, targets: Sequence[Operand], effects: Effects) -> None:
        for at, target in enumerate(target for target in targets if not target.is_empty):
            if not _is_whole_block(target):
                self._kept.clear()
                continue
            before = self._kept.pop(_blocks.live[target.storage], None)
            if self.era is None or effects.undefined or not is_worth_keeping(target) or at >= len(effects.writes):
                continue
            _, _, pieces = effects.writes[at]
            if isinstance(pieces, tuple) and not pieces:  # one run of bytes
                values, start = effects.values[at], target.address - target.storage
                if len(values) == target.storage_bytes:
                    self._keep(target.storage, values)
                elif before is not None:
                    self._keep(target.storage, before[:start] + values + before[start + len(values) :])

    def _keep(self, storage: int, content: bytes) -> None:
        if len(self._kept) >= _MOST_STORAGES:
            self._kept = {block: kept for block, kept in self._kept.items() if block.is_live}
            if len(self._kept) >= _MOST_STORAGES // 2:
                self._kept.clear()
        self._kept[_blocks.live[storage]] = content


contents = Contents()
