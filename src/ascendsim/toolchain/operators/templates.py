"""Reads the ASCENDC_TPL declarations of a kernel that is a template, and lists its instantiations."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.host.ops.codegen import TYPE_CODES
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.operators.marks import marks, number, split

# By the numbers in templates.h.
_KERNEL_TYPES = {
    code: f"KERNEL_TYPE_{name}"
    for code, name in {
        **{0: "AIV_ONLY", 1: "AIC_ONLY", 4: "MIX_AIV_1_0", 5: "MIX_AIC_1_0", 6: "MIX_AIC_1_1", 7: "MIX_AIC_1_2"},
        **{8: "AICORE", 9: "VECTORCORE", 10: "MIX_AICORE", 11: "MIX_VECTOR_CORE"},
    }.items()
}
_UI_LIST = 1
_CPP_TYPES = {
    **{f"DT_{name.upper()}": f"{name}_t" for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")},
    **{f"DT_{name.upper()}": name for name in ("float", "double", "bool", "complex32", "complex64")},
    **{f"DT_FLOAT8_{name.upper()}": f"fp8_{name}_t" for name in ("e5m2", "e4m3fn", "e8m0")},
    **{f"DT_FLOAT4_{name.upper()}": f"fp4x2_{name}_t" for name in ("e2m1", "e1m2")},
    **{"DT_FLOAT16": "half", "DT_BF16": "bfloat16_t", "DT_INT4": "int4b_t", "DT_HIFLOAT8": "hifloat8_t"},
}
CPP_TYPES = {TYPE_CODES[name]: cpp for name, cpp in _CPP_TYPES.items()}


class Instance(NamedTuple):
    key: int
    arguments: str = ""  # with their angle brackets
    kernel_type: str = ""
    record: str = ""  # of its tiling data


class _Parameter(NamedTuple):
    name: str
    kind: str
    bits: int
    listed: list[int]  # the values of a UINT, whose places go into the key

    def code(self, value: int) -> int:
        if self.kind != "UINT":
            return value
        if value not in self.listed:
            raise BuildError(f"ASCENDC_TPL_UINT_SEL gives {self.name} the value {value}, which its DECL does not list")
        return self.listed.index(value)

    def argument(self, value: int) -> str:
        return CPP_TYPES.get(value, "void") if self.kind == "DATATYPE" else f"{value:d}"


def template_instances(text: str) -> Iterator[Instance]:
    """Every selected instantiation in a scanned source."""
    parameters = [_parameter(item, text) for found in marks(text, "parameters")[:1] for item in found[1:]]
    shifts = list(itertools.accumulate((parameter.bits for parameter in parameters), initial=0))
    for selection in (item for found in marks(text, "selections") for item in found):
        choices: dict[str, list[int]] = {}
        kernel_type = record = ""
        for kind, words in map(_call, _call(selection)[1]):
            if kind == "KERNEL_TYPE":
                kernel_type = _kernel_type(number(words[0], text))
            elif kind == "TILING_STRUCT":
                record = ", ".join(words)
            elif kind != "DETERMINISTIC":  # which tells the framework of a property, and changes no code
                numbers = [number(word, text) for word in words[1:]]
                choices[words[0]] = _unsigned(numbers) if kind == "UINT" else numbers
        if missing := [parameter.name for parameter in parameters if parameter.name not in choices]:
            raise BuildError(f"an ASCENDC_TPL_ARGS_SEL gives no values for {missing[0]}")
        for values in itertools.product(*(choices[parameter.name] for parameter in parameters)):
            chosen = list(zip(parameters, values, strict=True))
            key = sum(each.code(value) << shift for (each, value), shift in zip(chosen, shifts, strict=False))
            arguments = ", ".join(each.argument(value) for each, value in chosen)
            shared = [_kernel_type(value) for each, value in chosen if each.kind == "KERNEL_TYPE"]
            yield Instance(key, f"<{arguments}>", shared[0] if shared else kernel_type, record)


def _parameter(declaration: str, text: str) -> _Parameter:
    kind, (name, *words) = _call(declaration)
    if kind != "UINT":
        return _Parameter(name, kind, 1 if kind == "BOOL" else 8, [])
    bits, *numbers = (number(word, text) for word in words)
    return _Parameter(name, kind, bits, _unsigned(numbers))


def _kernel_type(code: int) -> str:
    if code not in _KERNEL_TYPES:
        raise BuildError(f"{code} is not one of the ASCENDC_TPL kernel types")
    return _KERNEL_TYPES[code]


def _call(text: str) -> tuple[str, list[str]]:
    if not (found := re.fullmatch(r"ASCENDC_TPL_(\w+)_(?:SEL|DECL)\s*\((.*)\)", text, re.DOTALL)):
        raise BuildError(f"expected an ASCENDC_TPL macro, not {text}")
    return found[1], split(found[2])


def _unsigned(numbers: list[int]) -> list[int]:
    """A list; or a count of ranges, their ends, and then single values."""
    form, *values = numbers
    if form == _UI_LIST:
        return values
    end = 1 + 2 * values[0]
    ranges = zip(values[1:end:2], values[2:end:2], strict=False)
    return [value for first, last in ranges for value in range(first, last + 1)] + values[end:]
