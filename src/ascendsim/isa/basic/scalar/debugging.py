"""printf, DumpTensor, assert and Trap."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ascendsim.isa.basic.scalar.shapes import ShapeInfo
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.numbers.formats import decode
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer, Tensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.launch import Trap

_DUMPED_AS = {"BT": "BIAS", "FB": "FIXBUF"}
_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d*)?)(hh|h|ll|l|z|j|t|L)?([diuxXofFeEgGcsp%])")


def format_like_c(text: str, values: Sequence[Any]) -> str:
    remaining = list(values)

    def convert(found: re.Match[str]) -> str:
        flags, length, kind = found.groups()
        if kind == "%":
            return "%"
        if not remaining:
            raise InvalidArgument(f"printf has no argument for {found[0]} in {text!r}")
        value = remaining.pop(0)
        value = getattr(value, "address", value)
        if kind == "s" or isinstance(value, str):
            return f"%{flags}s" % (value,)
        if kind in "fFeEgG":
            return f"%{flags}{kind}" % float(value)
        whole = int(value) if value - value == 0 else 0
        if kind in "uxXop" and whole < 0:
            whole &= (1 << (64 if length in ("l", "ll", "z") or whole < -(1 << 31) else 32)) - 1
        return f"{whole:#x}" if kind == "p" else f"%{flags}{kind}" % (whole & 0xFF if kind == "c" else whole)

    return _CONVERSION.sub(convert, text)


@scalar_call("template <typename... Args> void printf(const char* desc, Args... params)", python="printf")
@scalar_call("template <typename... Args> void PRINTF(const char* desc, Args... params)")
def printf(core: Core, desc: str, params: Sequence[Any]) -> None:
    core.task.queue.output(format_like_c(desc, params))


@scalar_call("void Trap()", python="trap")
@scalar_call("void trap()", namespace="")
def trap(core: Core) -> None:
    raise Trap("the kernel trapped")


@scalar_call(
    'template <typename... Args> void AssertionFailed(const char* condition, const char* desc = "", Args... params)',
    namespace="ascendsim",
)
def assertion_failed(core: Core, condition: str, desc: str, params: Sequence[Any]) -> None:
    raise Trap(f"assertion `{condition}` failed. {format_like_c(desc, params)}".strip())


def dump(core: Core, tensor: Tensor, desc: int, count: int, shape: Sequence[int] = ()) -> None:
    # It waits for the pipes but orders nothing, and takes no part in the checks: looking must not hide a bug.
    if isinstance(tensor, LocalTensor) and not core.has(tensor.kind):
        return
    core.settle()
    core.observer.dump(core)
    region = tensor.elements(core, count, align=1)
    region.space.prepare(region.start, region.end)
    values = decode(region.load(tensor.dtype.numpy), tensor.dtype)[:count]
    texts = [f"{value:f}" if tensor.dtype.is_float() else str(int(value)) for value in values.tolist()]
    address, place = (region.start, region.space.name) if region.space.on_chip else (region.address, "GM")
    place = _DUMPED_AS.get(place, place)
    head = f"DumpTensor: desc={desc}, addr={address:#x}, data_type={tensor.dtype}, position={place}, dump_size={count}"
    if shape:
        texts = (texts + ["-"] * prod(shape))[: prod(shape)]
    core.task.queue.output(f"{head}\n{_nested(np.array(texts, object).reshape(shape or [len(texts)]))}\n")


def _nested(texts: Any) -> str:
    if texts.ndim == 1:
        return f"[{', '.join(texts)}]"
    return "[" + ",\n".join(map(_nested, texts)) + "]"


@scalar_call(
    "template <typename T> void DumpRegister(T* input, uint32_t bytes, uint32_t desc, uint32_t count)",
    namespace="ascendsim",
)
def dump_register(core: Core, input: Pointer, bytes: int, desc: int, count: int) -> None:
    dtype = input.dtype
    values = np.frombuffer(ctypes.string_at(input.address, bytes), dtype.numpy)[:count].tolist()
    texts = (f"{value:f}" if dtype.is_float() else str(int(value)) for value in values)
    head = f"DumpTensor: desc={desc}, addr=0x0, data_type={dtype}, position=REG, dump_size={len(values)}"
    core.task.queue.output(f"{head}\n[{', '.join(texts)}]\n")


def _peek(core: Core, tensor: Tensor, count: int) -> Any:
    core.settle()
    return tensor.elements(core, count, align=1).load(tensor.dtype.numpy)


@scalar_call(
    "template <typename T> void PrintTensor(const AscendC::LocalTensor<T>& tensor, uint32_t count)",
    namespace="ascendsim",
)
def print_tensor(core: Core, tensor: LocalTensor, count: int) -> None:
    """LocalTensor::Print, which shows one block of 32 bytes on each line."""
    if core.has(tensor.kind):
        stored = _peek(core, tensor, count)
        values, step = decode(stored, tensor.dtype)[:count].tolist(), 32 // stored.itemsize
        texts = [f"{value:g}" if tensor.dtype.is_float() else str(int(value)) for value in values]
        core.task.queue.output("".join(f"{at:04}: {' '.join(texts[at : at + step])}\n" for at in range(0, count, step)))


@scalar_call(
    """template <typename T> int32_t WriteTensor(const AscendC::LocalTensor<T>& tensor, uint32_t count,
    uint64_t process, const char* name)""",
    namespace="ascendsim",
)
def write_tensor(core: Core, tensor: LocalTensor, count: int, process: int, name: str) -> int:
    """LocalTensor::ToFile, which writes into the folder of the host's process."""
    if core.has(tensor.kind):
        try:
            Path(f"/proc/{process}/cwd", name).write_bytes(_peek(core, tensor, count).tobytes())
        except OSError:
            return -1
    return 0


def dump_at(core: Core, input: Pointer, desc: int, dump_size: int) -> None:
    dump(core, input.tensor(core), desc, dump_size)


for _name in ("asc_dump", "asc_dump_gm", "asc_dump_ubuf", "asc_dump_l1buf", "asc_dump_cbuf"):
    scalar_call(f"template <typename T> void {_name}(T* input, uint32_t desc, uint32_t dumpSize)", namespace="")(
        dump_at
    )

for _kind in ("Local", "Global"):
    _tensor = f"const {_kind}Tensor<T>& tensor"
    _dump = f"template <typename T> void DumpTensor({_tensor}, uint32_t desc, uint32_t dumpSize"

    @scalar_call(f"{_dump})", python="dump_tensor")
    def dump_tensor(core: Core, tensor: Tensor, desc: int, dump_size: int) -> None:
        dump(core, tensor, desc, dump_size)

    @scalar_call(
        f"{_dump}, const ShapeInfo& shapeInfo)",
        python="dump_tensor",
    )
    def dump_shaped_tensor(core: Core, tensor: Tensor, desc: int, dump_size: int, shape_info: ShapeInfo) -> None:
        dump(core, tensor, desc, dump_size, [shape_info.shape[axis] for axis in range(shape_info.shape_dim)])

    @scalar_call(
        f"template <typename T> void DumpAccChkPoint({_tensor}, uint32_t index, uint32_t countOff, uint32_t dumpSize)",
        python="dump_acc_chk_point",
    )
    def dump_from(core: Core, tensor: LocalTensor | GlobalTensor, index: int, count_off: int, dump_size: int) -> None:
        dump(core, tensor.shifted(count_off), index, dump_size)
