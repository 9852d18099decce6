"""`ascendsim cc`."""

import sys

import click

from ascendsim.support.temporary_files import removed_if_stopped


class _Verbatim(click.Command):
    """The driver reads its own options, `--` and `--help` among them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["words"] = args
        return []


@click.command(cls=_Verbatim)
def cc(words: list[str]) -> None:
    """Compile Ascend C, C and C++, as bisheng does."""
    from ascendsim.toolchain import driver

    with removed_if_stopped():
        sys.exit(driver.main(words))
