"""Rewrites `kernel<<<configuration>>>(arguments)` as a call of the kernel's host stub, which gives a status."""

from ascendsim.toolchain.translator.aicpu import name_before
from ascendsim.toolchain.translator.keywords import STATEMENT_WORDS
from ascendsim.toolchain.translator.tokens import Tokens


def rewrite_launches(tokens: Tokens, aicpu_kernels: set[str]) -> None:
    for opener in tokens.find("<<"):
        if tokens[opener + 1] != "<" or tokens[opener - 1] == "operator":
            continue
        closer = _closer(tokens, opener)
        arguments_end = tokens.partner.get(closer + 3)
        configuration = tokens.one_line(opener + 2, closer)
        tokens.replace(opener, closer + 2)
        if tokens[name_before(tokens, opener)] in aicpu_kernels:
            tokens.prepend(_callee_start(tokens, opener), " ::ascendsim::LaunchOnAicpu(&")
            tokens.replace(opener, opener, f", {configuration})")
        elif arguments_end is not None:
            tokens.prepend(
                _callee_start(tokens, opener), f" ::ascendsim::Submit((::ascendsim::Launch({configuration}), "
            )
            tokens.append(arguments_end, ", 0))")


def _closer(tokens: Tokens, opener: int) -> int:
    """The last `>>>(` of the statement, since the configuration may itself end a nest of templates."""
    found = None
    for index in tokens.level(opener + 2):
        if tokens[index] == ";" or (tokens[index], tokens[index + 1]) == ("<<", "<"):
            break
        if tokens.words[index : index + 4] == [">", ">", ">", "("]:
            found = index
    if found is None:
        raise tokens.error(opener, "expected '>>>' and an argument list after '<<<'")
    return found


def _callee_start(tokens: Tokens, opener: int) -> int:
    index = opener - 1
    while True:
        if tokens[index] == ">" and (angle := tokens.angle_partner(index)) is not None:
            index = angle - 1
        elif tokens[index] == "]" and index in tokens.partner:
            index = tokens.partner[index] - 1
        elif tokens[index] == ")" and index in tokens.partner:
            index = tokens.partner[index]
            if not _is_operand(tokens, index - 1) and tokens[index - 1] != ">":
                return index
            index -= 1
        elif not _is_operand(tokens, index):
            raise tokens.error(opener, "expected the name of a kernel before '<<<'")
        else:
            index -= tokens[index - 1] == "template"
            if tokens[index - 1] not in ("::", ".", "->"):
                return index
            if tokens[index - 1] == "::" and not _is_operand(tokens, index - 2) and tokens[index - 2] != ">":
                return index - 1
            index -= 2


def _is_operand(tokens: Tokens, index: int) -> bool:
    return tokens.is_name(index) and tokens[index] not in STATEMENT_WORDS
