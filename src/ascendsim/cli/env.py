"""`ascendsim env`."""

import os
from pathlib import Path

import click

from ascendsim.cli.status_line import building
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.toolkit import ensure_toolkit
from ascendsim.toolchain.user_data import data_root, point_link


@click.command(epilog='Example: eval "$(ascendsim env)" && cmake -B build && make -C build && build/demo')
@click.option(
    "--link",
    type=click.Path(path_type=Path, readable=False),
    metavar="PATH",
    help="Also make a link to the toolkit at PATH, for scripts that spell out /usr/local/Ascend.",
)
def env(link: Path | None) -> None:
    """Print the shell commands that stand in for CANN's set_env.sh."""
    # Users' links lead here, so that they follow the toolkit into another Python or another cache.
    current = data_root() / "toolkit"
    try:
        if link is not None:
            _require_free(link, current)
        with building():
            root = ensure_toolkit().root
        if link is not None or current.is_symlink():
            point_link(current, root)
        if link is not None and not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(current)
    except (BuildError, CacheError) as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        advice = f"; an administrator can run: ln -s {current} {link}" if isinstance(error, PermissionError) else ""
        raise click.ClickException(f"can't make the link {link or current}: {error.strerror}{advice}") from None
    click.echo((root / "set_env.sh").read_bytes().partition(b"\n")[2], nl=False)


def _require_free(link: Path, target: Path) -> None:
    if os.path.lexists(link) and not (link.is_symlink() and link.readlink() == target):
        raise click.ClickException(f"{link} exists, and --link never replaces anything; move it, or name another path")
