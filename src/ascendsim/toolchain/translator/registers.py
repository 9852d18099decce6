"""Hands the bodies of `__simd_vf__` functions and `__VEC_SCOPE__` blocks to the vector pipe."""

from ascendsim.machine.chips import archs_with, labels
from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.tokens import Tokens

_REQUIREMENT = (
    "static_assert(::ascendsim::kHasRegisters, "
    f'"register-level vector functions need {labels(archs_with("register_vectors"), "or")}");'
)


def rewrite_register_functions(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    for function in functions:
        if "__simd_vf__" in function.specifiers and function.body is not None:
            _wrap(tokens, function.body, borrows=_borrows(tokens, function))
    for mark in tokens.find("__VEC_SCOPE__"):
        if tokens[mark + 1] != "{":
            raise tokens.error(mark, "__VEC_SCOPE__ must be followed by a block in braces")
        if tokens.balanced:
            _wrap(tokens, mark + 1, borrows=True)


def _wrap(tokens: Tokens, opener: int, *, borrows: bool) -> None:
    start = "<true>([&]" if borrows else "<false>([=]() mutable"
    tokens.prepend(opener, f"{{ {_REQUIREMENT} ::ascendsim::RunOnRegisters{start} ")
    tokens.append(tokens.partner[opener], "); }")


def _borrows(tokens: Tokens, function: FunctionDefinition) -> bool:
    """Whether it may reach its caller's variables: through a reference, or as a member."""
    if {"&", "&&"} & set(tokens.words[function.parameters : function.body]):
        return True
    scope = tokens.enclosing[function.parameters]
    in_class = scope >= 0 and not {"namespace", "extern"} & set(tokens.words[max(scope - 6, 0) : scope])
    return tokens[function.parameters - 2] == "::" or (in_class and "static" not in function.specifiers)
