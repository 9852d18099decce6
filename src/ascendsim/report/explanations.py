"""The rule behind each kind of finding: explanations.toml, and its Chinese words in explanations.zh.toml."""

from __future__ import annotations

import textwrap
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Explanation:
    kind: str
    words: Mapping[str, str]  # the text that all kinds share
    summary: str
    rule: str
    setting: str  # where the examples stand
    wrong: str
    right: str
    blocks: int = 1

    def text(self) -> str:
        words = self.words
        setting = [words[self.setting], *([words["blocks"].format(blocks=self.blocks)] if self.blocks > 1 else [])]
        return "\n\n".join(
            [
                f"{self.kind}: {self.summary}",
                self.rule,
                "\n".join(setting),
                f"{words['wrong']}\n{textwrap.indent(self.wrong.rstrip(), '    ')}",
                f"{words['right']}\n{textwrap.indent(self.right.rstrip(), '    ')}",
                words["accept"].format(kind=self.kind),
            ]
        )


def explanations(*, chinese: bool = False) -> dict[str, Explanation]:
    tables = _read("explanations.toml")
    for name, translated in _read("explanations.zh.toml").items() if chinese else ():
        for english, comment in translated.pop("comments", {}).items():
            for example in ("wrong", "right"):
                tables[name][example] = tables[name][example].replace(f"// {english}", f"// {comment}")
        tables[name] |= translated
    words = tables.pop("words")
    return {kind: Explanation(kind, words, **table) for kind, table in tables.items()}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
