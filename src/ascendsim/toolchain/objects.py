"""Compiles a source in any language to an object, and links objects."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ascendsim.executor.binary import KernelBinary, embedded_binaries
from ascendsim.support.compilers import LINE_FLAGS, BuildError, read_dependencies, run_tool
from ascendsim.toolchain.aicpu import compile_aicpu
from ascendsim.toolchain.arguments import AICPU, ASCEND_C, Arguments, Input
from ascendsim.toolchain.ascend_c import Compiled, binary_assembly, compile_ascend_c
from ascendsim.toolchain.cpu_debug import with_real_language
from ascendsim.toolchain.device_images import link_image, with_images
from ascendsim.toolchain.toolkit import Toolkit

_MISSING_VENDOR_HEADER = re.compile(r"fatal error: '?((?:acl|aclnn|aclnnop|atb|ge|hccl|opdev|torch_npu)/[\w/.]+)")
# How each language with device code becomes an object.
_COMPILERS = {ASCEND_C: compile_ascend_c, AICPU: compile_aicpu}


def compile_source(source: Input, output: Path, arguments: Arguments, toolkit: Toolkit) -> Compiled:
    """Compile one source in any language to an object."""
    if not Path(source.path).exists() and source.path != "-":
        raise BuildError(f"no such file: {source.path}")
    source = with_real_language(source, arguments, toolkit)
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder, _naming_what_is_unsupported():
        if compiler := _COMPILERS.get(source.language):
            return compiler(source.path, output, arguments, toolkit, Path(folder))
        rule = Path(folder, "rule.d")
        warnings = run_tool([*plain_command(source, arguments, toolkit), "-MD", "-MF", rule, "-c", "-o", output])
        return Compiled(read_dependencies(rule) if rule.exists() else [Path(source.path)], warnings)


@contextmanager
def _naming_what_is_unsupported() -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        if missing := _MISSING_VENDOR_HEADER.search(str(error)):
            advice = f"ascendsim does not provide {missing[1]}; `ascendsim api` lists what it supports"
            raise BuildError(f"{error}\nhelp: {advice}") from None
        raise


def link(objects: Sequence[str], output: str, arguments: Arguments, toolkit: Toolkit) -> str:
    """Link a program or a library. `objects` is the link line, with an object in place of each source."""
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
        extra = []
        if binary := link_separate_device_code(binaries_in(objects), toolkit, Path(folder)):
            (path := Path(folder, "kernels.bin")).write_bytes(binary.to_bytes())
            symbol = "ascendsim_linked_binary"
            exports = "".join(f".globl {name}\n.hidden {name}\n" for name in (symbol, f"{symbol}_size"))
            stack = '.section .note.GNU-stack,"",%progbits\n'
            (assembly := Path(folder, "kernels.s")).write_text(exports + stack + binary_assembly(symbol, path))
            extra = [str(assembly)]
        libraries = toolkit.root / "lib64"
        defaults = ["-Wl,--as-needed", "-lopapi", "-lascendcl", "-ldl", "-pthread"]
        search = [f"-L{libraries}", "-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", str(libraries)]
        return run_tool([toolkit.compiler.path, *arguments.host, *objects, *extra, *search, *defaults, "-o", output])


def binaries_in(objects: Sequence[str]) -> list[KernelBinary]:
    files = dict.fromkeys(Path(word) for word in objects if word.endswith((".o", ".a")) and Path(word).is_file())
    return [binary for file in files for binary in embedded_binaries(file.read_bytes())]


def link_separate_device_code(binaries: list[KernelBinary], toolkit: Toolkit, work: Path) -> KernelBinary | None:
    """Join the device code of the objects that were built with -dc, if there are any."""
    parts = [binary for binary in binaries if binary.relocatable]
    if not parts:
        return None
    if len({(part.arch, part.auto_sync, part.flush_dcache) for part in parts}) > 1:
        raise BuildError("objects built with -dc must agree on --npu-arch, --cce-auto-sync and --cce-no-dcache-flush")
    images = {}
    for core in parts[0].images:  # coupled cores have only one
        paths = [work / f"{core}.{number}.o" for number in range(len(parts))]
        for path, part in zip(paths, parts, strict=True):
            path.write_bytes(part.images[core])
        images[core] = link_image(core, paths, toolkit, work)
    return with_images(parts[0], images)


def plain_command(source: Input, arguments: Arguments, toolkit: Toolkit) -> list[str]:
    is_cpp_standard = "++" in (arguments.standard or "")
    fits = arguments.standard and is_cpp_standard == source.language.startswith("c++")
    standard = [f"-std={arguments.standard}"] if fits else ["-std=gnu++17"] * (source.language == "c++")
    host = [flag for flag in arguments.host if flag != "-g0"]
    flags = [*LINE_FLAGS, *standard, *host, *arguments.plain_only, *arguments.preprocessor]
    return [
        toolkit.compiler.path,
        *flags,
        "-isystem",
        str(toolkit.root / "include"),
        "-x",
        source.language,
        source.path,
    ]
