"""Host and device functions of one name. The real compiler picks by where the caller runs; C++ alone cannot.

A pass renames the other side's function, with that side's calls. So it changes no code that it will run.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.toolchain.translator.functions import (
    FunctionDefinition,
    function_at,
    parameter_name,
    parameters_of,
    statement_start,
)
from ascendsim.toolchain.translator.keywords import KEYWORD_PATTERN
from ascendsim.toolchain.translator.scopes import Scope, Scopes
from ascendsim.toolchain.translator.tokens import Tokens

HOST, DEVICE, BOTH = "host", "device", "both"
_SPELLINGS = {"int32_t": "int", "uint32_t": "unsigned", "int64_t": "long", "uint64_t": "size_t", "std": "", "::": ""}


class _Declared(NamedTuple):
    function: FunctionDefinition
    name: int  # its first token
    side: str
    scope: Scope


def separate_overloads(tokens: Tokens, functions: list[FunctionDefinition], other_side: str) -> None:
    if not any(tokens.in_user_file[function.parameters] for function in functions):
        return
    scopes = Scopes(tokens)
    for name, declarations in _overloads(tokens, functions, scopes).items():
        _break_ties(tokens, declarations, loser=BOTH if other_side == HOST else DEVICE)
        if not {HOST, DEVICE} <= {each.side for each in declarations}:
            continue
        others = [each for each in declarations if each.side == other_side]
        natives = [each for each in declarations if each.side not in (other_side, BOTH)]
        # A call by this name on the other side can then mean nothing else.
        calls_are_clear = not any(each.scope.is_class for each in others) and all(
            each.side != BOTH for each in declarations
        )
        for scope in {each.scope for each in others}:
            theirs, ours = ([each for each in side if each.scope == scope] for side in (others, natives))
            alike = [each for each in theirs if _types(tokens, each) in [_types(tokens, overload) for overload in ours]]
            is_plain = name.isidentifier() and name not in scope.path[-1:]
            # The device may call a constexpr function that has no mark.
            is_shared = any(each.side == HOST and "constexpr" in each.function.specifiers for each in theirs + ours)
            if is_plain and calls_are_clear and (alike or (ours and not is_shared)):
                for index in {*_calls(tokens, functions, scopes, theirs, ours), *(each.name for each in theirs)}:
                    tokens.replace(index, index, f"{name}_on_{other_side}")
                continue
            if other_side == DEVICE and is_plain and not scope.is_class:
                # Device bodies are dropped, so the host's pass only has to keep host calls from choosing these.
                counts = {len(_types(tokens, each)) for each in ours}
                candidates = [each for each in theirs if len(_types(tokens, each)) in counts]
                alike += [each for each in candidates if not each.function.specifiers & {"constexpr", "auto"}]
            for each in alike:
                if is_plain:
                    tokens.replace(each.name, each.name, f"{name}_on_{other_side}")
                else:  # a constructor, a destructor or an operator
                    tokens.erase(scopes.after_labels(each.function.start), _end(tokens, each.function))


def _break_ties(tokens: Tokens, declarations: list[_Declared], loser: str) -> None:
    """If a call fits a device function and one for both sides equally well, the device takes the first, and the host
    the second. In C++, a template loses such a tie."""
    for scope in {each.scope for each in declarations if not each.scope.is_class}:
        marked = [each for each in declarations if each.scope == scope and each.side != HOST]
        losers = [each.function for each in marked if each.side == loser]
        # A template has no symbol for another file, and would not match a separate declaration.
        if len(losers) < len(marked) and all(each.body is not None for each in losers):
            for each in losers:
                is_local = each.specifiers & {"inline", "static", "constexpr"}
                has_c_linkage = tokens[tokens.enclosing[each.start] - 1] == '"C"'
                if is_local and not has_c_linkage and not each.specifiers & {"template", "extern", "operator"}:
                    tokens.prepend(each.start, "template <int = 0> ")


def _overloads(tokens: Tokens, functions: list[FunctionDefinition], scopes: Scopes) -> dict[str, list[_Declared]]:
    """The user's declarations of each name that has overloads for different sides."""
    found: dict[str, list[_Declared]] = defaultdict(list)

    def add(function: FunctionDefinition, side: str) -> None:
        first = _name_start(tokens, function)
        if (scope := scopes.of_declaration(first)) is not None:
            found["".join(tokens.words[first : function.parameters])].append(_Declared(function, first, side, scope))

    marked = [function for function in functions if tokens.in_user_file[function.parameters]]
    for function in marked:
        if "__global__" not in function.specifiers:
            add(function, _side(function))
    taken, endings = {function.parameters for function in marked}, {tokens[each.parameters - 1] for each in marked}
    for index in tokens.find(*endings):
        if tokens[index + 1] != "(" or not tokens.in_user_file[index] or index + 1 in taken:
            continue
        if scopes.inside(tokens.enclosing[index + 1]):
            unmarked = function_at(tokens, scopes.after_labels(statement_start(tokens, index + 1)))
            if unmarked and unmarked.parameters == index + 1 and _declares(tokens, unmarked):
                add(unmarked, HOST)
    return {name: each for name, each in found.items() if len({one.side for one in each}) > 1}


