"""Words for problems with a built kernel's own variables."""

from __future__ import annotations

from ascendsim.machine.findings import Words
from ascendsim.machine.problems import variables
from ascendsim.report.wording import wording


@wording
def bad_index(it: variables.BadIndex) -> Words:
    return Words(f"index {it.index} is outside an array of type {it.array_type}")


@wording
def past_local_array(it: variables.PastLocalArray) -> Words:
    return Words(f"a {'write' if it.write else 'read'} through a pointer leaves a local array")


@wording
def unset_variable(it: variables.UnsetVariable) -> Words:
    return Words(
        f"a read of {it.size} bytes of a variable or member that nothing has set"
        + ("" if it.warning else ", and the value changes what the kernel does"),
        help="give it a value on every path, or in its declaration; this run goes on with 0",
    )


@wording
def stack_too_small(it: variables.StackTooSmall) -> Words:
    owner, setting = ("a thread", "simt_stack_size") if it.of_thread else ("the kernel", "aicore_stack_size")
    return Words(
        f"the variables of {owner} take at least {it.needed} bytes, and its stack has {it.available}",
        help=f"keep large arrays in UB, or raise StackSize.{setting} in the file that aclInit reads",
    )
