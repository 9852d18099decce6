"""pyasc's Matmul. Its methods are those of the object in isa/matmul, called at the kernel's line."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from inspect import Parameter, Signature
from typing import Any

from ascendsim.asc._operations import plain, running_core
from ascendsim.asc._program import KernelEnded
from ascendsim.asc._structs import Field, Struct
from ascendsim.asc._tensors import GlobalAddress, GlobalTensor
from ascendsim.isa import tensors
from ascendsim.isa.dtypes import DataType, int32
from ascendsim.isa.matmul.config import CubeFormat, LayoutMode, MatmulConfig, MatmulOperand, MatmulPolicy, MatmulSetup
from ascendsim.isa.matmul.matmul import Matmul as MatmulObject
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tiling import cube
from ascendsim.machine.chips import CoreKind

__all__ = ["Matmul", "MatmulApiStaticTiling", "MatmulPolicy", "MatmulType", "TCubeTiling", "register_matmul"]

_HINTS = ("matrix_stride_c", "wait_iterate_batch")  # one is reserved, and the other only announces a later wait
_FIELDS = [field.name for field in fields(cube.TCubeTiling)]
TCubeTiling: Any = type("TCubeTiling", (Struct,), {"__module__": __name__, **{name: Field(int32) for name in _FIELDS}})


@dataclass
class MatmulType:
    position: TPosition
    format: CubeFormat
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False
    scale_format: CubeFormat | None = None  # of its MX scales, if that is not its own

    def _operand(self) -> MatmulOperand:
        described = self.position, self.format, self.dtype.code, bool(self.is_trans), self.layout, self.ib_share
        return MatmulOperand(*described, self.format if self.scale_format is None else self.scale_format)


@dataclass
class MatmulApiStaticTiling:
    """A configuration, and the fields of the tiling that it fixes."""

    cfg: MatmulConfig
    fixed: dict[str, int]

    def __getattr__(self, name: str) -> int:
        if name not in _FIELDS:
            raise AttributeError(name)
        return self.fixed.get(name, -1)


def _forwarded(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Matmul, *args: Any, **kwargs: Any) -> Any:
        running_core()
        return method(self._object, *plain(args), **{name: plain(value) for name, value in kwargs.items()})

    return call


class Matmul:
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: MatmulPolicy = MatmulPolicy.MatmulPolicy,
    ) -> None:
        """The type of the bias is taken from its tensor."""
        core, static = running_core(), matmul_config or MatmulConfig()
        self._static = static if isinstance(static, MatmulApiStaticTiling) else MatmulApiStaticTiling(static, {})
        cube_only = core.kind is CoreKind.CUBE and not core.block.vectors
        operands = a._operand(), b._operand(), c._operand()
        self._object = MatmulObject(
            core, MatmulSetup(*operands, self._static.cfg, MatmulPolicy(matmul_policy), cube_only)
        )

    set_org_shape = _forwarded(MatmulObject.set_org_shape)
    set_single_shape = _forwarded(MatmulObject.set_single_shape)
    set_tail = _forwarded(MatmulObject.set_tail)
    set_tensor_a = _forwarded(MatmulObject.set_tensor_a)
    set_tensor_b = _forwarded(MatmulObject.set_tensor_b)
    set_tensor_scale_a = _forwarded(MatmulObject.set_tensor_scale_a)
    set_tensor_scale_b = _forwarded(MatmulObject.set_tensor_scale_b)
    set_bias = _forwarded(MatmulObject.set_bias)
    disable_bias = _forwarded(MatmulObject.disable_bias)
    set_quant_scalar = _forwarded(MatmulObject.set_quant_scalar)
    set_quant_vector = _forwarded(MatmulObject.set_quant_vector)
    set_sparse_index = _forwarded(MatmulObject.set_sparse_index)
    set_hf32 = _forwarded(MatmulObject.set_hf32)
    set_local_workspace = _forwarded(MatmulObject.set_local_workspace)
    set_batch_num = _forwarded(MatmulObject.set_batch_num)
    iterate_all = _forwarded(MatmulObject.iterate_all)
    wait_iterate_all = wait_iterate_batch = wait_get_tensor_c = _forwarded(MatmulObject.wait)
    end = _forwarded(MatmulObject.end)

    def init(self, tiling: Any) -> None:
        given = {name: getattr(tiling, name) for name in _FIELDS} if tiling is not None else {}
        self._object.init(cube.TCubeTiling(**given | self._static.fixed))

    def set_workspace(self, addr: tensors.GlobalTensor | GlobalAddress, size: int | None = None) -> None:
        """A write past the workspace's allocation is reported whatever `size` says."""
        self._object.set_workspace(tensors.GlobalTensor.at(addr.dtype, addr.address))

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: tensors.Tensor | None = None
    ) -> _Blocks:
        """Loop over it with `for` or, as in pyasc, `with`. Or ask `.step()` for one block."""
        return _Blocks(functools.partial(self._object.iterate, en_partial_sum, sync, local_c_matrix))

    def get_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor | None:
        running_core()
        if isinstance(args[0] if args else kwargs.get("tensor"), tensors.Tensor):
            self._object.get_tensor_c(*args, **kwargs)
            return None
        given = _by_name("get_tensor_c", ("en_atomic", "en_sequential_write", "sync"), args, kwargs)
        given.pop("sync", None)  # this form is always asynchronous
        return _as_python(self._object.get_cached_tensor_c(**given))

    def async_get_tensor_c(self, c: tensors.LocalTensor) -> None:
        running_core()
        self._object.get_tensor_c(c, sync=False)

    def iterate_batch(self, tensor: tensors.Tensor, *args: Any, **kwargs: Any) -> None:
        """After the tensor, a mixed kernel gives the two batch counts, and a cube-only one the two flags."""
        running_core()
        counts_first = "batch_a" in kwargs or (args and type(args[0]) is not bool)
        first = ("batch_a", "batch_b") if counts_first else ("en_partial_sum", "en_atomic")
        names: tuple[str, ...] = (
            *first,
            "en_sequential_write",
            "matrix_stride_a",
            "matrix_stride_b",
            "matrix_stride_c",
        )
        names += ("en_partial_sum", "en_atomic", "sync", "wait_iterate_batch") if counts_first else ("sync",)
        given: dict[str, Any] = {"batch_a": 0, "batch_b": 0} | _by_name("iterate_batch", names, args, kwargs)
        self._object.iterate_batch(tensor, **given)

    def iterate_n_batch(self, *args: Any, **kwargs: Any) -> None:
        running_core()
        names = "batch_loop batch_a batch_b en_sequential_write matrix_stride_a matrix_stride_b matrix_stride_c sync"
        self._object.iterate_n_batch(
            **_by_name("iterate_n_batch", (*names.split(), "wait_iterate_batch"), args, kwargs)
        )

    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor:
        running_core()
        has_tensor = isinstance(args[0] if args else kwargs.get("tensor"), tensors.Tensor)
        names = ("tensor", "batch_a", "batch_b", "en_sequential_write", "sync")[not has_tensor :]
        given = _by_name("get_batch_tensor_c", names, args, kwargs)
        for ignored in names[-2:]:  # one is reserved, and the other has only one allowed value
            given.pop(ignored, None)
        return _as_python(self._object.get_batch_tensor_c(**given))


