"""Tells a thread whether the tensors' bytes that it remembers are still the machine's. See torch_npu/_contents.py."""

from __future__ import annotations

from ascendsim.runtime.hosts import HostThread


class _Eras:
    def __init__(self, host: HostThread) -> None:
        self.number = 0  # that of its first call
        self.last_call = 0


def continue_era(host: HostThread) -> int:
    """For each call that changes no tensor unknown to its thread. After any other call, a new era starts."""
    eras, call = host.state(_Eras), host.runtime.calls
    if call != eras.last_call + 1:
        eras.number = call
    eras.last_call = call
    return eras.number


def era_if_at_rest(host: HostThread) -> int | None:
    """None while queued work may yet change a tensor. Also with several processes, where an era would never last."""
    runtime, eras = host.runtime, host.state(_Eras)
    is_alone = len(runtime.processes) == 1 and runtime.calls == eras.last_call
    return eras.number if is_alone and not runtime.busy_streams else None
