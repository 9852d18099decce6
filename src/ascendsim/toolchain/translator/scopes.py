"""Which namespace or class a token is in."""

from typing import NamedTuple

from ascendsim.toolchain.translator.functions import statement_start
from ascendsim.toolchain.translator.tokens import Tokens

_CLASS_KEYS = ("struct", "class", "union")
_ATTRIBUTES = ("alignas", "__attribute__")


class Scope(NamedTuple):
    path: tuple[str, ...]  # without the namespaces that are unnamed, or that a using directive opens
    is_class: bool


class Scopes:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._known: dict[int, Scope | None] = {-1: Scope((), False)}
        self._namespaces: set[str] = set()
        self._opened: set[str] = set()
        for index in tokens.find("namespace"):
            names = self._opened if tokens[index - 1] == "using" else self._namespaces
            while tokens.is_name(index := index + 1) or tokens[index] == "::":
                names.add(tokens[index])

    def inside(self, bracket: int) -> Scope | None:
        """None for a bracket that opens neither a namespace nor a class, and for all within such."""
        if bracket not in self._known:
            outer = self.inside(self._tokens.enclosing[bracket]) if self._tokens[bracket] == "{" else None
            self._known[bracket] = outer and self._opened_by(bracket, outer)
        return self._known[bracket]

    def of_declaration(self, name: int) -> Scope | None:
        outer, qualifiers = self.inside(self._tokens.enclosing[name]), self._qualifiers(name)
        if outer is None or not qualifiers:
            return outer
        return Scope(outer.path + self._visible(qualifiers), qualifiers[-1] not in self._namespaces)

    def in_function(self, index: int) -> bool:
        while (index := self._tokens.enclosing[index]) != -1:
            if self._tokens[index] == "{" and self.inside(index) is None:
                return True
        return False

    def finds(self, name: int, namespace: Scope) -> bool:
        """Whether looking up the name at this token reaches the namespace."""
        bracket = self._tokens.enclosing[name]
        while (here := self.inside(bracket)) is None:
            bracket = self._tokens.enclosing[bracket]
        qualifiers = self._qualifiers(name)
        if not self._namespaces.issuperset(qualifiers) or qualifiers[:1] == ["std"]:
            return False
        written = self._visible(qualifiers)
        return any(here.path[:depth] + written == namespace.path for depth in range(len(here.path) + 1))

    def after_labels(self, start: int) -> int:
        while self._tokens[start] in ("public", "protected", "private"):
            start += 2
        return start

    def _visible(self, names: list[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in self._opened)

    def _qualifiers(self, name: int) -> list[str]:
        tokens, names = self._tokens, list[str]()
        while tokens[name - 1] == "::":
            name = tokens.name_before(name - 1)
            if not tokens.is_operand(name):
                break
            names.insert(0, tokens[name])
        return names

    def _opened_by(self, brace: int, outer: Scope) -> Scope | None:
        tokens, words, skip_to = self._tokens, list[str](), -1
        for index in tokens.level(self.after_labels(statement_start(tokens, brace)), brace):
            if index <= skip_to or tokens[index] == "[" or {tokens[index], tokens[index - 1]} & set(_ATTRIBUTES):
                continue
            if tokens[index] == ":":
                break
            if tokens[index] == "<":
                skip_to = tokens.angle_partner(index) or -1
            elif tokens[index] not in ("template", "typedef", "inline", "final", "::"):
                words.append(tokens[index])
        if words[:1] == ["namespace"]:
            return Scope(outer.path + self._visible(words[1:]), False)
        if words[:1] == ["extern"] and len(words) == 2:
            return outer
        if words and words[0] in _CLASS_KEYS and not {"(", "="}.intersection(words):
            return Scope(outer.path + tuple(words[1:] or [str(brace)]), True)
        return None
