"""Finds the functions that are marked as running on the device."""

from typing import NamedTuple

from ascendsim.toolchain.translator.tokens import Tokens

DEVICE_MARKS = (
    "__global__",
    "__aicore__",
    "__aicpu__",
    "__host_aicore__",
    "__callee__",
    "__simd_vf__",
    "__simd_callee__",
    "__simt_vf__",
    "__simt_callee__",
)
MARKS_WITH_ARGUMENTS = ("__mix__", "__schedmode__", "__launch_bounds__", "__maxnreg__")
_NOT_FUNCTION_NAMES = {*MARKS_WITH_ARGUMENTS, "__attribute__", "alignas", "decltype", "noexcept", "throw", "asm"}


class Function(NamedTuple):
    start: int
    parameters: int  # the opening parenthesis
    body: int | None  # the opening brace
    specifiers: frozenset[str]  # every word before the parameters


def find_functions(tokens: Tokens) -> list[Function]:
    """Device functions in order, without those nested in another."""
    functions: list[Function] = []
    done = -1
    for mark in tokens.find(*DEVICE_MARKS, "aicore"):
        if tokens[mark] == "aicore":
            if not is_bracketed_mark(tokens, mark):
                continue
            mark = tokens.enclosing[mark]
        if mark > done and (function := _function_at(tokens, mark)):
            functions.append(function)
            done = function.parameters if function.body is None else tokens.partner[function.body]
    return functions


def is_bracketed_mark(tokens: Tokens, index: int) -> bool:
    """Whether this `aicore` is in the older spelling, `[aicore]` or `[host, aicore]`, and not a subscript."""
    opener = tokens.enclosing[index]
    closer = tokens.partner.get(opener, -1)
    return (
        tokens[opener] == "["
        and set(tokens.words[opener + 1 : closer]) <= {"aicore", "host", ","}
        and tokens.is_name(closer + 1)
    )


def _function_at(tokens: Tokens, mark: int) -> Function | None:
    parameters = body = None
    in_initialisers = False
    for index in tokens.level(mark):
        word = tokens[index]
        if word == ";":
            break
        if word == ":":
            in_initialisers = True
        elif word == "(" and not in_initialisers and tokens[index - 1] not in _NOT_FUNCTION_NAMES:
            parameters = index
        elif word == "{" and tokens[tokens.partner[index] + 1] not in (",", "{", ">", "...", "&&", "||"):
            body = index  # the excluded followers mark the braces of an initialiser
            break
    if parameters is None:
        return None
    start = mark
    while tokens[start - 1] not in ("", ";", "{", "}", "(", "["):
        start = tokens.partner.get(start - 1, start - 1)
    words = {"__host__" if word == "host" else word for word in tokens.words[start:parameters]}
    return Function(start, parameters, body, frozenset(words))
