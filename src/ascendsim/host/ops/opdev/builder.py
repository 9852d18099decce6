"""An executor while a hand-written aclnn function builds it, and the tensors that it makes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from ascendsim.host.ops import formats
from ascendsim.host.ops.dtypes import DType, bytes_of
from ascendsim.host.ops.executors import Composite, Executor, Operands
from ascendsim.host.ops.headers import ACLNN, require
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.objects import FORMAT_ND, Description, Layout, Tensor
from ascendsim.host.ops.opdev.phases import Phase, Phases
from ascendsim.host.ops.opdev.wire import function, method
from ascendsim.host.ops.output_shapes import ShapeUpdate
from ascendsim.host.ops.packages import host_view
from ascendsim.host.ops.plans import FIRST_TENSOR, WORKSPACE, Buffer, View, place_temporaries
from ascendsim.runtime.host_calls import not_supported
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.mapping import round_up

_Owned = TypeVar("_Owned", bound=Description)
# A caller's tensor, room in the workspace, or bytes on the host.
Storage = Tensor | Buffer | bytearray


class Intermediate(Tensor):
    """A tensor that an executor made. Several may be views of one storage."""

    def __init__(self, builder: Builder, layout: Layout, storage: Storage) -> None:
        super().__init__(builder.host, layout, storage.address if isinstance(storage, Tensor) else 0)
        self.builder, self.storage = builder, storage


def storage_of(tensor: Tensor) -> Storage:
    return tensor.storage if isinstance(tensor, Intermediate) else tensor


def is_in_workspace(tensor: Tensor) -> bool:
    storage = storage_of(tensor)
    return isinstance(storage, Buffer) and storage.base == WORKSPACE


def is_contiguous(layout: Layout) -> bool:
    return layout.is_contiguous or formats.primary(layout.format) in formats.PRIVATE


def reshaped(layout: Layout, shape: Sequence[int]) -> Layout:
    """Dense in `shape`, with the same formats and offset."""
    dense = Layout.dense(layout.dtype, shape)
    return layout._replace(
        shape=dense.shape, strides=dense.strides, storage_shape=None, original_shape=None, shows_strides=False
    )


class Builder(Description):
    noun = "executor"

    def __init__(self, host: HostThread, name: str) -> None:
        super().__init__(host)
        self.host, self.name = host, name
        self.l0 = L0(name, host.system.chip.arch)
        self.is_cacheable = True
        self.lacks = ""  # a kernel that could not be added, since some functions never look at the status
        self._owned: list[Description] = []
        self._phase: Phase | None = None

    def own(self, made: _Owned) -> _Owned:
        self._owned.append(made)
        return made

    def tensor(self, layout: Layout, storage: Storage | None = None) -> Intermediate:
        return self.own(Intermediate(self, layout, Buffer(WORKSPACE) if storage is None else storage))

    def empty(self, dtype: DType, shape: Sequence[int], like: Tensor | None = None) -> Intermediate:
        """In the workspace, and in the formats of `like`."""
        layout = Layout.dense(dtype, shape) if like is None else reshaped(like.layout, shape)
        return self.tensor(layout._replace(dtype=dtype, offset=0))

    def in_nd(self, tensor: Intermediate) -> Intermediate:
        tensor.layout = tensor.layout._replace(format=FORMAT_ND, original_format=None, view_format=None)
        return tensor

    def view(self, tensor: Tensor) -> View:
        """The tensor as it is now, for a step."""
        storage, layout = storage_of(tensor), tensor.layout
        if isinstance(storage, bytearray):
            return host_view(self.l0, layout, bytes(storage))
        if isinstance(storage, Tensor):
            return View(self.buffer_of(tensor if tensor in self.operands.tensors else storage), layout)
        assert isinstance(tensor, Intermediate)
        require(tensor.builder is self, "a tensor is in the workspace of another executor")
        if storage.base == WORKSPACE:
            # The real library pads these, and kernels that move whole blocks rely on it.
            storage.size = max(storage.size, round_up(layout.described_bytes + 32, 512))
        return View(storage, layout)

    def dense(self, tensor: Tensor) -> View:
        """As an L0 operator sees it, which follows no strides. Forgetting Contiguous gives wrong values here too."""
        view = self.view(tensor)
        layout = view._layout
        if formats.primary(layout.format) in formats.PRIVATE:
            view._layout = reshaped(layout, layout.stored_shape)
        elif not layout.shows_strides:
            view._layout = reshaped(layout, layout.shape)
        return view

    def buffer_of(self, tensor: Tensor) -> Buffer:
        """Of a tensor that is not the executor's own."""
        tensors = self.operands.tensors
        if tensor not in tensors:
            self.is_cacheable = False
            self.l0._never_repeats = "a step on a device tensor that L2_DFX_PHASE_1 does not list"
            tensors.append(tensor)
            self.operands.names.append("that L2_DFX_PHASE_1 does not list")
        return Buffer(FIRST_TENSOR + tensors.index(tensor))

    def redirect(self, buffer: Buffer, destination: Tensor) -> None:
        """Makes every step that uses room in the workspace use the destination instead."""
        target = self.view(destination)
        buffer.base = target._buffer.base
        buffer.offset = target._buffer.offset + bytes_of(target.dtype, target._layout.offset)

    @property
    def operands(self) -> Operands:
        """L2_DFX_PHASE_1 may come after CREATE_EXECUTOR, but it comes before the first step."""
        if self._phase is None:
            self._phase = self.host.state(Phases).claim() or Phase(self.name, None, Operands())
        return self._phase.operands

    def release(self) -> Executor:
        require(not self.lacks, f"the executor lacks the kernel of {self.lacks}")
        steps = self.l0._steps
        for at, step in enumerate(steps):
            changed = {view._buffer for view in step.outputs} if isinstance(step, ShapeUpdate) else set()
            if any(view._buffer in changed for later in steps[at + 1 :] for view in later.views):
                raise not_supported("a step on an output of OP_OUTSHAPE", ACLNN)
        operands, phase = self.operands, self._phase
        assert phase is not None
        return Composite(self.host, phase.name, self.l0._finish(), phase.key if self.is_cacheable else None, operands)

    def drop(self) -> None:
        for each in (*self._owned, self):
            each.retire()


@function("CreateExecutor")
def _create(host: HostThread, caller: str) -> Builder:
    phases = host.state(Phases)
    phases.enter()
    return Builder(host, phases.innermost_name or caller.removesuffix("GetWorkspaceSize"))


@function("DropExecutor")
def _drop(host: HostThread, builder: Builder) -> None:
    builder.drop()
    host.state(Phases).leave(builder.name)


method("ReleaseTo")(Builder.release)


@method("GetWorkspaceSize")
def _workspace_size(executor: Builder | Executor) -> int:
    return executor.plan.workspace_bytes if isinstance(executor, Executor) else place_temporaries(executor.l0._steps)


@method("AbandonCache")
def _abandon_cache(builder: Builder, disables_repeat: bool) -> None:
    builder.is_cacheable = False
    if disables_repeat:
        builder.l0.abandon_cache("AbandonCache(true)")


@method("AddTensorRelation")
def _relate(builder: Builder, output: Tensor, intermediate: Tensor) -> None:
    builder.l0.relate(builder.view(output), builder.view(intermediate))
