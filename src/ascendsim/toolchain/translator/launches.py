"""Rewrites `kernel<<<configuration>>>(arguments)` as a call of the kernel's host stub, which gives a status."""

from ascendsim.toolchain.translator.tokens import Tokens


def rewrite_launches(tokens: Tokens, aicpu_kernels: set[str]) -> None:
    for opener in tokens.find("<<"):
        if tokens[opener + 1] != "<" or tokens[opener - 1] == "operator":
            continue
        closer = _closer(tokens, opener)
        arguments_end = tokens.partner.get(closer + 3)
        configuration = tokens.one_line(opener + 2, closer)
        tokens.replace(opener, closer + 2)
        if tokens[tokens.name_before(opener)] in aicpu_kernels:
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
            if not tokens.is_operand(index - 1) and tokens[index - 1] != ">":
                return index
            index -= 1
        elif not tokens.is_operand(index):
            raise tokens.error(opener, "expected the name of a kernel before '<<<'")
        else:
            index -= tokens[index - 1] == "template"
            if tokens[index - 1] not in ("::", ".", "->"):
                return index
            if tokens[index - 1] == "::" and not tokens.is_operand(index - 2) and tokens[index - 2] != ">":
                return index - 1
            index -= 2
