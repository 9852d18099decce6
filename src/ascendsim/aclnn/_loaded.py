"""Operators from a built package's library, called from Python."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ascendsim.aclnn._python_calls import AclnnError, Executor, _call, _element_type, _sendable
from ascendsim.executor.coverage.folder import current_folder
from ascendsim.host.ops.api.loaded import HostArray
from ascendsim.host.ops.coverage import TILING_OFFSET, watch_tiling
from ascendsim.host.ops.headers import Status
from ascendsim.host.ops.objects import FORMAT_ND, Layout
from ascendsim.remote import session
from ascendsim.remote.embedded import EmbeddedSession
from ascendsim.runtime.host_memory import function_number

_Serve = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64)


class TensorSpec(NamedTuple):
    """A tensor's shape and type, without memory."""

    shape: tuple[int, ...]
    dtype: DTypeLike | int
    format: int = FORMAT_ND


class LoadedOperator:
    """What `load` gives. `inputs`, `outputs` and `attributes` are the names in its OpDef.

    Tiling or InferShape reads the values of `value_inputs`. Pass those as NumPy arrays.
    """

    def __init__(self, definition: int) -> None:
        serve = _Serve(ctypes.c_uint64.from_address(definition + 8).value)
        self.place = (definition, function_number(serve))
        if coverage := current_folder():
            tiling = ctypes.c_uint64.from_address(definition + TILING_OFFSET).value
            watch_tiling(coverage, os.getpid(), tiling, lambda function, *words: _Serve(function)(*words, 0))
        self.inputs, self.outputs, self.attributes, self.value_inputs = _call("aclnn.load", self.place)

    def infer(
        self,
        inputs: Sequence[object],
        attributes: Mapping[str, Any] | None = None,
        counts: Mapping[str, int] | None = None,
    ) -> list[TensorSpec | list[TensorSpec] | None]:
        """Runs InferShape and InferDataType. `counts` has the length of each output list, or 0 to leave one out."""
        found = _call("aclnn.infer", self.place, _operands(inputs), dict(attributes or {}), dict(counts or {}))
        return [
            [TensorSpec(*member) for member in each] if isinstance(each, list) else each and TensorSpec(*each)
            for each in found
        ]

    def plan(
        self,
        inputs: Sequence[object],
        outputs: Sequence[object],
        attributes: Mapping[str, Any] | None = None,
        origin_formats: Mapping[str, int] | None = None,
    ) -> Executor:
        """Runs the tiling, as phase 1 does. There is an item for each declared input and output.

        `origin_formats` names the tensors whose original format is not their storage format.
        """
        tensors, settings = (
            (_operands(inputs), _operands(outputs)),
            (dict(attributes or {}), dict(origin_formats or {})),
        )
        return Executor(*_call("aclnn.launch", self.place, *tensors, *settings))


def load(library: str | os.PathLike[str], name: str) -> LoadedOperator:
    """The operator `name`, as OP_ADD has it, of a package's aclnn library. Call it before any call to the machine."""
    if isinstance(session.existing(), EmbeddedSession):
        raise RuntimeError("aclnn.load must come before the first call to the machine, and outside ascendsim.Machine")
    try:
        function = ctypes.CDLL(os.fspath(library), os.RTLD_LAZY)[f"ascendsim_operator_{name}"]
    except OSError as error:
        raise AclnnError(Status.INNER_OPP_KERNEL_PKG_NOT_FOUND, str(error)) from None
    except AttributeError:
        raise AclnnError(Status.INNER_OP_FILE_INVALID, f"{library} has no operator {name}") from None
    function.restype = ctypes.c_uint64
    return LoadedOperator(function())


def _operands(values: Sequence[object]) -> list[object]:
    return [_operand(value) for value in values]


def _operand(value: object) -> object:
    if isinstance(value, TensorSpec):
        return HostArray(Layout.dense(_element_type(value.dtype), value.shape)._replace(format=value.format), b"")
    if isinstance(value, np.ndarray | np.generic):
        return HostArray(Layout.dense(_element_type(value.dtype), value.shape), value.tobytes())
    return _operands(value) if isinstance(value, list | tuple) else _sendable(value)
