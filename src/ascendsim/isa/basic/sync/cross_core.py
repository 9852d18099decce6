"""Hardware flags between cores, and the barrier that is built on them."""

from __future__ import annotations

from dataclasses import dataclass

from ascendsim.isa.basic.sync.matmul_flags import MatmulFlags
from ascendsim.isa.basic.sync.pipes import PipeID, drain_all, single_pipe
from ascendsim.isa.basic.sync.rendezvous import Member, Rendezvous, meet, member_of, members
from ascendsim.isa.cpp_types import record
from ascendsim.isa.declare import scalar_call
from ascendsim.machine.blocks import KernelRun
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, Fault, InvalidArgument
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.observer import CounterSet
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.deadlocks import AbsentCores
from ascendsim.machine.problems.flags import FlagIdCut, LeftoverSets, OneKindOfCore, ReservedFlag
from ascendsim.machine.sites import Site

CUBE, VECTOR = CoreKind.CUBE, CoreKind.VECTOR
_IDS, _COUNTER_LIMIT = 16, 15
_SYNC_ALL_IDS = range(11, 15)
_ONE_VECTOR = 4  # the mode whose ids are a space of their own


@record(constructors=None)
@dataclass(frozen=True)
class SyncAllConfig:
    trigger_pipe: PipeID = PipeID.PIPE_ALL
    wait_pipe: PipeID = PipeID.PIPE_ALL


