"""`ascendsim new`"""

from __future__ import annotations

import re
from pathlib import Path

import click

from ascendsim.support.signatures import snake_case

_TEMPLATE = Path(__file__).with_name("new_project")
_NAME = "NAME"


@click.command(short_help="Write a small working operator project.")
@click.argument("folder", type=click.Path(path_type=Path))
def new(folder: Path) -> None:
    """Write an operator project into FOLDER: an Ascend C kernel, a host program, a CMake file and a test.

    The operator is named after the folder. The project uses only CANN's own API, so it builds with CANN too.

    \b
    Example:
      ascendsim new scaled_add
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise click.ClickException(f"{folder} exists and is not an empty folder; choose another name")
    name = re.sub(r"[^a-z0-9]+", "_", snake_case(folder.resolve().name)).strip("_")
    if not name[:1].isalpha():
        name = f"operator_{name}".rstrip("_") if name else "my_operator"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for template in sorted(_TEMPLATE.glob("*.in")):
            text = re.sub(f"@{_NAME}@", name, template.read_text(encoding="utf-8"))
            (folder / template.stem.replace(_NAME, name)).write_text(text, encoding="utf-8")
    except OSError as error:
        raise click.ClickException(f"can't write {error.filename}: {error.strerror}") from None
    click.echo(f"Wrote {folder}. Run it with `ascendsim run {folder}`, and test it with `pytest {folder}`.")
