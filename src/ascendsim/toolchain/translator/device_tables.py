"""Variables that are declared `__gm__` outside any function. They lie in device memory, where copies can reach them."""

from ascendsim.toolchain.translator.functions import FunctionDefinition, statement_start
from ascendsim.toolchain.translator.scopes import Scopes
from ascendsim.toolchain.translator.tokens import Tokens

# These run on the vector pipe, which cannot ask the machine for an address. They read the initial values.
_VECTOR_FUNCTIONS = {"__simt_vf__", "__simt_callee__", "__simd_vf__", "__simd_callee__"}


def rewrite_tables(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    """Makes each use of such a variable a use of its copy in device memory."""
    names = _table_names(tokens)
    if not names:
        return
    for function in functions:
        if function.body is None or function.specifiers & _VECTOR_FUNCTIONS:
            continue
        for index in range(function.body, tokens.partner[function.body]):
            if tokens[index] in names and _is_use(tokens, first := _qualified_start(tokens, index), index):
                tokens.prepend(first, " ::ascendsim::InDeviceMemory(")
                tokens.append(index, f', "{tokens[index]}")')


def _table_names(tokens: Tokens) -> set[str]:
    names, scopes = set(), None
    for mark in tokens.find("__gm__"):
        end = mark + 1
        while tokens.is_name(end) or tokens[end] == "::":
            end += 1
        if end < mark + 3 or tokens[end] not in ("[", "=", ";", "{"):
            continue
        scopes = scopes or Scopes(tokens)
        scope, words = scopes.inside(tokens.enclosing[mark]), tokens.words[statement_start(tokens, mark) : end]
        if (
            scope
            and not {"using", "typedef", "*", "("}.intersection(words)
            and ("static" in words or not scope.is_class)
        ):
            names.add(tokens[end - 1])
    return names


def _qualified_start(tokens: Tokens, index: int) -> int:
    while tokens[index - 1] == "::":
        before = tokens.name_before(index - 1)
        if not tokens.is_operand(before):
            return index - 1
        index = before
    return index


def _is_use(tokens: Tokens, first: int, last: int) -> bool:
    """False for a member, a call, and the declaration of something else of that name."""
    before, after = tokens[first - 1], tokens[last + 1]
    if before in (".", "->") or after in ("(", "::"):
        return False
    if before in ("*", "&", ">"):
        return after == "[" or not (before == ">" or tokens.is_name(first - 2) or tokens[first - 2] == ">")
    return not tokens.is_operand(first - 1)
