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
INSTANCES_FILE = "<launched kernels>"  # where the compiler says that the lines of `launched_instances` are
_NAMESPACES = {"at", "c10", "caffe2", "torch", "at_npu", "c10_npu", "torch_npu", "py", "pybind11"}
_PYTHON_TYPES = {"PyObject", "PyModuleDef", "PyMethodDef", "PyTypeObject", "Py_ssize_t"}
_KEPT_FUNCTIONS = {*DEVICE_MARKS, "aicore", "constexpr", "consteval"}
_TYPES = {"class", "struct", "union", "enum"}
_AFTER_A_DECLARED_NAME = {"(", "=", ";", "{", "[", ",", ":"}
# The instance of a template. g++ prints "void k(float*) [with T = float; int N = 8]", and clang "[T = float, N = 8]".
_SIGNATURE = re.compile(r'"void ([\w:]+)\(.*\) \[(?:with )?(.*)\]"')
_NEXT_PARAMETER = re.compile(r"; |, (?=\w+ = )")
_ERROR = re.compile(r"(?:error|undefined reference)\b.*")
_QUOTED = re.compile(r"[\u2018'`](.*?)[\u2019']")
_NAME = re.compile(r"\w+")


class DeviceCode:
    """Preprocessed text, less the framework's headers and the user's host code."""

    def __init__(self, text: str) -> None:
        self._headers: list[str] = []
        self._omitted = _NAMESPACES | _PYTHON_TYPES
        self._tokens = Tokens(self._without_framework(text), KEYWORD_PATTERN)
        self._uses_namespace = False
        if self._tokens.balanced:
            self._erase_host_code(0)
        self.text = self._tokens.render()

    def lacks_a_name_in(self, message: str) -> bool:
        """Whether the compiler's errors may come from what was left out. If not, they are the user's."""
        quoted = _QUOTED.findall("\n".join(_ERROR.findall(message)))
        omitted = self._omitted.union(*(map(_NAME.findall, self._headers) if self._uses_namespace else ()))
        return not omitted.isdisjoint(_NAME.findall(" ".join(quoted)))

    def _without_framework(self, text: str) -> str:
        pieces, start, is_kept = [], 0, True
        for marker in LINE_MARKER.finditer(text):
            if not is_kept:
                self._headers.append(text[start : marker.start()])
            pieces += [text[start : marker.start()] if is_kept else "\n", marker[0]]
            start, is_kept = marker.end(), not FRAMEWORK_PATH.search(marker[2])
        return "".join([*pieces, text[start:]])

    def _erase_host_code(self, first: int) -> None:
        """Of the user's declarations, those of host functions and those that name the framework."""
        tokens, start = self._tokens, first
        for index in tokens.level(first):
            if tokens[index] == "{" and ("namespace" in tokens.words[start:index] or tokens[index - 1][:2] == '"C'):
                self._erase_host_code(index + 1)
                start = tokens.partner[index] + 1
            elif tokens[index] == ";" or (tokens[index] == "{" and _opens_function(tokens, start, index)):
                end, head = tokens.partner.get(index, index), tokens.words[start:index]
                is_host_function = tokens[index] == "{" and _KEPT_FUNCTIONS.isdisjoint(head)
                is_kernel = "__global__" in head
                if (
                    tokens.in_user_file[start]
                    and not is_kernel
                    and (is_host_function or _names_framework(tokens, start, end))
                ):
                    declared = (at for at in tokens.level(start, index) if tokens[at + 1] in _AFTER_A_DECLARED_NAME)
                    self._omitted |= {tokens[at] for at in declared}
                    self._uses_namespace |= head[:2] == ["using", "namespace"]
                    tokens.erase(start, end)
                start = end + 1


def _names_framework(tokens: Tokens, start: int, end: int) -> bool:
    """A kernel may well have a variable that is called `at` or `py`."""
    is_about_namespace = "namespace" in tokens.words[start : start + 2]
    return any(
        tokens[at] in _PYTHON_TYPES or (tokens[at] in _NAMESPACES and (is_about_namespace or tokens[at + 1] == "::"))
        for at in range(start, end)
    )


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
    lines = [f'\n# 1 "{INSTANCES_FILE}"']
    for number, (name, values) in enumerate(dict.fromkeys(_SIGNATURE.findall(assembly))):
        if count := counts.get(name.rpartition("::")[2]):
            arguments = ", ".join(value.partition(" = ")[2] for value in _NEXT_PARAMETER.split(values)[:count])
            lines.append(f"\n__attribute__((used)) static auto* ascendsim_instance{number} = &{name}<{arguments}>;")
    return "".join(lines)
