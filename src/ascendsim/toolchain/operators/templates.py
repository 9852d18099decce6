"""Reads the ASCENDC_TPL declarations of a kernel that is a template, and lists its instantiations."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.host.ops.codegen import TYPE_CODES
from ascendsim.support.compilers import BuildError

_KERNEL_TYPES = {
    **{f"ASCENDC_TPL_{name}_ONLY": f"KERNEL_TYPE_{name}_ONLY" for name in ("AIV", "AIC")},
    **{f"ASCENDC_TPL_MIX_{name}": f"KERNEL_TYPE_MIX_{name}" for name in ("AIV_1_0", "AIC_1_0", "AIC_1_1", "AIC_1_2")},
}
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


def marks(text: str, name: str) -> list[list[str]]:
    """The arguments of each mark that the headers leave in a scanned source."""
    return [
        split(found) for found in re.findall(rf"__ascendsim_{name}__\s*\((.*?)\)\s*__ascendsim_end__", text, re.DOTALL)
    ]


def split(text: str) -> list[str]:
    items, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', text, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]


def number(word: str, text: str) -> int:
    """A literal, or a constant that the source sets to one."""
    word = word.strip("() ")
    if word in ("true", "false"):
        return word == "true"
    if literal := re.fullmatch(r"(0[xX][\da-fA-F]+|0|[1-9]\d*)[uUlL]*", word.replace("'", "")):
        return int(literal[1], 0)
    name = word.rpartition("::")[2]
    if name.isidentifier() and (constant := re.search(rf"\b{name}\s*=\s*(\d\w*)\s*[;,}}]", text)):
        return number(constant[1], text)
    raise BuildError(f"a tiling key or template argument must be a whole number, not {word}")


def template_instances(text: str) -> Iterator[Instance]:
    declared = [_call(item) for found in marks(text, "parameters")[:1] for item in found[1:]]
    for selection in (item for found in marks(text, "selections") for item in found):
        choices: dict[str, list[tuple[int, str]]] = {}
        kernel_type = record = ""
        for kind, words in map(_call, _call(selection)[1]):
            if kind == "KERNEL_TYPE" and words[0] in _KERNEL_TYPES:
                kernel_type = _KERNEL_TYPES[words[0]]
            elif kind == "TILING_STRUCT":
                record = ", ".join(words)
            elif kind in ("DATATYPE", "DTYPE", "FORMAT", "BOOL", "UINT"):
                values = _unsigned(words[1:], text) if kind == "UINT" else [number(word, text) for word in words[1:]]
                choices[words[0]] = [
                    (value, CPP_TYPES[value] if kind == "DATATYPE" else f"{value:d}") for value in values
                ]
            else:
                raise BuildError(f"ASCENDC_TPL_{kind}_SEL({', '.join(words)}) is not supported by ascendsim")
        if missing := [words[0] for _, words in declared if words[0] not in choices]:
            raise BuildError(f"an ASCENDC_TPL_ARGS_SEL gives no values for {missing[0]}")
        for chosen in itertools.product(*(choices[words[0]] for _, words in declared)):
            key = 0
            for value, _ in chosen:
                key = (key * 1000003 + value + 1) % 2**64  # as TemplateKey in templates.h
            yield Instance(key, f"<{', '.join(word for _, word in chosen)}>", kernel_type, record)


def _call(text: str) -> tuple[str, list[str]]:
    if not (found := re.fullmatch(r"ASCENDC_TPL_(\w+)_(?:SEL|DECL)\s*\((.*)\)", text, re.DOTALL)):
        raise BuildError(f"expected an ASCENDC_TPL macro, not {text}")
    return found[1], split(found[2])


def _unsigned(words: list[str], text: str) -> list[int]:
    values = [number(word, text) for word in words[1:]]
    if words[0] == "ASCENDC_TPL_UI_LIST":
        return values
    end = 1 + 2 * values[0]
    ranges = zip(values[1:end:2], values[2:end:2], strict=False)
    return [value for first, last in ranges for value in range(first, last + 1)] + values[end:]
