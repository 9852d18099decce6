"""Data dumps: an operator's tensors, written as .npy files. A description is JSON:

{"version": 1, "operators": [{"name": "add", "stream_id": 1, "task_id": 2, "model_id": 3,
  "inputs": [{"address": 4096, "dtype": "<f4", "shape": [2, 8]}], "outputs": []}]}
"""

from __future__ import annotations

import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.events import Event

VERSION = 1
_DTYPE = re.compile(r"[<|][biufV]([1248])")
_MOST_DIMENSIONS = 32
_NPY_MAGIC = b"\x93NUMPY\x01\x00"


class Tensor(NamedTuple):
    label: str  # "input.0"
    address: int
    dtype: str
    shape: tuple[int, ...]


class DumpedOperator(NamedTuple):
    name: str
    stream_id: int
    task_id: int
    model_id: int | None
    tensors: list[Tensor]


def parse_description(data: bytes) -> list[DumpedOperator]:
    try:
        document = json.loads(data)
        require(document["version"] == VERSION, f"a dump description of version {document['version']}, not {VERSION}")
        operators = [
            DumpedOperator(
                str(entry["name"]),
                int(entry.get("stream_id", 0)),
                int(entry.get("task_id", 0)),
                int(entry["model_id"]) if "model_id" in entry else None,
                [
                    Tensor(f"{role}.{index}", int(item["address"]), str(item["dtype"]), tuple(map(int, item["shape"])))
                    for role in ("input", "output")
                    for index, item in enumerate(entry.get(f"{role}s", ()))
                ],
            )
            for entry in document["operators"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise Refusal(Code.INVALID_PARAMETER, f"a malformed dump description: {error!r}") from None
    for tensor in (tensor for operator in operators for tensor in operator.tensors):
        require(_DTYPE.fullmatch(tensor.dtype), f"a dump of the unknown type {tensor.dtype!r}")
        numbers = (tensor.address, math.prod(tensor.shape), *tensor.shape)
        fits = len(tensor.shape) <= _MOST_DIMENSIONS and all(0 <= number < 1 << 60 for number in numbers)
        require(fits, f"a dump of shape {tensor.shape} at {tensor.address:#x}")
    return operators


class Dumps:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._operators: dict[tuple[int, int, int], DumpedOperator] = {}

    def load(self, event: Event, description: bytes) -> None:
        for operator in parse_description(description):
            self._operators[event.pid, operator.stream_id, operator.task_id] = operator

    def report(self, event: Event, stream_id: int, task_id: int, suffix: str = "") -> None:
        operator = self._operators.get((event.pid, stream_id, task_id))
        if operator is None:
            raise Refusal(Code.INVALID_PARAMETER, f"no dump was loaded for task {task_id} of stream {stream_id}")
        self.write(event, operator, suffix)

    def write(self, event: Event, operator: DumpedOperator, suffix: str = "") -> None:
        folder = self._folder / f"device{event.scheduler.settings.device}"
        if operator.model_id is not None:
            model = event.models.loaded.get(operator.model_id)
            folder /= f"model{model.extended_id if model else operator.model_id}"
        name = re.sub(r"[^A-Za-z0-9_-]", "_", operator.name)[:128]
        for tensor in operator.tensors:
            size = math.prod(tensor.shape) * int(tensor.dtype[-1])
            data = event.read(tensor.address, size, f"{tensor.label} of {name}")
            path = folder / f"{name}.{operator.stream_id}.{operator.task_id}{suffix}.{tensor.label}.npy"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_npy_header(tensor) + data)
            except OSError as error:
                raise Refusal(Code.INTERNAL, f"can't write {path}: {error.strerror}") from None
            event.trace("dump", str(path))


def _npy_header(tensor: Tensor) -> bytes:
    text = repr({"descr": tensor.dtype, "fortran_order": False, "shape": tensor.shape}).encode()
    text += b" " * (-(len(_NPY_MAGIC) + 2 + len(text) + 1) % 64) + b"\n"
    return _NPY_MAGIC + len(text).to_bytes(2, "little") + text
