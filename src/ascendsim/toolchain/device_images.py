"""Links device passes, and reads their kernels back into a kernel binary."""

import io
import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ascendsim.executor.binary import KernelBinary, KernelInfo
from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.toolchain.passes import HOST_MAIN
from ascendsim.toolchain.toolkit import Toolkit

_REGISTRATION = "_ZN9ascendsim18KernelRegistration"
# Once the host's initialisers are gone, registrations are the only roots, so no host code stays in a device image.
_LINKER_SCRIPT = f"""SECTIONS {{
  .text.entries : {{ KEEP(*(.text.{_REGISTRATION}*)) }}
  .rodata.kernels : {{ KEEP(*(.rodata.{_REGISTRATION}*)) }}
}} INSERT AFTER .text;
"""
_EXPORTS = "{ global: ascendsim_*; local: *; };\n"
_INITIALISERS = ("init_array", "fini_array", "ctors", "dtors")
_WRAPPED = ("memcpy", "memmove", "memset", "memcmp")
# What a kernel with a heap gets from executor/device/ too, and the data that the C++ library expects of a program.
_HEAP_FUNCTIONS = (
    *("malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "strdup", "free"),
    *("__cxa_atexit", "__tsan_atomic32_fetch_add"),
)
_HEAP_SCRIPT = """SECTIONS {
  .rodata.library : { HIDDEN(__dso_handle = .); HIDDEN(__libc_single_threaded = .); BYTE(1) }
} INSERT AFTER .text;
"""
_RECORD_HEAD = struct.Struct("<7iI")  # KernelTraits, then the count of parameters; see ascendsim/launch.h


def link_image(core: str, objects: Sequence[Path], toolkit: Toolkit, work: Path, *, has_heap: bool = False) -> bytes:
    script, exports, image = work / f"{core}.ld", work / f"{core}.exports", work / f"{core}.so"
    for path in objects:
        run_tool(["objcopy", *(f"--remove-section=.{name}*" for name in _INITIALISERS), path])
    script.write_text(_LINKER_SCRIPT + _HEAP_SCRIPT * has_heap)
    exports.write_text(_EXPORTS)
    wrapped = (*_WRAPPED, *_HEAP_FUNCTIONS) if has_heap else _WRAPPED
    options = ["--gc-sections", "--no-undefined", "-Bsymbolic", "--as-needed", *(f"--wrap={name}" for name in wrapped)]
    linker = [word for option in (*options, f"--version-script={exports}") for word in ("-Xlinker", option)]
    command: list[str | Path] = [toolkit.compiler.path, "-shared", "-nostartfiles", "-fuse-ld=bfd", "-T", script]
    command += [*linker, *objects, toolkit.device_library, "-o", image]
    try:
        run_tool(command)
        # Only a copy of the library allocates from the core's heap. Few kernels need one, and it is slow to link.
        if has_heap and _imports_cpp_library(image):
            run_tool([*command, "-static-libstdc++"])
    except BuildError as error:
        hint = "help: device code can't call the host's libraries, and calls into another source only with -dc"
        raise BuildError(f"{error}\n{hint}" if "undefined reference" in str(error) else str(error)) from None
    return image.read_bytes()


def _imports_cpp_library(image: Path) -> bool:
    table = ELFFile(io.BytesIO(image.read_bytes())).get_section_by_name(".dynsym")
    assert isinstance(table, SymbolTableSection)
    return any(symbol.name.startswith(("_Z", "__cxa_demangle")) for symbol in table.iter_symbols())


def with_images(binary: KernelBinary, images: Mapping[str, bytes]) -> KernelBinary:
    """`binary` holding these linked images, and the table of the kernels in them."""
    kernels: dict[str, KernelInfo] = {}
    for core, image in images.items():
        for kernel in _registered_kernels(core, image):
            known = kernels.setdefault(kernel.signature, kernel)
            if known._replace(entries={}) != kernel._replace(entries={}):
                raise BuildError(f"cube and vector cores see different types for the kernel {kernel.signature}")
            known.entries.update(kernel.entries)
    for kernel in kernels.values():
        for core, count in (("cube", kernel.cubes), ("vector", kernel.vectors)):
            if count and core not in kernel.entries:
                raise BuildError(f"the kernel {kernel.signature} runs on {core} cores, but is not defined for them")
    return binary._replace(kernels=tuple(kernels.values()), images=dict(images), relocatable=False)


def _registered_kernels(core: str, image: bytes) -> Iterator[KernelInfo]:
    symbols = list(_registration_symbols(image))
    entries = {name.rpartition("5EntryE")[0]: address for name, address, _ in symbols}
    for name, _, record in symbols:
        if not name.endswith("6recordE"):
            continue
        cubes, vectors, mixed, batch, is_simt, _, _, count = _RECORD_HEAD.unpack_from(record)
        layout = struct.Struct(f"<{2 * count + 3}I")  # both arrays have a spare element; the total follows
        numbers = layout.unpack_from(record, _RECORD_HEAD.size)
        plain_name, signature, *_ = record[_RECORD_HEAD.size + layout.size :].decode(errors="replace").split("\0")
        parameters = tuple(zip(numbers[:count], numbers[count + 1 : -2], strict=True))
        entry = {core: entries[name.removesuffix("6recordE")]}
        flags = bool(mixed), bool(batch), bool(is_simt)
        signature = signature.replace(HOST_MAIN, "main")  # a template's argument may be a type local to it
        yield KernelInfo(plain_name, signature, cubes, vectors, *flags, parameters, numbers[-1], entry)


def _registration_symbols(image: bytes) -> Iterator[tuple[str, int, bytes]]:
    """Each one's name, address and content."""
    elf = ELFFile(io.BytesIO(image))
    for table in elf.iter_sections("SHT_SYMTAB"):
        assert isinstance(table, SymbolTableSection)
        for symbol in table.iter_symbols():
            if symbol.name.startswith(_REGISTRATION):
                place = next(elf.address_offsets(symbol["st_value"]))
                yield symbol.name, symbol["st_value"], image[place : place + symbol["st_size"]]
