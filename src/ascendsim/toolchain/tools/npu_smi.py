"""`npu-smi`: prints the virtual devices in the layouts that scripts parse. A figure that needs a card is NA."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from ascendsim.host.acl.versions import CANN_VERSION
from ascendsim.machine.chips import MIB, Chip, UnknownChipError, chip_named, default_chip
from ascendsim.support.options import OptionError, Options

_USAGE_ERROR = 2
_SUPPORTED = "npu-smi info [-l | -m | -t board -i ID [-c 0]]"
_VERSION = ".".join(map(str, CANN_VERSION))
_WIDTHS = (25, 13, 51)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message}; ascendsim supports only `{_SUPPORTED}`")


def main(words: Sequence[str]) -> int:
    try:
        print("\n".join(_answer(words, Options.from_environment())))
    except (OptionError, UnknownChipError) as error:
        print(f"npu-smi: {error}", file=sys.stderr)
        return _USAGE_ERROR
    return 0


def _answer(words: Sequence[str], options: Options) -> list[str]:
    parser = _Parser("npu-smi", _SUPPORTED, "Shows ascendsim's virtual devices.", allow_abbrev=False)
    parser.add_argument("command", choices=["info"])
    parser.add_argument("-v", "--version", action="version", version=f"npu-smi version: {_VERSION}")
    layouts = parser.add_mutually_exclusive_group()
    layouts.add_argument("-l", action="store_true", help="list the cards")
    layouts.add_argument("-m", action="store_true", help="map the chips to their numbers")
    layouts.add_argument("-t", choices=["board"], help="describe one card")
    parser.add_argument("-i", type=int, choices=range(options.devices), metavar="ID", help="the card, for -t")
    parser.add_argument("-c", type=int, choices=[0], help="the chip on that card")
    given = parser.parse_args(words)
    if bool(given.t) != (given.i is not None) or (given.c is not None and not given.t):
        parser.error("-t and -i go together, and -c needs them")
    chip, devices = chip_named(options.soc) if options.soc else default_chip(), range(options.devices)
    if given.t:
        return _board(chip, given.i)
    if given.l:
        cards = (["", *_fields({"NPU ID": device, "Chip Count": 1})] for device in devices)
        return [*_fields({"Total Count": len(devices)}), *(line for card in cards for line in card)]
    return _mapping(chip, devices) if given.m else _overview(chip, devices)


def _names(chip: Chip) -> dict[str, str]:
    """Scripts put the SoC's name together from these: Ascend and 910B1, or Ascend910 and 9382."""
    series, _, model = chip.name.partition("_")
    if model:
        return {"NPU Name": model, "Chip Name": series}
    return {"Chip Type": "Ascend", "Chip Name": series.removeprefix("Ascend")}


def _fields(values: dict[str, object]) -> list[str]:
    return [f"\t{name:<30} : {value}" for name, value in values.items()]


def _board(chip: Chip, device: int) -> list[str]:
    product = {"Product Name": "ascendsim virtual device", "Software Version": _VERSION, "Chip Count": 1}
    return _fields({"NPU ID": device, "Chip ID": 0, **_names(chip), **product})


def _mapping(chip: Chip, devices: range) -> list[str]:
    name = " ".join(value for field, value in _names(chip).items() if field.startswith("Chip"))
    rows = [("NPU ID", "Chip ID", "Chip Logic ID", "Chip Name"), *((device, 0, device, name) for device in devices)]
    return ["\t" + "".join(f"{cell:<31}" for cell in row).rstrip() for row in rows]


def _overview(chip: Chip, devices: range) -> list[str]:
    def row(*cells: str) -> str:
        return "| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, _WIDTHS, strict=True)) + " |"

    def rule(letter: str) -> str:
        return "+" + "+".join(letter * (width + 2) for width in _WIDTHS) + "+"

    def banner(text: str) -> str:
        return f"| {text:<{sum(_WIDTHS) + 6}} |"

    name, memory = _names(chip)["Chip Name"], chip.hbm_bytes // MIB
    lines = [
        rule("-"),
        banner(f"npu-smi {_VERSION:<24} Version: {_VERSION:<16} (ascendsim's virtual devices)"),
        rule("-"),
        row("NPU   Name", "Health", "Power(W)    Temp(C)           Hugepages-Usage(page)"),
        row("Chip", "Bus-Id", "AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)"),
        rule("="),
    ]
    for device in devices:
        lines += [
            row(f"{device:<5} {name}", "OK", "NA          NA                0    / 0"),
            row("0", "NA", f"0           0    / 0          0    / {memory}"),
            rule("="),
        ]
    lines += [rule("-"), row("NPU     Chip", "Process id", "Process name             | Process memory(MB)"), rule("=")]
    for device in devices:
        lines += [banner(f"No running processes found in NPU {device}"), rule("=")]
    return lines


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
