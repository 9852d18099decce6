"""The chips. Each architecture is a file of named facts; `facts.py` says what the facts mean.

Code outside this package asks for a fact, as in `core.arch.simt`. It never names an architecture.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ascendsim.machine.chips import dav2002, dav2201, dav3002, dav3510
from ascendsim.machine.chips.facts import GIB, KIB, MIB, Arch, BufferKind, Chip, CoreKind

__all__ = ["GIB", "KIB", "MIB", "Arch", "BufferKind", "Chip", "CoreKind"]

CHIPS: Mapping[str, Chip] = {chip.name: chip for each in (dav2201, dav3510, dav2002, dav3002) for chip in each.CHIPS}
ARCHS: tuple[Arch, ...] = tuple(dict.fromkeys(chip.arch for chip in CHIPS.values()))
DEFAULT_ARCH = dav2201.ARCH


class UnknownChipError(ValueError):
    pass


def default_chip(arch: Arch = DEFAULT_ARCH) -> Chip:
    return CHIPS[arch.default_soc]


def chip_named(name: str) -> Chip:
    by_lower_name = {known.lower(): chip for known, chip in CHIPS.items()}
    if name.lower() in by_lower_name:
        return by_lower_name[name.lower()]
    if re.match(r"ascend(310$|610|910(a|pro|premium))|kirin", name.lower()):
        raise UnknownChipError(f"{name} is not modelled: only {labels(ARCHS)} are; `ascendsim info` lists their chips")
    import difflib  # slow to import, and every compiler run comes through here

    close = difflib.get_close_matches(name, CHIPS, n=1)
    guess = f" (did you mean {close[0]}?)" if close else ""
    raise UnknownChipError(f"unknown SoC {name!r}{guess}; `ascendsim info` lists the chips")


def arch_named(name: str) -> Arch:
    """By a name that the compiler takes, such as dav-2201 or dav-c220-vec."""
    plain = name.removesuffix("-vec").removesuffix("-cube")
    for arch in ARCHS:
        if plain in (arch.label, arch.compiler_name):
            return arch
    raise UnknownChipError(f"the architecture '{name}' is not supported; use {labels(ARCHS, 'or')}")


def arch_of_unit(unit: str) -> Arch | None:
    """By a name that an operator project uses, such as ascend910b. None if it is not modelled."""
    return next((chip.arch for chip in CHIPS.values() if unit.lower() in chip.units), None)


def archs_with(fact: str) -> list[Arch]:
    return [arch for arch in ARCHS if getattr(arch, fact)]


def labels(archs: Iterable[Arch], conjunction: str = "and") -> str:
    *first, last = [arch.label for arch in archs] or ["no chip"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def lacking(what: str, fact: str, chip: Chip) -> str:
    """The message for something that needs a fact which `chip` lacks."""
    return f"{what} exists on {labels(archs_with(fact))}, not on {chip.label}"
