"""Fills the Jinja templates that generated C++ is written in."""

from pathlib import Path


def render(template: Path, **values: object) -> str:
    """A name that `values` lacks is an error. A line that holds only a tag leaves no trace."""
    import jinja2  # slow to import, and only builds need it

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template.name).render(values)