class _Flags:
    """The counters of one launch."""

    def __init__(self, run: KernelRun) -> None:
        self._run = run
        self._counters: dict[tuple[Member, bool, int], Semaphore] = {}
        self._rendezvous_table: dict[tuple[object, ...], Rendezvous] = {}
        self._sets: dict[tuple[Rendezvous, Member], int] = {}
        self.sync_all_at: Site | None = None
        self.reserved_at: Site | None = None
        run.at_end.append(self._report_leftovers)

    def counter(self, member: Member, mode: int, flag_id: int) -> Semaphore:
        key = (member, mode == _ONE_VECTOR, flag_id)
        if key not in self._counters:
            counter = Semaphore(f"cross-core flag {flag_id}", help="each CrossCoreWaitFlag needs all its mode's sets")
            counter.causes = lambda: self._absent(counter)
            self._counters[key] = counter
        return self._counters[key]

    def rendezvous(self, core: Core, mode: int, flag_id: int) -> Rendezvous:
        run, block = self._run, core.block.index
        key = (mode, flag_id, core.kind, block if mode else None, core.sub_block if mode == _ONE_VECTOR else None)
        if key in self._rendezvous_table:
            return self._rendezvous_table[key]
        if mode == _ONE_VECTOR:
            senders = [member_of(core)]
            if core.kind is CUBE:
                receivers, flag_id = [Member(block, VECTOR, flag_id // _IDS)], flag_id % _IDS
            else:
                receivers, flag_id = [Member(block, CUBE, 0)], flag_id + _IDS * core.sub_block
        else:
            senders = members(run, [core.kind], block if mode else None)
            receivers = members(run, [VECTOR if core.kind is CUBE else CUBE], block) if mode == 2 else senders
        self._rendezvous_table[key] = Rendezvous(
            run, senders, [self.counter(each, mode, flag_id) for each in receivers]
        )
        return self._rendezvous_table[key]

    def check_reserved(self, core: Core) -> None:
        if self.sync_all_at is not None and self.reserved_at is not None:
            core.system.findings.report(ReservedFlag(self.reserved_at, self.sync_all_at), agent=core.scalar)

    def count_set(self, core: Core, rendezvous: Rendezvous) -> int:
        """How often this core has set that flag, with this time."""
        key = (rendezvous, core.state(member_of))
        count = self._sets[key] = self._sets.get(key, 0) + 1
        return count

    def _absent(self, counter: Semaphore) -> list[AbsentCores]:
        return [each.absent() for each in self._rendezvous_table.values() if counter in each.inboxes]

    def _report_leftovers(self) -> None:
        for rendezvous in self._rendezvous_table.values():
            if any(rendezvous.arrivals.values()) or any(inbox.count for inbox in rendezvous.inboxes):
                self._run.task.system.findings.report(LeftoverSets(rendezvous.site), agent=self._run.task.agent)


def _require_mixed(core: Core, name: str) -> None:
    kernel = core.launch.kernel
    if not kernel.mixed and not (kernel.cubes and kernel.vectors):
        core.report(
            BadArgument(
                f"{name} needs a kernel of a MIX type",
                help=f"declare the kernel __mix__({kernel.cubes}, {kernel.vectors})",
            )
        )


def _flags_for(core: Core, name: str, mode: int, flag_id: int) -> tuple[_Flags, int]:
    modes = core.arch.cross_core_modes
    if mode not in modes:
        raise InvalidArgument(f"{name} in mode {mode}; {core.arch.label} has modes {modes}")
    _require_mixed(core, name)
    ids = 2 * _IDS if mode == _ONE_VECTOR and core.kind is CUBE else _IDS
    if flag_id >= ids:
        core.report(FlagIdCut(flag_id, ids))
    core.state(MatmulFlags).use(flag_id)
    flags = core.block.run.state(_Flags)
    if mode != _ONE_VECTOR and flag_id in _SYNC_ALL_IDS:
        flags.reserved_at = core.site
        flags.check_reserved(core)
    return flags, flag_id % ids


@scalar_call(
    "template <uint8_t modeId, pipe_t pipe> void CrossCoreSetFlag(uint16_t flagId)", python="cross_core_set_flag"
)
def cross_core_set_flag(core: Core, flag_id: int, mode_id: int, pipe: PipeID) -> None:
    flags, flag_id = _flags_for(core, "CrossCoreSetFlag", mode_id, flag_id)
    rendezvous = flags.rendezvous(core, mode_id, flag_id)
    counter_set = CounterSet(core.site, flag_id, flags.count_set(core, rendezvous), _COUNTER_LIMIT, rendezvous.inboxes)
    core.post(single_pipe(pipe), lambda agent: core.observer.counter_set(agent, counter_set))
    rendezvous.signal(core, single_pipe(pipe))


@scalar_call(
    "template <uint8_t modeId = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flagId)",
    python="cross_core_wait_flag",
)
def cross_core_wait_flag(core: Core, flag_id: int, mode_id: int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    if core.arch.cross_core_waits_on_scalar:
        mode_id, pipe = 0, PipeID.PIPE_S  # this chip has neither, and holds all later instructions
    flags, flag_id = _flags_for(core, "CrossCoreWaitFlag", mode_id, flag_id)
    counter, site = flags.counter(core.state(member_of), mode_id, flag_id), core.site
    core.polls.signalled()
    core.take(single_pipe(pipe), counter)
    core.post(single_pipe(pipe), lambda agent: core.observer.counter_taken(agent, counter, site))


@scalar_call(
    "template <bool isAIVOnly, const SyncAllConfig& config> void SyncAll()",
    needs="cross_core_waits_on_pipes",
    python="sync_all",
)
def sync_all_on_pipes(core: Core, is_aiv_only: bool, config: SyncAllConfig) -> None:
    if not is_aiv_only:
        config = SyncAllConfig()
    elif core.kind is CUBE:
        return
    # No MIX type is demanded: the reference asks for one, yet the vendor's own samples use __vector__.
    flags = core.block.run.state(_Flags)
    flags.sync_all_at = core.site
    flags.check_reserved(core)
    if not is_aiv_only and not (core.launch.kernel.cubes and core.launch.kernel.vectors):
        raise Fault(OneKindOfCore())
    if config.trigger_pipe is PipeID.PIPE_ALL:
        drain_all(core)
    trigger, waiter = (
        PipeId.S if pipe is PipeID.PIPE_ALL else single_pipe(pipe) for pipe in (config.trigger_pipe, config.wait_pipe)
    )
    meet(core, "SyncAll", [VECTOR] if is_aiv_only else [CUBE, VECTOR], pipes=(trigger, waiter))


@scalar_call("template <bool isAIVOnly = true> void SyncAll()", python="sync_all", needs="hardware_barrier")
def sync_all(core: Core, is_aiv_only: bool = True) -> None:
    sync_all_on_pipes(core, is_aiv_only, SyncAllConfig())
