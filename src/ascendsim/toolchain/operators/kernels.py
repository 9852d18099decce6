"""npu_op_kernel_library: compiles each operator's kernel for each chip, combination of types and tiling key."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.host.ops.codegen import FORMAT_CODES
from ascendsim.host.ops.descriptions import Record, Row, Variant, rows_of, setting, write_archive
from ascendsim.machine.chips import ARCHS, Arch, arch_of_unit
from ascendsim.support.compilers import BuildError, read_dependencies, run_tool
from ascendsim.toolchain.arguments import parse_arguments
from ascendsim.toolchain.objects import compile_source
from ascendsim.toolchain.operators.aclnn_calls import snake_case
from ascendsim.toolchain.operators.templates import CPP_TYPES, Instance, marks, number, template_instances
from ascendsim.toolchain.passes import Pass
from ascendsim.toolchain.toolkit import Toolkit

_HINTS = re.compile(r"--save-temp-files|--op_relocatable_kernel_binary.*|--kernel-template-input.*|-sanitizer|--oom")
_ATTRIBUTES = re.compile(r"__(?:vector|cube)__|__(?:mix|schedmode)__\s*\([^)]*\)")


class Rule(NamedTuple):
    """One call of npu_op_kernel_sources or npu_op_kernel_options. An empty operator or no units means all."""

    operator: str
    units: list[str]
    folder: str
    file: str
    options: list[str]


@dataclass
class _Unit:
    """One compilation."""

    arch: Arch
    rows: list[Row]
    instances: list[Instance]
    path: Path
    options: list[str]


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
        described, lines = json.loads(self.descriptions.read_text()), []
        for operator in described["operator"]:
            units = list(self._units(operator, described))
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
                binaries = list(pool.map(self._compile, units))
            variants = [
                Variant(unit.arch.number, unit.rows, instance.key, index, f"entry_{instance.key}")
                for index, unit in enumerate(units)
                for instance in unit.instances
            ]
            path, symbol = self.work / f"{operator['name']}.archive", f"ascendsim_archive_of_{operator['name']}"
            path.write_bytes(write_archive(operator, variants, binaries))
            name = "".join(f"\\{byte:03o}" for byte in bytes(path))
            assembly = (
                f'.pushsection .rodata\n.globl {symbol}\n.hidden {symbol}\n{symbol}:\n.incbin "{name}"\n.popsection'
            )
            lines.append(f"asm({json.dumps(assembly)});\n")
        return "".join(lines)

    def _units(self, operator: Record, described: dict[str, Any]) -> Iterator[_Unit]:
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
            source = self._source(name, setting(config, "opFile.value", snake_case(name)), rules)
            kernel = _Kernel(operator, setting(config, "opInterface.value", snake_case(name)), source, described)
            options = [option for rule in rules for option in rule.options if not _HINTS.fullmatch(option)]
            only = {
                int(key)
                for option in options
                if option.startswith("--tiling_key=")
                for key in re.findall(r"\d+", option)
            }
            options = [
                f"--npu-arch={arch.label}",
                f"-I{self.base}",
                *(each for each in options if not each.startswith("--tiling_key")),
            ]
            for group, (macros, rows, text) in enumerate(self._scan_rows(kernel, rows_of(operator, config), options)):
                for part, instances in enumerate(kernel.compilations(text, only)):
                    path = self.work / f"{name}_{arch.number}_{group}_{part}.cpp"
                    path.write_text(kernel.wrapper(text, instances))
                    yield _Unit(arch, rows, instances, path, [*options, *macros])

    def _source(self, operator: str, stem: str, rules: Sequence[Rule]) -> Path:
        named = sorted((rule for rule in rules if rule.folder or rule.file), key=lambda rule: rule.operator != operator)
        candidates = [self.base / rule.folder / (rule.file or f"{stem}.cpp") for rule in named]
        if not any(rule.operator == operator and rule.file for rule in named):
            candidates.append(self.base / f"{stem}.cpp")
        if found := next((path for path in candidates if path.is_file()), None):
            return found
        raise BuildError(f"{operator} has no kernel source: there is no {candidates[0]}")

    def _scan_rows(
        self, kernel: "_Kernel", rows: list[Row], options: list[str]
    ) -> Iterator[tuple[list[str], list[Row], str]]:
        """Rows that differ only in macros which the source never names share their kernels."""
        text, words = self._scan(kernel.source, [*options, *kernel.macros(rows[0])])
        groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in rows:
            groups[tuple(macro for macro in kernel.macros(row) if macro[2:].partition("=")[0] in words)].append(row)
        for index, group in enumerate(groups.values()):
            macros = kernel.macros(group[0])
            yield macros, group, self._scan(kernel.source, [*options, *macros])[0] if index else text

    def _scan(self, source: Path, options: list[str]) -> tuple[str, set[str]]:
        """The preprocessed source, with its marks, and the words in the project's own files."""
        view = Pass("vector", parse_arguments([*options, "-DASCENDSIM_SCANNING"]), self.toolkit, self.work)
        output, rule = self.work / "scan.i", self.work / "scan.d"
        flags = [*view.preprocessor_flags([]), "-include", "ascendsim/operators/kernel.h", "-MMD", "-MF", rule]
        run_tool([self.toolkit.compiler.path, "-std=c++17", "-E", "-P", *flags, source, "-o", output])
        self.read.update(own := read_dependencies(rule))
        words = {word for path in own for word in re.findall(r"\w+", path.read_text("latin-1"))}
        return output.read_text("latin-1"), words

    def _compile(self, unit: _Unit) -> bytes:
        arguments = parse_arguments([*unit.options, "--cce-aicore-only", "-c", "-x", "asc", str(unit.path)])
        compile_source(arguments.sources[0], output := unit.path.with_suffix(".o"), arguments, self.toolkit)
        return output.read_bytes()


