"""The options that the commands of `ascendsim op` share."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ascendsim.cli.coverage import coverage_option
from ascendsim.cli.shared_options import baseline_option, junit_option, report_option
from ascendsim.machine.chips import UnknownChipError, chip_named
from ascendsim.optest.folders import Operator, find_operators
from ascendsim.optest.settings import Settings
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.support.options import OptionError

COUNT = click.IntRange(1)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_FOLDER_OPTIONS, _FILE_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter"), ("-include", "-imacros")
_STANDARDS = ("mixed", "stat_rel_err", "close", "cosine", "binary")

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: _Decorator) -> _Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


paths_argument = click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=_FOLDER)

build_options = _together(
    paths_argument,
    click.option("--soc", metavar="NAME", envvar="ASCENDSIM_SOC", help="The chip. Default: one that it has."),
    click.option("--opbase", type=_FOLDER, envvar="ASCENDSIM_OPBASE", help="Your checkout of the vendor's opbase."),
    click.option("--cflags", metavar="FLAGS", multiple=True, help="Compiler flags, as in --cflags='-DX=4 -I/inc'."),
    click.option("-j", "jobs", type=COUNT, metavar="N", help="How much to do at once. Default: one for each core."),
)

# What `run_operators` takes.
test_options = _together(
    build_options,
    click.option(
        "-k", "patterns", multiple=True, metavar="TEXT", help="Only tests with TEXT in their name, or 'not TEXT'."
    ),
    click.option("--max-elements", type=COUNT, metavar="N", help="Skip cases with a larger tensor."),
    click.option("--max-tests", type=COUNT, metavar="N", help="Run the N smallest of each kind, and skip the rest."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        default=Settings.timeout,
        metavar="SECONDS",
        help="For one test. Default: 300.",
    ),
    click.option(
        "--compare", type=click.Choice(_STANDARDS), help="The standard for floats. Default: the golden's, or mixed."
    ),
    click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Pick other random inputs."),
    click.option("--changed", is_flag=True, help="Rerun only what an edit could affect, and keep the other results."),
    click.option("--last-failed", is_flag=True, help="Rerun only what failed last time."),
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."),
    report_option,
    junit_option,
    baseline_option,
    coverage_option,
)


@contextmanager
def user_errors() -> Iterator[None]:
    try:
        yield
    except (OptionError, UnknownChipError, CacheError, BuildError) as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"{error.filename}: {error.strerror}") from None


def settings_of(cflags: Sequence[str], jobs: int | None, **given: Any) -> Settings:
    try:
        flags = shlex.split(" ".join(cflags))
    except ValueError as error:
        raise OptionError(f"can't read the compiler flags {' '.join(cflags)!r}: {str(error).lower()}") from None
    settings = Settings(cflags=tuple(_with_absolute_paths(flags)), jobs=jobs or len(os.sched_getaffinity(0)), **given)
    if settings.soc is not None:
        chip_named(settings.soc)
    if settings.opbase is not None and not (settings.opbase / "include" / "op_common").is_dir():
        raise OptionError(f"{settings.opbase} is not a checkout of opbase: it has no include/op_common")
    return settings


def _with_absolute_paths(flags: Sequence[str]) -> Iterator[str]:
    """Kernels are compiled later, in another folder."""
    words = iter(flags)
    for word in words:
        if not (option := next(filter(word.startswith, (*_FOLDER_OPTIONS, *_FILE_OPTIONS)), None)):
            yield word
        elif not (path := word.removeprefix(option) or next(words, "")):
            raise OptionError(f"{option} in --cflags needs a path")
        elif option in _FOLDER_OPTIONS:
            yield f"{option}{Path(path).resolve()}"
        else:  # a file that is not here is sought on the search path
            yield from (option, str(Path(path).resolve()) if Path(path).exists() else path)


def operators_in(paths: Sequence[Path]) -> list[Operator]:
    operators = []
    for path in paths:
        if not (found := find_operators([path])):
            raise OptionError(f"{path} holds no operator: a folder with an OpDef in op_host and a kernel in op_kernel")
        operators += found
    return list(dict.fromkeys(operators))
