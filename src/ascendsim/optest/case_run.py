"""Runs one case: makes its inputs, calls the operator and the golden, and compares their outputs."""

import math
import pickle
import random
import sys
import traceback
import zlib
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ascendsim import aclnn
from ascendsim.host.ops.descriptions import DYNAMIC, Record, arguments_of, setting
from ascendsim.machine.chips import chip_named
from ascendsim.optest import plugins
from ascendsim.optest.case_runs import Batch
from ascendsim.optest.cases import Case, CaseError, Tensor, fields_of, flat, members
from ascendsim.optest.comparison import Array, Rule, compare
from ascendsim.optest.data import UnsupportedError, numpy_type, random_array
from ascendsim.optest.operator_call import OperatorCall
from ascendsim.optest.pictures import picture
from ascendsim.optest.stated_inputs import stated_values, with_declared_types
from ascendsim.remote.calling import checked_call
from ascendsim.report.document import Picture
from ascendsim.support.arrays import without_torch
from ascendsim.support.cache import log_inputs
from ascendsim.toolchain.operators.aclnn_calls import snake_case


class CaseRun:
    def __init__(self, batch: Batch, case: Case) -> None:
        self._batch, self.case = batch, case
        self._record = record_of(case, batch.operators)
        self.operator = _loaded(batch.library, self._record["name"], case.cores, batch.chip.name)
        inputs = declared(case.inputs, self._record["inputs"], "input")
        self.inputs = with_declared_types(inputs, self._record, case.attributes)
        self.outputs = declared(case.outputs, self._record["outputs"], "output")
        attributes = [each for each in arguments_of(self._record) if each.input is each.output is None]
        self._defaults = {
            each.name: float(each.default or 0) if each.kind == "Float" else each.default for each in attributes
        }
        self.attributes = {name: value for name, value in case.attributes.items() if name in self._defaults}
        known = {*self._defaults, *self.operator.inputs}
        self.unknown_attributes = [str(name) for name in case.attributes if name not in known]
        self.compared, self.microseconds = False, 0.0
        self.is_near_miss = False  # values are wrong, but none is undefined or far off
        self.pictures: list[Picture] = []

    @cached_property
    def plugin(self) -> plugins.Plugin:
        return load_plugin(self._batch, self.case)

    @cached_property
    def golden(self) -> list[Array | None] | None:
        """What it gives for each output tensor. None if there is no golden."""
        if self.plugin.golden is None:
            return None
        given, count = self._call(self.plugin.golden, self.arrays), len(flat(self.outputs))
        if given is None and count:
            raise CaseError("the golden returned nothing; to compare nothing on purpose, return [None]")
        wanted = [None if each is None else np.asarray(without_torch(each)) for each in _flat_values(given)]
        if len(wanted) != count:  # it may have a None for each output that the case leaves out, or nothing
            slots = [tensor for operand in self.outputs for tensor in members(operand) or [None]]
            wanted = [each for each, slot in zip(wanted, slots, strict=False) if slot is not None]
        if len(wanted) != count:
            raise CaseError(f"the golden gives {len(wanted)} outputs, and the case has {count}")
        return wanted

    def run(self) -> str:
        """What is wrong with the outputs, if anything."""
        call = OperatorCall(self.operator, self.inputs, self.arrays, self.outputs, self.attributes, self.case.in_place)
        found, plugin = call.run(), self.plugin
        self.microseconds, self.compared = call.microseconds, plugin.golden is not None
        if (wanted := self.golden) is None:
            return "\n".join(self._holes(call))
        self.compared = bool(plugin.compare) or any(each is not None for each in wanted)
        if plugin.pre_compare and (changed := _guarded(plugin.pre_compare, *found, *wanted)) is not None:
            found, wanted = list(changed[: len(found)]), list(changed[len(found) :])
        if plugin.compare:
            verdicts = members(_guarded(plugin.compare, *found, *wanted))
            failed = [each for each in verdicts if not (each["pass"] if isinstance(each, dict) else each)]
            return f"the plug-in's compare gives {failed}" if failed else "\n".join(self._holes(call))
        return "\n".join(self._mismatches(found, wanted, plugin, call))

    def stated_array(self, name: str, tensor: Tensor) -> Array:
        """An input whose values are among the attributes."""
        values, shape = stated_values(name, self.case.attributes[name], tensor.dtype), tensor.shape or ()
        return np.resize(values, shape) if values.size in (1, math.prod(shape)) else values

    @cached_property
    def arrays(self) -> list[Any]:
        """For each declared input: an array, a list of them, or None."""
        for tensor in flat([*self.inputs, *self.outputs]):
            numpy_type(tensor.dtype)
        plugin = self.plugin
        seed = zlib.crc32(f"{self._batch.settings.seed} {self.case.name}".encode())
        generator = np.random.default_rng(seed)
        for module in (random, np.random):
            module.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)

        def array(name: str, tensor: Tensor) -> Array:
            is_random = self.case.attributes.get(name) is None
            return random_array(tensor, generator) if is_random else self.stated_array(name, tensor)

        arrays = [
            [array(name, each) for each in operand] if isinstance(operand, list) else operand and array(name, operand)
            for name, operand in zip(self.operator.inputs, self.inputs, strict=True)
        ]
        if plugin.customize_inputs and (made := self._call(plugin.customize_inputs, arrays, copy=False)) is not None:
            made = list(made) if isinstance(made, tuple | list) else [made]
            arrays[: len(made)] = map(_like, declared(made, self._record["inputs"], "input")[: len(made)], arrays)
        return arrays

    def _call(self, function: Any, arrays: list[Any], *, copy: bool = True) -> Any:
        chip, names = self._batch.chip, self.operator.inputs
        named = {name: value for name, value in self.case.attributes.items() if name not in names}
        named |= {"testcase_name": self.case.name, "full_soc_version": chip.name, "short_soc_version": chip.family}
        named["input_ranges"] = fields_of(self.inputs, "values")
        columns = {"dtypes": "dtype", "formats": "format", "ori_shapes": "origin_shape", "ori_formats": "origin_format"}
        for side, operands in (("input", self.inputs), ("output", self.outputs)):
            named |= {f"{side}_{name}": fields_of(operands, field) for name, field in columns.items()}
        named["output_shapes"] = fields_of(self.outputs, "shape")
        given = pickle.loads(pickle.dumps(arrays)) if copy else arrays  # a golden may work in place
        return _guarded(plugins.call, function, dict(zip(names, given, strict=True)), named, self._defaults)

    def _mismatches(
        self, found: list[Array], wanted: list[Any], plugin: plugins.Plugin, call: OperatorCall
    ) -> Iterator[str]:
        is_first, are_near = True, []
        for index, (name, actual, golden) in enumerate(zip(self._output_names(), found, wanted, strict=True)):
            if golden is None or actual is None:
                continue
            if index in self.case.computed_shapes and golden.size < actual.size:
                actual = actual.reshape(-1)[: golden.size]
            # A pre_compare may have moved the elements.
            undefined = False if plugin.pre_compare else call.undefined[index].reshape(-1)[: actual.size]
            rule = self._rule(index, actual, plugin)
            if golden.size != actual.size:
                are_near.append(False)
                yield f"{name}: its shape is {actual.shape}, and the golden's is {golden.shape}"
            elif mismatch := _guarded(compare, actual, golden, rule, undefined if self.case.is_strict else None):
                are_near.append(mismatch.is_near)
                yield f"{name}: {mismatch.text}"
                self.pictures.append(picture(name, mismatch.wrong))
                if is_first:
                    yield call.writer_of(index, mismatch.first)
                is_first = False
        self.is_near_miss = bool(are_near) and all(are_near)

    def _holes(self, call: OperatorCall) -> Iterator[str]:
        """With no values to compare, a strict case still fails if only a part of an output is defined."""
        for index, (name, undefined) in enumerate(zip(self._output_names(), call.undefined, strict=True)):
            count, first = np.count_nonzero(undefined), int(undefined.argmax()) if undefined.size else 0
            if self.case.is_strict and 0 < count < undefined.size and index not in self.case.computed_shapes:
                place = list(map(int, np.unravel_index(first, undefined.shape)))
                self.pictures.append(picture(name, undefined))
                yield f"{name}: {count} of {undefined.size} values are undefined\nthe first is at {place}"
                yield call.writer_of(index, first)

    def _output_names(self) -> list[str]:
        return [
            f"{name}[{member}]" if isinstance(operand, list) else name
            for name, operand in zip(self.operator.outputs, self.outputs, strict=True)
            for member in range(len(members(operand)))
        ]

    def _rule(self, index: int, output: Array, plugin: plugins.Plugin) -> Rule:
        stated = plugin.tolerance.get(output.dtype.name, {})
        if not (standard := self._batch.settings.compare) or stated.get("standard") == "quant":
            return stated
        pair, absolute = (_entry(column, index) for column in (self.case.tolerances, self.case.absolute))
        limits = dict(zip(("rtol", "ptol"), pair or (), strict=False)) | {"atol": absolute}
        reads_columns = standard in ("close", "cosine")
        return {"standard": standard} | {
            name: each for name, each in limits.items() if reads_columns and each is not None
        }


