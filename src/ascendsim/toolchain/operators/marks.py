"""Reads the marks that kernel.h and templates.h leave in a preprocessed kernel source."""

import ast
import operator
import re
from collections.abc import Callable

from ascendsim.support.compilers import BuildError

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.LShift: operator.lshift,
    ast.BitOr: operator.or_,
}
_CAST = re.compile(r"static_cast\s*<[^<>]*>|\(\s*u?int\d+_t\s*\)")
_WORD = re.compile(r"[\w']+(?:\s*::\s*\w+)*")
_DEEPEST_CONSTANT = 16


def marks(text: str, name: str) -> list[list[str]]:
    """The arguments of each mark with this name."""
    return [
        split(found) for found in re.findall(rf"__ascendsim_{name}__\s*\((.*?)\)\s*__ascendsim_end__", text, re.DOTALL)
    ]


def split(text: str) -> list[str]:
    """A macro's arguments."""
    items, depth = [""], 0
    for token in re.findall(r'"[^"]*"|[^"(),]+|.', text, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]


def number(expression: str, text: str, depth: int = 0) -> int:
    """The value of simple arithmetic on literals, and on constants that `text` defines."""
    if expression.isdigit() and expression[0] != "0":
        return int(expression)
    refusal = BuildError(f"a tiling key or template argument must be a whole number, not {expression}")

    def literal(found: re.Match[str]) -> str:
        word = found[0].replace("'", "").rpartition(":")[2].strip()
        if word in ("true", "false"):
            return str(int(word == "true"))
        if digits := re.fullmatch(r"(0[xX][\da-fA-F]+|0[bB][01]+|\d+)[uUlL]*", word):
            return str(int(digits[1], 8 if re.fullmatch(r"0\d+", digits[1]) else 0))
        constant = re.search(rf"{word}(?<!\w{word})\s*=(?!=)([^;,}}]+)", text)
        if constant is None or depth > _DEEPEST_CONSTANT:
            raise refusal
        return f"({number(constant[1].strip(), text, depth + 1)})"

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(whole)):
                return whole
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](value(left), value(right))
        raise refusal

    try:
        return value(ast.parse(f"({_WORD.sub(literal, _CAST.sub('', expression))})", mode="eval").body)
    except (SyntaxError, ValueError):
        raise refusal from None
