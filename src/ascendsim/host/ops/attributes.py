"""Attributes, as the bytes that tiling code reads."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascendsim.host.ops.host_functions import pack_words

_ELEMENTS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_, "Double": np.float64}


def attribute_bytes(kind: str, value: Any) -> bytes:
    """`kind` is as OpAttrDef names it, such as Int or ListFloat."""
    if kind == "String":
        return str(value or "").encode(errors="surrogateescape") + b"\0"
    if kind in _ELEMENTS:
        return np.array(0 if value is None else value, _ELEMENTS[kind]).reshape(()).tobytes()
    items = () if value is None else value
    return pack_words(len(items)) + b"".join(attribute_bytes(kind.removeprefix("List"), item) for item in items)
