"""One operator's kernel source: scans it for its tiling keys, and compiles it for a row of types and some keys."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.host.ops.codegen import FORMAT_CODES
from ascendsim.host.ops.descriptions import Record, Row
from ascendsim.support.compilers import BuildError, read_dependencies, run_tool
from ascendsim.toolchain.arguments import parse_arguments
from ascendsim.toolchain.objects import compile_source
from ascendsim.toolchain.operators.marks import marks, number
from ascendsim.toolchain.operators.templates import CPP_TYPES, Instance, template_instances
from ascendsim.toolchain.passes import Pass
from ascendsim.toolchain.toolkit import Toolkit

# These steer the vendor's packager and sanitizer, and change no result.
_HINTS = re.compile(
    r"--save-temp-files|--op_relocatable_kernel_binary.*|--kernel-template-input.*|-sanitizer|--oom|--tiling_key=.*"
    r"|--op_debug_config.*|--op_super_kernel_options.*"
)
_TYPE_HEADERS = '#include "kernel_operator.h"\n#include "ascendsim/operators/template_types.h"\n'
_ATTRIBUTES = re.compile(r"__(?:vector|cube)__|__(?:mix|schedmode)__\s*\([^)]*\)")


class Scan(NamedTuple):
    text: str  # preprocessed, with its marks
    read: list[Path]


class KernelSource(NamedTuple):
    """Plain data, so that a package can hold it."""

    operator: Record
    function: str
    path: str
    options: list[str]  # with --npu-arch
    fields: list[Any]  # of the tiling records that the host sources define
    records: list[Any]  # the names that those are registered under

    def macros(self, row: Row) -> list[str]:
        macros: dict[str, object] = {}
        for tensor, (code, format) in zip(self._tensors, row, strict=True):
            name = tensor["name"].upper()
            name += "_REF" * (f"DTYPE_{name}" in macros)  # an output that is also an input
            macros |= {
                f"DTYPE_{name}": CPP_TYPES.get(code, "void"),
                f"ORIG_DTYPE_{name}": code,
                f"FORMAT_{name}": format,
            }
        return [f"-D{name}={value}" for name, value in macros.items() if name not in FORMAT_CODES]

    def scan(self, row: Row, toolkit: Toolkit, key: int | None = None) -> Scan:
        defines = ["-DASCENDSIM_SCANNING", "-DASCENDC_TPL_PRE", *[f"-DTILING_KEY_VAR={key}UL"] * (key is not None)]
        with tempfile.TemporaryDirectory(prefix="ascendsim-") as work:
            view = Pass("vector", parse_arguments([*self._flags(row), *defines]), toolkit, Path(work))
            output, rule = Path(work, "scan.i"), Path(work, "scan.d")
            flags = [*view.preprocessor_flags([]), "-include", "ascendsim/operators/kernel.h", "-MMD", "-MF", rule]
            run_tool([toolkit.compiler.path, "-std=c++17", "-w", "-E", "-P", *flags, self.path, "-o", output])
            return Scan(output.read_text("latin-1"), read_dependencies(rule))

    def instances(self, scan: Scan) -> dict[int, Instance]:
        """By tiling key."""
        if found := {instance.key: instance for instance in template_instances(scan.text)}:
            return found
        types = {number(key, scan.text): kind for key, kind in marks(scan.text, "key_type")}
        keys = {number(key, scan.text) for key in {key for found in marks(scan.text, "keys") for key in found}} or {0}
        chosen = [option for option in self.options if option.startswith("--tiling_key=")]
        only = {int(key) for option in chosen for key in re.findall(r"\d+", option)}
        return {key: Instance(key, kernel_type=types.get(key, "")) for key in sorted(keys) if key in only or not only}

    def compile(
        self, row: Row, scan: Scan, instances: Sequence[Instance], output: Path, toolkit: Toolkit
    ) -> list[Path]:
        """Writes a kernel binary with the entry `entry_KEY` for each instance, and returns the files that it read."""
        (wrapper := output.with_suffix(".cpp")).write_text(self._wrapper(scan.text, instances))
        words = [*self._flags(row), "-DASCENDC_TPL_KERNEL", "--cce-aicore-only", "-c", "-x", "asc", str(wrapper)]
        arguments = parse_arguments([*words, *(f"-D{name}=library_{name}" for name in self._own_types(scan.text))])
        return compile_source(arguments.sources[0], output, arguments, toolkit).read

    def tiling_records(self, text: str, instance: Instance, *, by_key: bool = True) -> Iterator[str]:
        """The kernel registers a plain struct, or the host a class, whose struct is written here."""
        fields: dict[str, list[str]] = defaultdict(list)
        for record, kind, name, count in self.fields:
            fields[record].append(
                f"{kind} {name}[{count}];" if count > 0 else f"{'alignas(8) ' * (count < 0)}{kind} {name};"
            )
        registered, own = dict(self.records), self.operator["name"]
        wanted = [record for name, record in registered.items() if re.fullmatch(rf"{own}(_\d+)?", name)]
        defined = set(re.findall(r"(?:struct|class)\s+(?:alignas\(\w+\)\s*)?(\w+)\s*[{:]", text))

        def with_parts(record: str) -> Iterator[str]:
            for holder, kind, *_ in self.fields:
                if holder == record and kind in fields:
                    yield from with_parts(kind)
            yield record

        for name in dict.fromkeys(part for record in wanted for part in with_parts(record)):
            if name not in defined:
                yield f"struct alignas(8) {name} {{ {' '.join(fields[name])} }};"
        choices = [(words[0][1:-1], ", ".join(words[1:])) for words in marks(text, "record")]
        keyed = [choice for choice in choices if by_key and "TILING_KEY_VAR" in choice[0]]
        default = [choice for choice in choices if choice[0] == "1"]
        first = instance.record or registered.get(f"{own}_{instance.key}")
        yield "#if 0"
        for condition, record in [("1", first), *keyed, *default, ("1", registered.get(own))]:
            yield f"#elif {condition}\n#define ASCENDSIM_TILING_RECORD {record}" if record else ""
        yield "#else\n#define ASCENDSIM_TILING_RECORD no_tiling_data_is_registered_for_this_operator\n#endif"

    @property
    def has_records_by_key(self) -> bool:
        return any(re.fullmatch(rf"{self.operator['name']}_\d+", name) for name, _ in self.records)

    @property
    def _tensors(self) -> list[Record]:
        return [*self.operator["inputs"], *self.operator["outputs"]]

    def _flags(self, row: Row) -> list[str]:
        return [*(option for option in self.options if not _HINTS.fullmatch(option)), *self.macros(row)]

    def _own_types(self, text: str) -> list[str]:
        """Our headers declare every type on every chip. If the kernel declares one too, ours is renamed."""
        chip = [option for option in self.options if option.startswith("--npu-arch=")]
        return [
            name
            for name in parse_arguments(chip).required_arch.undeclared_types
            if re.search(rf"\busing\s+{name}\s*=(?!\s*ascendsim::)|\btypedef\s[\w\s]*\b{name}\s*;", text)
        ]

    def _wrapper(self, text: str, instances: Sequence[Instance]) -> str:
        """The user's kernel becomes a function, which an entry for each key calls."""
        name = self.function
        head = re.search(rf"__global__\b[^;{{}}]*?\b{name}\s*\(", text)
        if head is None:
            raise BuildError(f"{self.path} has no kernel named {name}, as the operator {self.operator['name']} needs")
        declaration = text[max(text.rfind(end, 0, head.start()) for end in ";{}") + 1 : head.end()]
        reports_shapes = any("OutputShapeDependOnCompute" in tensor for tensor in self._tensors)
        parameters = [f"p{index}" for index in range(len(self._tensors) + reports_shapes)]
        declared = ", ".join(f"__gm__ uint8_t* {each}" for each in (*parameters, "workspace", "tiling"))
        passed = ", ".join((*parameters, "::ascendsim::EnterWorkspace(workspace, true)", "tiling"))
        entries = [
            f'extern "C" __global__ {" ".join(_ATTRIBUTES.findall(declaration))} __aicore__ '
            + f"void entry_{each.key}({declared}) {{ "
            + f"KERNEL_TASK_TYPE_DEFAULT({each.kernel_type}); " * bool(each.kernel_type)
            + f"{name}{each.arguments}({passed}); }}"
            for each in instances
        ]
        lines = [
            "// Generated by ascendsim.",
            f"#define TILING_KEY_VAR {instances[0].key}UL",
            '#include "ascendsim/operators/kernel.h"',
            *self.tiling_records(text, instances[0]),
            *(f"{_TYPE_HEADERS}#undef {name}" for name in self._own_types(text)),
            f'#undef __global__\n#define __global__\n#include "{self.path}"\n#undef __global__',
            '#include "kernel_operator.h"',
            *entries,
        ]
        return "\n".join(lines) + "\n"
