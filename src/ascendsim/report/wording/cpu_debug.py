"""Words for problems with how a host uses CPU debug mode."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import cpu_debug
from ascendsim.report.wording import wording


@wording
def host_overrun(it: cpu_debug.HostOverrun) -> Words:
    return Words(
        f"the host has written up to {it.bytes_past} bytes past {it.buffer.size} bytes of {it.buffer.name}",
        Note(it.noticed_at, "noticed here"),
        Note(it.buffer.site, "allocated here"),
    )


@wording
def foreign_pointer(it: cpu_debug.ForeignPointer) -> Words:
    return Words(f"GmFree is given {it.address:#x}, which GmAlloc did not return", Note(it.site))


@wording
def no_kernel_run(it: cpu_debug.NoKernelRun) -> Words:
    return Words(
        "ICPU_RUN_KF is given a function that is no kernel and calls none",
        Note(it.site),
        help="mark the function __global__ __aicore__",
    )


@wording
def unseen_failure(it: cpu_debug.UnseenFailure) -> Words:
    return Words(f"the kernel did not run to its end: {it.cause}", Note(it.site))
