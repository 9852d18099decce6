"""Shows the checks a device function's local variables. ascendsim/variables.h has the other half.

    int32_t n;      becomes     int32_t n; WatchedVariable watch(n, false);

An array also moves into a structure with a gap on each side, and its name becomes a reference to it. A statement that
is not plainly a declaration stays as it is.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.toolchain.translator.functions import TYPE_WORDS, FunctionDefinition, statement_start
from ascendsim.toolchain.translator.keywords import SPACES
from ascendsim.toolchain.translator.tokens import STATEMENT_WORDS, Tokens

_UNWATCHED_FUNCTIONS = {"constexpr", "consteval", "__aicpu__", "__simd_vf__", "__simd_callee__"}
_BLOCK_WORDS = ("if", "else", "for", "while", "do", "switch", "case", "default", "{")
_OTHER_STATEMENTS = {
    *STATEMENT_WORDS,
    *_BLOCK_WORDS,
    *("using", "typedef", "static", "extern", "thread_local", "register", "constexpr", "auto", "goto", "new", "delete"),
    *("struct", "class", "union", "enum", "namespace", "asm", "__asm__", "__asm", "operator", "not", "sizeof"),
}
_ALWAYS_SET = {"LocalTensor", "GlobalTensor", "RegTensor", "MaskReg", "TPipe"}  # or followed in another way
_GAP = "::ascendsim::kArrayGap"


class _Declarator(NamedTuple):
    start: int
    name: int
    end: int  # after its name and extents
    stop: int  # the comma or semicolon

    @property
    def is_array(self) -> bool:
        return self.end > self.name + 1

    @property
    def has_initialiser(self) -> bool:
        return self.stop > self.end


def watch_variables(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    constants = {_declared_name(tokens, mark) for mark in tokens.find("constexpr", "enum")}
    for function in functions:
        body = function.body
        if body is None or not tokens.in_user_file[body] or function.specifiers & _UNWATCHED_FUNCTIONS:
            continue
        if "goto" in tokens.words[body : tokens.partner[body]]:
            continue  # it might jump past a watcher
        for start, stop in _statements(tokens, body, watched=True):
            if declarators := _declarators(tokens, start, stop):
                _rewrite(tokens, start, declarators, function, constants)


def _declared_name(tokens: Tokens, mark: int) -> str:
    return next((tokens[index - 1] for index in tokens.level(mark) if tokens[index] in ("=", "{", "(", ";")), "")


def _statements(tokens: Tokens, block: int, *, watched: bool) -> Iterator[tuple[int, int]]:
    """The simple statements of a block and of the blocks in it, but not those that a case label may jump past."""
    start = block + 1
    for index in tokens.level(start):
        if tokens[index] == ";":
            if watched:
                yield start, index
            start = index + 1
        elif tokens[index] == "{" and tokens[index - 1] == "__VEC_SCOPE__":
            start = tokens.partner[index] + 1
        elif tokens[index] == "{" and _opens_block(tokens, start, index):
            yield from _statements(tokens, index, watched="switch" not in tokens.words[start:index])
            start = tokens.partner[index] + 1


def _opens_block(tokens: Tokens, start: int, brace: int) -> bool:
    return tokens[start] in _BLOCK_WORDS and (start == brace or tokens[brace - 1] in (")", ":", "else", "do"))


def _declarators(tokens: Tokens, start: int, stop: int) -> list[_Declarator]:
    """Empty unless the statement declares variables."""
    first = _after_type(tokens, start, stop)
    if first is None or _ALWAYS_SET.intersection(tokens.words[start:first]):
        return []
    declarators = []
    for item in tokens.split_at_commas(first, stop):
        name = item.start
        while tokens[name] in ("*", "__gm__", "__restrict__", "__restrict", *SPACES):
            name += 1
        end = name + 1
        while tokens[end] == "[":
            end = tokens.partner[end] + 1
        if not tokens.is_name(name) or tokens[name] == "const" or tokens[end] not in (",", ";", "=", "(", "{"):
            return []
        if tokens[end] in ("(", "{") and tokens.partner[end] + 1 != item.stop:
            return []
        if name == item.start and SPACES.keys() & tokens.words[start:first]:
            return []  # it lies on chip
        declarators.append(_Declarator(item.start, name, end, item.stop))
    return declarators


def _after_type(tokens: Tokens, index: int, stop: int) -> int | None:
    has_type = is_builtin = False
    while index < stop and tokens[index] not in _OTHER_STATEMENTS:
        word = tokens[index]
        if word in ("const", "volatile", "typename", "template", "__gm__", *SPACES):
            pass
        elif word in TYPE_WORDS:
            has_type = is_builtin = True
        elif word == "::":
            has_type = False
        elif word == "<" and has_type and not is_builtin:
            index = tokens.angle_partner(index) or stop
        elif has_type or not tokens.is_name(index):
            return index if has_type else None
        else:
            has_type = True
        index += 1
    return None


def _rewrite(
    tokens: Tokens, start: int, declarators: list[_Declarator], function: FunctionDefinition, constants: set[str]
) -> None:
    is_constant = "const" in tokens.words[start : declarators[0].start]
    watched = [
        each
        for each in declarators
        if (each.is_array or tokens[each.end] != "=") and not (is_constant and each.name == each.start)
    ]
    if not watched:
        return
    type_text = tokens.one_line(start, declarators[0].start)
    for each in declarators:  # each becomes a statement of its own, which its watcher can follow
        before, after = "", _watcher(tokens, each, "") if each in watched else ""
        if each in watched and _can_move(tokens, each, function, constants):
            before, after = _move_between_gaps(tokens, each)
        is_first = each is declarators[0]
        tokens.prepend(start if is_first else each.start, before + ("" if is_first else f" {type_text} "))
        if tokens[each.stop] == ",":
            tokens.replace(each.stop, each.stop, ";")
        tokens.append(each.stop, after)


def _watcher(tokens: Tokens, each: _Declarator, gap: str) -> str:
    rest = range(each.stop, tokens.partner[tokens.enclosing[each.name]])
    is_captured = any(tokens[index] == "[" and tokens[index + 1] == "=" for index in rest)  # copying is no use
    arguments = f"{tokens[each.name]}, {str(each.has_initialiser or is_captured).lower()}{gap}"
    return f" ::ascendsim::WatchedVariable ascendsim_watcher_{each.name}({arguments});"


def _can_move(tokens: Tokens, each: _Declarator, function: FunctionDefinition, constants: set[str]) -> bool:
    """A member needs a constant length, and a reference is not an array to decltype."""
    if not each.is_array or tokens[each.name + 2] == "]":
        return False
    opener = each.end + (tokens[each.end] == "=")
    if each.has_initialiser and (tokens[opener] != "{" or tokens.partner[opener] + 1 != each.stop):
        return False
    if tokens[each.name] in tokens.words[each.end : each.stop]:
        return False
    if "decltype" in tokens.words[each.stop : tokens.partner[tokens.enclosing[each.name]]]:
        return False
    names = [index for index in range(each.name + 1, each.end) if tokens.is_name(index)]
    return all(_is_constant(tokens, index, function, constants) for index in names)


def _is_constant(tokens: Tokens, index: int, function: FunctionDefinition, constants: set[str]) -> bool:
    word = tokens[index]
    if "sizeof" in (word, tokens[index - 2]) or "::" in (tokens[index - 1], tokens[index + 1]):
        return True
    first = tokens.words.index(word, function.start)
    if first < function.parameters:
        return True  # a template's parameter
    assert function.body is not None
    if first < function.body:
        return False
    if tokens[first + 1] in ("=", "{", "(", ";"):
        return "constexpr" in tokens.words[statement_start(tokens, first) : first]
    return word in constants


def _move_between_gaps(tokens: Tokens, each: _Declarator) -> tuple[str, str]:
    """What comes before and after the declaration."""
    name, holder = tokens[each.name], f"ascendsim_holder_{each.name}"
    tokens.replace(each.name, each.name, "ascendsim_items")
    tokens.append(each.end - 1, f"; char ascendsim_after[{_GAP}]; }} {holder}")
    if each.has_initialiser:
        tokens.prepend(each.end + (tokens[each.end] == "="), "{{}, ")
        tokens.append(each.stop - 1, "}")
    reference = f" auto& {name} = {holder}.ascendsim_items;"
    return f"struct {{ char ascendsim_before[{_GAP}]; ", reference + _watcher(tokens, each, f", {_GAP}")
