"""The words for each type of problem. machine/problems/ has the types, in files of the same names."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, get_type_hints

from ascendsim.machine.findings import BadArgument, InReplay, Kind, Note, Problem, Words

_Wording = TypeVar("_Wording", bound=Callable[[Any], Words])
_BY_TYPE: dict[type, Callable[[Any], Words]] = {}


def wording(function: _Wording) -> _Wording:
    """Marks the function that words the type of its parameter `it`."""
    _BY_TYPE[get_type_hints(function)["it"]] = function
    return function


@cache
def wordings() -> dict[type, Callable[[Any], Words]]:
    """Imported on first use: a correct program needs none."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return _BY_TYPE


def word(problem: Problem) -> Words:
    return wordings()[type(problem)](problem)


@wording
def bad_argument(it: BadArgument) -> Words:
    return Words(it.rule, help=it.help)


@wording
def in_replay(it: InReplay) -> Words:
    words = word(it.problem)
    keeps = "a graph keeps the addresses that it was captured with: free them only after its last replay"
    return Words(
        words.message,
        *words.notes,
        Note(it.captured_at, f"captures {it.task} in a graph"),
        Note(it.replayed_at, "replays the graph"),
        help=keeps if it.kind is Kind.USE_AFTER_FREE else words.help,
    )
