"""Packed little-endian records with named fields."""

from __future__ import annotations

import struct
from typing import Any

from ascendsim.host.aicpu.daemon.codes import require

Fields = dict[str, Any]


class Layout:
    """`fields` lists `name:code` with the codes of `struct`; a bare code is padding."""

    def __init__(self, name: str, fields: str = "") -> None:
        parts = [part.rpartition(":") for part in fields.split()]
        self.name = name
        self.struct = struct.Struct("<" + "".join(code for _, _, code in parts))
        self.size = self.struct.size
        self._blank: Fields = {field: b"" if code.endswith("s") else 0 for field, _, code in parts if field}
        self._addresses = {field for field, _, code in parts if code == "Q"}

    @property
    def names(self) -> list[str]:
        return list(self._blank)

    def pack(self, **fields: Any) -> bytes:
        """A field that is not given is zero."""
        return self.struct.pack(*(self._blank | fields).values())

    def unpack(self, data: bytes, offset: int = 0) -> Fields:
        if len(data) - offset < self.size:
            require(False, f"{self.name} is truncated: {max(len(data) - offset, 0)} of {self.size} bytes")
        return dict(zip(self._blank, self.struct.unpack_from(data, offset), strict=True))

    def describe(self, fields: Fields) -> str:
        def show(name: str, value: Any) -> str:
            if isinstance(value, bytes):
                return value.rstrip(b"\0").hex() or "0"
            return f"{value:#x}" if name in self._addresses and value >> 32 else str(value)

        return " ".join(f"{name}={show(name, value)}" for name, value in fields.items())
