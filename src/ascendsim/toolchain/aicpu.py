"""Compiles AI CPU sources: to a library for the scheduler, and to a host object that carries that library."""

import io
from collections.abc import Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ascendsim.host.aicpu.image import pack_image
from ascendsim.support.compilers import BuildError, read_dependencies, run_tool
from ascendsim.toolchain.aicpu_flags import LINK_FLAGS, compile_flags
from ascendsim.toolchain.arguments import Arguments
from ascendsim.toolchain.ascend_c import Compiled
from ascendsim.toolchain.toolkit import Toolkit
from ascendsim.toolchain.translator.aicpu import write_aicpu_entries
from ascendsim.toolchain.translator.functions import find_functions
from ascendsim.toolchain.translator.keywords import KEYWORD_PATTERN
from ascendsim.toolchain.translator.tokens import Tokens


def preprocessor_command(arguments: Arguments, toolkit: Toolkit) -> list[str | Path]:
    standard = arguments.standard if (arguments.standard or "").endswith(("20", "2a", "23", "2b")) else "gnu++17"
    is_clang = toolkit.compiler.is_clang
    flags = [f"-std={standard}", *compile_flags(is_clang), *([] if is_clang else ["-fpermissive"])]
    includes: list[str | Path] = ["-isystem", toolkit.root / "include", "-include", "ascendsim/aicpu_entry.h"]
    return [toolkit.compiler.path, *flags, "-x", "c++", *includes, *arguments.preprocessor]


def compile_aicpu(source: str, output: Path, arguments: Arguments, toolkit: Toolkit, work: Path) -> Compiled:
    compiled = build_aicpu_library([source], work / "library.so", arguments, toolkit, work)
    library = (work / "library.so").read_bytes()
    (work / "image").write_bytes(pack_image(library))
    (work / "stubs.c").write_text(_stubs(_kernel_symbols(library)))
    run_tool([toolkit.compiler.path, "-x", "c", "-fPIC", "-c", "stubs.c", "-o", output.absolute()], cwd=work)
    return compiled


def build_aicpu_library(
    sources: Sequence[str], output: Path, arguments: Arguments, toolkit: Toolkit, work: Path
) -> Compiled:
    """A library as aclrtBinaryLoadFromFile takes it, whose accesses the checks can see."""
    objects = [work / f"aicpu{number}.o" for number in range(len(sources))]
    steps = [_compile(source, path, arguments, toolkit) for source, path in zip(sources, objects, strict=True)]
    # The scheduler has the vendor's own libraries built in.
    wanted = [flag for flag in arguments.aicpu_link if flag != "-laicpu_api"]
    warnings = run_tool([toolkit.compiler.path, "-shared", *LINK_FLAGS, *objects, *_findable(wanted), "-o", output])
    return Compiled([path for step in steps for path in step.read], "".join(step.warnings for step in steps) + warnings)


def _compile(source: str, output: Path, arguments: Arguments, toolkit: Toolkit) -> Compiled:
    if not Path(source).exists():
        raise BuildError(f"no such file: {source}")
    command, text, rule = preprocessor_command(arguments, toolkit), output.with_suffix(".ii"), output.with_suffix(".d")
    warnings = run_tool([*command, "-E", "-MD", "-MF", rule, source, "-o", text])
    tokens = Tokens(text.read_bytes().decode("latin-1"), KEYWORD_PATTERN)
    write_aicpu_entries(tokens, find_functions(tokens) if tokens.balanced else [])
    text.write_bytes(tokens.render().encode("latin-1"))
    warnings += run_tool([*command[: command.index("-x")], "-c", text, "-o", output])
    return Compiled(read_dependencies(rule), warnings)


def _findable(flags: list[str]) -> list[str]:
    """Without the libraries that are in none of the given folders: those come with a device."""
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-L")]

    def is_there(name: str) -> bool:
        return any((folder / f"lib{name}{suffix}").exists() for folder in folders for suffix in (".a", ".so"))

    paths = [f"-Wl,-rpath,{folder.absolute()}" for folder in folders]
    return [flag for flag in flags if flag.startswith("-L") or is_there(flag[2:])] + paths


def _kernel_symbols(library: bytes) -> list[str]:
    table = ELFFile(io.BytesIO(library)).get_section_by_name(".dynsym")
    assert isinstance(table, SymbolTableSection)
    return sorted(
        symbol.name
        for symbol in table.iter_symbols()
        if symbol["st_other"]["visibility"] == "STV_PROTECTED" and symbol["st_info"]["type"] == "STT_FUNC"
        if not symbol.name.startswith("_ZZ")  # what is local to a kernel shares its visibility
    )


def _stubs(symbols: list[str]) -> str:
    """Under each kernel's own symbol, a function that returns what ascendsim/aicpu_launch.h needs to launch it."""
    lines = [
        r'__asm__(".pushsection .rodata\n.balign 16\nascendsim_aicpu_image:\n.incbin \"image\"\n.popsection");',
        'extern const char ascendsim_aicpu_image[] __attribute__((visibility("hidden")));',
    ]
    for number, symbol in enumerate(symbols):
        lines += [
            f'static const void* const kernel{number}[] = {{"{symbol}", ascendsim_aicpu_image}};',
            f'const void* describe{number}(void) __asm__("{symbol}");',
            f"const void* describe{number}(void) {{ return kernel{number}; }}",
        ]
    return "\n".join(lines) + "\n"
