"""Declares a function of the C API from a Python function's annotations.

    @c_instruction("asc_copy_ub2l1", sync=True, on=VECTOR)
    def to_l1(core: Core, dst: L1, src: UB, size: U32) -> Work: ...

A pointer arrives as a tensor, once it is known to point into the buffer that its annotation names. A `Hint` has no
effect on results, and arrives as None. `sync` adds the form with `_sync`, which then waits for every pipe.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar

from ascendsim.isa.basic.sync.pipes import PipeID, pipe_barrier
from ascendsim.isa.cpp_types import U8, U64, Cpp, record
from ascendsim.isa.declare import instruction, operations, scalar_call
from ascendsim.isa.dtypes import DataType, Scalar, uint8, uint16, uint32, uint64
from ascendsim.isa.positions import DEFAULT_POSITION, TPosition
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer
from ascendsim.machine.buffers import KIND_SHIFT
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction

_Function = TypeVar("_Function", bound=Callable[..., Any])
Work = Instruction | None
_BIAS_TABLE_BYTES = 4096  # at most; the upper half of every real address is more
VECTOR, CUBE = CoreKind.VECTOR, CoreKind.CUBE
V220, C310 = "c_api_v220", "c_api_c310"  # the facts for the two versions of this API


class ResultsWithBias(LocalTensor):
    """A pointer into L0C whose upper 32 bits hold the address of a product's bias."""

    __slots__ = ("bias_offset",)
    bias_offset: int


class _Into(NamedTuple):
    qualifier: str
    kind: BufferKind | None
    as_tensor: bool = True


GM = Annotated[GlobalTensor, _Into("__gm__", None)]
UB = Annotated[LocalTensor, _Into("__ubuf__", BufferKind.UB)]
L1 = Annotated[LocalTensor, _Into("__cbuf__", BufferKind.L1)]
L0A = Annotated[LocalTensor, _Into("__ca__", BufferKind.L0A)]
L0B = Annotated[LocalTensor, _Into("__cb__", BufferKind.L0B)]
L0C = Annotated[LocalTensor, _Into("__cc__", BufferKind.L0C)]
FB = Annotated[LocalTensor, _Into("__fbuf__", BufferKind.FB)]
GmPointer = Annotated[Pointer, _Into("__gm__", None, as_tensor=False)]
UbPointer = Annotated[Pointer, _Into("__ubuf__", BufferKind.UB, as_tensor=False)]
Hint = Annotated[None, Cpp("::ascendsim::Hint")]
LikeSrc = Annotated[Scalar, Cpp("std::remove_cv_t<SrcType>")]
LikeDst = Annotated[Scalar, Cpp("std::remove_cv_t<DstType>")]


@record(
    constructors=None,
    namespace="ascendsim",
    members="template <typename T> ASCENDSIM_INLINE BitPattern(T value) : bits(BitsOf(value)), size(sizeof(T)) {}",
)
@dataclass
class BitPattern:
    """A number of any type, of which only the bytes count."""

    bits: U64 = 0
    size: U8 = 4

    @property
    def dtype(self) -> DataType:
        return {1: uint8, 2: uint16, 4: uint32, 8: uint64}[self.size]


@record(
    constructors=None,
    namespace="ascendsim",
    members="template <typename T> ASCENDSIM_INLINE PackedFields(const T& fields) : word(fields.config) {}",
)
@dataclass
class PackedFields:
    """One of the API's unions of a word and its fields."""

    word: U64 = 0


Bits = Annotated[BitPattern, Cpp("::ascendsim::BitPattern")]
Packed = Annotated[PackedFields, Cpp("::ascendsim::PackedFields")]


def fields(word: int, *widths: int) -> list[int]:
    """From the lowest bit up."""
    return [word >> sum(widths[:index]) & (1 << width) - 1 for index, width in enumerate(widths)]


@cache
def basic(name: str, leading: str) -> Callable[..., Any]:
    """The function behind the C++ API's `name`, in the overload whose parameters begin with the names in `leading`."""
    names = leading.split()
    return next(
        operation.function
        for operation in operations("basic")
        if f" {name}(" in operation.prototype
        and list(inspect.signature(operation.function).parameters)[1 : len(names) + 1] == names
    )


def at_address(core: Core, kind: BufferKind, address: int, dtype: DataType) -> LocalTensor:
    """From an integer that was made of a pointer, or is an offset."""
    start = core.buffer(kind).address
    return LocalTensor.at(dtype, DEFAULT_POSITION[kind], address - start if address >= start else address)


def unsupported(what: str) -> Fault:
    return InvalidArgument(f"ascendsim does not support {what}")


def c_instruction(name: str, *, sync: bool = False, **options: Any) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        declare(name, function, sync=sync, **options)
        return function

    return decorate


def c_call(name: str, **options: Any) -> Callable[[_Function], _Function]:
    """For what only sets or reads the core's registers."""

    def decorate(function: _Function) -> _Function:
        form = _form(function, 0)
        form.register(scalar_call, name, form.adapt(name, function, ()), options)
        return function

    return decorate


