"""A line on the terminal that says what is going on. Files and pipes never get it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click


def show_status(text: str) -> None:
    """The next line replaces it."""
    with suppress(OSError):
        if os.isatty(2):
            click.echo(f"\x1b[K{text[: os.get_terminal_size(2).columns - 1]}\r", err=True, nl=False, color=True)


@contextmanager
def building() -> Iterator[None]:
    """A first build is silent for long enough to look like a hang."""
    show_status("building...")  # short, so that a compiler's warning covers it
    try:
        yield
    finally:
        show_status("")
