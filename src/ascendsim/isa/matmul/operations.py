"""The calls through which the C++ template reaches its Matmul object, which it names by its own address."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ascendsim.isa.declare import scalar_call
from ascendsim.isa.matmul.callbacks import Request, requests
from ascendsim.isa.matmul.config import MatmulSetup
from ascendsim.isa.matmul.matmul import Matmul
from ascendsim.isa.tensors import GlobalTensor, LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.support.signatures import parse_signature

_OURS: dict[str, Any] = {"namespace": "ascendsim", "group": "matmul"}
_GLOBAL, _LOCAL = "const AscendC::GlobalTensor<T>&", "const AscendC::LocalTensor<T>&"
_BATCHES = "uint32_t batchA, uint32_t batchB, bool enSequentialWrite, uint32_t matrixStrideA, uint32_t matrixStrideB"

# Each method with its parameters in C++. TENSOR stands for either kind.
_METHODS: tuple[tuple[Callable[..., Any], str, str], ...] = (
    (Matmul.init, "void Init", "const AscendC::tiling::TCubeTiling& tiling"),
    (Matmul.set_org_shape, "void SetOrgShape", "int orgM, int orgN, int orgKa, int orgKb, int orgKc"),
    (Matmul.set_single_shape, "void SetSingleShape", "int singleM, int singleN, int singleK"),
    (Matmul.set_tensor_a, "void SetTensorA", "TENSOR tensor, bool transpose"),
    (Matmul.set_tensor_b, "void SetTensorB", "TENSOR tensor, bool transpose"),
    (Matmul.set_tensor_a, "void SetScalarA", "T tensor"),
    (Matmul.set_tensor_b, "void SetScalarB", "T tensor"),
    (Matmul.set_tensor_scale_a, "void SetTensorScaleA", "TENSOR tensor, bool transpose"),
    (Matmul.set_tensor_scale_b, "void SetTensorScaleB", "TENSOR tensor, bool transpose"),
    (Matmul.set_bias, "void SetBias", "TENSOR tensor"),
    (Matmul.disable_bias, "void DisableBias", ""),
    (Matmul.set_quant_scalar, "void SetQuantScalar", "uint64_t quantScalar"),
    (Matmul.set_quant_vector, "void SetQuantVector", "TENSOR quantVector"),
    (Matmul.set_sparse_index, "void SetSparseIndex", f"{_GLOBAL} indexGlobal"),
    (Matmul.set_hf32, "void SetHF32", "bool enableHf32, int transMode"),
    (Matmul.set_workspace, "void SetWorkspace", f"{_GLOBAL} addr"),
    (Matmul.set_local_workspace, "void SetLocalWorkspace", f"{_LOCAL} tmpBuffer"),
    (Matmul.set_batch_num, "void SetBatchNum", "int batchA, int batchB"),
    (Matmul.iterate, "bool Iterate", "bool enPartialSum, bool sync"),
    (Matmul.iterate, "bool Iterate", f"bool enPartialSum, bool sync, {_LOCAL} localCMatrix"),
    (Matmul.get_tensor_c, "void GetTensorC", "TENSOR tensor, uint8_t enAtomic, bool enSequentialWrite, bool sync"),
    (
        Matmul.get_tensor_c,
        "void GetTensorC",
        f"{_GLOBAL} tensor, uint8_t enAtomic, bool enSequentialWrite, bool sync, {_LOCAL} optionalTensor",
    ),
    (
        Matmul.iterate_all,
        "void IterateAll",
        "TENSOR tensor, uint8_t enAtomic, bool sync, bool enSequentialWrite, bool fakeMsg",
    ),
    (
        Matmul.iterate_batch,
        "void IterateBatch",
        f"TENSOR tensor, {_BATCHES}, bool enPartialSum, uint8_t enAtomic, bool sync",
    ),
    (Matmul.iterate_n_batch, "void IterateNBatch", f"uint32_t batchLoop, {_BATCHES}, bool sync"),
    (Matmul.wait, "void Wait", ""),
    (Matmul.end, "void End", ""),
)


class _Objects(dict[int, Matmul]):
    def __init__(self, core: Core) -> None:
        super().__init__()
        self.requests: Iterator[Request] = iter(())

    def __missing__(self, handle: int) -> Matmul:
        raise InvalidArgument("this Matmul object was copied, or never constructed in this kernel")


@scalar_call("void MatmulCreate(uint64_t handle, const MatmulSetup& setup)", **_OURS)
def create(core: Core, handle: int, setup: MatmulSetup) -> None:
    core.state(_Objects)[handle] = Matmul(core, setup)


@scalar_call("bool MatmulIsServer(uint64_t handle)", **_OURS)
def is_server(core: Core, handle: int) -> bool:
    return core.state(_Objects)[handle].is_server


@scalar_call("uint64_t MatmulGetCachedTensorC(uint64_t handle, uint8_t enAtomic, bool enSequentialWrite)", **_OURS)
def get_cached_tensor_c(core: Core, handle: int, en_atomic: int, en_sequential_write: bool) -> int:
    return core.state(_Objects)[handle].get_cached_tensor_c(en_atomic, en_sequential_write).address


@scalar_call("uint64_t MatmulGetBatchTensorC(uint64_t handle, uint32_t batchA, uint32_t batchB)", **_OURS)
def get_cached_batch(core: Core, handle: int, batch_a: int, batch_b: int) -> int:
    cached: GlobalTensor = core.state(_Objects)[handle].get_batch_tensor_c(batch_a, batch_b)
    return cached.address


@scalar_call(
    f"template <typename T> void MatmulGetBatchTensorC(uint64_t handle, uint32_t batchA, uint32_t batchB, {_LOCAL} c)",
    **_OURS,
)
def get_batch(core: Core, handle: int, batch_a: int, batch_b: int, c: LocalTensor) -> None:
    core.state(_Objects)[handle].get_batch_tensor_c(batch_a, batch_b, c)


@scalar_call(
    f"template <typename T> void MatmulBeginCopies(uint64_t handle, {_GLOBAL} c, uint8_t atomic, bool a, bool b)",
    **_OURS,
)
def begin_copies(core: Core, handle: int, c: GlobalTensor, atomic: int, a: bool, b: bool) -> None:
    objects = core.state(_Objects)
    objects.requests = requests(objects[handle], c, atomic, (a, b))


@scalar_call("bool MatmulNextCopies(int& row, int& column, int& depth, int& m, int& n, int& k)", **_OURS)
def next_copies(core: Core) -> tuple[int, ...]:
    request = next(core.state(_Objects).requests, None)
    return (False, *[0] * 6) if request is None else (True, *request)


def _declare(method: Callable[..., Any], head: str, parameters: str) -> None:
    template = "template <typename T> " * ("<T>" in parameters or parameters.startswith("T "))
    prototype = f"{template}{head.replace(' ', ' Matmul')}({', '.join(filter(None, ('uint64_t handle', parameters)))})"
    names = [parameter.python_name for parameter in parse_signature(prototype).parameters]

    def call(core: Core, handle: int, *values: Any) -> Any:
        return method(core.state(_Objects)[handle], **dict(zip(names[1:], values, strict=True)))

    taken = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in ("core", *names)]
    call.__dict__["__signature__"] = inspect.Signature(taken)
    scalar_call(prototype, **_OURS)(call)


for _method, _head, _parameters in _METHODS:
    for _form in dict.fromkeys(_parameters.replace("TENSOR", kind) for kind in (_GLOBAL, _LOCAL)):
        _declare(_method, _head, _form)
