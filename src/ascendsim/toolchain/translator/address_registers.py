"""The C API's address registers advance with the loops around them, which only the compiler can see."""

from collections.abc import Iterator
from itertools import islice

from ascendsim.toolchain.translator.tokens import Tokens

_NAMES = [f"asc_{name}_reg_b{bits}" for name in ("update_addr", "create_iter") for bits in (8, 16, 32)]
_DEEPEST = 4


def pass_loop_counters(tokens: Tokens) -> None:
    for index in tokens.find(*_NAMES):
        if tokens.in_user_file[index] and tokens[index + 1] == "(":
            counters = ", ".join(f"uint32_t({name})" for name in islice(_counters(tokens, index), _DEEPEST))
            tokens.append(index + 1, f"::ascendsim::LoopCounters{{{counters}}}, ")


def _counters(tokens: Tokens, index: int) -> Iterator[str]:
    """Of the `for` blocks around a token, innermost first. A vector function's loops count up from 0 in ones."""
    while (index := tokens.enclosing[index]) >= 0:
        if (
            tokens[index] == "{"
            and tokens[index - 1] == ")"
            and tokens[(head := tokens.partner[index - 1]) - 1] == "for"
        ):
            assigned = (at for at in tokens.level(head + 1) if tokens[at + 1] in ("=", "{", "<") and tokens.is_name(at))
            if (at := next(assigned, None)) is not None:
                yield tokens[at]
