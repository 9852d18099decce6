"""AI CPU binaries and their functions: from a JSON descriptor, from bytes, or out of a built program."""

from __future__ import annotations

import tarfile
from contextlib import suppress
from pathlib import Path

from ascendsim.host.aicpu import image as aicpu_image
from ascendsim.host.aicpu.daemon.descriptors import CUSTOM_TYPES, KernelType
from ascendsim.host.aicpu.daemon.engine import FRAMEWORK_LIBRARY
from ascendsim.host.aicpu.tasks import NO_LIBRARY, KernelSymbol, LibraryFile, manage_library, submit_aicpu_kernel
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.host_files import read_file, read_json_object
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.kernels import Arguments, Binary, KernelFunction, LaunchOptions
from ascendsim.runtime.streams import Stream

ON_DEVICE, UPLOADED, FROM_DATA = 0, 1, 2  # the values of cpuKernelMode
_KERNEL_TYPES = {
    "AICPUKernel": KernelType.AICPU,
    "CUSTAICPUKernel": KernelType.AICPU_CUSTOM,
    "TFKernel": KernelType.FWK,
    "KFCKernel": KernelType.AICPU_KFC,
    "CUSTKFCKernel": KernelType.AICPU_CUSTOM_KFC,
}
_AS_CUSTOM = {KernelType.AICPU: KernelType.AICPU_CUSTOM, KernelType.AICPU_KFC: KernelType.AICPU_CUSTOM_KFC}
# Where a package keeps its libraries, from the folder of its descriptors.
_LIBRARY_FOLDERS = (".", "../kernel", "../kernel/impl")


class CpuFunction(KernelFunction):
    def __init__(self, host: HostThread, binary: Binary, name: str, operator: KernelSymbol) -> None:
        super().__init__(host, binary, name)
        self.operator = operator

    def launch(
        self, host: HostThread, stream: Stream, blocks: int, arguments: Arguments, options: LaunchOptions
    ) -> None:
        submit_aicpu_kernel(host, stream, self.operator, self.name, blocks, arguments, options.timeout or 0)


class CpuBinary(Binary):
    def __init__(self, host: HostThread, operators: dict[str, KernelSymbol], data: LibraryFile | None = None) -> None:
        """Uploads its custom libraries to the current device. Other devices get them at their first launch."""
        custom = [operator.library for operator in operators.values() if operator.kernel_type in CUSTOM_TYPES]
        self._uploaded = [
            library for library in dict.fromkeys([*custom, *filter(None, [data])]) if library.content is not None
        ]
        for library in self._uploaded:
            manage_library(host, "batchLoadsoFrombuf", library)
        super().__init__(host)
        self._operators, self._data = operators, data
        self._by_name: dict[str, CpuFunction] = {}

    def function(self, host: HostThread, name: str) -> CpuFunction:
        if name not in self._by_name:
            known = ", ".join(self._operators) or "none"
            require(name in self._operators, f"no AI CPU operator is named {name}; the binary has: {known}")
            self._by_name[name] = CpuFunction(host, self, name, self._operators[name])
        return self._by_name[name]

    def register(self, host: HostThread, symbol: str, name: str) -> CpuFunction:
        if self._data is None:
            raise CallError(RtCode.PARAM_INVALID, "the binary was not loaded by aclrtBinaryLoadFromData")
        require(symbol and name, "the function's and the operator's name may not be empty")
        operator = KernelSymbol(KernelType.AICPU_CUSTOM, self._data, symbol)
        require(self._operators.setdefault(name, operator) == operator, f"{name} is registered with another function")
        return self.function(host, name)

    def unload(self, host: HostThread) -> None:
        super().unload(host)
        for library in self._uploaded:
            manage_library(host, "deleteCustOp", library)


def named_by_content(content: bytes, suffix: str = ".so") -> LibraryFile:
    return LibraryFile(f"libaicpu_{aicpu_image.digest_of(content).hex()[:16]}{suffix}", content)