class _Kernel(NamedTuple):
    operator: Record
    name: str
    source: Path
    described: dict[str, Any]

    @property
    def _tensors(self) -> list[str]:
        return [each["name"] for each in (*self.operator["inputs"], *self.operator["outputs"])]

    def macros(self, row: Row) -> list[str]:
        macros: dict[str, object] = {}
        for name, (code, format) in zip(map(str.upper, self._tensors), row, strict=True):
            macros |= {
                f"DTYPE_{name}": CPP_TYPES.get(code, "void"),
                f"ORIG_DTYPE_{name}": code,
                f"FORMAT_{name}": format,
            }
        return [f"-D{name}={value}" for name, value in macros.items() if name not in FORMAT_CODES]

    def compilations(self, text: str, only: set[int]) -> list[list[Instance]]:
        """A template's instances compile together, unless their tiling records differ. Keys compile one by one."""
        by_record: dict[str, dict[int, Instance]] = defaultdict(dict)
        for instance in template_instances(text):
            by_record[instance.record][instance.key] = instance
        if by_record:
            return [list(instances.values()) for instances in by_record.values()]
        types = {number(key, text): kind for key, kind in marks(text, "key_type")}
        keys = {number(key, text) for found in marks(text, "keys") for key in found} or {0}
        return [[Instance(key, kernel_type=types.get(key, ""))] for key in sorted(keys) if key in only or not only]

    def wrapper(self, text: str, instances: Sequence[Instance]) -> str:
        """The user's kernel becomes a function, which an entry for each key calls."""
        head = re.search(rf"[^;{{}}]*\b__global__\b[^;{{}}]*?\b{self.name}\s*\(", text)
        if head is None:
            raise BuildError(
                f"{self.source} has no kernel named {self.name}, as the operator {self.operator['name']} needs"
            )
        parameters = [f"p{index}" for index in range(len(self._tensors))]
        declared = ", ".join(f"__gm__ uint8_t* {name}" for name in (*parameters, "workspace", "tiling"))
        passed = ", ".join((*parameters, "::ascendsim::EnterWorkspace(workspace, true)", "tiling"))
        attributes = " ".join(_ATTRIBUTES.findall(head[0]))
        entries = [
            f'extern "C" __global__ {attributes} __aicore__ void entry_{each.key}({declared}) {{ '
            + f"KERNEL_TASK_TYPE_DEFAULT({each.kernel_type}); " * bool(each.kernel_type)
            + f"{self.name}{each.arguments}({passed}); }}"
            for each in instances
        ]
        lines = [
            "// Generated by ascendsim.",
            f"#define TILING_KEY_VAR {instances[0].key}UL",
            '#include "ascendsim/operators/kernel.h"',
            *self._tiling_record(text, instances[0]),
            f'#undef __global__\n#define __global__\n#include "{self.source}"\n#undef __global__',
            '#include "kernel_operator.h"',
            *entries,
        ]
        return "\n".join(lines) + "\n"

    def _tiling_record(self, text: str, instance: Instance) -> Iterator[str]:
        """The kernel registers a plain struct, or the host a class, whose struct is written here."""
        fields: dict[str, list[str]] = defaultdict(list)
        for record, kind, name, count in self.described["field"]:
            fields[record].append(
                f"{kind} {name}[{count}];" if count > 0 else f"{'alignas(8) ' * (count < 0)}{kind} {name};"
            )
        registered, own = dict(self.described["record"]), self.operator["name"]
        wanted = [record for name, record in registered.items() if re.fullmatch(rf"{own}(_\d+)?", name)]
        for record in reversed(fields):
            if record in wanted:
                wanted += [kind for holder, kind, *_ in self.described["field"] if holder == record]
        yield from (
            f"struct alignas(8) {name} {{ {' '.join(body)} }};" for name, body in fields.items() if name in wanted
        )

        choices = sorted(
            ((words[0][1:-1], ", ".join(words[1:])) for words in marks(text, "record")), key=lambda each: each[0] == "1"
        )
        first = instance.record or registered.get(f"{own}_{instance.key}")
        yield "#if 0"
        for condition, record in [("1", first), *choices, ("1", registered.get(own))]:
            yield f"#elif {condition}\n#define ASCENDSIM_TILING_RECORD {record}" if record else ""
        yield "#else\n#define ASCENDSIM_TILING_RECORD no_tiling_data_is_registered_for_this_operator\n#endif"