def _side(function: FunctionDefinition) -> str:
    return BOTH if function.specifiers & {"__host__", "__host_aicore__"} else DEVICE


def _name_start(tokens: Tokens, function: FunctionDefinition) -> int:
    if "operator" in function.specifiers:
        return tokens.words.index("operator", function.start)
    return function.parameters - 1 - (tokens[function.parameters - 2] == "~")


def _declares(tokens: Tokens, function: FunctionDefinition) -> bool:
    """Not a variable's initialiser."""
    skip_to = -1
    for index in tokens.level(function.start, _name_start(tokens, function)):
        if index > skip_to and tokens[index] == "<":
            skip_to = tokens.angle_partner(index) or -1
        elif index > skip_to and tokens[index] == "=":
            return False
    return True


def _types(tokens: Tokens, declared: _Declared) -> list[list[str]]:
    """Enough of a signature to know it again: the parameters' types, and whether a member is const."""
    types = []
    for item in parameters_of(tokens, declared.function):
        name = parameter_name(tokens, item)
        words = [_SPELLINGS.get(tokens[i], tokens[i]) for i in item if i != name]
        by_value = not {"*", "&", "&&"}.intersection(words)
        dropped = ("", "const") if by_value else ("",)
        types.append([word for word in words if word not in dropped and not KEYWORD_PATTERN.fullmatch(word)])
    return [*types, ["const"] * (tokens[tokens.partner[declared.function.parameters] + 1] == "const")]


def _end(tokens: Tokens, function: FunctionDefinition) -> int:
    if function.body is not None:
        return tokens.partner[function.body]
    after = list(tokens.level(function.parameters))
    return next((index for index in after if tokens[index] == ";"), tokens.partner[function.parameters])


def _calls(
    tokens: Tokens, functions: list[FunctionDefinition], scopes: Scopes, theirs: list[_Declared], ours: list[_Declared]
) -> Iterator[int]:
    """Where the other side names its function."""
    first = min(theirs, key=lambda each: each.name)
    constant = {each.side for each in theirs + ours if "constexpr" in each.function.specifiers}
    for index in tokens.find(tokens[first.name]):
        is_other = tokens[index - 1] in (".", "->") or tokens.is_operand(index - 1)
        if index < first.name or tokens[index + 1] not in ("(", "<") or is_other or not tokens.in_user_file[index]:
            continue
        around = next((each for each in functions if each.start <= index <= _end(tokens, each)), None)
        if around is not None:
            side = _side(around)
        else:
            side = DEVICE if constant == {DEVICE} and not scopes.in_function(index) else HOST
        if side == first.side and scopes.finds(index, first.scope):
            yield index
