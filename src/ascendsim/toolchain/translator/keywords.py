"""Words that only the device compiler knows, and library names that mean something else on the device."""

import re
from bisect import bisect

from ascendsim.toolchain.translator.functions import (
    DEVICE_MARKS,
    MARKS_WITH_ARGUMENTS,
    FunctionDefinition,
    is_bracketed_mark,
)
from ascendsim.toolchain.translator.tokens import Tokens

SPACES = {
    "__ubuf__": "UB",
    "__local_mem__": "UB",
    "__cbuf__": "L1",
    "__ca__": "L0A",
    "__cb__": "L0B",
    "__cc__": "L0C",
    "__biasbuf__": "BT",
    "__fbuf__": "FB",
    "__ssbuf__": "SS",
}
TASK_TYPE_MARK = "__ascendsim_task_type__"  # what prelude.h makes of KERNEL_TASK_TYPE_DEFAULT
_PLAIN = (*DEVICE_MARKS, *SPACES, "__gm__", "__host__", "__vector__", "__cube__", "__kfc_workspace__", "__VEC_SCOPE__")
_WITH_ARGUMENTS = (*MARKS_WITH_ARGUMENTS, TASK_TYPE_MARK)
KEYWORD_PATTERN = re.compile("__(?:" + "|".join(word[2:] for word in (*_PLAIN, *_WITH_ARGUMENTS)) + ")")


def drop_keywords(tokens: Tokens) -> None:
    for index in tokens.find(*_PLAIN):
        tokens.replace(index, index)
    for index in tokens.find(*_WITH_ARGUMENTS):
        tokens.replace(index, tokens.partner.get(index + 1, index) if tokens[index + 1] == "(" else index)
    for index in tokens.find("aicore"):
        if is_bracketed_mark(tokens, index):
            tokens.replace(tokens.enclosing[index], tokens.partner[tokens.enclosing[index]])
    for index in tokens.find("bisheng"):
        if tokens[index - 2] == tokens[index - 1] == "[" and tokens[index + 1] == "::":
            tokens.replace(index - 2, tokens.partner.get(index - 2, index))


def route_library_calls(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    """The real compiler picks `printf` by where the caller runs; C++ alone would pick by the arguments."""
    bodies = [function.body for function in functions if function.body is not None]

    def on_device(index: int) -> bool:
        before = bisect(bodies, index)
        return before > 0 and index < tokens.partner[bodies[before - 1]]

    # Without this directive the host's printf is the only one in scope.
    ambiguous = any(tokens[index + 1] == "AscendC" for index in tokens.find("namespace", "using"))
    for index in tokens.find("printf"):
        first = index - 2 if (tokens[index - 2], tokens[index - 1]) == ("std", "::") else index
        first -= tokens[first - 1] == "::" and not tokens.is_operand(first - 2)
        if tokens[index + 1] != "(" or tokens[first - 1] in (".", "->", "::") or tokens.is_operand(first - 1):
            continue
        if on_device(index):
            tokens.replace(first, index, " ::AscendC::printf")
        elif ambiguous and first == index and tokens.in_user_file[index]:
            tokens.replace(index, index, " ::printf")
    for index in tokens.find('"trap"'):
        keyword = index - 2 - (tokens[index - 2] in ("volatile", "__volatile__"))
        if tokens[keyword] in ("asm", "__asm__") and tokens[index + 1] == ")" and on_device(index):
            tokens.replace(keyword, index + 1, "__builtin_trap()")
