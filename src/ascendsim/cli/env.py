"""`ascendsim env`."""

import sys

import click

from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.toolkit import ensure_toolkit


@click.command(epilog='Example: eval "$(ascendsim env)" && cmake -B build && make -C build && build/demo')
def env() -> None:
    """Print the shell commands that stand in for CANN's set_env.sh."""
    try:
        script = ensure_toolkit().root / "set_env.sh"
    except (BuildError, CacheError) as error:
        click.echo(f"ascendsim: {error}", err=True)
        sys.exit(2)
    click.echo(script.read_bytes().partition(b"\n")[2], nl=False)
