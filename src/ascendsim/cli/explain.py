"""`ascendsim explain`"""

from __future__ import annotations

import difflib
import os

import click

from ascendsim.report.explanations import explanations


@click.command(short_help="Give a finding's rule, with a wrong and a right example.")
@click.argument("kind", required=False)
def explain(kind: str | None) -> None:
    """Give the rule behind findings of one KIND, with a wrong and a right example. With no KIND, list the kinds.

    Under a Chinese locale, such as LANG=zh_CN.UTF-8, the text is in Chinese.

    \b
    Example:
      ascendsim explain race
    """
    known = explanations(chinese=_locale().startswith("zh"))
    kind = kind and kind.rpartition("[")[2].partition("]")[0]  # as copied from a finding
    if kind is None:
        width = max(map(len, known))
        for name, explanation in known.items():
            click.echo(f"{name:{width}}  {explanation.summary}")
    elif kind in known:
        click.echo(known[kind].text())
    else:
        near = difflib.get_close_matches(kind, known, 1)
        advice = f"did you mean {near[0]}?" if near else f"the kinds are {', '.join(known)}"
        raise click.ClickException(f"{kind} is no kind of finding; {advice}")


def _locale() -> str:
    """As gettext chooses the language of messages. The locale need not be installed."""
    return next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
