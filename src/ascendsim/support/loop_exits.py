"""Reads Python source to tell whether a value that a loop reads could end it."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterable
from functools import lru_cache
from types import FrameType
from typing import NamedTuple


class _Loop(NamedTuple):
    node: ast.For | ast.While
    may_end_on_a_value: bool
    may_skip: bool  # a value may decide what a turn does


def turns_left(frames: Iterable[FrameType], most: int, reads: int = 1) -> int | None:
    """How many more turns a loop may make, up to `most`, which has come back to a read. `frames` are innermost first.

    Between the two times, the read's line has run `reads` times. That tells the loop from those inside it.
    Returns 0 if no value could end the loop, and None if its turns cannot be counted or the source cannot be read.
    """
    inner_turns = 1
    for frame in frames:
        loops = _loops_around(frame.f_code.co_filename, frame.f_lineno)
        if loops is None or frame.f_code.co_name == "<genexpr>":
            return None
        for loop in loops:
            turns = _range_of(loop.node, frame)
            if loop.may_end_on_a_value:
                now = frame.f_locals.get(ast.unparse(loop.node.target)) if isinstance(loop.node, ast.For) else None
                if turns is None or not isinstance(now, int) or now not in turns:
                    return None
                return min(len(turns) - 1 - turns.index(now), most)
            inner_turns *= 1 if loop.may_skip or turns is None else len(turns)
            if inner_turns > reads:
                return 0
    return 0


@lru_cache(maxsize=1024)
def _loops_around(file: str, line: int) -> list[_Loop] | None:
    """Innermost first, within the function."""
    try:
        node: ast.AST | None = ast.parse("".join(linecache.getlines(file)) or "?")
    except SyntaxError:
        return None
    loops: list[_Loop] = []
    while node is not None:
        if isinstance(node, ast.FunctionDef):
            loops = []
        elif isinstance(node, ast.For | ast.While):
            loops.insert(0, _described(node))
        node = next((child for child in ast.iter_child_nodes(node) if _holds_line(child, line)), None)
    return loops


def _holds_line(node: ast.AST, line: int) -> bool:
    if isinstance(node, ast.stmt):
        return node.lineno <= line <= (node.end_lineno or 0)
    return any(_holds_line(child, line) for child in ast.iter_child_nodes(node))


def _described(loop: ast.For | ast.While) -> _Loop:
    nodes = list(ast.walk(loop))
    counters: list[ast.expr] = [each.target for each in nodes if isinstance(each, ast.For)]
    counters += [each.target for each in loop.body if isinstance(each, ast.AugAssign) and _is_constant(each.value)]
    stores = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    varying = {node.id for node in stores if not any(node in ast.walk(counter) for counter in counters)}

    def depend_on_values(tests: Iterable[ast.expr]) -> bool:
        return any(
            isinstance(node, ast.Call | ast.Subscript | ast.Attribute) or getattr(node, "id", None) in varying
            for test in tests
            for node in ast.walk(test)
        )

    branches = [node.test for node in nodes if isinstance(node, ast.If | ast.IfExp)]
    branches += [node.subject for node in nodes if isinstance(node, ast.Match)]
    exits = [node.test for node in nodes if isinstance(node, ast.Assert)]
    exits += [loop.test] if isinstance(loop, ast.While) else []
    if any(isinstance(node, ast.Break | ast.Return | ast.Raise) for node in nodes):
        exits += branches  # any of them may skip an exit with `continue`
    # An iterator of the user's may read.
    is_own_iterator = isinstance(loop, ast.For) and _called(loop.iter) not in (None, "range", "enumerate", "zip")
    return _Loop(loop, is_own_iterator or depend_on_values(exits), depend_on_values(branches))


def _is_constant(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant)


def _called(node: ast.expr) -> str | None:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else None


def _range_of(loop: ast.For | ast.While, frame: FrameType) -> range | None:
    """What a `for` loop goes over, if that is a range whose bounds can be worked out again with no effect."""
    if not isinstance(loop, ast.For) or _called(loop.iter) != "range":
        return None
    if sum(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(loop.iter)) > 1:
        return None
    try:
        turns = eval(compile(ast.Expression(loop.iter), "<range>", "eval"), frame.f_globals, dict(frame.f_locals))
    except Exception:  # its variables have changed since it started
        return None
    return turns if isinstance(turns, range) else None
