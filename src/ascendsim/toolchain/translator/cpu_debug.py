"""What sources may do only in CPU debug mode: run an unmarked function as a kernel, and write to std::cout."""

from itertools import takewhile

from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.tokens import Tokens

_RUN_MARK = "ascendsim_run"  # the variable that ICPU_RUN_KF declares before it calls its function
_BEFORE_STATEMENT = (";", "{", "}", ")", ":", "else", "do")
_MANIPULATORS = {"endl": "'\\n'", "flush": '""', "ends": '""'}  # templates, which only a real stream can take


def mark_debugged_functions(tokens: Tokens, functions: list[FunctionDefinition]) -> bool:
    """Makes a kernel of each function that ICPU_RUN_KF is given, unless it calls one. Says whether there was any."""
    kernels = {tokens[tokens.name_before(each.parameters)] for each in functions if "__global__" in each.specifiers}
    given = {_called_name(tokens, tokens.partner[mark + 1] + 2) for mark in tokens.find(_RUN_MARK)}
    marked = False
    for name in tokens.find(*(given - kernels)):
        if tokens[name - 1] != "void" or tokens[name + 1] != "(":
            continue
        end = tokens.partner[name + 1] + 1
        if tokens[end] == "{" and kernels.isdisjoint(tokens.words[end : tokens.partner[end]]):
            tokens.prepend(name - 1, "__global__ ")
            marked = True
    return marked


def route_streams(tokens: Tokens) -> None:
    """In every statement of the user's, since kernels also call unmarked functions. A device pass runs no host code."""
    for stream in tokens.find("cout", "cerr"):
        first = _qualified_start(tokens, stream)
        if not tokens.in_user_file[stream] or tokens[stream + 1] != "<<" or tokens[first - 1] not in _BEFORE_STATEMENT:
            continue
        tokens.replace(first, stream, "::ascendsim::KernelOutput()")
        for index in takewhile(lambda index: tokens[index] != ";", tokens.level(stream)):
            if tokens[index] in _MANIPULATORS and tokens[(start := _qualified_start(tokens, index)) - 1] == "<<":
                tokens.replace(start, index, _MANIPULATORS[tokens[index]])


def _qualified_start(tokens: Tokens, index: int) -> int:
    return index - 2 if (tokens[index - 2], tokens[index - 1]) == ("std", "::") else index


def _called_name(tokens: Tokens, index: int) -> str:
    """The `f` of `f(x)`, `space::f<1>(x)` or `(f<1, 2>)(x)`."""
    while tokens[index] in ("(", "&", "::") or tokens[index + 1] == "::":
        index += 1
    return tokens[index]
