"""`ascendsim op`"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ascendsim.cli.op_options import (
    COUNT,
    build_options,
    operators_in,
    paths_argument,
    settings_of,
    test_options,
    user_errors,
)
from ascendsim.optest.results import NOT_BUILT
from ascendsim.optest.settings import Budget, TestKind
from ascendsim.support.compilers import BuildError
from ascendsim.support.interrupts import allow_ctrl_c
from ascendsim.toolchain.toolkit import ensure_toolkit

_SWEEP_SECONDS = 60.0


@click.group(short_help="Build and test operator folders as they stand.")
@click.pass_context
def op(context: click.Context, /) -> None:
    """Build and test operators from their unmodified sources, with no CANN install.

    PATH is an operator's folder in ops-math, ops-nn or ops-transformer, an msopgen project, or any folder above them.

    \b
    Example:
      ascendsim op test ops-nn/norm/rms_norm --max-elements 100000
    """
    if context.invoked_subcommand in ("build", "list"):  # the others do it once Ctrl-C would leave their report
        allow_ctrl_c()


@op.command(short_help="Run examples, CSV cases and kernel unit tests.")
@test_options
@click.option("--only", multiple=True, type=click.Choice([kind.value for kind in TestKind]), help="One kind of test.")
@click.pass_context
def test(context: click.Context, /, only: Sequence[str], **given: Any) -> None:
    """Run each operator's aclnn examples, its CSV cases against its golden, and its kernel unit tests.

    The exit status is 66 for an error finding; else 2 if a build failed or nothing ran; else 1 for wrong numbers or a
    failed test; else 0.
    """
    from ascendsim.cli.op_runs import run_operators

    context.exit(run_operators(kinds=tuple(map(TestKind, only)) or tuple(TestKind), **given).status)


@op.command(short_help="Run each operator on shapes that its cases lack.")
@test_options
@click.option("--cases", type=COUNT, metavar="N", help="Run this many generated cases for each operator.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help="Search this long in each operator. Default: 60, unless --cases is given.",
)
@click.option(
    "--save", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Add each failure to this CSV file."
)
@click.pass_context
def sweep(context: click.Context, /, cases: int | None, seconds: float | None, save: Path | None, **given: Any) -> None:
    """Vary the sizes, the types and the core count of each operator's CSV cases, with every check on.

    Each failure is shrunk, and printed as a CSV row. The exit statuses are those of `ascendsim op test`.
    """
    from ascendsim.cli.op_runs import run_operators
    from ascendsim.optest.sweep import rows

    with user_errors():
        if save:
            rows.check_case_file(save)
        budget = Budget(cases, seconds or (None if cases else _SWEEP_SECONDS))
        results = run_operators(sweep=budget, kinds=(TestKind.CASES,), **given)
        failures = [test.row for result in results.operators for test in result.tests if test.row]
        if save and failures:
            click.echo(f"ascendsim: new rows in {save}: {rows.append_rows(save, failures)}", err=True)
    context.exit(results.status)


@op.command(short_help="Make each operator's package.")
@build_options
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
    with user_errors():
        settings, operators, toolkit = settings_of(**given), operators_in(paths), ensure_toolkit()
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
@paths_argument
def list_operators(paths: Sequence[Path]) -> None:
    """Show each operator with each modelled chip that it has, and the tests for that chip. Nothing is built."""
    from ascendsim.optest import summary
    from ascendsim.optest.cases import read_cases
    from ascendsim.optest.units import unit_test_files

    rows = [["operator", "chip", "examples", "cases", "unit test files"]]
    with user_errors():
        for operator in operators_in(paths):
            name = summary.shown_path(str(operator.folder))
            for chip in operator.chips():
                cases = sum(len(read_cases(path, chip)) for path in operator.case_files(chip))
                units = [*unit_test_files(operator, chip), *operator.cpu_unit_tests()]
                counts = (len(operator.examples(chip)), cases, len(units))
                rows.append([name, chip.name, *map(str, counts)])
            if not operator.chips():
                rows.append([name, f"none ({', '.join(operator.units)})", "-", "-", "-"])
    click.echo(summary.table(rows))
