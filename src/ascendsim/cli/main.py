"""The `ascendsim` command. Each subcommand is imported only when it is used."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence

import click

from ascendsim.support.interrupts import allow_ctrl_c

USAGE_ERROR = 2

# Each is the function of that name in the module of that name.
_COMMANDS = ("run", "op", "new", "env", "cc", "info", "api", "explain", "doctor")
_LEAVE_A_REPORT = ("run", "op")  # these allow Ctrl-C themselves, once it would leave one


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"ascendsim.cli.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ascendsim", message="ascendsim %(version)s")
def ascendsim() -> None:
    """A virtual Ascend server: runs CANN programs with no NPU, and names their races, hangs and memory bugs.

    \b
    Example:
      ascendsim run add.asc
    """
    if click.get_current_context().invoked_subcommand not in _LEAVE_A_REPORT:
        allow_ctrl_c()


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        status = ascendsim.main(arguments, prog_name="ascendsim", standalone_mode=False)
    except click.UsageError as error:
        error.show()
        return USAGE_ERROR
    except click.ClickException as error:
        print(f"ascendsim: {error.format_message()}", file=sys.stderr)
        return USAGE_ERROR
    except click.Abort:
        raise KeyboardInterrupt from None
    except BrokenPipeError:  # as in `ascendsim api | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status if isinstance(status, int) else 0
