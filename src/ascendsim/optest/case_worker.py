"""The program that runs an operator's cases against a machine. A tiling or a golden can crash only this."""

import math
import pickle
import random
import sys
import time
import traceback
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ascendsim import aclnn
from ascendsim.host.ops.descriptions import DYNAMIC, Record, arguments_of, setting
from ascendsim.optest import plugins
from ascendsim.optest.case_runs import Batch
from ascendsim.optest.cases import Case, Tensor, members
from ascendsim.optest.comparison import Array, Rule, compare
from ascendsim.optest.data import UnsupportedError, numpy_type, random_array
from ascendsim.optest.operator_call import OperatorCall
from ascendsim.optest.pictures import picture
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import append_event
from ascendsim.optest.settings import TestKind
from ascendsim.remote.calling import CallFailed, checked_call
from ascendsim.report.document import Picture
from ascendsim.support.arrays import without_torch
from ascendsim.support.cache import log_inputs
from ascendsim.toolchain.operators.aclnn_calls import snake_case


class CaseError(Exception):
    """The case does not fit the operator, or its plug-in failed."""


class CaseRun:
    def __init__(self, batch: Batch, case: Case) -> None:
        self._batch, self._case = batch, case
        self._record = _record_of(case, batch.operators)
        self._operator = aclnn.load(batch.library, self._record["name"])
        self._inputs = _declared(case.inputs, self._record["inputs"], "input")
        self._outputs = _declared(case.outputs, self._record["outputs"], "output")
        attributes = [each for each in arguments_of(self._record) if each.input is each.output is None]
        self._defaults = {
            each.name: float(each.default or 0) if each.kind == "Float" else each.default for each in attributes
        }
        self.compared = False
        self.pictures: list[Picture] = []

    def run(self) -> str:
        """What is wrong with the outputs, if anything."""
        case = self._case
        for tensor in _flat([*self._inputs, *self._outputs]):
            numpy_type(tensor.dtype)
        plugin = _guarded(plugins.load_plugin, self._batch.plugin_folders, case.operator)
        arrays = self._make_inputs(plugin)
        attributes = {name: value for name, value in case.attributes.items() if name in self._defaults}
        call = OperatorCall(self._operator, self._inputs, arrays, self._outputs, attributes, case.in_place)
        found = call.run()
        if plugin.golden is None:
            return ""
        self.compared = True
        golden = self._call(plugin.golden, arrays)
        wanted = [None if each is None else np.asarray(without_torch(each)) for each in _flat_values(golden)]
        if len(wanted) != len(found):  # it may have a None for each output that the case leaves out, or nothing
            slots = [tensor for operand in self._outputs for tensor in members(operand) or [None]]
            wanted = [each for each, slot in zip(wanted, slots, strict=False) if slot is not None]
        if len(wanted) != len(found):
            raise CaseError(f"the golden gives {len(wanted)} outputs, and the case has {len(found)}")
        if plugin.pre_compare and (changed := _guarded(plugin.pre_compare, *found, *wanted)) is not None:
            found, wanted = list(changed[: len(found)]), list(changed[len(found) :])
        if plugin.compare:
            verdicts = members(_guarded(plugin.compare, *found, *wanted))
            failed = [each for each in verdicts if not (each["pass"] if isinstance(each, dict) else each)]
            return f"the plug-in's compare gives {failed}" if failed else ""
        return "\n".join(self._mismatches(found, wanted, plugin, call))

    def _make_inputs(self, plugin: plugins.Plugin) -> list[Any]:
        seed = zlib.crc32(f"{self._batch.settings.seed} {self._case.name}".encode())
        generator = np.random.default_rng(seed)
        for module in (random, np.random):
            module.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)

        def array(name: str, tensor: Tensor) -> Array:
            if (given := self._case.attributes.get(name)) is None:
                return random_array(tensor, generator)
            values, shape = np.array(given).astype(numpy_type(tensor.dtype)), tensor.shape or ()
            return (
                values.reshape(shape)
                if values.size == math.prod(shape)
                else np.resize(values, shape)
                if values.size == 1
                else values
            )

        arrays = [
            [array(name, each) for each in operand] if isinstance(operand, list) else operand and array(name, operand)
            for name, operand in zip(self._operator.inputs, self._inputs, strict=True)
        ]
        if plugin.customize_inputs and (made := self._call(plugin.customize_inputs, arrays, copy=False)) is not None:
            made = list(made) if isinstance(made, tuple | list) else [made]
            arrays[: len(made)] = map(_like, _declared(made, self._record["inputs"], "input")[: len(made)], arrays)
        return arrays

    def _call(self, function: Any, arrays: list[Any], *, copy: bool = True) -> Any:
        chip, names = self._batch.chip, self._operator.inputs
        named = {name: value for name, value in self._case.attributes.items() if name not in names}
        named |= {"testcase_name": self._case.name, "full_soc_version": chip.name, "short_soc_version": chip.family}
        named["input_ranges"] = _column(self._inputs, "values")
        columns = {"dtypes": "dtype", "formats": "format", "ori_shapes": "origin_shape", "ori_formats": "origin_format"}
        for side, operands in (("input", self._inputs), ("output", self._outputs)):
            named |= {f"{side}_{name}": _column(operands, field) for name, field in columns.items()}
        named["output_shapes"] = _column(self._outputs, "shape")
        given = pickle.loads(pickle.dumps(arrays)) if copy else arrays  # a golden may work in place
        return _guarded(plugins.call, function, dict(zip(names, given, strict=True)), named, self._defaults)

    def _mismatches(
        self, found: list[Array], wanted: list[Any], plugin: plugins.Plugin, call: OperatorCall
    ) -> Iterator[str]:
        names = [
            f"{name}[{member}]" if isinstance(operand, list) else name
            for name, operand in zip(self._operator.outputs, self._outputs, strict=True)
            for member in range(len(members(operand)))
        ]
        is_first = True
        for index, (name, actual, golden) in enumerate(zip(names, found, wanted, strict=True)):
            if golden is None or actual is None:
                continue
            if index in self._case.computed_shapes and golden.size < actual.size:
                actual = actual.reshape(-1)[: golden.size]
            if golden.size != actual.size:
                yield f"{name}: its shape is {actual.shape}, and the golden's is {golden.shape}"
            elif mismatch := _guarded(compare, actual, golden, self._rule(index, actual, plugin)):
                yield f"{name}: {mismatch.text}"
                self.pictures.append(picture(name, mismatch.wrong))
                if is_first:
                    yield call.writer_of(index, mismatch.first)
                is_first = False

    def _rule(self, index: int, output: Array, plugin: plugins.Plugin) -> Rule:
        stated = plugin.tolerance.get(output.dtype.name, {})
        if not (standard := self._batch.settings.compare) or stated.get("standard") == "quant":
            return stated
        pair, absolute = (_entry(column, index) for column in (self._case.tolerances, self._case.absolute))
        limits = dict(zip(("rtol", "ptol"), pair or (), strict=False)) | {"atol": absolute}
        reads_columns = standard in ("close", "cosine")
        return {"standard": standard} | {
            name: each for name, each in limits.items() if reads_columns and each is not None
        }


