"""Collects the toolkit's headers: the `include` folder of each subject, and what its generator makes."""

import importlib

from ascendsim.toolchain.toolkit import PACKAGE

PREBUILT_HEADERS = "headers.json"
# Modules whose `generate()` maps paths in the toolkit to their text.
# The first to name a path has it, and the host's stay last.
_GENERATORS = (
    "ascendsim.isa.codegen",
    "ascendsim.isa.basic.codegen",
    "ascendsim.isa.reg.codegen",
    "ascendsim.isa.tiling.codegen",
    "ascendsim.host.shmem.codegen",
    "ascendsim.isa.c_api.codegen",
    "ascendsim.isa.simt.codegen",
    "ascendsim.host.tiling.codegen.matmul",
    "ascendsim.host.tiling.codegen.library",
    "ascendsim.host.ops.codegen",
    "ascendsim.remote.codegen",
)


def header_sets() -> list[dict[str, str]]:
    """Texts by their path in the toolkit: first the hand-written ones, then a set for each generator."""
    return [_hand_written(), *(importlib.import_module(name).generate() for name in _GENERATORS)]


def _hand_written() -> dict[str, str]:
    return {
        str(path.relative_to(folder.parent)): path.read_text("utf-8")
        for folder in sorted(PACKAGE.rglob("include"))
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
