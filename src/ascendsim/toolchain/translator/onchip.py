"""Variables in the on-chip buffers, and casts to pointers into them."""

from collections import defaultdict

from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.keywords import SPACES
from ascendsim.toolchain.translator.tokens import Tokens

_OPERAND_STARTS = ("(", "&", "*", "::", "+", "-", "++", "--")
_ATTRIBUTES = ("alignas", "__attribute__")


def rewrite_casts(tokens: Tokens) -> None:
    """On hardware these pointers are offsets, so code makes them from small integers; here they are addresses."""
    for mark in tokens.find(*SPACES):
        before = mark - 1
        while tokens[before] in ("const", "volatile", "unsigned") or (
            tokens.is_name(before) and tokens[before - 1] in ("(", "<")
        ):
            before -= 1
        space = _space(tokens, mark)
        if tokens[before] == "<" and tokens[before - 1] == "reinterpret_cast":
            if _is_pointer_type(tokens, mark, tokens.angle_partner(before)):
                tokens.replace(before - 1, before, f" ::ascendsim::OnChipCast<{space}, ")
        elif tokens[before] == "(" and _is_pointer_type(tokens, mark, closer := tokens.partner.get(before, 0)):
            is_call = tokens.is_operand(before - 1)
            if not is_call and _starts_operand(tokens, closer + 1):
                tokens.append(closer, f"(::ascendsim::OnChipAddress<{space}>)")
    _rewrite_casts_to_aliases(tokens)


def _rewrite_casts_to_aliases(tokens: Tokens) -> None:
    spaces = _pointer_aliases(tokens)
    for name in tokens.find(*spaces) if spaces else ():
        first, last, space = name, name, spaces[tokens[name]]
        while tokens[first - 1] in ("::", "typename") or (tokens[first] == "::" and tokens.is_name(first - 1)):
            first -= 1
        if tokens[name + 1] == "<":
            last = tokens.angle_partner(name + 1) or name
        if (tokens[first - 2], tokens[first - 1], tokens[last + 1]) == ("reinterpret_cast", "<", ">"):
            tokens.replace(first - 2, first - 1, f" ::ascendsim::OnChipCast<{space}, ")
        elif (tokens[first - 1], tokens[last + 1]) == ("(", ")"):
            is_call = tokens.is_operand(first - 2)
            if not is_call and _starts_operand(tokens, last + 2):
                tokens.append(last + 1, f"(::ascendsim::OnChipAddress<{space}>)")


def _pointer_aliases(tokens: Tokens) -> dict[str, str]:
    """The names that stand for a pointer into one buffer wherever they are declared, each with its buffer."""
    found: dict[str, set[str]] = defaultdict(set)
    for keyword in tokens.find("using", "typedef"):
        end = next((index for index in tokens.level(keyword) if tokens[index] == ";"), keyword)
        name, stop = (keyword + 1, end) if tokens[keyword] == "using" else (end - 1, end - 1)
        marks = [index for index in range(keyword, stop) if tokens[index] in SPACES]
        is_pointer = len(marks) == 1 and _is_pointer_type(tokens, marks[0], stop)
        found[tokens[name]].add(_space(tokens, marks[0]) if is_pointer else "")
    return {name: spaces.pop() for name, spaces in found.items() if len(spaces) == 1 and "" not in spaces}


def rewrite_variables(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    """Makes each on-chip variable a reference to its place in the running core's buffer."""
    bodies = [(function, function.body) for function in functions if function.body is not None]
    for mark in tokens.find(*SPACES):
        declaration = _declaration_at(tokens, mark)
        if declaration is None:
            continue
        first, last, variables = declaration
        if any(body < mark < tokens.partner[body] for _, body in bodies):
            tokens.replace(first, last, " ".join(place + reference for _, place, reference in variables))
            continue
        # No core is running when globals are initialised, so each function that names one looks it up.
        tokens.replace(first, last, " ".join(place for _, place, _ in variables))
        for function, body in bodies:
            end = tokens.partner[body]
            used = set(tokens.words[body:end]) - set(tokens.words[function.parameters : body])
            if body > mark and (references := [reference for name, _, reference in variables if name in used]):
                tokens.append(body, " ".join(references) + " {")
                tokens.prepend(end, "}")


def _space(tokens: Tokens, mark: int) -> str:
    return f"::ascendsim::Space::{SPACES[tokens[mark]]}"


def _is_pointer_type(tokens: Tokens, mark: int, stop: int | None) -> bool:
    words = [word for word in tokens.words[mark : stop or mark] if word not in ("const", "__restrict__", "__restrict")]
    return words[-1:] == ["*"] and words[-2] != "*" and words.count("(") == 0


def _starts_operand(tokens: Tokens, index: int) -> bool:
    if tokens.is_name(index):
        return tokens[index] not in ("const", "noexcept", "override", "final", "__attribute__")
    return tokens[index] in _OPERAND_STARTS or tokens[index][:1].isdigit()


def _declaration_at(tokens: Tokens, mark: int) -> tuple[int, int, list[tuple[str, str, str]]] | None:
    """The extent of a statement that declares on-chip variables; and each one's name, place and reference."""
    if tokens[tokens.enclosing[mark]] not in ("{", ""):
        return None
    first = mark
    while tokens[first - 1] not in ("", ";", "{", "}", ":"):
        first = tokens.partner.get(first - 1, first - 1)
    words, alignments, last, skip_to = [], [], None, -1
    for index in tokens.level(first):
        word = tokens[index]
        if word == ";":
            last = index
            break
        if index <= skip_to:
            continue
        if word in _ATTRIBUTES:
            skip_to = tokens.partner.get(index + 1, index)
            alignments += _alignments(tokens, index, skip_to)
        elif word == "<":
            skip_to = tokens.angle_partner(index) or index
            if index < mark < skip_to:
                return None
            words.append(tokens.one_line(index, skip_to + 1))
        elif word in ("*", "&", "(", "{", "=", "typedef", "using"):
            return None
        elif word not in ("static", "extern", *SPACES):
            words.append(tokens.one_line(index, tokens.partner.get(index, index) + 1))
    if last is None or len(words) < 2:
        return None
    declarators = " \0".join(words).split(" \0, \0")
    element, variables = "", []
    for declarator in declarators:
        parts = declarator.split(" \0")
        extents = "".join(part for part in parts if part.startswith("["))
        *type_words, name = [part for part in parts if not part.startswith("[")] or [""]
        element = element or " ".join(type_words)
        unique = f"ascendsim_{name}_{mark}"
        place = f"typedef {element} {unique}_type{extents}; static char {unique}_key;"
        arguments = ", ".join([_space(tokens, mark), f"{unique}_type", *alignments[:1]])
        variables.append((name, place, f" auto& {name} = ::ascendsim::OnChipVariable<{arguments}>(&{unique}_key);"))
    return first, last, variables


def _alignments(tokens: Tokens, first: int, last: int) -> list[str]:
    return [
        tokens.one_line(index + 1, tokens.partner[index + 1] + 1)
        for index in range(first, last)
        if tokens[index] in ("alignas", "aligned") and tokens[index + 1] == "("
    ]