def _entry(column: Any, index: int) -> Any:
    return (column[min(index, len(column) - 1)] if column else None) if isinstance(column, tuple | list) else column


def _record_of(case: Case, operators: list[Record]) -> Record:
    for record in operators:
        interfaces = [setting(config, "opInterface.value") for config in record["configs"]]
        if case.operator.replace("_", "").lower() == record["name"].lower() or case.operator in interfaces:
            return record
    own = ", ".join(snake_case(record["name"]) for record in operators)
    raise UnsupportedError(f"its op_name is {case.operator}, and this folder defines {own}")


def _declared(given: list[Any], records: list[Record], side: str) -> list[Any]:
    """One item for each declared tensor. The members of a dynamic one may have been written side by side."""
    items: list[Any] = []
    rest = list(given)
    for record in records:
        if setting(record, "ParamType") == DYNAMIC and rest and not _is_list(rest[0]):
            count = max(len(given) - len(records), 0) + 1 if len(rest) > len(records) - len(items) else 1
            items.append([each for each in rest[:count] if each is not None] or None)
            del rest[:count]
        else:
            items.append(rest.pop(0) if rest else None)
    if any(each is not None for each in rest):
        raise CaseError(f"the case has {len(given)} {side}s, and the operator has {len(records)}")
    return items


def _is_list(operand: Any) -> bool:
    return isinstance(operand, list | tuple) and not isinstance(operand, Tensor)


def _like(made: Any, original: Any) -> Any:
    """What an input plug-in made, in the type that the case states."""
    if made is None or original is None:
        return None
    if isinstance(original, list):
        return list(map(_like, made, original))
    return np.asarray(without_torch(made)).astype(original.dtype)


def _flat(operands: list[Any]) -> list[Any]:
    return [member for operand in operands for member in members(operand)]


def _flat_values(value: Any) -> list[Any]:
    return [leaf for each in value for leaf in _flat_values(each)] if isinstance(value, list | tuple) else [value]


def _column(operands: list[Any], field: str) -> list[Any]:
    return [
        tuple(getattr(each, field) for each in operand) if isinstance(operand, list) else getattr(operand, field, None)
        for operand in operands
    ]


def _guarded(function: Any, *arguments: Any) -> Any:
    """Names the line of the plug-in that failed."""
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except ModuleNotFoundError as error:
        raise CaseError(f"the golden needs the Python module {error.name}; install it beside ascendsim") from None
    except (Exception, SystemExit) as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if "/tests/" in each.filename]
        place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
        raise CaseError(f"the golden or input plug-in failed{place}: {type(error).__name__}: {error}") from None


def _users_modules() -> set[str]:
    """A golden may import helpers from anywhere in its repository."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return {file for file in files if isinstance(file, str) and file.startswith("/") and "/site-packages/" not in file}


def main(path: str) -> None:
    batch: Batch = pickle.loads(Path(path).read_bytes())
    seen, imported = 0, _users_modules()
    for name, case in batch.cases:
        start, outcome, is_sound, run = time.monotonic(), Outcome.PASSED, True, None
        try:
            if message := (run := CaseRun(batch, case)).run():
                outcome = Outcome.WRONG
        except UnsupportedError as error:
            outcome, message = Outcome.SKIPPED, str(error)
        except (CaseError, MemoryError) as error:
            outcome, message = Outcome.FAILED, str(error) or "the host is out of memory"
        except CallFailed as error:
            outcome, message, is_sound = Outcome.FAILED, str(error), isinstance(error, aclnn.AclnnError)
        findings = checked_call("findings so far")[seen:] if run else []
        seen += len(findings)
        compared, seconds = run is not None and run.compared, time.monotonic() - start
        result = TestResult(TestKind.CASES, name, outcome, message, [], compared, seconds, findings)
        result.pictures = run.pictures if run else []
        log_inputs(modules := _users_modules() - imported)
        imported |= modules
        append_event({"result": asdict(result)})
        # A machine reports each cause once, and a failed kernel leaves its device unusable.
        if result.outcome is Outcome.FINDING or not is_sound:
            return


if __name__ == "__main__":
    main(sys.argv[1])