class CarriedLibrary:
    """One that comes with its launches, and has no handle: out of a built program, or of Python functions."""

    def __init__(self, content: bytes, suffix: str) -> None:
        self._library = named_by_content(content, suffix)

    def launch(
        self, host: HostThread, stream: Stream, symbol: str, name: str, blocks: int, arguments: Arguments
    ) -> None:
        submit_aicpu_kernel(
            host, stream, KernelSymbol(KernelType.AICPU_CUSTOM, self._library, symbol), name, blocks, arguments
        )


def load_data(host: HostThread, data: bytes, mode: int) -> CpuBinary:
    require(mode == FROM_DATA, f"aclrtBinaryLoadFromData takes cpuKernelMode {FROM_DATA}, not {mode}")
    return CpuBinary(host, {}, named_by_content(_device_code("the data", data)))


def load_descriptor(host: HostThread, path: Path, mode: int | None) -> CpuBinary:
    require(mode in (ON_DEVICE, UPLOADED), f"{path.name} needs the load option cpuKernelMode, 0 or 1; it is {mode}")
    entries = _read_descriptor(path)
    uploaded = (
        _device_code(f"{path.stem}.so", read_file(path.with_suffix(".so"), RtCode.FILE_OPEN))
        if mode == UPLOADED
        else None
    )
    operators, libraries = {}, {"": NO_LIBRARY}
    for name, info in entries.items():
        kernel_type = _KERNEL_TYPES[info["opKernelLib"]]
        file = FRAMEWORK_LIBRARY if kernel_type is KernelType.FWK else info["kernelSo"]
        if file not in libraries:
            libraries[file] = LibraryFile(file, _find_library(path.parent, file) if uploaded is None else uploaded)
        is_user_defined = info["userDefined"] == "True" and kernel_type is KernelType.AICPU
        if is_user_defined or (uploaded is not None and file):
            kernel_type = _AS_CUSTOM.get(kernel_type, kernel_type)
        operators[name] = KernelSymbol(kernel_type, libraries[file], info["functionName"])
    return CpuBinary(host, operators)


def _read_descriptor(path: Path) -> dict[str, dict[str, str]]:
    document = read_json_object(path, RtCode.FILE_OPEN, AclCode.PARSE_FILE)
    entries = {}
    for name, entry in document.items():
        if not isinstance(entry, dict) or "opInfo" not in entry:
            continue
        where = f"{path}: {name}: opInfo"
        require(isinstance(entry["opInfo"], dict), f"{where} must be an object", AclCode.PARSE_FILE)
        info = {"kernelSo": "", "userDefined": "False", **entry["opInfo"]}
        for key in ("functionName", "opKernelLib", "kernelSo", "userDefined"):
            is_text = isinstance(info.get(key), str) and info[key].isprintable()
            require(is_text, f"{where} needs the string {key}, in printable characters", AclCode.PARSE_FILE)
        kinds = ", ".join(_KERNEL_TYPES)
        require(
            info["opKernelLib"] in _KERNEL_TYPES, f"{where}: opKernelLib must be one of {kinds}", AclCode.PARSE_FILE
        )
        entries[name] = info
    return entries


def _find_library(folder: Path, name: str) -> bytes | None:
    """A library that a device would have got with its package: as a file, or in an archive."""
    if "/" in name:
        return None
    for place in (folder / relative for relative in _LIBRARY_FOLDERS):
        with suppress(OSError):
            return _device_code(name, (place / name).read_bytes())
        for archive_path in sorted(place.glob("*.tar.gz")):
            with suppress(OSError, tarfile.TarError, EOFError), tarfile.open(archive_path) as archive:
                member = next((each for each in archive if each.isfile() and Path(each.name).name == name), None)
                if member is not None and (file := archive.extractfile(member)) is not None:
                    return _device_code(name, file.read())
    return None


def _device_code(name: str, content: bytes) -> bytes:
    advice = "it is host code that launches AI CPU kernels; build the device's library with bisheng --aicpu-library"
    require(aicpu_image.MAGIC not in content, f"{name} is no AI CPU library: {advice}", AclCode.INVALID_FILE)
    return content
