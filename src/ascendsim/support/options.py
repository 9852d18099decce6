"""The options of a run. Each is a flag of `ascendsim run` and an `ASCENDSIM_*` variable."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

MOST_DEVICES = 256
MOST_RANKS = 256
FRESH_MEMORY = ("poison", "zero")
REPORT_SUFFIXES = (".json", ".html", ".sarif")

_TRUE = ("1", "true", "yes", "on")
_FALSE = ("", "0", "false", "no", "off")


class OptionError(ValueError):
    """An option has a value that can't be used. The message names both."""


@dataclass(frozen=True)
class Options:
    """How a job is built, run and reported.

    Attributes:
        soc: The chip's name (`ASCENDSIM_SOC`). None picks the default for the architecture the program was built for.
        devices: How many devices each server has (`ASCENDSIM_DEVICES`).
        ranks: How many processes `ascendsim run` starts (`-n`, `ASCENDSIM_N`). None starts one, with no rank.
        cflags: Further compiler flags, quoted as in a shell (`ASCENDSIM_CFLAGS`).
        report: Where the report is written, however the program ends (`ASCENDSIM_REPORT`).
        trace: Where the timeline is written (`ASCENDSIM_TRACE`).
        seed: Picks another legal order of cores and pipes; the same seed gives the same run (`ASCENDSIM_SEED`).
        check: False runs without the checks (`--no-check`, `ASCENDSIM_NO_CHECK`).
        fresh_memory: What memory holds until it is written: "poison" or "zero" (`ASCENDSIM_FRESH_MEMORY`).
        gdb: Run the kernels under gdb (`ASCENDSIM_GDB`).
        log: Show each task's way through the queues and the AI CPU scheduler (`ASCENDSIM_LOG`).
        servers: How many servers the machine stands for (`ASCENDSIM_SERVERS`).
    """

    soc: str | None = None
    devices: int = 8
    ranks: int | None = None
    cflags: str = ""
    report: Path | None = None
    trace: Path | None = None
    seed: int | None = None
    check: bool = True
    fresh_memory: str = "poison"
    gdb: bool = False
    log: bool = False
    servers: int = 1

    def __post_init__(self) -> None:
        for name in ("devices", "servers", "ranks", "seed"):
            if not isinstance(value := getattr(self, name), Integral | None):
                raise OptionError(f"{name} must be a whole number, not {value!r}")
        if not 1 <= self.devices <= MOST_DEVICES:
            raise OptionError(f"the number of devices must be from 1 to {MOST_DEVICES}, not {self.devices}")
        if not 1 <= self.servers <= (most := MOST_DEVICES // self.devices):
            raise OptionError(
                f"the number of servers of {self.devices} devices must be 1 to {most}, not {self.servers}"
            )
        if self.ranks is not None and not 1 <= self.ranks <= MOST_RANKS:
            raise OptionError(f"the number of processes must be from 1 to {MOST_RANKS}, not {self.ranks}")
        if self.seed is not None and self.seed < 0:
            raise OptionError(f"the seed must not be negative, but is {self.seed}")
        if self.fresh_memory not in FRESH_MEMORY:
            raise OptionError(f"fresh memory must be {' or '.join(FRESH_MEMORY)}, not {self.fresh_memory!r}")

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Options:
        """Read the variables. One that is unset or empty leaves its default."""
        devices, servers = _number(environment, "ASCENDSIM_DEVICES"), _number(environment, "ASCENDSIM_SERVERS")
        return cls(
            soc=environment.get("ASCENDSIM_SOC") or None,
            devices=cls.devices if devices is None else devices,
            servers=cls.servers if servers is None else servers,
            ranks=_number(environment, "ASCENDSIM_N"),
            cflags=environment.get("ASCENDSIM_CFLAGS", ""),
            report=_path(environment, "ASCENDSIM_REPORT"),
            trace=_path(environment, "ASCENDSIM_TRACE"),
            seed=_number(environment, "ASCENDSIM_SEED"),
            check=not _switch(environment, "ASCENDSIM_NO_CHECK"),
            fresh_memory=environment.get("ASCENDSIM_FRESH_MEMORY", "").strip().lower() or cls.fresh_memory,
            gdb=_switch(environment, "ASCENDSIM_GDB"),
            log=_switch(environment, "ASCENDSIM_LOG"),
        )

    def check_destinations(self) -> None:
        """Refuse at the start a file that could not be written at the end."""
        if self.report is not None and self.report == self.trace:
            raise OptionError(f"the report and the trace can't both be {self.report}")
        if self.report is not None:
            check_destination("report", self.report, REPORT_SUFFIXES)
        if self.trace is not None:
            check_destination("trace", self.trace, (".json",))

    def to_environment(self) -> dict[str, str]:
        """Every variable, so that `from_environment` gives these options whatever was set before."""
        return {
            "ASCENDSIM_SOC": self.soc or "",
            "ASCENDSIM_DEVICES": str(self.devices),
            "ASCENDSIM_SERVERS": str(self.servers),
            "ASCENDSIM_N": str(self.ranks or ""),
            "ASCENDSIM_CFLAGS": self.cflags,
            "ASCENDSIM_REPORT": str(self.report or ""),
            "ASCENDSIM_TRACE": str(self.trace or ""),
            "ASCENDSIM_SEED": "" if self.seed is None else str(self.seed),
            "ASCENDSIM_NO_CHECK": "" if self.check else "1",
            "ASCENDSIM_FRESH_MEMORY": self.fresh_memory,
            "ASCENDSIM_GDB": "1" if self.gdb else "",
            "ASCENDSIM_LOG": "1" if self.log else "",
        }


def check_destination(what: str, path: Path, suffixes: tuple[str, ...]) -> None:
    if path.is_dir() or (path.suffix not in suffixes and not path.is_char_device()):
        choices = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise OptionError(f"the {what} must be a {choices} file, not {path}")
    if not os.access(path if path.is_char_device() else path.parent, os.W_OK):
        raise OptionError(f"can't write the {what} {path}: its folder is missing or read-only")


def _number(environment: Mapping[str, str], name: str) -> int | None:
    text = environment.get(name, "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        raise OptionError(f"{name} must be a whole number, not {text!r}") from None


def _path(environment: Mapping[str, str], name: str) -> Path | None:
    """Absolute, since the program may change its folder before the file is written."""
    text = environment.get(name)
    return Path(text).absolute() if text else None


def _switch(environment: Mapping[str, str], name: str) -> bool:
    text = environment.get(name, "").strip().lower()
    if text not in _TRUE + _FALSE:
        raise OptionError(f"{name} must be 1 or 0, not {text!r}")
    return text in _TRUE
