"""`ascendsim new`"""

from __future__ import annotations

import re
import shlex
from pathlib import Path

import click

from ascendsim.support.signatures import snake_case

_TEMPLATES = Path(__file__).with_name("new_project")


@click.command(short_help="Write a small working project.")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--operator", is_flag=True, help="Write an operator in the layout of ops-math and ops-nn.")
def new(folder: Path, operator: bool) -> None:
    """Write a launch project into FOLDER: an Ascend C kernel, a host program, a CMake file and a test.

    With --operator, write op_host, op_kernel, CSV cases and a golden script instead, for `ascendsim op`.

    The operator is named after the folder. The sources use only CANN's own API.

    \b
    Examples:
      ascendsim new scaled_add
      ascendsim new --operator my_scale
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise click.ClickException(f"{folder} exists and is not an empty folder; choose another name")
    name = re.sub(r"[^a-z0-9]+", "_", snake_case(folder.resolve().name)).strip("_")
    if not name[:1].isalpha():
        name = f"operator_{name}".rstrip("_") if name else "my_operator"
    type_name = "".join(map(str.capitalize, name.split("_")))
    if operator:
        name = snake_case(type_name)  # which is how an operator's kernel is found
    values = {"NAME": name, "TYPE": type_name}
    templates = _TEMPLATES / ("operator" if operator else "launch")
    try:
        for template in sorted(templates.rglob("*.in")):
            path = folder / str(template.relative_to(templates).with_suffix("")).replace("NAME", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = re.sub("@(NAME|TYPE)@", lambda match: values[match[1]], template.read_text(encoding="utf-8"))
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise click.ClickException(f"can't write {error.filename}: {error.strerror}") from None
    quoted = shlex.quote(str(folder))
    if operator:
        click.echo(f"Wrote {folder}. Test it with `ascendsim op test {quoted}`.")
    else:
        click.echo(f"Wrote {folder}. Run it with `ascendsim run {quoted}`, and test it with `pytest {quoted}`.")
