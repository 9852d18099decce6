"""`msprof` and `msprof op`: run a program, and print the cost model's estimate for each kernel."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ascendsim.machine.chips import UnknownChipError, chip_named
from ascendsim.remote import jobs
from ascendsim.remote.job_folders import JobError
from ascendsim.remote.sibling_jobs import Siblings
from ascendsim.remote.supervisor import Job
from ascendsim.report.document import ERRORS_FOUND
from ascendsim.support.options import OptionError, Options

_USAGE_ERROR = 2
_BY_A_SIGNAL = 128  # plus its number, as a shell gives the status
_TRACE_NAME = "ascendsim_estimates.json"
_USAGE = f"""usage: msprof [op [simulator]] [--output=FOLDER] [--soc-version=NAME] [--application=]PROGRAM [ARGUMENTS]

Runs PROGRAM on ascendsim, prints an estimated time for each kernel, and writes FOLDER/{_TRACE_NAME},
a timeline for Perfetto. Nothing is measured."""
_USED = ("--application", "--output", "--soc-version")
# These choose what a card's profiler collects. The program runs all the same.
_COLLECTING = """ai-core aic-metrics aic-mode aic-freq aicpu ascendcl core-id dump ge-api hccl kernel-name kill l2
    launch-count launch-skip-before-match model-execution msproftx mstx mstx-include replay-mode runtime-api
    storage-limit sys-hardware-mem sys-profiling sys-cpu-profiling sys-io-profiling task-memory task-time timeout type
    warm-up"""


def main(words: Sequence[str]) -> int:
    if not words or {"-h", "--help"} & set(words[:3]):
        print(_USAGE)
        return 0 if words else _USAGE_ERROR
    try:
        return _profile(*_parse(words))
    except (OptionError, UnknownChipError, JobError, OSError) as error:
        _say(str(error))
        return _USAGE_ERROR


def _parse(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The profiler's options, and the program's command."""
    rest, given = list(words), {}
    for subcommand in ("op", "simulator"):
        rest = rest[1:] if rest[:1] == [subcommand] else rest
    while rest and rest[0].startswith("-"):
        name, has_value, value = rest.pop(0).partition("=")
        if name not in _USED and name[2:] not in _COLLECTING.split():
            raise OptionError(f"{name} is not supported by ascendsim, whose msprof only runs a program")
        given[name] = value if has_value or not rest else rest.pop(0)
    try:
        command = [*shlex.split(given.get("--application", "")), *rest]
    except ValueError as error:
        raise OptionError(f"can't read --application: {str(error).lower()}") from None
    if not command:
        raise OptionError("name the program to run")
    return given, command


def _profile(given: dict[str, str], command: list[str]) -> int:
    options = Options.from_environment()
    soc = chip_named(given["--soc-version"]).name if "--soc-version" in given else options.soc
    (folder := Path(given.get("--output", "")).absolute()).mkdir(parents=True, exist_ok=True)
    # A timeline needs a machine of its own. An enclosing `ascendsim run` still gets the findings.
    outer = jobs.run_folder()
    report = outer / f"msprof-{os.getpid()}.json" if outer else options.report
    machine = replace(options, soc=soc, trace=None, report=None, gdb=False)
    options = replace(machine, trace=folder / _TRACE_NAME, report=report)
    options.check_destinations()
    if refused := [name for name, value in given.items() if name not in _USED and value != "off"]:
        _say(f"not supported by ascendsim, so without effect: {', '.join(refused)}")
    if Path(command[0]).is_file():
        command[0] = str(Path(command[0]).absolute())
    with Siblings(machine) as siblings:
        if siblings.variables is not None:
            return _run_beside(command, siblings.variables)
        with Job(options) as job:
            siblings.invite()
            status = job.run(command, {})
            if status < _BY_A_SIGNAL:
                siblings.wait()
    if (folder / _TRACE_NAME).exists():
        _say(f"these times are estimates from ascendsim's cost model, not measurements; see {folder / _TRACE_NAME}")
    return ERRORS_FOUND if job.errors_found else status


def _run_beside(command: list[str], variables: dict[str, str]) -> int:
    """Another rank's msprof has the machine, and reports for both."""
    _say(f"this program shares the machine of another msprof, which writes {variables['ASCENDSIM_TRACE']}")
    status = subprocess.run(command, env=os.environ | variables, close_fds=False).returncode
    return _BY_A_SIGNAL - status if status < 0 else status


def _say(text: str) -> None:
    print(f"msprof: {text}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