def load_plugin(batch: Batch, case: Case) -> plugins.Plugin:
    plugin: plugins.Plugin = _guarded(plugins.load_plugin, batch.plugin_folders, case.operator)
    return plugin


@cache
def _loaded(library: Path, name: str, cores: int | None, soc: str) -> Any:
    """Tiling keeps the core count that it first saw, so one process can have only one value of `cores`."""
    operator, chip = aclnn.load(library, name), chip_named(soc)
    checked_call("aclrtSetDevice", 0)
    if cores is not None:
        for kind, count in enumerate((cores, cores * chip.vector_cores // chip.cube_cores)):
            checked_call("aclrtSetDeviceResLimit", 0, kind, count)
    return operator


def _entry(column: tuple[Any, ...], index: int) -> Any:
    return column[min(index, len(column) - 1)] if column else None


def record_of(case: Case, operators: list[Record]) -> Record:
    for record in operators:
        interfaces = [setting(config, "opInterface.value") for config in record["configs"]]
        if case.operator.replace("_", "").lower() == record["name"].lower() or case.operator in interfaces:
            return record
    own = ", ".join(snake_case(record["name"]) for record in operators)
    raise UnsupportedError(f"its op_name is {case.operator}, and this folder defines {own}")


def declared(given: list[Any], records: list[Record], side: str) -> list[Any]:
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


def _flat_values(value: Any) -> list[Any]:
    return [leaf for each in value for leaf in _flat_values(each)] if isinstance(value, list | tuple) else [value]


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
    finally:
        _log_imports(len(sys.modules))


@cache
def _log_imports(count: int) -> None:
    """For --changed, since a golden may import helpers from anywhere. It does nothing while `count` stays the same."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    log_inputs(file for file in files if isinstance(file, str) and file[:1] == "/" and "/site-packages/" not in file)
