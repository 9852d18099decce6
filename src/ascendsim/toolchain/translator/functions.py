"""Finds the functions that are marked as running on the device, and the parts of a function."""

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
TYPE_WORDS = {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "auto"}
QUALIFIERS = {"const", "volatile", "struct", "class", "enum", "union", "typename", "__restrict__", "__restrict"}


class FunctionDefinition(NamedTuple):
    start: int
    parameters: int  # the opening parenthesis
    body: int | None  # the opening brace
    specifiers: frozenset[str]  # every word before the parameters


def find_functions(tokens: Tokens) -> list[FunctionDefinition]:
    """Device functions in order, without those nested in another."""
    functions: list[FunctionDefinition] = []
    done = -1
    for mark in tokens.find(*DEVICE_MARKS, "aicore"):
        if tokens[mark] == "aicore":
            if not is_bracketed_mark(tokens, mark):
                continue
            mark = tokens.enclosing[mark]
        if mark > done and (function := function_at(tokens, mark)):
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
        and (tokens.is_name(closer + 1) or tokens[closer + 1] == "~")
    )


def function_at(tokens: Tokens, mark: int) -> FunctionDefinition | None:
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
    start = statement_start(tokens, mark)
    words = {"__host__" if word == "host" else word for word in tokens.words[start:parameters]}
    return FunctionDefinition(start, parameters, body, frozenset(words))


def statement_start(tokens: Tokens, index: int) -> int:
    while tokens[index - 1] not in ("", ";", "{", "}", "(", "["):
        index = tokens.partner.get(index - 1, index - 1)
    return index


def parameters_of(tokens: Tokens, function: FunctionDefinition) -> list[range]:
    """The tokens of each parameter, without its default."""
    opener = function.parameters
    if (tokens[opener + 1], tokens[opener + 2]) == ("void", ")"):
        return []
    return [
        range(item.start, next((i for i in tokens.level(item.start, item.stop) if tokens[i] == "="), item.stop))
        for item in tokens.split_at_commas(opener + 1, tokens.partner[opener])
    ]


def declarator_of(tokens: Tokens, item: range) -> list[int]:
    return [
        index
        for index in tokens.level(item.start, item.stop)
        if tokens[index] != "[" and "__attribute__" not in (tokens[index], tokens[index - 1])
    ]


def parameter_name(tokens: Tokens, item: range) -> int | None:
    *before, last = declarator_of(tokens, item) or [item.start]
    has_type = any(tokens.current(index).strip() and tokens[index] not in QUALIFIERS for index in before)
    is_name = tokens.is_name(last) and tokens[last - 1] != "::" and tokens[last] not in TYPE_WORDS | QUALIFIERS
    return last if has_type and is_name else None
