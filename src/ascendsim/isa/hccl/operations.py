"""The calls behind the methods of `Hccl<>`. `client` is the number that Init gave the object."""

from __future__ import annotations

from functools import partial

from ascendsim.isa.declare import scalar_call
from ascendsim.isa.hccl.clients import Client, Clients, client_of
from ascendsim.isa.hccl.contexts import context_at, get_context
from ascendsim.isa.hccl.messages import Command, Message, Share, TaskTiling
from ascendsim.isa.hccl.sessions import Entry
from ascendsim.machine.agents import Stamp
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.polls.parking import Parking

_call = partial(scalar_call, namespace="ascendsim")
_AICPU, _CCU = 0, 5  # HcclServerType
_SUBMITTING_KINDS = {1: CoreKind.VECTOR, 2: CoreKind.CUBE}  # by CoreType
_ONLY_COMPUTE = 1
_MOST_QUEUES = 48
_INIT_CALLS = ("Init with no tiling", "Init", "InitV2")  # by form


@_call(
    "uint32_t HcclInit(uint64_t context, uint32_t form, bool isFilled, uint32_t serverType, uint32_t coreType,"
    " int64_t block, uint32_t debugMode, uint32_t queues, uint32_t blocks)"
)
def initialise(
    core: Core,
    context: int,
    form: int,
    is_filled: bool,
    server_type: int,
    core_type: int,
    block: int,
    debug_mode: int,
    queues: int,
    blocks: int,
) -> int:
    found, facts, clients = context_at(core, context), core.chip.kernel_hccl, core.state(Clients)
    assert facts is not None
    if server_type != _AICPU and not (server_type == _CCU and facts.ccu_server):
        raise InvalidArgument(f"{core.chip.label} has no HCCL server of type {server_type}")
    if form and not is_filled:
        raise InvalidArgument(
            f"{_INIT_CALLS[form]} is given no Mc2InitTiling",
            help="fill it with Mc2CcTilingConfig::GetTiling, and make it the first member of the tiling data",
        )
    queues, blocks = queues * facts.batch_queues, max(blocks, 1)
    if queues * blocks > _MOST_QUEUES:
        raise InvalidArgument(f"{blocks} blocks have {queues} queues each, and the server has {_MOST_QUEUES}")
    client = Client(
        core=core,
        session=clients.session_of(core, found),
        form=form,
        submits=core.block_index == block and _SUBMITTING_KINDS.get(core_type, core.kind) is core.kind,
        is_muted=debug_mode == _ONLY_COMPUTE,
        queues=queues,
        blocks=blocks,
    )
    clients.all.append(client)
    return len(clients.all)


@_call(
    "void HcclDescribe(uint32_t client, uint32_t form, uint32_t command, const char* group, bool skipsLocalCopy,"
    " uint32_t stepSize, bool converts)"
)
def describe(
    core: Core, client: int, form: int, command: int, group: str, skips_local_copy: bool, step_size: int, converts: bool
) -> None:
    it, facts, call = client_of(core, client), core.chip.kernel_hccl, "SetCcTiling" + "V2" * (form == 2)
    assert facts is not None
    if form != it.form:
        raise InvalidArgument(f"{call} goes with {_INIT_CALLS[form]}, and this object had {_INIT_CALLS[it.form]}")
    if not command:
        raise InvalidArgument(f"{call} is given no Mc2CcTiling", help="fill it with Mc2CcTilingConfig::GetTiling")
    step_size *= "Iterate" not in facts.missing
    it.tilings[command] = TaskTiling(
        group, skips_local_copy and facts.skips_local_copy, step_size, converts and facts.ccu_server
    )


@_call(
    "void HcclAddPeer(uint32_t client, uint64_t sendCount, uint64_t sendOffset, uint32_t sendType,"
    " uint64_t receiveCount, uint64_t receiveOffset, uint32_t receiveType)"
)
def add_peer(
    core: Core,
    client: int,
    send_count: int,
    send_offset: int,
    send_type: int,
    receive_count: int,
    receive_offset: int,
    receive_type: int,
) -> None:
    if send_type != receive_type:
        raise InvalidArgument("AlltoAllV needs equal sendType and recvType")
    client_of(core, client).shares.append(Share(send_count, send_offset, receive_count, receive_offset))


@_call(
    "int32_t HcclPrepare(uint32_t client, uint32_t command, bool commit, uint64_t send, uint64_t receive,"
    " uint64_t count, uint32_t dataType, uint32_t op, uint64_t stride, uint32_t repeat)"
)
def prepare(
    core: Core,
    client: int,
    command: int,
    commit: bool,
    send: int,
    receive: int,
    count: int,
    data_type: int,
    op: int,
    stride: int,
    repeat: int,
) -> int:
    it, kind = client_of(core, client), Command(command)
    tiling, shares, it.shares = it.tiling_of(kind), it.shares, []
    if not repeat:
        return -1  # as the real library, which operators with no tail rely on
    if it.queues:
        raise InvalidArgument(f"queues are only for BatchWrite, not for {kind.name}", help="leave SetQueueNum out")
    message = Message(
        command=kind,
        site=core.site,
        tiling=tiling,
        send=send,
        receive=receive,
        count=count,
        data_type=data_type,
        op=op,
        stride=stride,
        repeat=repeat,
        shares=shares,
    )
    return it.prepare(message, commit)


@_call("int32_t HcclBatchWrite(uint32_t client, uint64_t items, uint32_t count, uint32_t queue)")
def batch_write(core: Core, client: int, items: int, count: int, queue: int) -> int:
    it, kind = client_of(core, client), Command.BatchWrite
    message = Message(command=kind, site=core.site, tiling=it.tiling_of(kind), send=items, count=count)
    return it.prepare(message, True, queue)


