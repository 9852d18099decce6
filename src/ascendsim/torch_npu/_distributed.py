"""The `hccl` backend of torch.distributed.

A group has a stream of its own. It waits for the current stream before each call, and `Work.wait` makes the current
stream wait for it. So a result that is used before `wait()` is a race.
"""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import ml_dtypes
import numpy as np
import torch
import torch.distributed as dist

from ascendsim import hccl
from ascendsim.torch_npu import npu
from ascendsim.torch_npu._operands import Tensor

_REDUCTIONS = {"SUM": "sum", "AVG": "sum", "PRODUCT": "prod", "MAX": "max", "MIN": "min"}
_by_name: dict[str, ProcessGroupHCCL] = {}  # those that have told their name
# Older releases keep only the C++ half of a Work that their own code asked for, and would wait on that for ever.
_recent_works: deque[_Work] = deque(maxlen=16 if torch.__version__ < "2.13" else 0)


class _Work(dist.Work):  # type: ignore[misc]
    def __init__(self, stream: npu.Stream, results: Sequence[Tensor], *, blocks: bool = False) -> None:
        super().__init__()
        self._stream, self._results, self._blocks = stream, list(results), blocks
        self._done = stream.record_event()
        _recent_works.append(self)

    def wait(self, timeout: object = None) -> bool:
        npu.current_stream(self._stream.device).wait_event(self._done)
        if self._blocks:
            npu.synchronize(self._stream.device)
        return True

    def is_completed(self) -> bool:
        return bool(self._done.query())

    def result(self) -> list[Tensor]:
        return self._results

    def get_future(self) -> Any:
        future = torch.futures.Future(devices=[self._stream.device])
        with npu.stream(self._stream):  # a future remembers the current stream, and makes its users wait for that
            future.set_result(self._results)
        return future


def _address(tensor: Tensor) -> int:
    return int(tensor.data_ptr())


def _dtype(tensor: Tensor) -> Any:
    return ml_dtypes.bfloat16 if tensor.dtype is torch.bfloat16 else str(tensor.dtype).removeprefix("torch.")


@contextmanager
def _reducible(tensor: Tensor) -> Iterator[Tensor]:
    """HCCL reduces neither bools nor bytes, so the vendor's package reduces those as int32."""
    yield (wide := tensor.int() if tensor.dtype in (torch.bool, torch.uint8) else tensor)
    if wide is not tensor:
        tensor.copy_(wide)


def _require_same_type(result: Tensor, tensor: Tensor) -> None:
    if result.dtype is not tensor.dtype:
        raise TypeError(f"the output tensor must have the input's type, {tensor.dtype}, and not {result.dtype}")


def _reduction(opts: Any) -> Any:
    for name, reduction in _REDUCTIONS.items():
        if opts.reduceOp == getattr(dist.ReduceOp, name):
            return reduction
    raise NotImplementedError(f"the hccl backend has only the reductions {', '.join(_REDUCTIONS)}")


def _require_dense(tensors: Sequence[Tensor]) -> None:
    for tensor in tensors:
        if tensor.device.type != "npu" or not tensor.is_contiguous():
            raise ValueError("the hccl backend takes only contiguous tensors on the npu device")


