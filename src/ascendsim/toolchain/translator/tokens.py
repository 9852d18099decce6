"""Preprocessed C++ as tokens that can be replaced in place. What lies between tokens, line ends above all, stays."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from operator import add

from ascendsim.support.compilers import BuildError

# What lies before a token, and the token. A template library has some 300,000, so the commonest come first.
_TOKEN = re.compile(
    r"""( (?: ^[ \t]*\#[^\n]* | [ \t\r\f\v]+ | \n | //[^\n]* | /\*.*?\*/ )*+ )
    ( [A-Za-z_$\x80-\xff][\w$\x80-\xff]*+(?!["'])
      | [(),;{}\[\]>*]
      | (?:u8|[uUL])?R"([^\s()\\]{0,16})\(.*?\)\3"
      | (?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
      | \.?[0-9](?:[eEpP][+-]|'\w|[\w.])*
      | [\w$\x80-\xff]+
      | ::|->|\.\.\.|<<|&&|\|\||\+\+|--|[=!]=
      | . | \Z )""",
    re.VERBOSE | re.MULTILINE | re.DOTALL | re.ASCII,
)
LINE_MARKER = re.compile(r'^# (\d+) "((?:[^"\\\n]|\\.)*)"([ 1-4]*)$', re.MULTILINE)
STATEMENT_WORDS = ("return", "else", "do", "case", "throw", "co_return")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Tokens:
    """The tokens of the user's files, and of those system headers in which `wanted` matches.

    `>` is always a token of its own, since it may close a template's arguments.
    """

    def __init__(self, text: str, wanted: re.Pattern[str]) -> None:
        self._text = text
        self._ends: list[int] = []
        self._edits: dict[int, str] = {}
        self._erased: list[tuple[int, int]] = []
        self.words: list[str] = []
        self.in_user_file: list[bool] = []
        for start, end, is_user in _regions(text, wanted):
            gaps, words, _ = zip(*_TOKEN.findall(text, start, end), strict=True)
            count = words.index("")  # the end of the stretch matches as an empty token
            self._ends += islice(accumulate(map(len, map(add, gaps, words)), initial=start), 1, count + 1)
            self.words += words[:count]
            self.in_user_file += [is_user] * count
        self.partner: dict[int, int] = {}
        self.enclosing: list[int] = []  # for each token, the innermost open bracket, or -1
        self.balanced = self._match_brackets()

    def __getitem__(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def is_name(self, index: int) -> bool:
        word = self[index]
        return bool(word) and (word[0].isalpha() or word[0] in "_$" or word[0] > "\x7f") and word[-1] not in "\"'"

    def is_operand(self, index: int) -> bool:
        """A name, but no word such as `return` that an expression may follow."""
        return self.is_name(index) and self[index] not in STATEMENT_WORDS

    def name_before(self, index: int) -> int:
        """The name that ends just before `index`, template arguments aside."""
        index -= 1
        return (self.angle_partner(index) or index) - 1 if self[index] == ">" else index

    def find(self, *words: str) -> list[int]:
        return sorted(index for word in set(words) for index in self._places.get(word, ()))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for index, word in enumerate(self.words):
            places[word].append(index)
        return places

    def _span(self, index: int) -> tuple[int, int]:
        return self._ends[index] - len(self.words[index]), self._ends[index]

    def level(self, start: int, stop: int | None = None) -> Iterator[int]:
        """The tokens from `start` up to `stop` or the enclosing closer. A bracketed group gives only its opener."""
        index, stop = start, len(self.words) if stop is None else stop
        while index < stop and self.words[index] not in (")", "]", "}"):
            yield index
            index = self.partner.get(index, index) + 1

    def angle_partner(self, index: int) -> int | None:
        """The bracket that matches the `<` or `>` of a template's arguments."""
        step, depth = (1 if self[index] == "<" else -1), 0
        while self[index] not in ("", ";"):
            depth += {"<": step, ">": -step}.get(self[index], 0)
            if depth == 0:
                return index
            if (other := self.partner.get(index)) is not None:
                if (other - index) * step < 0:
                    return None
                index = other
            index += step
        return None

    def split_at_commas(self, start: int, stop: int) -> list[range]:
        """The items of a list of declarations, whose types may have template arguments."""
        items, first, skip_to = [], start, -1
        for index in self.level(start, stop):
            if index > skip_to and self[index] == "<":
                skip_to = self.angle_partner(index) or -1
            elif index > skip_to and self[index] == ",":
                items.append(range(first, index))
                first = index + 1
        return [*items, range(first, stop)] if first < stop else items

    def current(self, index: int) -> str:
        return self._edits.get(index, self.words[index])

    def one_line(self, start: int, stop: int) -> str:
        """The edited text of these tokens, for repeating elsewhere."""
        pieces = []
        for index in range(start, stop):
            touching = index > start and self._span(index - 1)[1] == self._span(index)[0]
            pieces.append(("" if touching else " ") + self.current(index))
        return "".join(pieces).strip()

    def replace(self, first: int, last: int, text: str = "") -> None:
        for index in range(first, last + 1):
            self._edits[index] = "\n" * self.words[index].count("\n")
        self._edits[first] = text + self._edits[first]

    def erase(self, first: int, last: int) -> None:
        """Unlike `replace`, this outlasts later edits."""
        self._erased.append((first, last))

    def prepend(self, index: int, text: str) -> None:
        self._edits[index] = text + self.current(index)

    def append(self, index: int, text: str) -> None:
        self._edits[index] = self.current(index) + text

    def render(self) -> str:
        for first, last in self._erased:
            self.replace(first, last)
        pieces, done = [], 0
        for index, text in sorted(self._edits.items()):
            start, end = self._span(index)
            # Padding keeps the columns of the compiler's messages wherever that can be done.
            pieces += [self._text[done:start], text.ljust(end - start)]
            done = end
        return "".join([*pieces, self._text[done:]])

    def error(self, index: int, message: str) -> BuildError:
        position = self._span(index)[0]
        file, line, since = "<source>", 1, 0
        for marker in LINE_MARKER.finditer(self._text, 0, position):
            file, line, since = marker[2].encode("latin-1").decode(errors="replace"), int(marker[1]), marker.end() + 1
        line += self._text.count("\n", since, position)
        return BuildError(f"{file}:{line}: error: {message}")

    def _match_brackets(self) -> bool:
        stack, balanced = [-1], True
        for index, word in enumerate(self.words):
            self.enclosing.append(stack[-1])
            if word in _CLOSERS:
                stack.append(index)
            elif word in (")", "]", "}"):
                if _CLOSERS.get(self[stack[-1]]) == word:
                    self.partner[index] = stack[-1]
                    self.partner[stack.pop()] = index
                else:
                    balanced = False
        return balanced and len(stack) == 1


def _regions(text: str, wanted: re.Pattern[str]) -> list[tuple[int, int, bool]]:
    """The stretches between line markers that are worth reading, each with whether it is the user's."""
    stretches = []
    stack, start = [(0, True)], 0  # each inclusion is known by where it starts
    for marker in LINE_MARKER.finditer(text):
        stretches.append((start, marker.start(), stack[-1]))
        start, flags = marker.end(), marker[3]
        if "1" in flags:
            stack.append((start, "3" not in flags))
        elif "2" in flags and len(stack) > 1:
            stack.pop()
    stretches.append((start, len(text), stack[-1]))
    read = {file for start, end, file in stretches if file[1] or wanted.search(text, start, end)}
    return [(start, end, file[1]) for start, end, file in stretches if file in read]
