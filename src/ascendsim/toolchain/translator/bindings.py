"""Keeps a PyTorch binding out of the device passes of a source that also has the kernel.

PyTorch's headers take many times longer to compile than a kernel. A device pass needs the host's code only to learn
which instances of kernel templates are launched, and the host pass can tell it that.
"""

import re
from collections.abc import Sequence

from ascendsim.toolchain.translator.functions import DEVICE_MARKS
from ascendsim.toolchain.translator.kernels import KernelDefinition
from ascendsim.toolchain.translator.keywords import KEYWORD_PATTERN
from ascendsim.toolchain.translator.tokens import LINE_MARKER, Tokens

FRAMEWORK_PATH = re.compile(r"/(torch/include|torch_npu|pybind11|include/python3[.\d]*\w?)(/|$)")
_FRAMEWORK_NAMES = {"at", "c10", "torch", "at_npu", "c10_npu", "torch_npu", "py", "pybind11", "PyObject", "PyModuleDef"}
_KEPT_FUNCTIONS = {*DEVICE_MARKS, "aicore", "constexpr", "consteval"}
_TYPES = {"class", "struct", "union", "enum"}
# As g++ prints the instance of a template: "void k(float*) [with T = float; int N = 8]".
_SIGNATURE = re.compile(r'"void ([\w:]+)\(.*\) \[with (.*)\]"')


def device_code(text: str) -> str:
    tokens = Tokens(_without_framework(text), KEYWORD_PATTERN)
    if tokens.balanced:
        _erase_host_code(tokens)
    return tokens.render()


def _without_framework(text: str) -> str:
    """The preprocessed text, less what PyTorch's, pybind11's and Python's own headers say."""
    pieces, start, is_kept = [], 0, True
    for marker in LINE_MARKER.finditer(text):
        pieces += [text[start : marker.start()] if is_kept else "\n", marker[0]]
        start, is_kept = marker.end(), not FRAMEWORK_PATH.search(marker[2])
    return "".join([*pieces, text[start:]])


def _erase_host_code(tokens: Tokens, first: int = 0) -> None:
    """Of the user's declarations, those of host functions and those that name the framework."""
    start = first
    for index in tokens.level(first):
        if tokens[index] == "{" and ("namespace" in tokens.words[start:index] or tokens[index - 1][:2] == '"C'):
            _erase_host_code(tokens, index + 1)
            start = tokens.partner[index] + 1
        elif tokens[index] == ";" or (tokens[index] == "{" and _opens_function(tokens, start, index)):
            end = tokens.partner.get(index, index)
            is_host_function = tokens[index] == "{" and _KEPT_FUNCTIONS.isdisjoint(tokens.words[start:index])
            names_framework = not _FRAMEWORK_NAMES.isdisjoint(tokens.words[start:end])
            if tokens.in_user_file[start] and (is_host_function or names_framework):
                tokens.erase(start, end)
            start = end + 1


def _opens_function(tokens: Tokens, start: int, brace: int) -> bool:
    if tokens[start] == "template":
        start = (tokens.angle_partner(start + 1) or start) + 1
    words = [tokens[index] for index in tokens.level(start, brace)]
    is_initialiser = "=" in words and "operator" not in words
    return "(" in words and not is_initialiser and words[0] not in _TYPES and tokens[tokens.partner[brace] + 1] != ","


def launched_instances(assembly: str, tokens: Tokens, templates: Sequence[KernelDefinition]) -> str:
    """Lines that make the instances which the host pass's stubs name."""
    counts = {}
    for kernel in templates:
        opener = tokens.words.index("template", kernel.function.start) + 1
        counts[kernel.name] = len(tokens.split_at_commas(opener + 1, tokens.angle_partner(opener) or opener))
    lines = []
    for number, (name, values) in enumerate(dict.fromkeys(_SIGNATURE.findall(assembly))):
        if count := counts.get(name.rpartition("::")[2]):
            arguments = ", ".join(value.partition(" = ")[2] for value in values.split("; ")[:count])
            lines.append(f"\n__attribute__((used)) static auto* ascendsim_instance{number} = &{name}<{arguments}>;")
    return "".join(lines)
