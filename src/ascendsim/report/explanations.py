"""The rule behind each kind of finding, from explanations.toml."""

from __future__ import annotations

import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path

_SETTINGS = {
    "kernel": "In a vector kernel, x and y are GlobalTensor<float>, and a and b LocalTensor<float>, of 256 elements.",
    "host": "On the host, `kernel` takes two device pointers, x and y hold 1024 bytes each, and `stream` exists.",
    "simt": "In a SIMT function on dav-3510, shared is a float array in UB. It runs as 32 threads.",
}


@dataclass(frozen=True)
class Explanation:
    kind: str
    summary: str
    rule: str
    setting: str  # where the examples stand
    wrong: str
    right: str
    blocks: int = 1

    def text(self) -> str:
        setting = _SETTINGS[self.setting] + (f" It runs as {self.blocks} blocks." if self.blocks > 1 else "")
        paragraphs = [textwrap.fill(" ".join(part.split()), 100) for part in (*self.rule.split("\n\n"), setting)]
        return "\n\n".join(
            [
                f"{self.kind}: {self.summary}",
                *paragraphs,
                f"Wrong:\n{textwrap.indent(self.wrong.rstrip(), '    ')}",
                f"Right:\n{textwrap.indent(self.right.rstrip(), '    ')}",
                f"To accept one such finding, put `// ascendsim: ignore {self.kind}` on any of its lines.",
            ]
        )


def explanations() -> dict[str, Explanation]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {kind: Explanation(kind, **table) for kind, table in tables.items()}
