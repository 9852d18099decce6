"""The option --coverage."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ascendsim.executor.coverage.folder import recording
from ascendsim.report import coverage
from ascendsim.support.options import OptionError

coverage_option = click.option(
    "--coverage",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="ASCENDSIM_COVERAGE",
    metavar="FILE",
    help="Write the kernel and tiling lines that ran, in lcov's format.",
)


def check_writable(path: Path) -> None:
    """Refuses at the start a file that could not be written at the end."""
    if not os.access(path if path.exists() else path.absolute().parent, os.W_OK):
        raise OptionError(f"can't write the coverage file {path}: it is read-only, or its folder is missing")


def write_coverage(path: Path, lines: coverage.Coverage) -> None:
    try:
        coverage.write_lcov(path, lines)
    except OSError as error:
        raise OptionError(f"can't write the coverage file {path}: {error.strerror}") from None


@contextmanager
def measuring(path: Path | None) -> Iterator[None]:
    """Measures the jobs that start within it, if there is a file to write."""
    if path is None:
        yield
        return
    check_writable(path)
    with recording() as folder:
        yield
        write_coverage(path, lines := folder.lines())
        click.echo(f"ascendsim: {coverage.summary(lines, folder.missed_keys())}", err=True)
