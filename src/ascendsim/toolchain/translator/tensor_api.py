"""What the vendor's tensor API needs. Mainly, it takes a memory from a pointer's qualifier, which types here lack."""

from ascendsim.toolchain.translator.functions import statement_start
from ascendsim.toolchain.translator.tokens import STATEMENT_WORDS, Tokens

_LOCATIONS = {
    "__gm__": "GM",
    "__ubuf__": "UB",
    "__cbuf__": "L1",
    "__ca__": "L0A",
    "__cb__": "L0B",
    "__cc__": "L0C",
    "__biasbuf__": "BIAS",
    "__fbuf__": "FIXBUF",
    "__ssbuf__": "SSBUF",
}
_BUFFERS = ", ".join(f"Location::{name}" for name in ("UB", "L1", "L0A", "L0B", "L0C", "BIAS", "FIXBUF"))
_SMALL_FLOATS = ("fp4x2_e2m1_t", "fp4x2_e1m2_t", "fp8_e5m2_t", "fp8_e4m3fn_t", "fp8_e8m0_t")
_UNKNOWN = (
    "MakeMemPtr takes the memory from its argument's qualifier, such as __cbuf__. In ascendsim a qualifier is no part"
    " of a type, and no declaration shows this one\nhelp: name the memory, as in MakeMemPtr<Location::L1>(pointer)"
)


def rewrite_tensor_api(tokens: Tokens) -> None:
    calls = [index for index in tokens.find("MakeMemPtr") if tokens[index + 1] == "("]
    if not calls:
        return
    _convert_offsets(tokens)
    _drop_byte_aliases(tokens)
    for call in calls:
        is_declaration = tokens.is_operand(call - 1)
        if not is_declaration:
            location = _location_of(tokens, call + 2, tokens.partner[call + 1])
            if location is None:
                raise tokens.error(call, _UNKNOWN)
            tokens.append(call, f"<::AscendC::Te::Location::{location}>")


def _drop_byte_aliases(tokens: Tokens) -> None:
    """For the host, some releases make the small floats plain bytes. Here they have their own types on both sides."""
    for name in tokens.find(*_SMALL_FLOATS):
        if tokens.words[name - 1 : name + 4] == ["using", tokens[name], "=", "uint8_t", ";"]:
            tokens.replace(name - 1, name + 3)


def _convert_offsets(tokens: Tokens) -> None:
    """The library looks a pointer type up by its location, and then casts an offset to that type."""
    for index in tokens.find("locationMap"):
        if tokens.words[index + 1 : index + 5] != ["::", "template", "Get", "<"]:
            continue
        start, location = statement_start(tokens, index), tokens[index + 5]
        if tokens[start] != "using":
            continue
        for cast in range(index, tokens.partner[tokens.enclosing[index]]):
            if tokens.words[cast : cast + 3] == ["reinterpret_cast", "<", tokens[start + 1]]:
                tokens.replace(cast, cast + 2, f" ::ascendsim::LocatedCast<{location}, {tokens[cast + 2]}, {_BUFFERS}")


def _location_of(tokens: Tokens, first: int, stop: int) -> str | None:
    """Of a pointer expression: from a cast in it, or else from the declaration of its first variable."""
    for index in range(first, stop):
        if tokens[index] in _LOCATIONS:
            return _LOCATIONS[tokens[index]]
    name = next((i for i in range(first, stop) if tokens.is_name(i) and tokens[i] != "this"), None)
    if name is None:
        return None
    places = tokens.find(tokens[name])
    # The nearest that is in scope. A member may be declared after its use.
    for place in [*(each for each in reversed(places) if each < name), *(each for each in places if each > name)]:
        if (start := _declaration_start(tokens, place)) is not None and _is_visible(tokens, place, name):
            return _declared_location(tokens, start, place)
    return None


def _declaration_start(tokens: Tokens, name: int) -> int | None:
    """Where the declaration of the variable at `name` begins, or None if that is a use."""
    start = statement_start(tokens, name)
    if tokens[tokens.enclosing[name]] == "(":
        start = max([start, *(index + 1 for index in tokens.level(start, name) if tokens[index] == ",")])
    words = [tokens[index] for index in tokens.level(start, name)]
    if len(words) < 1 or {"=", ".", "->", "(", "+", *STATEMENT_WORDS}.intersection(words) or not tokens.is_name(start):
        return None
    return start


def _is_visible(tokens: Tokens, declaration: int, use: int) -> bool:
    opener = tokens.enclosing[declaration]
    if tokens[opener] == "(":  # a parameter
        opener = next((i for i in tokens.level(opener) if tokens[i] in ("{", ";")), opener)
    return opener == -1 or opener < use < tokens.partner.get(opener, -1)


def _declared_location(tokens: Tokens, start: int, name: int) -> str | None:
    words = tokens.words[start:name]
    if qualifiers := [word for word in words if word in _LOCATIONS]:
        return _LOCATIONS[qualifiers[0]]
    if "auto" in words and tokens[name + 1] == "=":
        end = next((index for index in tokens.level(name) if tokens[index] == ";"), name)
        return _location_of(tokens, name + 2, end)
    return "GM" if "GlobalTensor" in words or words[-2:] == ["uint8_t", "*"] else None  # the last is GM_ADDR
