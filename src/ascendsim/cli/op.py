"""`ascendsim op`"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ascendsim.machine.chips import UnknownChipError, chip_named
from ascendsim.optest.folders import Operator, find_operators
from ascendsim.optest.results import NOT_BUILT, OperatorResult, TestResult, exit_status
from ascendsim.optest.settings import Settings, TestKind
from ascendsim.report.terminal import wants_colour
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.support.options import OptionError, Options
from ascendsim.toolchain.toolkit import ensure_toolkit

_INTERRUPTED = 130
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_STANDARDS = ("mixed", "stat_rel_err", "close", "cosine", "binary")
_COUNT = click.IntRange(1)

_paths = click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=_FOLDER)


def _build_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        _paths,
        click.option("--soc", metavar="NAME", envvar="ASCENDSIM_SOC", help="The chip. Default: one that it has."),
        click.option("--opbase", type=_FOLDER, envvar="ASCENDSIM_OPBASE", help="Your checkout of the vendor's opbase."),
        click.option("--cflags", metavar="FLAGS", multiple=True, help="Compiler flags, as in --cflags='-DX=4 -I/inc'."),
        click.option(
            "-j", "jobs", type=_COUNT, metavar="N", help="How much to do at once. Default: one for each core."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(short_help="Build and test operator folders as they stand.")
def op() -> None:
    """Build and test operators from their unmodified sources, with no CANN install.

    PATH is an operator's folder in ops-math, ops-nn or ops-transformer, an msopgen project, or any folder above them.

    \b
    Example:
      ascendsim op test ops-nn/norm/rms_norm --max-elements 100000
    """


@op.command(short_help="Run examples, CSV cases and kernel unit tests.")
@_build_options
@click.option(
    "-k", "patterns", multiple=True, metavar="TEXT", help="Only tests with TEXT in their name, or 'not TEXT'."
)
@click.option("--only", multiple=True, type=click.Choice([kind.value for kind in TestKind]), help="One kind of test.")
@click.option("--max-elements", type=_COUNT, metavar="N", help="Skip cases with a larger tensor.")
@click.option("--max-tests", type=_COUNT, metavar="N", help="Run the N smallest of each kind, and skip the rest.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=Settings.timeout,
    metavar="SECONDS",
    help="For one test. Default: 300.",
)
@click.option(
    "--compare", type=click.Choice(_STANDARDS), help="The standard for floats. Default: the golden's, or mixed."
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Pick other random inputs.")
@click.option("--report", type=click.Path(path_type=Path), metavar="FILE", help="Write the results as .json or .html.")
@click.pass_context
def test(
    context: click.Context, /, paths: Sequence[Path], only: Sequence[str], report: Path | None, **given: Any
) -> None:
    """Run each operator's aclnn examples, its CSV cases against its golden, and its kernel unit tests.

    The exit status is 66 for an error finding; else 2 if a build failed or nothing ran; else 1 for wrong numbers or a
    failed test; else 0.
    """
    from ascendsim.optest import summary

    results: list[OperatorResult] = []
    with _user_errors():
        settings = replace(_settings(**given), kinds=tuple(map(TestKind, only)) or tuple(TestKind))
        replace(Options.from_environment(), report=report).check_destinations()
        is_whole = _test_all(_operators(paths), settings, results)
        results.sort(key=lambda result: result.folder)
        click.echo(summary.render(results, settings, colour=wants_colour(1)))
        if report is not None:
            summary.write_report(report, results)
    context.exit(exit_status(results) if is_whole else _INTERRUPTED)


@op.command(short_help="Make each operator's package.")
@_build_options
@click.option(
    "-o", "output", type=click.Path(file_okay=False, path_type=Path), default="build_out", help="Default: build_out."
)
@click.option("--install", is_flag=True, help="Install it too.")
@click.option("--all-kernels", is_flag=True, help="Compile every kernel now, so that the package needs no sources.")
@click.pass_context
def build(
    context: click.Context, /, paths: Sequence[Path], output: Path, install: bool, all_kernels: bool, **given: Any
) -> None:
    """Make an installer for each operator, with its aclnn library and headers, for your own programs to call."""
    from ascendsim.host.ops.descriptions import DescriptionError
    from ascendsim.optest.packaging import write_package
    from ascendsim.optest.testing import choose_chip, why_no_chip
    from ascendsim.optest.workspace import Workspace

    status = 0
    with _user_errors():
        settings, operators, toolkit = _settings(**given), _operators(paths), ensure_toolkit()
        for operator in operators:
            workspace = None
            try:
                if (chip := choose_chip(operator, settings)) is None:
                    raise BuildError(why_no_chip(operator, settings))
                workspace = Workspace(operator, chip, settings, toolkit)
                package = write_package(workspace, output, all_kernels=all_kernels)
            except (BuildError, DescriptionError) as error:
                text = workspace.with_advice(str(error)) if workspace else error
                click.echo(f"ascendsim: can't build {operator.folder}:\n{text}", err=True)
                status = NOT_BUILT
                continue
            click.echo(f"Built {package} for {chip.name}")
            if (
                install
                and subprocess.run(["sh", package.absolute()], env=os.environ | toolkit.environment()).returncode
            ):
                status = NOT_BUILT
    context.exit(status)


@op.command("list", short_help="Show the operators, their chips and their tests.")
@_paths
def list_operators(paths: Sequence[Path]) -> None:
    """Show each operator with each modelled chip that it has, and the tests for that chip. Nothing is built."""
    from ascendsim.optest import summary
    from ascendsim.optest.cases import read_cases
    from ascendsim.optest.units import unit_test_files

    rows = [["operator", "chip", "examples", "cases", "unit test files"]]
    with _user_errors():
        for operator in _operators(paths):
            name = summary.shown_path(str(operator.folder))
            for chip in operator.chips():
                cases = sum(len(read_cases(path, chip)) for path in operator.case_files(chip))
                counts = (len(operator.examples(chip)), cases, len(unit_test_files(operator, chip)))
                rows.append([name, chip.name, *map(str, counts)])
            if not operator.chips():
                rows.append([name, f"none ({', '.join(operator.units)})", "-", "-", "-"])
    click.echo(summary.table(rows))


@contextmanager
def _user_errors() -> Iterator[None]:
    try:
        yield
    except (OptionError, UnknownChipError, CacheError, BuildError) as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"{error.filename}: {error.strerror}") from None


def _settings(cflags: Sequence[str], jobs: int | None, **given: Any) -> Settings:
    try:
        flags = shlex.split(" ".join(cflags))
    except ValueError as error:
        raise OptionError(f"can't read the compiler flags {' '.join(cflags)!r}: {str(error).lower()}") from None
    # Kernels are compiled later, in another folder.
    flags = [f"-I{Path(flag[2:]).resolve()}" if flag.startswith("-I") and flag[2:] else flag for flag in flags]
    settings = Settings(cflags=tuple(flags), jobs=jobs or len(os.sched_getaffinity(0)), **given)
    if settings.soc is not None:
        chip_named(settings.soc)
    if settings.opbase is not None and not (settings.opbase / "include" / "op_common").is_dir():
        raise OptionError(f"{settings.opbase} is not a checkout of opbase: it has no include/op_common")
    return settings


def _operators(paths: Sequence[Path]) -> list[Operator]:
    for path in paths:
        if not find_operators([path]):
            raise OptionError(f"{path} holds no operator: a folder with an OpDef in op_host and a kernel in op_kernel")
    return find_operators(paths)


def _test_all(operators: Sequence[Operator], settings: Settings, results: list[OperatorResult]) -> bool:
    """Adds to `results` as they come. False if Ctrl-C cut it short."""
    from ascendsim.optest import runs
    from ascendsim.optest.testing import run_tests

    def show(text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\x1b[K{text[: os.get_terminal_size(2).columns - 1]}\r", err=True, nl=False)

    def run(operator: Operator) -> OperatorResult:
        def on_result(test: TestResult) -> None:
            show(f"[{len(results)}/{len(operators)}] {operator.name} {test.name}: {test.outcome}")

        show(f"[{len(results)}/{len(operators)}] building {operator.name}")
        return run_tests(operator, replace(settings, jobs=max(1, settings.jobs // len(operators))), toolkit, on_result)

    toolkit = ensure_toolkit()
    with ThreadPoolExecutor(settings.jobs) as pool:
        try:
            for future in as_completed([pool.submit(run, operator) for operator in operators]):
                results.append(result := future.result())
                show("")
                if len(operators) > 1:
                    click.echo(
                        f"[{len(results)}/{len(operators)}] {Path(result.folder).name}: {result.outcome}", err=True
                    )
        except KeyboardInterrupt:
            return False
        finally:
            runs.stopping.set()
            pool.shutdown(cancel_futures=True)
            runs.stopping.clear()
    return True
