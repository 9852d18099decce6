"""`@asc.jit`, and launching."""

from __future__ import annotations

import copy
import functools
import inspect
import operator
from collections.abc import Callable
from enum import IntEnum
from types import CodeType
from typing import Any

import numpy as np

from ascendsim.asc import _host
from ascendsim.asc._host import KernelError as KernelError
from ascendsim.asc._loops import loop_over_blocks
from ascendsim.asc._operations import overloads_of
from ascendsim.asc._program import PythonProgram
from ascendsim.asc._structs import Struct
from ascendsim.asc._tensors import GlobalAddress
from ascendsim.isa.dtypes import from_numpy
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.launch import CoreKernel, Launch
from ascendsim.support.arrays import without_torch


class KernelType(IntEnum):
    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


_CORES = dict(zip(KernelType, [(0, 1), (1, 0), (0, 1), (1, 0), (0, 1), (1, 0), (1, 1), (1, 2)], strict=True))
_EFFECTIVE = {"kernel_type", "auto_sync", "matmul_cube_only", "batch_mode", "insert_sync"}
# These steer pyasc's compiler, and nothing is compiled here.
_HINTS = {"debug", "opt_level", "auto_sync_log", "verify_sync", "always_compile", "bisheng_options", "strip_loc"}
_HINTS |= {"run_passes", "print_ir_before_all", "capture_exceptions", "ir_multithreading"}
_OPTIONS = _EFFECTIVE | _HINTS
_BOTH_KINDS = {"Matmul", "register_matmul", "ascend_is_aic"}


class JitFunction:
    """Call it from a kernel. Launch it as `kernel[blocks](...)` or `kernel[blocks, stream](...)`."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._signature = inspect.signature(function)
        clashes = set(self._signature.parameters) & (_OPTIONS | {"core_num", "stream"})
        if clashes:
            raise RuntimeError(f"{function.__name__} has a parameter named like an option: {', '.join(clashes)}")
        loop_over_blocks(function)
        functools.update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else functools.partial(self._function, instance)

    def __getitem__(self, place: Any) -> Callable[..., None]:
        return functools.partial(self._launch, place, True)

    @property
    def queue(self) -> _Queued:
        """`kernel.queue[blocks, stream](...)` launches without waiting. Its arrays must be on the device."""
        return _Queued(self)

    def _launch(self, place: Any, wait: bool, /, *args: Any, **kwargs: Any) -> None:
        blocks, stream = (place[0], place[1] if place[1:] else None) if isinstance(place, tuple) else (place, None)
        if operator.index(blocks) < 1:
            raise ValueError(f"the core count must be at least 1, not {blocks}")
        self._submit(int(blocks), stream, wait, args, kwargs)

    def _submit(self, blocks: int, stream: Any, wait: bool, args: Any, kwargs: dict[str, Any], **shape: Any) -> None:
        """`shape` has further fields of the Launch."""
        stream = 0 if stream is None else operator.index(stream)
        options = self._options | {name: kwargs.pop(name) for name in _OPTIONS & kwargs.keys()}
        if options.get("insert_sync"):
            raise NotImplementedError("the option insert_sync is not supported: order the pipes with flags or queues")
        lent = _host.LentArrays(_host.current_device())
        try:
            arguments = {
                name: _argument(self._signature.parameters[name], value, lent if wait else None)
                for name, value in self._signature.bind(*args, **kwargs).arguments.items()
            }
            launch = Launch(
                self._kernel(options), blocks, arguments, batch_mode=bool(options.get("batch_mode")), **shape
            )
            _host.call("launch", launch, stream)
            if wait:
                _host.call("aclrtSynchronizeStream", stream)
                lent.copy_back()
        finally:
            lent.free()

    def _kernel(self, options: dict[str, Any]) -> CoreKernel:
        chosen = options.get("kernel_type")
        if chosen is None:
            chosen = KernelType.MIX_AIC_1_0 if options.get("matmul_cube_only") else self._inferred_type
        cubes, vectors = _CORES[KernelType(getattr(chosen, "value", chosen))]
        program = functools.partial(PythonProgram, self._function)
        mixed = chosen not in (KernelType.AIV_ONLY, KernelType.AIC_ONLY)
        return CoreKernel(self._function.__name__, program, cubes, vectors, mixed, bool(options.get("auto_sync", True)))

    @functools.cached_property
    def _inferred_type(self) -> KernelType:
        """From the operations that the kernel and its helpers name, as pyasc goes by those that it compiles."""
        names = names_in(self._function, set())
        # A name such as data_copy has forms for both kinds of core, and so says nothing.
        forms = [{each.on for each in overloads} for name, overloads in overloads_of("basic").items() if name in names]
        cube, vector = {CoreKind.CUBE} in forms, {CoreKind.VECTOR} in forms
        if names & _BOTH_KINDS or (cube and vector):
            return KernelType.MIX_AIC_1_2
        return KernelType.MIX_AIC_1_0 if cube else KernelType.MIX_AIV_1_0


class _Queued:
    def __init__(self, kernel: JitFunction) -> None:
        self._kernel = kernel

    def __getitem__(self, place: Any) -> Callable[..., None]:
        return functools.partial(self._kernel._launch, place, False)


def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Mark a kernel, or a function that kernels call."""
    if unknown := options.keys() - _OPTIONS:
        raise RuntimeError(f"asc.jit has no option {', '.join(sorted(unknown))}")
    return functools.partial(jit, **options) if function is None else JitFunction(function, options)


def _argument(parameter: inspect.Parameter, value: Any, lent: _host.LentArrays | None) -> Any:
    if isinstance(value, int | GlobalAddress) or "ConstExpr" in str(parameter.annotation):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, float):
        return float(np.float32(value))
    if isinstance(value, Struct):
        return copy.deepcopy(value)
    if getattr(value, "is_npu", False):  # a PyTorch tensor that is on the device already
        return GlobalAddress(value.data_ptr(), from_numpy(without_torch(value.new_empty(0, device="cpu")).dtype))
    if (array := _host.as_host_array(value)) is not None:
        if lent is None:
            raise TypeError(f"{parameter.name} is a host array, and a queued launch does not wait to copy it back")
        return lent.lend(array)
    if hasattr(value, "address") and hasattr(value, "dtype"):
        return GlobalAddress(value.address, from_numpy(value.dtype))
    raise TypeError(f"a kernel cannot take a {type(value).__name__} as {parameter.name}, unless as an asc.ConstExpr")


def names_in(function: Any, visited: set[object]) -> set[str]:
    function = getattr(function, "__wrapped__", function)
    if function in visited:
        return set()
    visited.add(function)
    names, codes = set(), [function.__code__]
    while codes:
        code = codes.pop()
        names.update(code.co_names)
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    reachable = [function.__globals__.get(name) for name in names]
    reachable += inspect.getclosurevars(function).nonlocals.values()
    for other in reachable:
        for member in vars(other).values() if isinstance(other, type) else [other]:
            if isinstance(member, JitFunction) or (
                inspect.isfunction(member) and member.__module__ == function.__module__
            ):
                names = names | names_in(member, visited)
    return names
