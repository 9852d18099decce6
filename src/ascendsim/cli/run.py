"""`ascendsim run`"""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ascendsim.cli.coverage import coverage_option, measuring
from ascendsim.cli.shared_options import baseline_option, junit_option, report_option
from ascendsim.cli.status_line import building
from ascendsim.machine.chips import UnknownChipError, chip_named
from ascendsim.remote.job_folders import JobError
from ascendsim.remote.supervisor import Job
from ascendsim.report import document
from ascendsim.report.outputs import Outputs
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.support.interrupts import allow_ctrl_c
from ascendsim.support.options import FRESH_MEMORY, OptionError, Options
from ascendsim.support.temporary_files import removed_if_stopped
from ascendsim.toolchain import toolkit
from ascendsim.toolchain.tensor_api_checkout import TENSOR_API_VARIABLE

_SOURCE_SUFFIXES = (".asc", ".aicpu", ".cpp", ".cc", ".cxx", ".c")
_AFTER_DASHES = "ascendsim.after_dashes"


class _RunCommand(click.Command):
    """Keeps what follows `--` apart from the targets, which click would not."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta[_AFTER_DASHES] = args[split + 1 :]
        try:
            return super().parse_args(ctx, args[:split])
        except click.NoSuchOption as error:
            advice = "A program's own arguments go after --, and compiler flags in --cflags='...'."
            raise click.UsageError(f"{error.format_message()} {advice}", ctx) from None


@click.command(cls=_RunCommand, short_help="Build and run a program, and report its bugs.")
@click.argument("targets", nargs=-1, metavar="TARGET... [-- ARGS]", type=click.Path(path_type=Path))
@click.option("--soc", metavar="NAME", help="The chip. Default: Ascend910B1, or one that suits the program.")
@click.option("--devices", type=int, metavar="N", help="How many devices a server has. Default: 8.")
@click.option("--servers", type=int, metavar="N", help="How many servers the ranks are shared out over. Default: 1.")
@click.option("-n", "ranks", type=int, metavar="N", help="Start N processes, with RANK, LOCAL_RANK and WORLD_SIZE set.")
@click.option("--cflags", metavar="FLAGS", multiple=True, help="Compiler flags, as in --cflags='-DTILES=4 -Iinc'.")
@click.option(
    "--tensor-api",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    metavar="FOLDER",
    help="A checkout of asc-devkit or ops-tensor, for kernels on the tensor API.",
)
@report_option
@junit_option
@baseline_option
@click.option("--trace", type=click.Path(path_type=Path), metavar="FILE", help="Write a .json timeline for Perfetto.")
@coverage_option
@click.option("--seed", type=int, metavar="N", help="Pick another legal order of cores and pipes.")
@click.option(
    "--fresh-memory",
    type=click.Choice(FRESH_MEMORY),
    help="What memory holds until it is written. Default: poison, a NaN. The findings are the same.",
)
@click.option("--no-check", is_flag=True, help="Run without the checks, for speed.")
@click.option("--log", is_flag=True, help="Show each task's way through the queues and the AI CPU scheduler.")
@click.option("--gdb", is_flag=True, help="Run the kernels under gdb.")
@click.pass_context
def run(
    context: click.Context, /, targets: tuple[Path, ...], cflags: tuple[str, ...], no_check: bool, **given: Any
) -> None:
    """Run TARGET on a virtual Ascend server, and report its races, hangs and memory bugs.

    TARGET is a Python script, source files (.asc, .aicpu, .cpp, .cc, .c), a CMake project folder, or an executable.
    With no TARGET, what follows -- is a command to run against one machine. Each option is also a variable, such as
    ASCENDSIM_SOC or ASCENDSIM_NO_CHECK.

    The exit status is 66 if an error was found, 2 for a usage or build error, and otherwise the program's own.

    \b
    Examples:
      ascendsim run add.asc
      ascendsim run -n 4 --report findings.json all_reduce.py -- --count 1024
      ascendsim run -- mpirun -n 4 ./demo
    """
    given |= {"cflags": " ".join(cflags) or None, "check": False if no_check else None, "gdb": given["gdb"] or None}
    given["log"] = given["log"] or None
    if checkout := given.pop("tensor_api"):
        os.environ[TENSOR_API_VARIABLE] = checkout  # also for the compilers that a project or a command starts
    coverage = given.pop("coverage")
    arguments = context.meta[_AFTER_DASHES]
    if not targets and not arguments:
        raise click.UsageError("name a TARGET to run, or a command after --")
    try:
        reports = given.pop("reports") or list(filter(None, [Options.from_environment().report]))
        outputs = Outputs(reports, given.pop("junit"), given.pop("baseline"))
        # A machine keeps a timeline if it sees that the report is a page.
        given["report"] = min(outputs.reports, key=lambda path: path.suffix != ".html", default=None)
        options = _options({name: value for name, value in given.items() if value is not None})
        if options.trace in outputs.reports:
            raise OptionError(f"the report and the trace can't both be {options.trace}")
        if cflags and _kind_of(targets) != "sources":
            raise OptionError("--cflags applies only to what `run` builds: source files and CMake folders")
        if coverage and options.gdb:
            raise OptionError("--coverage and --gdb can't be used together: both set breakpoints")
        with measuring(coverage), Job(options, outputs, shlex.join([*map(str, targets), *arguments])) as job:
            allow_ctrl_c()
            status = _build_and_run(job, options, targets, arguments)
    except (OptionError, UnknownChipError, JobError, CacheError) as error:
        raise click.ClickException(str(error)) from None
    except BuildError as error:
        *output, last = str(error).split("\n")
        if output:
            click.echo(str(error), err=True)
        raise click.ClickException("the build failed" if output else last) from None
    context.exit(document.ERRORS_FOUND if job.errors_found else status)


def _options(given: dict[str, Any]) -> Options:
    options = replace(Options.from_environment(), **given)
    if options.soc is not None:
        chip_named(options.soc)
    if options.gdb and not shutil.which("gdb"):
        raise OptionError("--gdb needs gdb, which is not on PATH; install it")
    if options.trace is not None:
        options = replace(options, trace=options.trace.absolute())
    options.check_destinations()
    return options


def _build_and_run(job: Job, options: Options, targets: Sequence[Path], arguments: Sequence[str]) -> int:
    kind = _kind_of(targets)
    python_variables = toolkit.python_environment()
    if kind == "script":
        if options.ranks is not None:
            job.prepare_machine(python_variables)
        return job.run([sys.executable, str(targets[0]), *arguments], python_variables)
    job.prepare_machine(python_variables)
    with building():
        if kind == "sources":
            command = [str(_build(targets, options)), *arguments]
        else:
            command = [*(str(target.absolute()) for target in targets), *arguments]
        try:
            variables = toolkit.ensure_toolkit().environment()
        except BuildError:
            if kind != "command":
                raise
            variables = python_variables  # the command may be one that needs no compiler
    return job.run(command, variables)


def _build(targets: Sequence[Path], options: Options) -> Path:
    from ascendsim.toolchain.build import build_target

    try:
        flags = shlex.split(options.cflags)
    except ValueError as error:
        raise OptionError(f"can't read the compiler flags {options.cflags!r}: {str(error).lower()}") from None
    arch = chip_named(options.soc).arch if options.soc else None
    with removed_if_stopped():
        return build_target(targets, ["-ggdb", *flags] if options.gdb else flags, arch)


def _kind_of(targets: Sequence[Path]) -> str:
    if not targets:
        return "command"
    first = targets[0]
    is_source = first.suffix.lower() in _SOURCE_SUFFIXES
    for target in targets:
        if target is not first and not (is_source and target.suffix.lower() in _SOURCE_SUFFIXES):
            raise OptionError(f"{target} is not a source file of {first}; put the program's own arguments after --")
        if not target.exists():
            advice = f"; to run a command, put it after --, as in `run -- {target}`" if shutil.which(target) else ""
            raise OptionError(f"{target} does not exist{advice}")
    if is_source or first.is_dir():
        return "sources"
    if first.suffix == ".py":
        return "script"
    if first.name == "CMakeLists.txt":
        raise OptionError(f"name the project's folder, as in `run {first.parent}`")
    if first.suffix == ".sh" and not (os.access(first, os.X_OK) and first.read_bytes().startswith(b"#!")):
        raise OptionError(f"{first} can't run by itself; name its shell, as in `run -- bash {first}`")
    if not os.access(first, os.X_OK):
        sources = ", ".join(_SOURCE_SUFFIXES)
        raise OptionError(f"{first} is not a Python script, a source ({sources}), a CMake folder or an executable")
    return "executable"
