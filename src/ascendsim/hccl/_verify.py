"""Holds a custom collective against its definition."""

from __future__ import annotations

import ctypes
import itertools
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ascendsim.hccl import _python_comms
from ascendsim.hccl._calling import HcclError, Reduction, call, reduction_code, type_code
from ascendsim.hccl._definitions import DEFINITIONS, Case, Values, differences
from ascendsim.hccl._python_comms import Communicator
from ascendsim.remote import session
from ascendsim.remote.embedded import EmbeddedSession
from ascendsim.report.document import Entry
from ascendsim.support.options import Options

_GUARD = np.full(64, 0xA5, np.uint8)  # after each output
_DIRT = 77
_MOST_SHOWN = 8


class VerificationError(AssertionError):
    """A collective gave a wrong result, failed, or has a finding. `ranks` are those whose buffers were wrong."""

    def __init__(self, message: str, ranks: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.ranks = sorted(set(ranks))


def verify(
    collective: Callable[..., object] | str | os.PathLike[str],
    definition: Literal["all_reduce", "reduce_scatter", "all_gather", "all_to_all"],
    *,
    symbol: str | None = None,
    ranks: Sequence[int] = (2, 3, 4, 8),
    counts: Sequence[int] = (1, 67, 2053),
    dtypes: Sequence[DTypeLike] = (np.float32,),
    ops: Sequence[Reduction] = ("sum",),
    repeats: int = 3,
    soc: str | None = None,
    buffer_megabytes: int | None = None,
) -> int:
    """Run `collective` for every combination, on a fresh machine for each number of ranks. Returns how many calls.

    It is a function with the parameters of the `Communicator` method that `definition` names, self included; or the
    path of a shared library, whose function `symbol` has those of the built-in C call. Each case is queued `repeats`
    times with no wait between, on new data and dirty outputs. The first case that fails raises VerificationError.
    """
    if definition not in DEFINITIONS:
        raise ValueError(f"definition is one of {', '.join(DEFINITIONS)}, not {definition!r}")
    if callable(collective) == (symbol is not None):
        raise ValueError("give a Python function, or a shared library and its symbol")
    for name, values in {"ranks": ranks, "counts": counts, "dtypes": dtypes, "ops": ops}.items():
        if isinstance(values, str) or not isinstance(values, Sequence):
            raise TypeError(f"{name} must be a list, not {type(values).__name__}")
    if not (ranks and counts and dtypes and ops) or min(*ranks, *counts, repeats) < 1:
        raise ValueError("ranks, counts, dtypes and ops need an entry each, and every number must be at least 1")
    for dtype, op in itertools.product(dtypes, ops):
        type_code(dtype), reduction_code(op)
    types, used_ops = [np.dtype(dtype) for dtype in dtypes], ops if DEFINITIONS[definition].reduces else ops[:1]
    combinations = list(itertools.product(counts, types, used_ops))
    for size in ranks:
        trial = Trial(definition, size, combinations, repeats, buffer_megabytes)
        if callable(collective):
            problem, findings = _try_function(trial, collective, soc)
        else:
            problem, findings = _try_library(trial, Path(collective).resolve(strict=True), symbol or "", soc)
        errors = [_described(finding) for finding in findings if finding["severity"] == "error"]
        if problem is not None or errors:
            story = [f"{size} ranks: the values are right, but" if problem is None else str(problem), *errors]
            raise VerificationError("\n  ".join(story), problem.ranks if problem else ()) from (
                problem and problem.__cause__
            )
    return len(ranks) * len(combinations) * repeats


def _described(finding: Entry) -> str:
    lines = dict.fromkeys(f"{Path(site['file']).name}:{site['line']}" for site in finding["sites"])
    return f"error[{finding['kind']}]: {finding['message']} ({', '.join(lines)})"


@dataclass
class Trial:
    """All cases for one number of ranks, each rank on a thread."""

    definition: str
    size: int
    combinations: list[tuple[int, np.dtype[Any], Reduction]]
    repeats: int
    buffer_megabytes: int | None

    def run(self, collective: Callable[..., object]) -> VerificationError | None:
        call("aclrtSetDevice", 0)
        root_info, comms = _python_comms.get_root_info(), dict[int, tuple[Communicator, int]]()

        def join(rank: int) -> list[str]:
            comm = _python_comms.init_root_info(self.size, root_info, rank, buffer_megabytes=self.buffer_megabytes)
            comms[rank] = comm, call("aclrtCreateStream")
            return []

        if problem := self._on_every_rank(join, "joining"):
            return problem
        for combination in self.combinations:
            case = Case(DEFINITIONS[self.definition], self.size, *combination)
            expected = [(case.inputs(repeat), case.outputs(repeat)) for repeat in range(self.repeats)]

            def work(rank: int, case: Case = case, expected: list[tuple[Values, Values]] = expected) -> list[str]:
                return _try_case(collective, case, *comms[rank], expected)

            if problem := self._on_every_rank(work, str(case)):
                return problem
        return None

    def _on_every_rank(self, work: Callable[[int], list[str]], title: str) -> VerificationError | None:
        complaints: dict[int, list[str]] = {}
        errors: list[tuple[int, Exception]] = []

        def run(rank: int) -> None:
            try:
                call("aclrtSetDevice", rank)
                complaints[rank] = work(rank)
            except Exception as error:
                errors.append((rank, error))

        threads = [threading.Thread(target=run, args=(rank,), daemon=True) for rank in range(self.size)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        # The first failure is the cause of those on the ranks that waited for it.
        sentences = [f"rank {rank} failed: {type(error).__name__}: {error}" for rank, error in errors[:1]]
        sentences += [sentence for rank in sorted(complaints) for sentence in complaints[rank]]
        if not sentences:
            return None
        if len(sentences) > _MOST_SHOWN:
            sentences[_MOST_SHOWN:] = [f"and {len(sentences) - _MOST_SHOWN} more"]
        wrong = [rank for rank in complaints if complaints[rank]]
        problem = VerificationError("\n  ".join([f"{title}:", *sentences]), wrong)
        problem.__cause__ = errors[0][1] if errors else None
        return problem


def _upload(values: Values, device: int) -> int:
    data = np.concatenate([np.ascontiguousarray(values).reshape(-1).view(np.uint8), _GUARD])
    address: int = call("allocate array", device, data.nbytes)
    call("write array", address, data.ctypes.data, data.nbytes)
    return address


def _download(address: int, like: Values) -> tuple[Values, bool]:
    """The values, and whether the bytes after them are untouched."""
    data = np.empty(like.nbytes + _GUARD.nbytes, np.uint8)
    call("read array", data.ctypes.data, address, data.nbytes)
    return data[: like.nbytes].view(like.dtype).reshape(like.shape), bool((data[like.nbytes :] == _GUARD).all())


def _try_case(
    collective: Callable[..., object],
    case: Case,
    comm: Communicator,
    stream: int,
    expected: list[tuple[Values, Values]],
) -> list[str]:
    rank, dirt = comm.rank, np.full(expected[0][1].shape[1:], _DIRT, case.dtype)
    sent = [inputs[rank].astype(case.dtype) for inputs, _ in expected]
    buffers = [(_upload(values, rank), _upload(dirt, rank)) for values in sent]
    for send, recv in buffers:
        collective(comm, send, recv, case.elements, case.dtype, *[case.op] * case.definition.reduces, stream)
    call("aclrtSynchronizeStream", stream)
    for repeat, (send, recv) in enumerate(buffers):
        (kept, _), (got, is_guarded) = _download(send, sent[repeat]), _download(recv, dirt)
        earlier = expected[repeat - 1][1] if repeat else None
        sentences = differences(case, rank, got, expected[repeat][1], dirt, earlier)
        sentences += [] if is_guarded else [f"rank {rank}: bytes after the end of its output were written"]
        sentences += [] if (kept == sent[repeat]).all() else [f"rank {rank}: its input was changed"]
        if sentences:
            return [f"call {repeat + 1} of {len(buffers)}, {sentence}" for sentence in sentences]
    for address in itertools.chain(*buffers):
        call("aclrtFree", address)
    return []


_Outcome = tuple[VerificationError | None, list[Entry]]


def _try_function(trial: Trial, collective: Callable[..., object], soc: str | None) -> _Outcome:
    machine = EmbeddedSession(Options(soc=soc, devices=max(8, trial.size)))
    try:
        with session.using(machine):
            problem = trial.run(collective)
    finally:
        findings = machine.close()
    return problem, findings


def _try_library(trial: Trial, library: Path, symbol: str, soc: str | None) -> _Outcome:
    """Compiled code finds a job's machine, so this runs as a job of its own."""
    with tempfile.TemporaryDirectory(prefix="ascendsim-verify-") as folder:
        order, report = Path(folder, "trial"), Path(folder, "report.json")
        order.write_bytes(pickle.dumps((trial, library, symbol)))
        options = ["--report", str(report), "--devices", str(max(8, trial.size)), *(["--soc", soc] if soc else [])]
        program = f"from {__name__} import run_order; run_order({str(order)!r})"
        command = [sys.executable, "-m", "ascendsim", "run", *options, "--", sys.executable, "-c", program]
        status = subprocess.run(command, env=os.environ | {"RANK": "0"}, check=False).returncode
        findings = json.loads(report.read_bytes())["findings"] if report.exists() else []
        if not (answer := order.with_suffix(".json")).exists():
            return VerificationError(f"{trial.size} ranks: the process ended with status {status}"), findings
        problem = json.loads(answer.read_bytes())
    return (VerificationError(*problem) if problem else None), findings


def run_order(path: str) -> None:
    trial, library, symbol = pickle.loads(Path(path).read_bytes())
    call("aclInit", None)
    try:
        function = ctypes.CDLL(library)[symbol]
    except (OSError, AttributeError) as error:
        problem: VerificationError | None = VerificationError(f"cannot load {symbol}: {error}")
    else:
        problem = trial.run(lambda *arguments: _call_in_c(function, trial.definition, *arguments))
    Path(path).with_suffix(".json").write_text(json.dumps(problem and [str(problem), problem.ranks]))


def _call_in_c(
    function: Any, definition: str, comm: Communicator, send: int, recv: int, count: int, dtype: DTypeLike, *rest: Any
) -> None:
    *op, stream = rest
    code = type_code(dtype)
    leading = [send, count, code, recv, count, code] if definition == "all_to_all" else [send, recv, count, code]
    # The library's calls come over a connection of their own, with no device set.
    ctypes.CDLL("libascendcl.so").aclrtSetDevice(comm.rank)
    if status := function(*map(ctypes.c_uint64, [*leading, *map(reduction_code, op), comm.handle, stream])):
        raise HcclError(status, f"{function.__name__} refused the call")
