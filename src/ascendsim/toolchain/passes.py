"""One pass over a source: preprocess, translate, compile.

Every source starts with the same toolkit and standard headers. That prefix is precompiled from its preprocessed text
and keyed by it, so no flag or macro can make a precompiled header stale.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ascendsim.machine.chips import Arch, BufferKind, CoreKind
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import LINE_FLAGS, BuildError, read_dependencies, run_tool
from ascendsim.toolchain.arguments import Arguments
from ascendsim.toolchain.toolkit import Toolkit
from ascendsim.toolchain.translator import bindings
from ascendsim.toolchain.translator.kernels import KernelDefaults
from ascendsim.toolchain.translator.source import Source
from ascendsim.toolchain.translator.tokens import LINE_MARKER

HOST = "host"
HOST_MAIN = "ascendsim_host_main"  # in a device pass, where it must not count as used
_PREFIX = re.compile(r"^#pragma ascendsim (?:begin|end)_prefix$", re.MULTILINE)
_KERNEL_BODY = re.compile(r"In static member function .*::ascendsim_kernel::(\w+)\(.*(?=:$)", re.MULTILINE)
_MOST_PRECOMPILED_HEADERS = 16  # each takes some 60 MB

# At higher levels the optimiser deletes polling loops, merges call sites and copies memory with no hook.
# A PLT stub has no source line to show for a kernel that is interrupted in it.
_DEVICE_FLAGS = """-fsanitize=thread -fno-builtin -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
    -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-strict-aliasing -fwrapv -ffp-contract=off
    -fno-threadsafe-statics -fno-stack-protector -fstack-clash-protection -fno-plt -U_FORTIFY_SOURCE -w"""
# Even -Og would take a poll's second load for its first, and loop for ever.
_GCC_DEVICE_FLAGS = """-Og -fno-tree-fre -fno-gnu-unique -fpermissive --param=tsan-distinguish-volatile=1
    --param=tsan-instrument-func-entry-exit=0 -fsanitize=bounds-strict -fno-lifetime-dse"""
_CLANG_DEVICE_FLAGS = """-O0 -mllvm -tsan-distinguish-volatile=1 -mllvm -tsan-instrument-func-entry-exit=0
    -mllvm -tsan-instrument-read-before-write=1 -Wno-error=return-type -fsanitize=array-bounds"""
# Device bodies are dropped from a host pass, so what only they use would seem unused.
_HOST_WARNINGS = "-Wno-unused -Wno-unused-parameter -Wno-unknown-pragmas -Wno-attributes"


class Refused(BuildError):
    """The C++ compiler refused a translated source. Another compiler may accept it."""


class Preprocessed(NamedTuple):
    prefix: str
    source: Source  # what follows the prefix
    read: list[Path]


class Pass:
    """`view` is HOST, or the kind of core."""

    def __init__(self, view: str, arguments: Arguments, toolkit: Toolkit, work: Path) -> None:
        self.view, self._arguments, self._toolkit, self._work = view, arguments, toolkit, work
        self._compiler = toolkit.compiler
        self._flags = self._host_flags() if view == HOST else self._device_flags()
        self.warnings = ""
        self.omits_binding = False
        self.device_code: bindings.DeviceCode | None = None  # what it has left of the source, if it does
        self.sees_code_of: str | None = None  # a kind of core, whose macros the host pass gets too

    def preprocess(self, path: str, prefix_parts: list[str]) -> Preprocessed:
        output, rule = self._work / f"{self.view}.i", self._work / f"{self.view}.d"
        self._run([*self.preprocessor_flags(prefix_parts), "-E", "-MD", "-MF", rule, path, "-o", output])
        head, prefix, rest = _PREFIX.split(output.read_bytes().decode("latin-1"), 2)
        including_file = list(LINE_MARKER.finditer(head))[-1][2]
        if self.omits_binding:
            self.device_code = bindings.DeviceCode(rest)
            rest = self.device_code.text
        source = Source(head + rest, cpu_debug=self._arguments.cpu_debug)
        return Preprocessed(f'# 1 "{including_file}" 3\n{prefix}', source, read_dependencies(rule))

    def preprocessor_flags(self, prefix_parts: list[str] | None) -> list[str | Path]:
        """With `prefix_parts` None, the source gets only the headers that it includes itself."""
        includes = [word for folder in self._toolkit.pass_includes for word in ("-isystem", folder)]
        macros = [*self._macros(), *(f"ASCENDSIM_PREFIX_{part}" for part in prefix_parts or ())]
        prefix = [] if prefix_parts is None else ["-include", "ascendsim/prefix.h"]
        return ["-x", "c++", *includes, *(f"-D{macro}" for macro in macros), *prefix, *self._user_flags()]

    def _user_flags(self) -> list[str]:
        """A folder of the toolkit is searched last, as a system folder, or its headers would count as the user's.

        It may be another compiler's toolkit, if ASCENDSIM_CXX was set after `ascendsim env`.
        """
        root, words, flags = self._toolkit.root.resolve().parent.parent, self._arguments.preprocessor, []
        for option, value in zip(words[::2], words[1::2], strict=True):
            is_ours = option == "-I" and Path(value).resolve().is_relative_to(root)
            # As system folders, PyTorch's are not read by the translator.
            is_framework = option == "-I" and bindings.FRAMEWORK_PATH.search(value)
            flags += ["-isystem" if is_framework else "-idirafter" if is_ours else option, value]
        return flags

    def compile(self, prefix: str, translated: str) -> Path:
        """An object from a device pass; assembly from the host's, so that the kernel binary can be appended."""
        header = self._precompiled(prefix)
        unit = self._work / f"{self.view}.ii"
        flags: list[str | Path] = []
        if self._compiler.is_clang:
            flags = ["-Xclang", "-include-pch", "-Xclang", header]
        else:
            first_line, _, rest = translated.partition("\n")
            path = bytes(header).decode("latin-1")
            translated = f'{first_line}\n#pragma GCC pch_preprocess "{path}"\n{rest}'
        unit.write_bytes(translated.encode("latin-1"))
        output = unit.with_suffix(".s" if self.view == HOST else ".o")
        try:
            self.warnings += self._run([*flags, "-S" if self.view == HOST else "-c", unit, "-o", output])
        except BuildError as error:
            raise Refused(str(error)) from None
        return output

    def _precompiled(self, prefix: str) -> Path:
        def build(folder: Path) -> None:
            source = Source(prefix)
            text = source.for_host() if self.view == HOST else source.for_device(self.view, KernelDefaults())
            (folder / "prefix.ii").write_bytes(text.encode("latin-1"))
            as_is = ["-Xclang", "-fno-pch-timestamp"] if self._compiler.is_clang else ["-fpreprocessed"]
            self._run(["-w", "-x", "c++-header", *as_is, folder / "prefix.ii", "-o", folder / "prefix.pch"])

        flags = [flag for flag in self._flags if not flag.startswith("-W")]
        key = content_key(prefix, self._compiler.identity, self._toolkit.driver_key, self.view, *flags)
        return cached_folder("precompiled", key, build, _MOST_PRECOMPILED_HEADERS) / "prefix.pch"

    def _run(self, words: list[str | Path]) -> str:
        try:
            # In English, since some errors are recognised by their words.
            return run_tool([self._compiler.path, *self._flags, *words], env={**os.environ, "LANGUAGE": "en"})
        except BuildError as error:
            raise BuildError(_KERNEL_BODY.sub(r"In kernel \1", str(error).replace(HOST_MAIN, "main"))) from None

    def _standard(self) -> str:
        standard = self._arguments.standard or "c++17"
        return "-std=" + re.sub(r"\+\+(98|03|0x|11|1y|14)$", "++17", standard)  # the device API needs C++17

    def _host_flags(self) -> list[str]:
        # Among what these let pass: a void function that returns a launch, which has a status here.
        lenient = (
            ["-Wno-parentheses-equality", "-Wno-error=return-type"] if self._compiler.is_clang else ["-fpermissive"]
        )
        flags = [flag for flag in self._arguments.host if flag != "-g0"]
        return [self._standard(), *LINE_FLAGS, "-fPIC", *flags, *lenient, *_HOST_WARNINGS.split()]

    def _device_flags(self) -> list[str]:
        own = _CLANG_DEVICE_FLAGS if self._compiler.is_clang else _GCC_DEVICE_FLAGS
        # With nothing exported, g++ drops the host's code before it spends time on it.
        whole = [] if self._compiler.is_clang or self._arguments.relocatable else ["-fwhole-program"]
        # Even -Og gives a line that only calls the API no instruction of its own for gdb to stop at.
        steppable = ["-O0"] if "-ggdb" in self._arguments.host else []
        debug = [*LINE_FLAGS, *["-g2"] * bool({"-g", "-g2", "-g3", "-ggdb"} & set(self._arguments.host))]
        # The pattern shows which members a constructor has left unset. g++ has it from release 12.
        filled = ["-ftrivial-auto-var-init=pattern"] if self._compiler.is_clang or self._compiler.release >= 12 else []
        return [self._standard(), *_DEVICE_FLAGS.split(), *own.split(), *whole, *debug, *filled, *steppable]

    def _macros(self) -> list[str]:
        arch = self._arguments.required_arch
        name = "ascendsim_linked_binary" if self._arguments.relocatable else "ascendsim_binary"
        macros = [*_fact_macros(arch), f"ASCENDSIM_BINARY={name}", f"ASCENDSIM_BINARY_SIZE={name}_size", "__CCE__"]
        chip = [f"__NPU_ARCH__={arch.number}", f"__CCE_AICORE__={arch.core_version}"]
        if self._arguments.cpu_debug:
            macros.append(f'ASCENDSIM_CPU_DEBUG="{self._arguments.soc or arch.label}"')
        if self.view != HOST:
            macros += ["ASCENDSIM_DEVICE", "__NPU_DEVICE__", "__CCE_IS_AICORE__", f"main={HOST_MAIN}"]
            return [*macros, *chip, *arch.macros[CoreKind(self.view)]]
        if self.sees_code_of is not None:
            return [*macros, *chip, *arch.macros[CoreKind(self.sees_code_of)]]
        # The vendor's CPU debug mode has one compilation, for the host and the kernels together.
        return [*macros, *(chip if self._arguments.cpu_debug else ["__NPU_HOST__"])]


def _fact_macros(arch: Arch) -> list[str]:
    """The facts that our headers ask for."""
    facts = {
        "ARCH": arch.number,
        "UB_BYTES": arch.reported_ub_bytes,
        "VECTOR_LOCAL_BYTES": arch.vector_local_bytes,
        "L0C_BYTES": arch.buffer_bytes[BufferKind.L0C],
        "L1_BYTES": arch.buffer_bytes[BufferKind.L1],
        "SORTS_PROPOSALS": arch.sorts_proposals,
        "HAS_SIMT": arch.simt,
        "HAS_REGISTERS": arch.register_vectors,
        "HAS_C_API_C310": arch.c_api_c310,
    }
    positions = " ".join(f"ASCENDSIM_CASE({name},{other})" for name, other in arch.positions.items())
    return [f"ASCENDSIM_POSITIONS={positions}", *(f"ASCENDSIM_{name}={int(value)}" for name, value in facts.items())]
