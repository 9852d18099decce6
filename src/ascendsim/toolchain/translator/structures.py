"""Shows the checks a structure that goes straight between memory and a call, as in `out[i] = make(in[i])`.

g++ traces neither the argument nor the result. ascendsim/variables.h has the two functions that this puts around them.
Both give back what they are given, so they change no meaning.
"""

from ascendsim.toolchain.translator.functions import (
    TYPE_WORDS,
    FunctionDefinition,
    parameters_of,
    statement_start,
)
from ascendsim.toolchain.translator.tokens import STATEMENT_WORDS, Tokens

_NUMBERS = {*TYPE_WORDS, "size_t", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64))}
_NO_STRUCTURE = {"&", "&&", "*", "[", "...", "LocalTensor", "GlobalTensor", *_NUMBERS}


def trace_structures(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    by_value: dict[str, set[int]] = {}  # the parameters that every function of a name may take a structure in
    returning = set()
    for function in functions:
        name, items = tokens[function.parameters - 1], parameters_of(tokens, function)
        places = {at for at, item in enumerate(items) if _NO_STRUCTURE.isdisjoint(tokens.words[item.start : item.stop])}
        by_value[name] = by_value.get(name, places) & places
        if tokens[function.parameters - 2] not in _NO_STRUCTURE:
            returning.add(name)
    for function in functions:
        body = function.body
        if body is None or not tokens.in_user_file[body] or function.specifiers & {"constexpr", "consteval"}:
            continue
        for index in range(body, tokens.partner[body]):
            if tokens[index] in by_value and (opener := _arguments_at(tokens, index)) is not None:
                first = statement_start(tokens, index)
                if {"constexpr", "static_assert", "using"}.isdisjoint(tokens.words[first:index]):
                    _trace_arguments(tokens, opener, by_value[tokens[index]])
                    if tokens[index] in returning:
                        _trace_result(tokens, first, index, tokens.partner[opener])


def _arguments_at(tokens: Tokens, name: int) -> int | None:
    opener = (tokens.angle_partner(name + 1) or name) + 1 if tokens[name + 1] == "<" else name + 1
    return opener if tokens[opener] == "(" else None


def _trace_arguments(tokens: Tokens, opener: int, places: set[int]) -> None:
    for at, item in enumerate(tokens.split_at_commas(opener + 1, tokens.partner[opener])):
        if at in places and _is_in_memory(tokens, item.start, item.stop):
            tokens.prepend(item.start, " ::ascendsim::Passed(")
            tokens.append(item.stop - 1, ")")


def _trace_result(tokens: Tokens, first: int, name: int, closer: int) -> None:
    if tokens[closer + 1] != ";" or tokens[tokens.enclosing[name]] != "{":
        return
    call = name
    while tokens[call - 1] in ("::", ".", "->") and tokens.is_name(call - 2):
        call -= 2
    if tokens[first] in ("if", "for", "while") and tokens[first + 1] == "(":
        first = tokens.partner[first + 1] + 1
    first += tokens[first] == "else"
    if tokens[call - 1] == "=" and _is_in_memory(tokens, first, call - 1):
        tokens.prepend(call, " ::ascendsim::Returned(")
        tokens.append(closer, ")")


def _is_in_memory(tokens: Tokens, start: int, stop: int) -> bool:
    """Whether these tokens are `*p` or `p[i]`, where `p` may be a member."""
    parts = list(tokens.level(start, stop))
    if len(parts) < 2 or tokens[start] in STATEMENT_WORDS:
        return False
    if tokens[start] == "*":
        return len(parts) == 2
    words = ["name" if tokens.is_name(index) else tokens[index] for index in parts]
    is_path = set(words) <= {"name", ".", "->", "["} and "name name" not in " ".join(words)
    return is_path and words[0] == "name" and words[-1] == "["
