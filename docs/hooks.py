"""MkDocs hooks. The pages are written to be read in the repository; these make a site of them."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parent
# Files outside docs/ that are pages of the site.
BORROWED = {
    "index.md": DOCS.parent / "README.md",
    "zh/index.md": DOCS.parent / "README.zh-CN.md",
    "changelog.md": DOCS.parent / "CHANGELOG.md",
}
_CODE_OR_LINK = re.compile(
    r"^```.*?^```|`[^`]*`|(?P<label>\[[^\]]*\])\((?!https?:)(?P<path>[^)#]+)(?P<anchor>#[^)]*)?\)", re.M | re.S
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name, source in BORROWED.items():
        files.append(File.generated(config, name, abs_src_path=str(source)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Points links at the borrowed pages. A link to any other file of the repository becomes plain text."""
    here = DOCS / page.file.src_uri
    source = BORROWED.get(page.file.src_uri, here)
    places = {path: DOCS / name for name, path in BORROWED.items()}

    def relink(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = (source.parent / match["path"]).resolve()
        target = places.get(target, target)
        if target.exists() and not target.is_relative_to(DOCS):
            return match["label"][1:-1]
        return f"{match['label']}({os.path.relpath(target, here.parent)}{match['anchor'] or ''})"

    # The word `fragment` in a fence is for tests/test_docs.py.
    return re.sub(r"^(```\w+) fragment$", r"\1", _CODE_OR_LINK.sub(relink, markdown), flags=re.M)
