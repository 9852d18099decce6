"""What sources may do only in CPU debug mode: run an unmarked function as a kernel, and write to std::cout."""

from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.tokens import Tokens

_RUN_MARK = "ascendsim_run"  # the variable that ICPU_RUN_KF declares before it calls its function
_STREAM_WORDS = {"cout": "::ascendsim::KernelOutput()", "cerr": "::ascendsim::KernelOutput()", "endl": "'\\n'"}


def mark_debugged_functions(tokens: Tokens, functions: list[FunctionDefinition]) -> bool:
    """Makes a kernel of each function that ICPU_RUN_KF is given, unless it calls one. Says whether there was any."""
    kernels = {_name(tokens, function.parameters) for function in functions if "__global__" in function.specifiers}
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


def route_streams(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    for function in functions:
        if function.body is None or not tokens.in_user_file[function.body]:
            continue
        for index in range(function.body, tokens.partner[function.body]):
            if tokens[index] in _STREAM_WORDS and "<<" in (tokens[index + 1], tokens[index - 1], tokens[index - 3]):
                first = index - 2 if (tokens[index - 2], tokens[index - 1]) == ("std", "::") else index
                tokens.replace(first, index, _STREAM_WORDS[tokens[index]])


def _name(tokens: Tokens, parameters: int) -> str:
    last = parameters - 1
    return tokens[(tokens.angle_partner(last) or last) - 1 if tokens[last] == ">" else last]


def _called_name(tokens: Tokens, index: int) -> str:
    """The `f` of `f(x)`, `space::f<1>(x)` or `(f<1, 2>)(x)`."""
    while tokens[index] in ("(", "&", "::") or tokens[index + 1] == "::":
        index += 1
    return tokens[index]
