"""CCU instances, which are shares of a device's resources, and the kernels that are registered on them."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ascendsim.host.hccl.ccu.headers import Code, ResourceType, require
from ascendsim.host.hccl.ccu.program import Program
from ascendsim.host.hccl.ccu.registers import Array, EventBits
from ascendsim.machine.chips import lacking
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource

Amounts = Counter[ResourceType]
DIES = 2


def _amounts(*counts: int) -> Amounts:
    return Counter({ResourceType(number): count for number, count in enumerate(counts)})


# Loops, buffers, variables, addresses, events, threads and instructions. docs/choices.md has the sources.
DIE_CAPACITY = _amounts(200, 1536, 3072, 3072, 1024, 16, 32768)
BY_EXPANSION_MODE = {"CCU_MS": _amounts(128, 1024, 400, 400, 160, 2), "CCU_SCHED": _amounts(16, 128, 400, 400, 48, 2)}
_TAKEN_BY_KERNELS = [kind for kind in DIE_CAPACITY if kind < ResourceType.CCU_THREAD]


def ccu_device(host: HostThread) -> int:
    chip = host.system.chip
    require(chip.arch.ccu, lacking("the CCU", "ccu", chip), Code.E_NOT_SUPPORT)
    return host.device


def check_die(die: int) -> int:
    require(die < DIES, f"there is no die {die}: a device has {DIES}")
    return die


def _refuse_shortage(host: HostThread, wanted: Amounts, left: Amounts, owner: str) -> None:
    for kind in wanted - left:
        message = f"{wanted[kind]} of HCOMM_CCU_RES_TYPE_{kind.name} are needed, and {owner} has {left[kind]} left"
        host.say(f"{host.call_name}: {message}")
        raise CallError(Code.E_UNAVAIL, message)


class Description(Resource):
    noun = "CCU resource description"
    null_code = invalid_code = Code.E_NOT_FOUND

    def __init__(self, host: HostThread, die: int) -> None:
        self.device, self.die = ccu_device(host), check_die(die)
        super().__init__(host)
        self.amounts: Amounts = Counter()


class Instance(Resource):
    noun = "CCU instance"
    null_code = invalid_code = Code.E_PTR

    def __init__(self, host: HostThread, shares: dict[int, Amounts]) -> None:
        """`shares` are by die."""
        self.device, self.shares = ccu_device(host), [Counter(shares.get(die, {})) for die in range(DIES)]
        for die, share in enumerate(self.shares):
            del share[ResourceType.INSTRUCTION]
            _refuse_shortage(host, share, remaining(host, die), f"die {die} of the device")
        super().__init__(host)
        self.reserved: list[Amounts] = [Counter() for _ in range(DIES)]
        self.round: list[Kernel] | None = None  # between RegisterStart and RegisterEnd
        self.tags: dict[str, Array[EventBits]] = {}
        self.is_owned_by_communicator = False
        self.parts: list[Resource] = []  # they end with it
        _instances(host).append(self)

    def reserve(self, host: HostThread, die: int, kind: ResourceType, count: int) -> None:
        _refuse_shortage(host, Counter({kind: count}), self.shares[die] - self.reserved[die], "the instance")
        self.reserved[die][kind] += count

    def admit(self, host: HostThread, program: Program) -> None:
        """The kernels of one round share the instance. They all run on die 0, which has every link."""
        left = self.shares[0] - self.reserved[0] - sum((kernel.program.needs for kernel in self.round or ()), Counter())
        _refuse_shortage(host, Counter({kind: program.needs[kind] for kind in _TAKEN_BY_KERNELS}), left, "the instance")

    def destroy(self, host: HostThread) -> None:
        for resource in (self, *self.parts):
            resource.retire(host.site)


def _instances(host: HostThread) -> list[Instance]:
    known: list[Instance] = host.system.devices[host.device].notes.setdefault(Instance, [])
    known[:] = [each for each in known if each.alive and each.process.attached]
    return known


def remaining(host: HostThread, die: int) -> Amounts:
    return DIE_CAPACITY - sum((instance.shares[die] for instance in _instances(host)), Counter())


class Reservation(Resource):
    """Variables or events that the host has set aside, which several kernels may share."""

    noun = "CCU reservation"
    null_code = invalid_code = Code.E_NOT_FOUND

    def __init__(self, host: HostThread, instance: Instance, kind: ResourceType, array: Array[Any]) -> None:
        super().__init__(host)
        self.instance, self.kind, self.array = instance, kind, array
        instance.parts.append(self)


class Kernel(Resource):
    noun = "CCU kernel"
    null_code = Code.E_PARA
    invalid_code = Code.E_PTR

    def __init__(self, host: HostThread, instance: Instance, name: str, program: Program) -> None:
        super().__init__(host)
        self.instance, self.name, self.program = instance, name, program
        self.is_running = False
        instance.parts.append(self)