class _Blocks:
    def __init__(self, advance: Callable[[], bool]) -> None:
        self._advance = advance

    def step(self) -> bool:
        running_core()
        return self._advance()

    def __iter__(self) -> Iterator[int]:
        count = 0
        while running_core() and self._advance():
            yield count
            count += 1

    def __enter__(self) -> int:
        raise RuntimeError(
            "`with matmul.iterate()` loops only in an @asc.jit function whose source can be read: use `for`"
        )

    def __exit__(self, *error: object) -> None:
        """Never reached."""


def register_matmul(pipe: object, workspace: object, matmul: Matmul, tiling: Any = None, *others: Any) -> None:
    """`others` are further objects, each followed by its tiling. Messages need no pipe and no workspace here.

    The cube core of a mixed kernel serves the vector cores from now on, and runs no more of the kernel.
    """
    running_core()
    for each, its_tiling in zip((matmul, *others[::2]), (tiling, *others[1::2]), strict=True):
        if its_tiling is not None or each._static.fixed:
            each.init(its_tiling)
    if matmul._object.is_server:
        raise KernelEnded


def _by_name(method: str, names: Sequence[str], args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a call, without the hints. Those that fit none of `names` are refused."""
    signature = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])
    try:
        given = signature.bind_partial(*args, **kwargs).arguments
    except TypeError as error:
        raise TypeError(f"{method}(): {error}") from None
    return {name: plain(value) for name, value in given.items() if name not in _HINTS}


def _as_python(tensor: tensors.GlobalTensor) -> GlobalTensor:
    return GlobalTensor.at(tensor.dtype, tensor.address)
