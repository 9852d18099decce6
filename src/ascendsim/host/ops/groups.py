"""The way from the group names of an MC2 operator to the contexts that its kernel gets."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.host.ops.descriptions import Record
from ascendsim.host.ops.headers import Status, require
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread


def group_names(operator: Record, attributes: Sequence[bytes]) -> tuple[str, ...]:
    """The values of the attributes that MC2().HcclGroup lists."""
    values = dict(zip((each["name"] for each in operator["attributes"]), attributes, strict=False))
    for name in operator["groups"]:
        require(name in values, f"MC2().HcclGroup of {operator['name']} names {name}, which is no attribute")
    return tuple(values[name].partition(b"\0")[0].decode(errors="replace") for name in operator["groups"])


def context_addresses(host: HostThread, names: Sequence[str]) -> tuple[int, ...]:
    """An empty name gives a null context."""
    if not names:
        return ()
    from ascendsim.host.hccl.api.communicators import member_named
    from ascendsim.host.hccl.mc2.contexts import context_of

    try:
        return tuple(context_of(host, member_named(host.process, host.device, n)).address if n else 0 for n in names)
    except CallError as error:
        raise CallError(Status.PARAM_INVALID, error.message) from None