def _bytes_and_starts(tensor: Tensor, rows: Sequence[int], ranks: int) -> tuple[list[int], list[int]]:
    if not rows and len(tensor) % ranks:
        raise ValueError(f"{len(tensor)} rows can't be split evenly among {ranks} ranks")
    row = tensor.nbytes // max(len(tensor), 1)
    sizes = [count * row for count in rows or [len(tensor) // ranks] * ranks]
    return sizes, [0, *itertools.accumulate(sizes[:-1])]


class ProcessGroupHCCL(dist.ProcessGroup):  # type: ignore[misc]
    """Communicators are made on first use, on the device of the tensors, as the vendor's are."""

    def __init__(self, store: Any, rank: int, size: int, timeout: object) -> None:
        super().__init__(rank, size)
        self._store = store
        self._communicators: dict[str, tuple[hccl.Communicator, npu.Stream]] = {}
        self._name = self._description = ""

    def getBackendName(self) -> str:
        return "hccl"

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupName(self) -> str:
        return self._name

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    def getGroupDesc(self) -> str:
        return self._description

    @property
    def _device_types(self) -> list[Any]:
        return [torch.device("npu")]

    def _get_backend(self, device: Any) -> ProcessGroupHCCL:
        if torch.device(device).type != "npu":
            raise RuntimeError(f"No backend type associated with device type {torch.device(device).type}")
        return self

    def get_hccl_comm_name(self, rank: int, init_comm: bool = True) -> str:
        """The name by which operators find the group. Every rank gets the same, so `rank` is ignored."""
        if not init_comm and "all" not in self._communicators:
            return ""
        _by_name[name := self._joined(None)[0].name] = self
        return name

    def get_hccl_comm(self, rank: int) -> int:
        return self._joined(None)[0].handle

    def shutdown(self) -> None:
        for name in [name for name, group in _by_name.items() if group is self]:
            del _by_name[name]
        while self._communicators:
            communicator, stream = self._communicators.popitem()[1]
            stream.synchronize()
            with suppress(hccl.HcclError):  # a peer may have gone already
                communicator.destroy()

    def _joined(self, device: Any, peer: int | None = None) -> tuple[hccl.Communicator, npu.Stream]:
        """Of all the ranks, or of this one and a peer: the others take no part in a send."""
        members = range(self.size()) if peer is None else sorted({self.rank(), peer})
        key = "all" if peer is None else "-".join(map(str, members))
        if key not in self._communicators:
            with npu.device(device):
                if self.rank() == members[0]:
                    self._store.set(key, hccl.get_root_info())
                place = members.index(self.rank())
                self._communicators[key] = hccl.init_root_info(len(members), self._store.get(key), place), npu.Stream()
        return self._communicators[key]

    def _queue(
        self,
        inputs: Sequence[Tensor],
        results: Sequence[Tensor],
        calls: Callable[[hccl.Communicator, int], object],
        *,
        peer: int | None = None,
    ) -> _Work:
        """`calls` gets the communicator and the handle of its stream, which is then the current one."""
        tensors = [*inputs, *results]
        _require_dense(tensors)
        communicator, stream = self._joined(tensors[0].device, peer)
        stream.wait_stream(npu.current_stream(stream.device))
        with npu.device(stream.device), npu.stream(stream), torch.no_grad():
            calls(communicator, stream.npu_stream)
        for tensor in tensors:
            tensor.record_stream(stream)
        return _Work(stream, results)

    def _average(self, tensor: Tensor, opts: Any) -> None:
        if opts.reduceOp == dist.ReduceOp.AVG:
            tensor.div_(self.size())

    def allreduce(self, tensors: Sequence[Tensor], opts: Any = None) -> _Work:
        opts = opts or dist.AllreduceOptions()

        def calls(comm: hccl.Communicator, stream: int) -> None:
            for each in tensors:
                with _reducible(each) as wide:
                    at = _address(wide)
                    comm.all_reduce(at, at, wide.numel(), _dtype(wide), _reduction(opts), stream)
                self._average(each, opts)

        return self._queue([], tensors, calls)

    allreduce_coalesced = allreduce

    def reduce(self, tensors: Sequence[Tensor], opts: Any) -> _Work:
        (tensor,), root = tensors, opts.rootRank

        def calls(comm: hccl.Communicator, stream: int) -> None:
            with _reducible(tensor) as wide:
                at = _address(wide)
                comm.reduce(at, at, wide.numel(), _dtype(wide), _reduction(opts), root, stream)
            if self.rank() == root:
                self._average(tensor, opts)

        return self._queue([], tensors, calls)

    def broadcast(self, tensors: Sequence[Tensor], opts: Any) -> _Work:
        (tensor,), root = tensors, opts.rootRank
        return self._queue(
            [], tensors, lambda comm, stream: comm.broadcast(_address(tensor), tensor.nbytes, np.int8, root, stream)
        )

    def _allgather_base(self, result: Tensor, tensor: Tensor, opts: Any = None) -> _Work:
        _require_same_type(result, tensor)
        if result.nbytes != tensor.nbytes * self.size():
            raise ValueError("the output tensor's size must be the input's times the number of ranks")
        places = _address(tensor), _address(result)
        return self._queue([tensor], [result], lambda comm, on: comm.all_gather(*places, tensor.nbytes, np.int8, on))

    all_gather_single = _allgather_base

    def allgather(self, results: Sequence[Sequence[Tensor]], tensors: Sequence[Tensor], opts: Any = None) -> _Work:
        return self.alltoall(results[0], [tensors[0]] * self.size())

    def gather(self, results: Sequence[Sequence[Tensor]], tensors: Sequence[Tensor], opts: Any) -> _Work:
        nothing = tensors[0].new_empty(0)
        sent = [tensors[0] if rank == opts.rootRank else nothing for rank in range(self.size())]
        return self.alltoall(results[0] if results and results[0] else [nothing] * self.size(), sent)

    def scatter(self, results: Sequence[Tensor], tensors: Sequence[Sequence[Tensor]], opts: Any) -> _Work:
        nothing = results[0].new_empty(0)
        received = [results[0] if rank == opts.rootRank else nothing for rank in range(self.size())]
        return self.alltoall(received, tensors[0] if tensors and tensors[0] else [nothing] * self.size())

    def _reduce_scatter_base(self, result: Tensor, tensor: Tensor, opts: Any) -> _Work:
        _require_same_type(result, tensor)
        if tensor.numel() != result.numel() * self.size():
            raise ValueError("the input tensor's size must be the output's times the number of ranks")

        def calls(comm: hccl.Communicator, stream: int) -> None:
            places = _address(tensor), _address(result)
            comm.reduce_scatter(*places, result.numel(), _dtype(result), _reduction(opts), stream)
            self._average(result, opts)

        return self._queue([tensor], [result], calls)

    reduce_scatter_single = _reduce_scatter_base

    def reduce_scatter(self, results: Sequence[Tensor], tensors: Sequence[Sequence[Tensor]], opts: Any) -> _Work:
        return self._reduce_scatter_base(results[0], torch.stack(list(tensors[0])), opts)

    def alltoall_base(
        self, result: Tensor, tensor: Tensor, result_rows: Sequence[int], rows: Sequence[int], opts: Any = None
    ) -> _Work:
        for each, counts in ((tensor, rows), (result, result_rows)):
            if counts and (len(counts) != self.size() or sum(counts) != len(each)):
                raise ValueError(f"the split sizes {list(counts)} do not fit {len(each)} rows and {self.size()} ranks")
        sent = _address(tensor), *_bytes_and_starts(tensor, rows, self.size())
        received = _address(result), *_bytes_and_starts(result, result_rows, self.size())
        return self._queue([tensor], [result], lambda comm, on: comm.all_to_all_v(*sent, *received, np.int8, on))

    all_to_all_single = alltoall_base

    def alltoall(self, results: Sequence[Tensor], tensors: Sequence[Tensor], opts: Any = None) -> _Work:
        def calls(comm: hccl.Communicator, stream: int) -> None:
            sizes, result_sizes = ([each.numel() for each in side] for side in (tensors, results))
            # One element more, since HCCL refuses the null pointer of an empty tensor.
            packed = torch.cat([*(each.flatten() for each in tensors), tensors[0].new_zeros(1)])
            unpacked = results[0].new_empty(sum(result_sizes) + 1)
            sent = _address(packed), *_bytes_and_starts(packed, sizes, self.size())
            received = _address(unpacked), *_bytes_and_starts(unpacked, result_sizes, self.size())
            comm.all_to_all_v(*sent, *received, np.int8, stream)
            for result, part in zip(results, unpacked[:-1].split(result_sizes), strict=True):
                result.copy_(part.view_as(result))

        return self._queue(tensors, results, calls)

    def barrier(self, opts: Any = None) -> _Work:
        devices = getattr(opts, "device_ids", None)
        communicator, stream = self._joined(devices[0] if devices else None)
        stream.wait_stream(npu.current_stream(stream.device))
        with npu.device(stream.device):
            communicator.barrier(stream.npu_stream)
        return _Work(stream, [], blocks=True)

    def send(self, tensors: Sequence[Tensor], peer: int, tag: int) -> _Work:
        return self._point_to_point(True, tensors[0], peer)

    def recv(self, tensors: Sequence[Tensor], peer: int, tag: int) -> _Work:
        return self._point_to_point(False, tensors[0], peer)

    def _point_to_point(self, sends: bool, tensor: Tensor, peer: int) -> _Work:
        """Tags are ignored, as in HCCL: messages are matched in order."""

        def calls(comm: hccl.Communicator, stream: int) -> None:
            (comm.send if sends else comm.recv)(_address(tensor), tensor.nbytes, np.int8, 1 - comm.rank, stream)

        return self._queue([], [tensor], calls, peer=peer)

    def batch(self, batch: Sequence[tuple[bool, Tensor, int]]) -> _Work:
        """Sends and receives that do not wait for each other. Each is whether it sends, its tensor and its peer."""
        sends, receives = (
            [(_address(tensor), tensor.nbytes, np.int8, peer) for is_send, tensor, peer in batch if is_send is wanted]
            for wanted in (True, False)
        )
        tensors = [tensor for _, tensor, _ in batch]
        return self._queue([], tensors, lambda comm, stream: comm.batch_send_recv(sends, receives, stream))


def group_named(name: str) -> ProcessGroupHCCL:
    if name not in _by_name:
        raise ValueError(f"{name!r} is not a name that get_hccl_comm_name has given")
    return _by_name[name]


def _batch_isend_irecv(p2p_op_list: Sequence[Any]) -> Any:
    """PyTorch batches only for groups that are written in C++. One by one, an exchange would be a deadlock."""
    group = p2p_op_list and (p2p_op_list[0].group or dist.group.WORLD)
    if not isinstance(group, ProcessGroupHCCL):
        return dist.distributed_c10d.batch_isend_irecv(p2p_op_list)
    return [group.batch([(each.op is dist.isend, each.tensor, each.group_peer) for each in p2p_op_list])]


def register() -> None:
    if dist.is_available():
        dist.Backend.register_backend("hccl", ProcessGroupHCCL, devices=["npu"])
        dist.batch_isend_irecv = _batch_isend_irecv
        dist.is_hccl_available = lambda: True
