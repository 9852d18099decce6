"""The bytes of a context. Operators declare its structure themselves, so every offset is the vendor's."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

from ascendsim.machine.memory import Allocation

# Operators' declarations differ by the toolkit that they were written for. The newer offset is the real table's.
TABLE_OFFSETS = (3320, 2984)
_ENTRY = struct.Struct("<8xQ")
RANKS_IN_BOTH_TABLES = (TABLE_OFFSETS[0] - TABLE_OFFSETS[1]) // _ENTRY.size
_HEAD = struct.Struct("<QQIIQ")  # the message area and its size, rank, rank count, window size
_OWN = struct.Struct("<QQ128sQQII")  # windows, name, the status area's size and address, the table's offset and stride
_PEER = struct.Struct("<IIQQQ32x")  # rank here and in the world, windows, status area
_REGION = struct.Struct("<QQ8x")  # size, address
_VERBS_BYTES = 120  # four regions: the peer's windows, then this rank's
_FLAG = struct.Struct("<B7xQQ")  # several servers, then the address and size of the records for RDMA
_FLAG_OFFSET = 8872
_ARRAYS_BYTES = 8928
_TABLE_BYTES = (2 << 20) + 4096  # as operators declare it, with 131,072 entries


class Windows(NamedTuple):
    """One rank's memory that its peers reach."""

    input: Allocation
    output: Allocation
    status: Allocation


Piece = tuple[int, bytes]  # an offset, and the bytes there


def head(rank: int, windows: Sequence[Windows], messages: Allocation) -> Piece:
    return 0, _HEAD.pack(messages.address, messages.size, rank, len(windows), windows[rank].input.size)


def size_of(ranks: int, *, has_table: bool) -> int:
    """With the records that follow the structure."""
    return _TABLE_BYTES + ranks * _PEER.size if has_table else _ARRAYS_BYTES + ranks * _VERBS_BYTES


def table_form(address: int, rank: int, name: str, windows: Sequence[Windows], offsets: Sequence[int]) -> list[Piece]:
    """Each peer has a record, and a table at each of `offsets` points to them."""
    own = windows[rank]
    places = (own.input.address, own.output.address, name.encode(), own.status.size, own.status.address)
    table = b"".join(_ENTRY.pack(address + _TABLE_BYTES + peer * _PEER.size) for peer in range(len(windows)))
    records = b"".join(_PEER.pack(peer, peer, *(part.address for part in each)) for peer, each in enumerate(windows))
    return [
        (_HEAD.size, _OWN.pack(*places, offsets[0], _ENTRY.size)),
        *((offset, table) for offset in offsets),
        (_TABLE_BYTES, records),
    ]


def array_form(address: int, rank: int, windows: Sequence[Windows], length: int, *, spans_servers: bool) -> list[Piece]:
    """Two arrays of `length` addresses. Beyond them, or across servers, only the records for RDMA have the windows."""
    arrays = [[each[side].address for each in windows[:length]] for side in (0, 1)]
    records = b"".join(
        b"".join(_REGION.pack(part.size, part.address) for part in (*each[:2], *windows[rank][:2])).ljust(
            _VERBS_BYTES, b"\0"
        )
        for each in windows
    )
    return [
        *((_HEAD.size + 8 * length * side, struct.pack(f"<{len(each)}Q", *each)) for side, each in enumerate(arrays)),
        (_FLAG_OFFSET, _FLAG.pack(spans_servers or len(windows) > length, address + _ARRAYS_BYTES, len(records))),
        (_ARRAYS_BYTES, records),
    ]
