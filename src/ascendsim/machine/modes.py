"""A core's mode registers, such as the vector mask and the atomic mode. They outlive the kernel that sets them."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, Final, TypeVar, cast, final

from mypy_extensions import i64

from ascendsim.machine.problems.undefined import LeftoverMode
from ascendsim.machine.sites import UNKNOWN_SITE, Site

if TYPE_CHECKING:
    from ascendsim.machine.core import Core
    from ascendsim.machine.devices import PhysicalCore

_Value = TypeVar("_Value")
_LEFT_BEHIND: Final = object()
_VERSIONS: Final = count()

Conditions = list[tuple[str, object, object]]  # each a mode's name, its default and its value


@final
class Modes:
    """Modes go by readable names ("mask mode"). Whoever reads one knows its default."""

    def __init__(self, core: Core, physical: PhysicalCore) -> None:
        self._core = core
        self._physical = physical
        self.values: dict[str, object] = {}
        self.version: i64 = next(_VERSIONS)  # changes with the values; no two cores have the same
        self._sites: dict[str, Site] = {}
        # The modes that the latest instructions have set. Most set the same again, so only their site is noted.
        self._applied: dict[str, object] | None = None
        self._applied_at: Site = UNKNOWN_SITE
        self.read: dict[str, object] = {}  # the defaults of those read since an instruction's preparation began

    def get(self, name: str, default: _Value) -> _Value:
        self.read[name] = default
        if name in self.values:
            return cast(_Value, self.values[name])
        value, site = self._physical.modes.get(name, (default, None))
        if site is not None and value != default:
            self._core.report(LeftoverMode(name, site))
        return cast(_Value, value)

    def own(self, name: str, default: _Value) -> _Value:
        """As `get`, for a mode that every kernel starts with at its default."""
        self.read[name] = default
        return cast(_Value, self.values.get(name, default))

    def peek(self, name: str, default: object) -> object:
        """Equal to no value that a kernel can set, if it is one that `get` would report."""
        if name in self.values:
            return self.values[name]
        value, _ = self._physical.modes.get(name, (default, None))
        return default if value == default else _LEFT_BEHIND

    def conditions(self) -> Conditions:
        """What the latest preparation has read."""
        return [(name, default, self.peek(name, default)) for name, default in self.read.items()]

    def meet(self, conditions: Conditions) -> bool:
        for name, default, value in conditions:
            now = self.peek(name, default)
            if now is not value and now != value:
                return False
        return True

    @property
    def sites(self) -> dict[str, Site]:
        """Where each mode was last set."""
        self._note_applied()
        return self._sites

    def set(self, name: str, value: object) -> None:
        self._core.consulted = True
        self._note_applied()
        self._change(name, value)
        self._sites[name] = self._core.site

    def apply(self, modes: dict[str, object], site: Site) -> None:
        """An instruction sets these."""
        if modes is not self._applied:
            self._note_applied()
            for name, value in modes.items():
                self._change(name, value)
            self._applied = modes
        self._applied_at = site

    def reset(self) -> None:
        """Every mode back to its default."""
        self._applied = None
        self.values.clear()
        self._sites.clear()
        self._physical.modes.clear()
        self.version = next(_VERSIONS)

    def leave_behind(self) -> None:
        for name, value in self.values.items():
            self._physical.modes[name] = (value, self.sites[name])

    def _change(self, name: str, value: object) -> None:
        if self.values.get(name, _LEFT_BEHIND) is not value:
            self.values[name] = value
            self.version = next(_VERSIONS)

    def _note_applied(self) -> None:
        if self._applied is not None:
            for name in self._applied:
                self._sites[name] = self._applied_at
            self._applied = None
