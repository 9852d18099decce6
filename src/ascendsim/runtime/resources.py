"""Objects that a host knows by a handle."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from ascendsim.machine.problems.hosts import DeadHandle
from ascendsim.machine.sites import Site
from ascendsim.runtime.errors import AclCode, CallError, RtCode

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostProcess, HostThread

_REMEMBERED_DEAD = 4096


class _Dead(NamedTuple):
    noun: str
    created_at: Site
    destroyed_at: Site


class Resource:
    """Annotate a host call's parameter with a subclass to get the object; return one to hand out its handle."""

    noun: ClassVar[str] = "object"
    null_code: ClassVar[int] = AclCode.INVALID_PARAM
    invalid_code: ClassVar[int] = RtCode.INVALID_HANDLE

    def __init__(self, host: HostThread) -> None:
        self.process: HostProcess = host.process
        self.created_at = host.site
        self.handle = next(host.runtime.handle_numbers)
        self.process.resources[self.handle] = self

    @property
    def alive(self) -> bool:
        return self.handle in self.process.resources

    @classmethod
    def from_handle(cls, host: HostThread, handle: int) -> Self:
        resource = host.process.resources.get(handle)
        if isinstance(resource, cls):
            return resource
        if not handle:
            raise CallError(cls.null_code, f"the {cls.noun} is null")
        dead = host.process.dead_resources.get(handle)
        if dead is None:
            raise CallError(cls.invalid_code, f"{handle:#x} is not a live {cls.noun} of this process")
        host.system.findings.report(
            DeadHandle(host.call_name, dead.noun, host.site, dead.destroyed_at, dead.created_at)
        )
        raise CallError(cls.invalid_code, f"the {dead.noun} was destroyed at {dead.destroyed_at}")

    def retire(self, site: Site | None = None) -> None:
        """End the handle. With the site of the call that destroys it, a later use is a finding."""
        self.process.resources.pop(self.handle, None)
        if site is not None:
            dead = self.process.dead_resources
            dead[self.handle] = _Dead(self.noun, self.created_at, site)
            if len(dead) > _REMEMBERED_DEAD:
                dead.popitem(last=False)
