"""A core's mode registers, such as the vector mask and the atomic mode. They outlive the kernel that sets them."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar, cast

from ascendsim.machine.problems.undefined import LeftoverMode
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.core import Core
    from ascendsim.machine.devices import PhysicalCore

_Value = TypeVar("_Value")
_LEFT_BEHIND = object()


class Modes:
    """Modes go by readable names ("mask mode"). Whoever reads one knows its default."""

    def __init__(self, core: Core, physical: PhysicalCore) -> None:
        self._core = core
        self._physical = physical
        self.values: dict[str, object] = {}
        self.sites: dict[str, Site] = {}
        self.read: dict[str, object] = {}  # the defaults of those read since an instruction's preparation began

    def get(self, name: str, default: _Value) -> _Value:
        self.read[name] = default
        if name in self.values:
            return cast(_Value, self.values[name])
        value, site = self._physical.modes.get(name, (default, None))
        if site is not None and value != default:
            self._core.report(LeftoverMode(name, site))
        return cast(_Value, value)

    def peek(self, name: str, default: object) -> object:
        """Equal to no value that a kernel can set, if it is one that `get` would report."""
        if name in self.values:
            return self.values[name]
        value, _ = self._physical.modes.get(name, (default, None))
        return default if value == default else _LEFT_BEHIND

    def set(self, name: str, value: object) -> None:
        self._core.consulted = True
        self.values[name] = value
        self.sites[name] = self._core.site

    def reset(self) -> None:
        """Every mode back to its default."""
        self.values.clear()
        self.sites.clear()
        self._physical.modes.clear()

    def leave_behind(self) -> None:
        self._physical.modes.update({name: (value, self.sites[name]) for name, value in self.values.items()})