def declare(name: str, function: Callable[..., Work], *bound: Any, sync: bool = False, **options: Any) -> None:
    """`bound` are the function's first arguments, before the core. They let a family share one function."""
    form = _form(function, len(bound))
    prepare = form.adapt(name, function, bound)

    def raw_work(core: Core, *values: Any) -> Work:
        return _raw(name, prepare(core, *values))

    def issue_and_wait(core: Core, *values: Any) -> None:
        if (work := _raw(f"{name}_sync", prepare(core, *values))) is not None:
            work.site = core.site
            core.issue(work)
        pipe_barrier(core, PipeID.PIPE_ALL)

    form.register(instruction, name, raw_work, options)
    if sync:
        form.register(scalar_call, f"{name}_sync", issue_and_wait, options)


def _raw(name: str, work: Work) -> Work:
    """Automatic synchronisation does not see pointers."""
    if work is not None:
        work.name, work.tensors = name, False
        if (late := work.late) is not None:
            work.late = lambda: _raw(name, late()) or work
    return work


@dataclass
class _Form:
    """What the functions of one shape have in common."""

    prototype: str  # with a place for the name
    signature: inspect.Signature
    parameters: Sequence[tuple[str, _Into | Cpp]]
    hints: Sequence[str]

    def register(
        self, declarer: Callable[..., Any], name: str, function: Callable[..., Any], options: dict[str, Any]
    ) -> None:
        function.__signature__ = self.signature  # type: ignore[attr-defined]
        declarer(self.prototype.format(name), **{"namespace": "", "hints": self.hints, **options})(function)

    def adapt(self, name: str, function: Callable[..., Any], bound: Sequence[Any]) -> Callable[..., Any]:
        def call(core: Core, *values: Any) -> Any:
            given = iter(values)
            arguments = [
                None if parameter in self.hints else _argument(core, name, parameter, kind, next(given))
                for parameter, kind in self.parameters
            ]
            return function(*bound, core, *arguments)

        return call


def _is_offset(word: int, kind: BufferKind) -> bool:
    """Whether these 32 bits are an offset into that buffer, or what is left of a pointer into it."""
    index, offset = divmod(word, 1 << KIND_SHIFT)
    return index == kind or (index == 0 and (kind is not BufferKind.BT or offset < _BIAS_TABLE_BYTES))


def _argument(core: Core, function: str, name: str, kind: _Into | Cpp, value: Any) -> Any:
    if not isinstance(kind, _Into):
        return value
    bias, low = divmod(value.address, 1 << 32)
    if kind.kind is BufferKind.L0C and bias and _is_offset(bias, BufferKind.BT) and _is_offset(low, BufferKind.L0C):
        results = ResultsWithBias.at(value.dtype, TPosition.CO1, low % (1 << KIND_SHIFT))
        results.bias_offset = bias % (1 << KIND_SHIFT)
        return results
    # A core addresses the buffers of the others in its group as if they were its own.
    index, offset = divmod(value.address - core.storage.base, 1 << KIND_SHIFT)
    found = BufferKind(index) if 0 <= index < len(BufferKind) else None
    if kind.kind is not None and value.address < 1 << KIND_SHIFT:  # an offset, which is all that the chip has
        found, offset = kind.kind, value.address
        value = Pointer(value.dtype, core.storage.base + (found << KIND_SHIFT) + offset)
    if found is not kind.kind:
        wanted, place = (each.name if each is not None else "device memory" for each in (kind.kind, found))
        raise InvalidArgument(f"{function} needs {name} in {wanted}, but it points into {place}")
    if not kind.as_tensor:
        return value
    if found is None:
        return GlobalTensor.at(value.dtype, value.address)
    return LocalTensor.at(value.dtype, DEFAULT_POSITION[found], offset)


@cache
def _form(function: Callable[..., Any], bound: int) -> _Form:
    signature = inspect.signature(function)
    core, *rest = list(signature.parameters.values())[bound:]
    parameters = [(each.name, _kind(each.annotation)) for each in rest]
    pointees = {name: f"{name.title().replace('_', '')}Type" for name, kind in parameters if isinstance(kind, _Into)}
    listed = ", ".join(
        f"{kind.qualifier} {pointees[name]}* {name}" if isinstance(kind, _Into) else f"{kind.type} {name}"
        for name, kind in parameters
    )
    template = f"template <typename {', typename '.join(pointees.values())}> " * bool(pointees)
    result = getattr(signature.return_annotation, "__metadata__", [Cpp("void")])[0].type
    hints = [each.name for each in rest if each.annotation is Hint]
    taken = inspect.Signature([core, *(each for each in rest if each.name not in hints)])
    return _Form(f"{template}{result} {{}}({listed})", taken, parameters, hints)


def _kind(annotation: Any) -> _Into | Cpp:
    return Cpp("bool") if annotation is bool else annotation.__metadata__[-1]
