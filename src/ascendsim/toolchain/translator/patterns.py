"""Our headers call the namespace AscendC::Pattern `Pattern_`.

Under its own name it would clash with a program's function Pattern() after `using namespace AscendC`.
"""

from ascendsim.toolchain.translator.tokens import Tokens

_DECLARERS = ("namespace", "class", "struct", "enum", "union", "typename", "using")


def rename_pattern_namespace(tokens: Tokens) -> None:
    uses = [index for index in tokens.find("Pattern") if tokens.in_user_file[index]]
    has_its_own = any(_is_declared(tokens, index) for index in uses)
    for index in uses:
        before, after = (tokens[index - 2], tokens[index - 1]), (tokens[index + 1], tokens[index + 2])
        if before == ("AscendC", "::") or (
            not has_its_own and before[1] != "::" and (after == ("::", "Reduce") or before == ("using", "namespace"))
        ):
            tokens.replace(index, index, "Pattern_")


def _is_declared(tokens: Tokens, index: int) -> bool:
    """As a type or a namespace."""
    return tokens[index - 1] in _DECLARERS and tokens[index - 2] != "using" and tokens[index + 1] in ("{", ":", "=")
