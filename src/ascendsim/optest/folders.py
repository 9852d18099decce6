"""Operator folders, and the repository around them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ascendsim.machine.chips import CHIPS, Chip, default_chip

_NOT_SEARCHED = {"build", "build_out", "third_party", "node_modules", "__pycache__"}
_ARCH_FOLDER = re.compile(r"arch\d\d")
_CPU_KERNEL = re.compile(r"REGISTER_CPU_KERNEL\w*\s*\(\s*(\w+)")
_UNIT = re.compile(r'"((?:ascend|kirin)\w+)"')


def arch_folder(chip: Chip) -> str:
    """What the repositories call a folder that is for one architecture, such as arch35."""
    return f"arch{chip.arch.number // 100}"


def is_graph_example(path: Path) -> bool:
    return path.name.startswith("test_geir")


def source_text(path: Path) -> str:
    """For finding names, which are ASCII in any encoding."""
    return path.read_text("latin-1")


@dataclass(frozen=True)
class Operator:
    """A folder with op_host or op_kernel. An msopgen project is one folder, however many operators it defines."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def root(self) -> Path | None:
        """Of its repository."""
        return next((up for up in self.folder.parents if (up / "common").is_dir() and (up / "cmake").is_dir()), None)

    @cached_property
    def definitions(self) -> list[Path]:
        """The sources with an OpDef."""
        sources = self._host_files
        return [path for path in sources if "_def" in path.stem] or [
            path for path in sources if "OP_ADD" in source_text(path)
        ]

    @cached_property
    def units(self) -> list[str]:
        """The chips that it names, as AddConfig does. Read from its text, so that nothing has to be built."""
        named = {unit for path in self.definitions for unit in _UNIT.findall(source_text(path))}
        return sorted(named or (path.name for path in self.folder.glob("op_host/config/*")))

    def chips(self) -> list[Chip]:
        """One modelled chip for each of its families. Every chip has an AI CPU."""
        preferred = [default_chip(chip.arch) for chip in CHIPS.values()]
        families: dict[str, Chip] = {}
        for chip in (*preferred, *CHIPS.values()):
            if set(chip.units) & set(self.units):
                families.setdefault(chip.family, chip)
        return list(families.values()) or preferred[:1] * bool(self.cpu_kernel_types)

    @cached_property
    def has_core_kernel(self) -> bool:
        return bool(self.definitions) and any(self.folder.glob("op_kernel/**/*.cpp"))

    def cpu_kernel_sources(self) -> list[Path]:
        sources = sorted(self.folder.glob("op_kernel_aicpu/*.c[cp]*"))
        return [path for path in sources if not path.stem.endswith("_def")]

    @cached_property
    def cpu_kernel_types(self) -> list[str]:
        """The operator types that op_kernel_aicpu registers. Each is named by a constant."""
        text = "".join(map(source_text, (*self.cpu_kernel_sources(), *self.folder.glob("op_kernel_aicpu/*.h"))))
        constants = (re.search(rf'\b{name}\b[\s\[\]={{(]+"(\w+)"', text) for name in _CPU_KERNEL.findall(text))
        return list(dict.fromkeys(found[1] for found in constants if found))

    def cpu_unit_tests(self) -> list[Path]:
        return sorted(self.folder.glob("tests/ut/op_kernel_aicpu/test_*.cpp")) if self.cpu_kernel_types else []

    def host_sources(self, arch_folders: Iterable[str]) -> list[Path]:
        """Its definition, tiling and InferShape. The vendor's build takes all of op_tiling, for any chip."""
        wanted, host = set(arch_folders), self.folder / "op_host"

        def is_wanted(path: Path) -> bool:
            first, *rest = path.relative_to(host).parts
            return not (rest and _ARCH_FOLDER.fullmatch(first)) or first in wanted

        return list(filter(is_wanted, self._host_files))

    def api_folders(self) -> list[Path]:
        return [path for path in (self.folder / "op_api", self.folder / "op_host" / "op_api") if path.is_dir()]

    def api_sources(self) -> list[Path]:
        """Its hand-written aclnn and l0op functions."""
        return [path for folder in self.api_folders() for path in sorted(folder.glob("*.cpp"))]

    def examples(self, chip: Chip) -> list[Path]:
        """The aclnn examples, and then the graph examples."""
        kinds = ("aclnn", "geir") if self.has_core_kernel else ("aclnn",) * bool(self.api_sources())
        return [path for kind in kinds for path in self._for_chip(f"examples/**/test_{kind}*.cpp", chip)]

    def case_files(self, chip: Chip) -> list[Path]:
        if not self.has_core_kernel:
            return []
        unit_tests = self.folder / "tests" / "ut"
        return [path for path in self._for_chip("tests/**/*.csv", chip) if not path.is_relative_to(unit_tests)]

    def unit_tests(self, chip: Chip) -> list[Path]:
        return self._for_chip("tests/ut/op_kernel/**/test_*.cpp", chip)

    def _for_chip(self, pattern: str, chip: Chip) -> list[Path]:
        def fits(path: Path) -> bool:
            return set(filter(_ARCH_FOLDER.fullmatch, path.relative_to(self.folder).parts)) <= {arch_folder(chip)}

        return sorted(filter(fits, self.folder.glob(pattern)))

    @cached_property
    def _host_files(self) -> list[Path]:
        host = self.folder / "op_host"
        return [
            path
            for path in sorted(host.glob("**/*.c[cp]*"))
            if path.suffix in (".cpp", ".cc")
            and not {"op_api", *_NOT_SEARCHED} & set(path.relative_to(host).parts)
            and not re.search(r"_aicpu|fallback|_gen_task", path.stem)  # for the AI CPU, and for graphs
        ]


def find_operators(paths: Iterable[Path]) -> list[Operator]:
    """Those at or below the paths that have a definition and an AI Core kernel, or an AI CPU kernel."""
    folders = dict.fromkeys(folder for path in paths for folder in _operator_folders(path.resolve()))
    found = map(Operator, folders)
    return [each for each in found if each.has_core_kernel or each.cpu_kernel_types]


def siblings(operator: Operator) -> dict[str, Operator]:
    """By name, the folders that its build can see: itself, then those nearest to it."""
    if operator.root is None:
        folders = [path for path in sorted(operator.folder.parent.iterdir()) if _is_operator_folder(path)]
    else:
        folders = _repository_folders(operator.root)
    if operator.root and not operator.folder.is_relative_to(operator.root / "experimental"):
        folders = [path for path in folders if not path.is_relative_to(operator.root / "experimental")]
    by_distance = sorted(folders, key=lambda path: len(os.path.commonpath([path, operator.folder]).split("/")))
    return {path.name: Operator(path) for path in by_distance} | {operator.name: operator}


@cache
def _repository_folders(root: Path) -> list[Path]:
    return list(_operator_folders(root))


def _is_operator_folder(path: Path) -> bool:
    return any(os.path.isdir(f"{path}/{part}") for part in ("op_kernel", "op_host", "op_api"))  # noqa: PTH112


def _operator_folders(top: Path) -> Iterator[Path]:
    for parent, folders, _ in os.walk(top):
        if {"op_kernel", "op_kernel_aicpu", "op_host", "op_api"} & set(folders) and Path(parent).name not in (
            "ut",
            "inc",
            "stub",
            "src",
        ):
            yield Path(parent)
            folders.clear()
        folders[:] = sorted(name for name in folders if name not in _NOT_SEARCHED and not name.startswith("."))
