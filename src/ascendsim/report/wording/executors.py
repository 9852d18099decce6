"""Words for problems with how a host uses an operator's executor."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import executors
from ascendsim.report.wording import word, wording


@wording
def executor_leak(it: executors.ExecutorLeak) -> Words:
    return Words(
        f"a repeatable executor of {it.operator} is never destroyed",
        Note(it.created_at, "created here"),
        help="call aclDestroyAclOpExecutor after its last run",
    )


@wording
def executor_reused(it: executors.ExecutorReused) -> Words:
    return Words(
        f"{it.call} uses a single-use executor that has already run",
        Note(it.site, "called here"),
        Note(it.released_at, "phase 2 released it here"),
        Note(it.created_at, "created here"),
        help="call phase 1 again, or aclSetAclOpExecutorRepeatable before the first phase 2",
    )


@wording
def small_workspace(it: executors.SmallWorkspace) -> Words:
    return Words(
        f"{it.operator} needs {it.needed} bytes of workspace, and is given {it.given}",
        Note(it.site, "called here"),
        Note(it.sized_at, "phase 1 gave the size here"),
    )


@wording
def destroyed_tensor(it: executors.DestroyedTensor) -> Words:
    return Words(
        f"{it.operator} reads its aclTensor {it.tensor}, which is destroyed",
        Note(it.site, "called here"),
        Note(it.destroyed_at, "destroyed here"),
    )


@wording
def unknown_tensor(it: executors.UnknownTensor) -> Words:
    return Words(
        f"{it.call} has no effect on {it.operator}, whose phase 1 never saw this aclTensor",
        Note(it.site, "used here"),
        Note(it.created_at, "phase 1 was here"),
        help="a composite executor ignores the index: pass the aclTensor that phase 1 was given",
    )


@wording
def late_repeatable(it: executors.LateRepeatable) -> Words:
    return Words(
        f"the executor of {it.operator} is not from this thread's latest phase 1",
        Note(it.site, "made repeatable here"),
        Note(it.created_at, "created here"),
        help="make it repeatable straight after its phase 1: the real library checks the thread's latest",
    )


@wording
def misaligned_operand(it: executors.MisalignedOperand) -> Words:
    return Words(
        f"{it.call} is given an address that is {it.address % it.multiple} bytes past a multiple of {it.multiple}",
        Note(it.site, "called here"),
    )


@wording
def does_not_fit(it: executors.DoesNotFit) -> Words:
    return Words(
        f"{it.size} bytes from offset {it.start} do not fit in {it.allocation.size} bytes of {it.allocation.name}",
        Note(it.allocation.site, "allocated here"),
    )


@wording
def of_operand(it: executors.OfOperand) -> Words:
    words = word(it.problem)
    what = "the workspace" if it.tensor is None else f"the tensor {it.tensor}"
    origin = Note(it.described_at, "phase 1 gave the size here" if it.tensor is None else "described here")
    return Words(f"{what}: {words.message}", Note(it.site, "called here"), origin, *words.notes)
