"""Declares a tiling or size call of the vector library, once for C++ and Python hosts.

A function takes the parameters that it needs by their snake_case names, and `arch` if it wants the chip's. It returns
the prototype's outputs, or its result. It raises ValueError for arguments that have no answer; C++ then gets false, or
zeros. An input that the function does not take must be named in `no_effect`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar

from ascendsim.isa import dtypes
from ascendsim.machine.chips import Chip
from ascendsim.runtime.headers import DataType
from ascendsim.support.signatures import Parameter, Signature, parse_signature

_Function = TypeVar("_Function", bound=Callable[..., Any])
PLATFORM = "const platform_ascendc::PlatformAscendC& platform"
SHAPE, ORIGINAL = "const TensorShape& srcShape", "const TensorShape& originalShape"
TYPE_SIZE, REUSE = "uint32_t typeSize", "bool isReuseSource"
_RENAMED_TYPES = {"FLOAT": "float32", "BF16": "bfloat16", "FLOAT8_E4M3FN": "float8_e4m3"}


@dataclass(frozen=True)
class TilingCall:
    prototype: str
    function: Callable[..., Any]
    no_effect: Collection[str]

    @cached_property
    def signature(self) -> Signature:
        return parse_signature(self.prototype)

    @cached_property
    def outputs(self) -> list[Parameter]:
        return [each for each in self.signature.parameters if each.type.endswith("&") and "const" not in each.type]

    @cached_property
    def inputs(self) -> list[Parameter]:
        return [each for each in self.signature.parameters if each not in self.outputs]

    @cached_property
    def taken(self) -> list[Parameter]:
        taken = [each for each in self.inputs if each.python_name in inspect.signature(self.function).parameters]
        dropped = {each.name for each in self.inputs if each not in taken} - {"platform"}
        if dropped != set(self.no_effect):
            raise TypeError(f"{self.signature.name} ignores {sorted(dropped)}, and names {sorted(self.no_effect)}")
        return taken

    def answer(self, chip: Callable[[], Chip], given: Mapping[str, Any]) -> Any:
        """`given` has the inputs by their snake_case names."""
        named = {each.python_name: _checked(each, given[each.python_name]) for each in self.taken}
        if "arch" in inspect.signature(self.function).parameters:
            named["arch"] = chip().arch
        return self.function(**named)


_CALLS: dict[str, list[TilingCall]] = {}


def calls() -> Mapping[str, list[TilingCall]]:
    """Each call's forms, by its C++ name."""
    from ascendsim.host.tiling import library, size_calls  # noqa: F401  (they declare the calls)

    return _CALLS


def tiling_call(prototype: str, no_effect: str = "") -> Callable[[_Function], _Function]:
    def declare(function: _Function) -> _Function:
        name = prototype.partition("(")[0].split()[-1]
        _CALLS.setdefault(name, []).append(TilingCall(prototype, function, no_effect.split()))
        return function

    return declare


def _checked(parameter: Parameter, value: Any) -> Any:
    if parameter.python_name.endswith("type_size") and value not in (1, 2, 4, 8):
        raise ValueError(f"a {parameter.name} of {value}; an element has 1, 2, 4 or 8 bytes")
    if parameter.type != "TensorDataType" or isinstance(value, dtypes.DataType):
        return value
    name = value.name.removeprefix("DT_") if isinstance(value, Enum) else DataType(value).name
    found = getattr(dtypes, _RENAMED_TYPES.get(name, name.lower()), None)
    if not isinstance(found, dtypes.DataType):
        raise ValueError(f"the library takes no {parameter.name} of DT_{name}")
    return found
