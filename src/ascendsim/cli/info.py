"""`ascendsim info`"""

from __future__ import annotations

from collections.abc import Sequence

import click

from ascendsim.machine.chips import CHIPS, GIB, KIB, MIB, Chip, UnknownChipError, chip_named, default_chip
from ascendsim.runtime.streams import MOST_STREAMS


@click.command(short_help="List the chips, or describe one.")
@click.argument("soc", required=False)
def info(soc: str | None) -> None:
    """List the chips that --soc accepts, or describe the chip SOC.

    \b
    Examples:
      ascendsim info
      ascendsim info Ascend910B1
    """
    if soc is None:
        heading = ("SoC", "Architecture", "Cube cores", "Vector cores", "AI CPU cores", "MHz", "Memory", "")
        _print_table([heading, *map(_row, CHIPS.values())])
        return
    try:
        chip = chip_named(soc)
    except UnknownChipError as error:
        raise click.ClickException(str(error)) from None
    _print_table(
        [
            ("SoC", chip.name),
            ("Architecture", chip.arch.label),
            ("Cube cores", chip.cube_cores),
            ("Vector cores", chip.vector_cores),
            *([("Extra vector cores", chip.extra_vector_cores)] if chip.extra_vector_cores else []),
            ("AI CPU cores", chip.aicpu_cores),
            ("Clock", f"{chip.megahertz} MHz"),
            ("Device memory", f"{chip.hbm_bytes // GIB} GiB"),
            ("L2 cache", f"{chip.l2_bytes // MIB} MiB"),
            *((kind.name, f"{size // KIB} KiB") for kind, size in chip.buffer_bytes.items() if size),
            ("Streams", MOST_STREAMS),
        ]
    )


def _row(chip: Chip) -> tuple[object, ...]:
    counts = (chip.cube_cores, chip.vector_cores, chip.aicpu_cores, chip.megahertz)
    default = "default" if default_chip(chip.arch) is chip else ""
    return (chip.name, chip.arch.label, *counts, f"{chip.hbm_bytes // GIB} GiB", default)


def _print_table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
