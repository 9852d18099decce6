"""Reads the cells of a case file. They hold Python literals, and are never evaluated."""

import ast
import math
import re
import warnings
from itertools import accumulate
from typing import Any

_LONGEST, _DEEPEST = 1_000_000, 16
_NAMES = {"true": True, "false": False, "none": None, "inf": math.inf, "nan": math.nan}


def literal(text: str) -> Any:
    """Also takes inf, nan, float("inf"), and a spreadsheet's TRUE and FALSE. Raises ValueError."""
    if len(text) > _LONGEST:
        raise ValueError(f"it is longer than {_LONGEST:,} characters")
    if max(accumulate(1 if mark in "([{" else -1 for mark in re.findall(r"[][(){}]", text)), default=0) > _DEEPEST:
        raise ValueError(f"it has more than {_DEEPEST} levels of brackets")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's own, about text that is no code
            return _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError("it is not a Python literal") from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name.lower() in _NAMES:
            return _NAMES[name.lower()]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return +_value(operand)
        case ast.Tuple(items):
            return tuple(map(_value, items))
        case ast.List(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Call(ast.Name("float"), [ast.Constant(str(number))], []):
            return float(number)
    raise TypeError
