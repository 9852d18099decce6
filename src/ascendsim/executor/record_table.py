"""Finds what has been prepared for each record of a batch. record_table.c is the same table, and faster."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

from ascendsim._compiled import extension

_NATIVE: Final = extension("record_table")
_SITE_BYTES: Final = 16  # a record starts with its length and its code address


class RecordTable:
    def __init__(self) -> None:
        self._ignored: dict[bytes, tuple[int, int]] = {}  # by site
        self._values: dict[bytes, Any] = {}

    def add(self, record: bytes, ignored_from: int, ignored_to: int, value: Any) -> None:
        """`value` serves every record that differs only in that range of bytes. A site has one such range."""
        self._ignored.setdefault(record[:_SITE_BYTES], (ignored_from, ignored_to))
        self._values[record[:ignored_from] + record[ignored_to:]] = value

    def scan(self, batch: bytes) -> Iterator[Any]:
        """For each record in turn, its value or None. It sees what is added meanwhile."""
        start = 0
        while start < len(batch):
            end = start + record_size(batch, start)
            record = batch[start:end]
            ignored_from, ignored_to = self._ignored.get(record[:_SITE_BYTES], (0, 0))
            yield self._values.get(record[:ignored_from] + record[ignored_to:])
            start = end


def new_table() -> Any:
    return RecordTable() if _NATIVE is None else _NATIVE.RecordTable()


def record_size(batch: bytes, start: int) -> int:
    """In bytes, of the record at that byte. Its first word counts its words, which are at most 2**16."""
    return 8 * (batch[start] | batch[start + 1] << 8 | batch[start + 2] << 16)
