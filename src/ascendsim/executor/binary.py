"""The kernel binary: the device passes of a source, with a table of their kernels.

It is embedded in host objects, or stands alone as a `.o` file for `aclrtBinaryLoadFromFile`. The layout is a header
(magic, build format, sizes, CRC-32 of the rest), a JSON table, and then the images, each an ELF shared object.
"""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.machine.chips import ARCHS, CoreKind, arch_named
from ascendsim.support.build_format import BUILD_FORMAT, REBUILD

if TYPE_CHECKING:
    from ascendsim.machine.launch import CoreKernel

_MAGIC = b"\x7fASCENDSIM-KERN\n"
_HEADER = struct.Struct("<16sIIQI")  # magic, build format, table bytes, image bytes, CRC-32


class BinaryError(ValueError):
    """Some bytes are not a kernel binary that can be run; the message says why."""


class KernelInfo(NamedTuple):
    name: str
    signature: str  # as the compiler prints it; tells overloads and template instantiations apart
    cubes: int  # cores to a block
    vectors: int
    mixed: bool
    batch_mode: bool
    is_simt: bool  # a <<<>>> launch then appends its grid and block, as six uint32, to the arguments
    parameters: tuple[tuple[int, int], ...]  # the offset and size of each in the packed arguments
    argument_bytes: int
    entries: dict[str, int]  # for each image, the entry's address relative to where that is loaded


class KernelBinary(NamedTuple):
    arch: int
    kernels: tuple[KernelInfo, ...]
    images: dict[str, bytes]  # by kind of core: "vector", "cube"
    auto_sync: bool = True
    flush_dcache: bool = True
    relocatable: bool = False  # built with -dc: the images are objects, which the final link joins
    freed_reserves: tuple[str, ...] = ()

    def find(self, name: str) -> KernelInfo | None:
        """The kernel with this signature, or else the only one with this plain or mangled name."""
        found = [kernel for kernel in self.kernels if kernel.signature == name] or [
            kernel
            for kernel in self.kernels
            if kernel.name == name or (name.startswith("_Z") and f"{len(kernel.name)}{kernel.name}" in name)
        ]
        return found[0] if len(found) == 1 else None

    def kernel(self, info: KernelInfo) -> CoreKernel:
        """What the machine launches."""
        from ascendsim.executor.program import NativeKernel
        from ascendsim.machine.launch import CoreKernel

        program = NativeKernel(
            {CoreKind(core): self.images[core] for core in info.entries},
            {CoreKind(core): entry for core, entry in info.entries.items()},
        )
        return CoreKernel(
            info.name,
            program,
            cubes=info.cubes,
            vectors=info.vectors,
            mixed=info.mixed,
            auto_sync=self.auto_sync,
            flushes_cache=self.flush_dcache,
            freed_reserves=self.freed_reserves,
            batch=info.batch_mode,
            arch=arch_named(f"dav-{self.arch}"),
        )

    def to_bytes(self) -> bytes:
        fields = self._asdict() | {
            "kernels": [kernel._asdict() for kernel in self.kernels],
            "images": {core: len(image) for core, image in self.images.items()},
        }
        table, images = json.dumps(fields).encode(), b"".join(self.images.values())
        return _HEADER.pack(_MAGIC, BUILD_FORMAT, len(table), len(images), zlib.crc32(table + images)) + table + images


def load_binary(data: bytes) -> KernelBinary:
    """Read a kernel binary that is ready to run. Bytes after its end are allowed."""
    binary = _parse(data, 0)
    if binary.relocatable:
        raise BinaryError("this kernel binary was built with -dc and has not been linked")
    return binary


def embedded_binaries(data: bytes) -> Iterator[KernelBinary]:
    """The kernel binaries within an object, an archive, a library or an executable."""
    start = data.find(_MAGIC)
    while start >= 0:
        yield _parse(data, start)
        start = data.find(_MAGIC, start + 1)


def _parse(data: bytes, start: int) -> KernelBinary:
    if not data.startswith(_MAGIC, start) or len(data) < start + _HEADER.size:
        raise BinaryError("this is not a kernel binary of ascendsim's; build it from source after `ascendsim env`")
    _, version, table_bytes, image_bytes, checksum = _HEADER.unpack_from(data, start)
    if version != BUILD_FORMAT:
        raise BinaryError(f"this kernel binary {REBUILD}")
    content = data[start + _HEADER.size : start + _HEADER.size + table_bytes + image_bytes]
    if len(content) != table_bytes + image_bytes or zlib.crc32(content) != checksum:
        raise BinaryError("this kernel binary is cut short or damaged")
    try:
        fields = json.loads(content[:table_bytes])
        images, offset = {}, table_bytes
        for core, size in fields["images"].items():
            images[core] = content[offset : offset + size]
            offset += size
        kernels = tuple(
            KernelInfo(**kernel | {"parameters": tuple(map(tuple, kernel["parameters"]))})
            for kernel in fields["kernels"]
        )
        binary = KernelBinary(**fields | {"kernels": kernels, "images": images})
        return _checked(binary._replace(freed_reserves=tuple(map(str, binary.freed_reserves))))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BinaryError(f"this kernel binary's table is malformed: {error}") from None


def _checked(binary: KernelBinary) -> KernelBinary:
    """The checksum says only that the table is as its writer left it."""
    if binary.arch not in [arch.number for arch in ARCHS]:
        raise ValueError(f"it is for the architecture {binary.arch!r}")
    for kernel in binary.kernels:
        places = [number for offset, size in kernel.parameters for number in (offset, size)]
        numbers = (kernel.argument_bytes, *places, *kernel.entries.values())
        needed = {core for core, count in (("cube", kernel.cubes), ("vector", kernel.vectors)) if count}
        if not (isinstance(kernel.name, str) and isinstance(kernel.signature, str)):
            raise ValueError("a kernel has no name")
        if any(type(number) is not int or not 0 <= number < 2**32 for number in numbers):
            raise ValueError(f"an offset or a size of {kernel.name} is no whole number")
        if not needed or any(
            type(count) is not int or count not in range(3) for count in (kernel.cubes, kernel.vectors)
        ):
            raise ValueError(f"{kernel.name} runs on {kernel.cubes!r} cube and {kernel.vectors!r} vector cores")
        if not needed <= kernel.entries.keys() <= binary.images.keys() <= {"cube", "vector"}:
            raise ValueError(f"{kernel.name} lacks the code for one of its cores")
    return binary
