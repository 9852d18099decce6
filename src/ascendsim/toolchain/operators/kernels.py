"""npu_op_kernel_library: compiles each operator's kernel for each chip, combination of types and tiling key."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.host.ops.descriptions import Archive, Record, Row, Variant, rows_of, setting, write_archive
from ascendsim.machine.chips import ARCHS, Arch, arch_of_unit, labels
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.operators.aclnn_calls import snake_case
from ascendsim.toolchain.operators.kernel_source import KernelSource, Scan
from ascendsim.toolchain.operators.marks import marks
from ascendsim.toolchain.operators.templates import Instance
from ascendsim.toolchain.toolkit import Toolkit


class Rule(NamedTuple):
    """One call of npu_op_kernel_sources or npu_op_kernel_options. An empty operator or no units means all."""

    operator: str
    units: list[str]
    folder: str
    file: str
    options: list[str]


class Kernels(NamedTuple):
    """What an operator needs compiled for one architecture."""

    arch: Arch
    source: KernelSource
    rows: list[Row]


class _Unit(NamedTuple):
    """One compilation."""

    kernels: Kernels
    scan: Scan
    instances: list[Instance]


@dataclass
class KernelLibrary:
    descriptions: Path
    base: Path
    units: Sequence[str]  # chips, as AddConfig names them; all if empty
    rules: Sequence[Rule]
    work: Path
    toolkit: Toolkit
    read: set[Path] = field(default_factory=set)

    def build(self) -> str:
        """Gives the C++ source that holds every operator's archive."""
        self.work.mkdir(parents=True, exist_ok=True)
        described, lines, has_kernels = json.loads(self.descriptions.read_text()), [], False
        for operator in described["operator"]:
            wanted = list(self._kernels(operator, described))
            has_kernels |= bool(wanted)
            archive, read = compile_all(operator, wanted, self.work, self.toolkit)
            self.read.update(read)
            lines.append(archive_source(archive, self.work))
        if not has_kernels:
            raise BuildError(f"no operator gets a kernel; ascendsim models {labels(ARCHS)}, as `ascendsim info` lists")
        return "".join(lines)

    def _kernels(self, operator: Record, described: dict[str, Any]) -> Iterator[Kernels]:
        name, wanted = operator["name"], {arch_of_unit(unit) for unit in self.units} or set(ARCHS)
        configs = {arch_of_unit(config["name"]): config for config in reversed(operator["configs"])}
        if not (archs := [arch for arch in configs if arch and arch in wanted]):
            print(f"ascendsim: {name} gets no kernel: no modelled chip is in AddConfig and ASCEND_COMPUTE_UNIT")
        for arch in archs:
            config = configs[arch]
            rules = [
                rule
                for rule in self.rules
                if rule.operator in ("", "ALL", name) and (not rule.units or arch in map(arch_of_unit, rule.units))
            ]
            path = self._source(name, setting(config, "opFile.value", snake_case(name)), rules)
            options = [f"--npu-arch={arch.label}", f"-I{self.base}", *(each for rule in rules for each in rule.options)]
            function = setting(config, "opInterface.value", snake_case(name))
            source = KernelSource(operator, function, str(path), options, described["field"], described["record"])
            yield Kernels(arch, source, rows_of(operator, config))

    def _source(self, operator: str, stem: str, rules: Sequence[Rule]) -> Path:
        named = sorted((rule for rule in rules if rule.folder or rule.file), key=lambda rule: rule.operator != operator)
        candidates = [self.base / rule.folder / (rule.file or f"{stem}.cpp") for rule in named]
        if not any(rule.operator == operator and rule.file for rule in named):
            candidates.append(self.base / f"{stem}.cpp")
        if found := next((path for path in candidates if path.is_file()), None):
            return found
        raise BuildError(f"{operator} has no kernel source: there is no {candidates[0]}")


def compile_all(operator: Record, wanted: Iterable[Kernels], work: Path, toolkit: Toolkit) -> tuple[Archive, set[Path]]:
    """An archive with every kernel in it, and the project's files that were read."""
    units = [unit for kernels in wanted for unit in _units(kernels, toolkit)]

    def compiled(index: int) -> bytes:
        (_, source, rows), scan, instances = units[index]
        source.compile(rows[0], scan, instances, output := work / f"{operator['name']}_{index}.o", toolkit)
        return output.read_bytes()

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        binaries = list(pool.map(compiled, range(len(units))))
    variants = [
        Variant(unit.kernels.arch.number, unit.kernels.rows, instance.key, index)
        for index, unit in enumerate(units)
        for instance in unit.instances
    ]
    return Archive(operator, variants, binaries), {path for unit in units for path in unit.scan.read}


def archive_source(archive: Archive, work: Path) -> str:
    """Writes the archive into `work`, and gives the C++ that embeds it."""
    path = work / f"{archive.operator['name']}.archive"
    path.write_bytes(write_archive(archive))
    symbol, name = f"ascendsim_archive_of_{path.stem}", "".join(f"\\{byte:03o}" for byte in bytes(path))
    assembly = f'.pushsection .rodata\n.globl {symbol}\n.hidden {symbol}\n{symbol}:\n.incbin "{name}"\n.popsection'
    return f"asm({json.dumps(assembly)});\n"


def _units(kernels: Kernels, toolkit: Toolkit) -> Iterator[_Unit]:
    """Rows that differ only in macros which the source never names share their kernels."""
    source = kernels.source
    first = source.scan(kernels.rows[0], toolkit)
    words = {word for path in first.read for word in re.findall(r"\w+", path.read_text("latin-1"))}
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in kernels.rows:
        groups[tuple(macro for macro in source.macros(row) if macro[2:].partition("=")[0] in words)].append(row)
    for index, rows in enumerate(groups.values()):
        scan = source.scan(rows[0], toolkit) if index else first
        # A template's instances compile together, unless their tiling records differ. TILING_KEY_VAR has one value
        # in a compilation, so code that depends on it compiles once for each key.
        by_key = "TILING_KEY_VAR" in words or bool(marks(scan.text, "keys")) or source.has_records_by_key
        together: dict[object, list[Instance]] = defaultdict(list)
        for instance in source.instances(scan).values():
            together[instance.record if instance.arguments and not by_key else instance.key].append(instance)
        yield from (_Unit(kernels._replace(rows=rows), scan, instances) for instances in together.values())
