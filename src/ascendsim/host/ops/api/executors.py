"""Running executors, making them repeatable, changing their addresses and destroying them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ascendsim.host.ops.executors import SHARED_PHASE_TWO, Executor, Executors, Operands, ThreadRecord, check_alignment
from ascendsim.host.ops.headers import BASE, INTERNAL, META, Status, require
from ascendsim.host.ops.objects import Tensor, TensorList
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.host_files import host_path, read_json_object
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream

PHASE_TWO = "aclnnStatus {}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)"


@host_call("aclnnStatus aclnnInit(const char* configPath)", BASE)
def initialise(host: HostThread, config_path: str | None) -> None:
    if not config_path:
        return
    settings = read_json_object(host_path(host, config_path), Status.PARAM_INVALID, Status.PARAM_INVALID)
    debugging = settings.get("op_debug_config")
    if isinstance(debugging, dict) and debugging.get("enable_debug_kernel") == "on":
        raise not_supported("enable_debug_kernel", BASE.library)


@host_call("aclnnStatus aclnnFinalize()", BASE)
def finalise(host: HostThread) -> None:
    host.process.state(Executors).forget_plans()


@host_call(PHASE_TWO.format(SHARED_PHASE_TWO), INTERNAL)
def run(host: HostThread, workspace: int, workspace_size: int, executor: Executor | None, stream: Stream) -> None:
    if executor is None:
        raise CallError(Status.PARAM_NULLPTR, "executor is null")
    executor.run(host, workspace, workspace_size, stream)


@host_call("aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor)", META)
def set_repeatable(host: HostThread, executor: Executor) -> None:
    executor.make_repeatable(host)


@host_call("aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor)", META)
def destroy(host: HostThread, executor: Executor) -> None:
    executor.retire(host.site)


@host_call("int InitHugeMemThreadLocal(void* arg, bool syncFlag)", INTERNAL)
def enter_huge_pages(host: HostThread, arg: int, sync_flag: bool) -> int:
    host.state(ThreadRecord).uses_huge_pages = True
    return 0


@host_call("void UnInitHugeMemThreadLocal(void* arg, bool syncFlag)", INTERNAL)
def leave_huge_pages(host: HostThread, arg: int, sync_flag: bool) -> None:
    host.state(ThreadRecord).uses_huge_pages = False


@host_call("void ReleaseHugeMem(void* arg, bool syncFlag)", INTERNAL)
def release_huge_pages(host: HostThread, arg: int, sync_flag: bool) -> None:
    """There is no pool to give back: each descriptor is freed when it is destroyed."""


def _declare_setters(side: str, groups: Callable[[Operands], Sequence[range]]) -> None:
    def update(host: HostThread, handle: int, index: int, member: int | None, tensor: Tensor, address: int) -> None:
        tensor.address = address  # as in the real library, even if the call then fails
        executor = Executor.from_handle(host, handle)
        executor.set_address(host, groups(executor.operands), index, member, tensor)
        check_alignment(host, address)

    def set_address(host: HostThread, executor: int, index: int, tensor: Tensor | None, addr: int) -> None:
        if tensor is None:
            raise CallError(Status.INNER_NULLPTR, "tensor is null")
        update(host, executor, index, None, tensor, addr)

    def set_in_list(
        host: HostThread, executor: int, ir_index: int, relative_index: int, tensors: TensorList | None, addr: int
    ) -> None:
        if tensors is None:
            raise CallError(Status.INNER_NULLPTR, "tensors is null")
        count = len(tensors.members)
        require(relative_index < count, f"relativeIndex {relative_index} is out of range: the list has {count} tensors")
        update(host, executor, ir_index, relative_index, tensors.members[relative_index], addr)

    single = "aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr"
    listed = "aclOpExecutor* executor, size_t irIndex, size_t relativeIndex, aclTensorList* tensors, void* addr"
    for prefix in ("acl", "Acl"):
        host_call(f"aclnnStatus {prefix}Set{side}TensorAddr({single})", META)(set_address)
        host_call(f"aclnnStatus {prefix}SetDynamic{side}TensorAddr({listed})", META)(set_in_list)


_declare_setters("Input", lambda operands: operands.inputs)
_declare_setters("Output", lambda operands: operands.outputs)
_declare_setters("", lambda operands: operands.inputs + operands.outputs)