@_call(
    "int32_t HcclAlltoAllvWrite(uint32_t client, bool commit, uint64_t send, uint64_t offsets, uint64_t sizes,"
    " uint64_t windowOffset, uint64_t localSize)"
)
def all_to_all_write(
    core: Core, client: int, commit: bool, send: int, offsets: int, sizes: int, window_offset: int, local_size: int
) -> int:
    it, kind = client_of(core, client), Command.AlltoAllvWrite
    message = Message(
        command=kind,
        site=core.site,
        tiling=it.tiling_of(kind),
        send=send,
        receive=window_offset,
        count=local_size,
        lists=(offsets, sizes),
    )
    return it.prepare(message, commit)


@_call("void HcclCommit(uint32_t client, int32_t handle)")
def commit(core: Core, client: int, handle: int) -> None:
    it = client_of(core, client)
    if handle != -1:
        it.commit(it.handle("Commit", handle))


@_call("int32_t HcclWait(uint32_t client, int32_t handle)")
def wait(core: Core, client: int, handle: int) -> int:
    it = client_of(core, client)
    return -1 if handle == -1 else it.wait(it.handle("Wait", handle))


def _parking(core: Core) -> Parking:
    return Parking(core.scalar)


@_call("int32_t HcclQuery(uint32_t client, int32_t handle)")
def query(core: Core, client: int, handle: int) -> int:
    """Each answer tells of one more step at most, and the first of none. So only a loop gets to the end."""
    it = client_of(core, client)
    own = it.handle("Query", handle)
    if it.queues or it.is_muted:
        return own.committed * it.is_muted
    core.polls.signalled()
    known = max(own.queried or 0, own.waited)
    if own.queried is not None and known < own.message.steps:
        parking = core.state(_parking)
        if len(it.ends(own)) <= known:
            if parking.repeats((known, core.program.fingerprint(), *(pipe.time for pipe in core.pipes))):
                blocked = it.blocked(f"in a loop of Query for {own.message.command.name} to finish")
                parking.park((), blocked, endless=True, has_news=partial(_has_moved, it, _progress(core)))
            else:
                core.scheduler.pause()
        if len(it.ends(own)) > known:
            it.follow(it.ends(own)[known])
            parking.restart()
            known += 1
    own.queried = known
    return known


def _progress(core: Core) -> int:
    """The steps that have ended, of all tasks that a loop of this core could ask about."""
    return sum(len(it.ends(handle)) for it in core.state(Clients).all for handle in it.handles)


def _has_moved(it: Client, progress: int) -> bool:
    return _progress(it.core) != progress


@_call("int32_t HcclNextSlice(uint32_t client, int32_t handle, bool sync)")
def next_slice(core: Core, client: int, handle: int, sync: bool) -> int:
    """The peer of the next step: the one that it receives from if `sync`, else the one that it sends to."""
    it = client_of(core, client)
    own = it.handle("Iterate", handle)
    if not own.message.step_size:
        raise InvalidArgument("Iterate takes an AlltoAllV whose tiling has had SetStepSize")
    if own.slices == own.message.steps:
        return -1
    step, own.slices = own.slices, own.slices + 1
    if sync and own.slices % own.stride == 0:
        it.wait(own)
    return (it.context.rank + (-step if sync else step)) % len(it.context.windows)


@_call("void HcclGroupSync(uint32_t client, int32_t group, int32_t handle)")
def group_sync(core: Core, client: int, group: int, handle: int) -> None:
    it = client_of(core, client)
    it.require("InterHcclGroupSync")
    if handle < 0:
        raise InvalidArgument(f"InterHcclGroupSync takes a handle, and {handle} is none")
    other = core.state(Clients).session_of(core, context_at(core, get_context(core, group)))

    def gate() -> list[Stamp] | None:
        return other.handles[handle].ends if handle < len(other.handles) and other.handles[handle].is_done else None

    if it.count_message():
        it.session.queue(0).entries.append(Entry("InterHcclGroupSync", core.site, gate=gate, commits=[it.signal()]))
        it.sessions.advance()


@_call("void HcclQueueBarrier(uint32_t client, uint32_t queue)")
def queue_barrier(core: Core, client: int, queue: int) -> None:
    it = client_of(core, client)
    it.require("QueueBarrier")
    index = it.queue_index(queue)
    if it.count_message(queue):
        it.session.post_barrier(index, max(it.queues * it.blocks, 1), core.site, it.signal())
        it.sessions.advance()


@_call("void HcclFinalize(uint32_t client, bool sync)")
def finalize(core: Core, client: int, sync: bool) -> None:
    it = client_of(core, client)
    it.require("Finalize" if sync else "Finalize<false>")
    if not sync and any(each.message.command is not Command.BatchWrite for each in it.handles):
        raise InvalidArgument("Finalize<false> is only for kernels whose tasks are all BatchWrite")
    it.finalize(sync)


@_call("uint64_t HcclWindow(uint32_t client, uint32_t rank, bool isOutput)")
def window(core: Core, client: int, rank: int, is_output: bool) -> int:
    windows = client_of(core, client).context.windows
    return windows[rank][is_output] if rank < len(windows) else 0


@_call("uint32_t HcclRank(uint32_t client)")
def rank_id(core: Core, client: int) -> int:
    return client_of(core, client).context.rank


@_call("uint32_t HcclRankCount(uint32_t client)")
def rank_count(core: Core, client: int) -> int:
    return len(client_of(core, client).context.windows)


@_call("uint32_t HcclQueueCount(uint32_t client)")
def queue_count(core: Core, client: int) -> int:
    return client_of(core, client).queues
