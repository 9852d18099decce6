"""Operators that a Python program defines. Their functions run in the machine, during phase 1."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ascendsim import aicpu
from ascendsim.host.acl.aicpu import launch_python
from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.kernels import Operand, add_kernel, members
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.operators import Definition, Parameter, Role
from ascendsim.host.ops.plans import Bases, View
from ascendsim.isa.dtypes import from_numpy
from ascendsim.machine.extents import Extent
from ascendsim.machine.launch import MOST_BLOCKS, Launch
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.kernels import submit_kernel
from ascendsim.runtime.streams import Stream


@dataclass(frozen=True)
class Tiling:
    """What a tiling function decides. The kernel gets `data` as keywords, and `workspace` too if it has bytes."""

    blocks: int = 1
    data: Mapping[str, Any] = field(default_factory=dict)
    workspace: int = 0


class Operator:
    """An operator that is one kernel: an `asc.jit` or `aicpu.kernel` function of its inputs and outputs.

    `inputs` and `outputs` are names: `x[]` is a list, `x?` is optional, and a name in both is updated in place.
    `infer_shape(*inputs, **attributes)` gives the output's shape, or a list with one for each output tensor.
    `tiling(*inputs, *outputs, **attributes)` gives a Tiling. Both see tensors with `shape`, `dtype` and `size`.
    `dtypes` lists what it takes: each entry one type for all tensors, or a tuple with one for each name.
    """

    def __init__(
        self,
        name: str,
        kernel: Any,
        *,
        inputs: str,
        outputs: str,
        infer_shape: Callable[..., Any],
        tiling: Callable[..., Tiling],
        attributes: str = "",
        dtypes: Iterable[DTypeLike | tuple[DTypeLike, ...]] = (),
    ) -> None:
        if not hasattr(kernel, "_function"):
            raise TypeError(f"the kernel of {name} is neither an asc.jit nor an aicpu.kernel function")
        parameters = _parameters(inputs, attributes, outputs)
        count = sum(parameter.role is not Role.ATTRIBUTE for parameter in parameters)
        rows = [tuple(np.dtype(each) for each in (row if isinstance(row, tuple) else [row] * count)) for row in dtypes]
        if any(len(row) != count for row in rows):
            raise ValueError(f"each tuple of dtypes needs {count} types, one for each tensor parameter")
        planner = _KernelPlanner(name, parameters, kernel, infer_shape, tiling, rows)
        self.name, self._definition = name, Definition(name, parameters, planner, os.urandom(8), is_individual=True)


class CompositeOperator:
    """An operator that is a sequence of L0 operators: `build(l0, *inputs, *attributes, *outputs)` lists them."""

    def __init__(
        self, name: str, build: Callable[..., object], *, inputs: str, outputs: str, attributes: str = ""
    ) -> None:
        def guarded(host: HostThread, *arguments: object) -> None:
            _guarded(Status.INNER, "its definition", lambda: build(*arguments))

        self.name = name
        self._definition = Definition(name, _parameters(inputs, attributes, outputs), guarded, os.urandom(8))


def _parameters(inputs: str, attributes: str, outputs: str) -> tuple[Parameter, ...]:
    found: dict[str, Parameter] = {}
    for role, words in ((Role.INPUT, inputs), (Role.ATTRIBUTE, attributes), (Role.OUTPUT, outputs)):
        for word in words.replace(",", " ").split():
            if not (match := re.fullmatch(r"(\w+)(\[\])?(\?)?", word)):
                raise ValueError(f"{word!r} is not a parameter: write NAME, NAME[] or NAME?")
            if (known := found.get(match[1])) and (known.role, role) != (Role.INPUT, Role.OUTPUT):
                raise ValueError(f"there are two parameters named {match[1]}")
            fresh = Parameter(match[1], role, bool(match[2]), bool(match[3]))
            found[match[1]] = known._replace(role=Role.IN_PLACE) if known else fresh
    return tuple(found.values())


def _guarded(code: int, what: str, action: Callable[[], Any]) -> Any:
    try:
        return action()
    except CallError:
        raise
    except Exception as error:
        raise CallError(code, f"{what} raised {type(error).__name__}: {error}") from error


@dataclass
class _KernelPlanner:
    name: str
    parameters: tuple[Parameter, ...]
    kernel: Any
    infer_shape: Callable[..., Any]
    tiling: Callable[..., Tiling]
    dtypes: list[tuple[np.dtype[Any], ...]]

    def __call__(self, host: HostThread, l0: L0, *arguments: Any) -> None:
        named = list(zip(self.parameters, arguments, strict=True))
        attributes = {parameter.name: value for parameter, value in named if parameter.role is Role.ATTRIBUTE}
        tensors = [(parameter, value) for parameter, value in named if parameter.role is not Role.ATTRIBUTE]
        operands = [value for _, value in tensors]
        self._check_types(operands)
        self._check_shapes(tensors, attributes)
        tiling = _guarded(Status.INNER_TILING_ERROR, "tiling", lambda: self.tiling(*operands, **attributes))
        is_valid = isinstance(tiling, Tiling) and 1 <= tiling.blocks <= MOST_BLOCKS and tiling.workspace >= 0
        require(is_valid, f"tiling gave {tiling}, not a Tiling of 1 to {MOST_BLOCKS} blocks", Status.INNER_TILING_ERROR)
        signature = inspect.signature(self.kernel._function)
        keywords = {**tiling.data, **({"workspace": None} if tiling.workspace else {})}
        _guarded(Status.INNER_FIND_KERNEL_ERROR, "calling the kernel", lambda: signature.bind(*operands, **keywords))
        add_kernel(l0, self.name, tensors, tiling.workspace, _PythonLauncher(self.kernel, signature, tiling))

    def _check_types(self, operands: Sequence[Operand]) -> None:
        def fits(row: Sequence[np.dtype[Any]]) -> bool:
            return all(view.dtype == dtype for each, dtype in zip(operands, row, strict=True) for view in members(each))

        listed = " or ".join(f"({', '.join(map(str, row))})" for row in self.dtypes)
        require(not self.dtypes or any(map(fits, self.dtypes)), f"{self.name} takes {listed}, not {list(operands)}")

    def _check_shapes(self, tensors: Sequence[tuple[Parameter, Operand]], attributes: dict[str, Any]) -> None:
        inputs = [value for parameter, value in tensors if parameter.role is not Role.OUTPUT]
        outputs = [view for parameter, value in tensors if parameter.role is not Role.INPUT for view in members(value)]

        def infer() -> list[list[int]]:
            shapes = self.infer_shape(*inputs, **attributes)
            return [list(shape) for shape in (shapes if isinstance(shapes, list) else [shapes])]

        wanted = _guarded(Status.INNER_INFERSHAPE_ERROR, "infer_shape", infer)
        given = [list(view.shape) for view in outputs]
        require(wanted == given, f"the outputs have shapes {given}, not {wanted}")


class _PythonLauncher:
    def __init__(self, kernel: Any, signature: inspect.Signature, tiling: Tiling) -> None:
        self._kernel, self._signature, self._tiling = kernel, signature, tiling
        self._on_cores = None if isinstance(kernel, aicpu.Kernel) else kernel._kernel(kernel._options)

    def __call__(
        self,
        host: HostThread,
        stream: Stream,
        bases: Bases,
        operands: Sequence[Operand],
        workspace: int,
        extents: tuple[Extent, ...],
    ) -> None:
        def argument(operand: Operand) -> object:
            if isinstance(operand, View):
                return self._pointer(operand._address(bases), operand.dtype, operand.size)
            return None if operand is None else [argument(view) for view in operand]

        tiling, arguments, keywords = self._tiling, list(map(argument, operands)), dict(self._tiling.data)
        if workspace:
            keywords["workspace"] = self._pointer(workspace, np.dtype(np.uint8), tiling.workspace)
        if self._on_cores is None:
            name, packed = self._kernel._function.__name__, aicpu._packed(arguments, keywords)
            launch_python(host, self._kernel._library, name, tiling.blocks, stream.handle, packed, False)
        else:
            named = dict(zip(self._signature.parameters, arguments, strict=False)) | keywords
            batch_mode = bool(self._kernel._options.get("batch_mode"))
            launch = Launch(self._on_cores, tiling.blocks, named, batch_mode=batch_mode, extents=extents)
            submit_kernel(host, stream, launch)

    def _pointer(self, address: int, dtype: np.dtype[Any], size: int) -> object:
        if self._on_cores is None:
            return aicpu.GlobalArray(address, dtype, size)
        from ascendsim.asc._tensors import GlobalAddress  # slow to import, and only Python kernels need it

        return GlobalAddress(address, from_numpy(dtype))
