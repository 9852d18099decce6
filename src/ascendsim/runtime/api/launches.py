"""The calls behind `<<<>>>` and behind the launch of a Python kernel."""

from __future__ import annotations

from ascendsim.machine.launch import Launch
from ascendsim.runtime.calls import python_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.kernels import submit_kernel
from ascendsim.runtime.streams import Stream


@python_call("launch")
def launch_python_kernel(host: HostThread, launch: Launch, stream: int) -> None:
    submit_kernel(host, Stream.from_handle(host, stream), launch)
