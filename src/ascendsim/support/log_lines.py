"""Log lines, and printing in this process."""

import sys


def log_line(device: int, stage: str, text: str) -> str:
    return f"[device {device}] {stage:<8}{text}\n"


def print_here(text: str, *, error: bool = False) -> None:
    print(text, end="", file=sys.stderr if error else sys.stdout, flush=True)
