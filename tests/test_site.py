"""The manual builds as a site with no broken link, and its search works in both languages with no network."""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers.programs import finish, start
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def build(root, site):
    # jieba leaves a cache in the temporary folder.
    return finish(start([sys.executable, "-m", "mkdocs", "build", "-d", site], cwd=root, env={"TMPDIR": site.parent}))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "site"
    outcome = build(ROOT, folder)
    assert outcome.status == 0, outcome
    return folder


def test_the_readmes_are_pages_and_fragments_are_code(site):
    assert 'href="first-kernel.html"' in (site / "index.html").read_text()
    assert 'href="../index.html"' in (site / "zh/index.html").read_text()
    assert [page.name for page in site.rglob("*.html") if "```" in page.read_text()] == []


def test_a_broken_link_or_anchor_fails_the_build(tmp_path):
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs/hooks.py", tmp_path / "docs")
    (tmp_path / "mkdocs.yml").write_text((ROOT / "mkdocs.yml").read_text().split("\nnav:")[0])
    (tmp_path / "README.md").write_text("[a](CHANGELOG.md#no-such-heading) [b](examples/no_such_file.asc)")
    (tmp_path / "README.zh-CN.md").write_text("[c](CHANGELOG.md#changes)")
    (tmp_path / "CHANGELOG.md").write_text("# Changes")
    outcome = build(tmp_path, tmp_path / "site")
    assert outcome.status != 0 and "Aborted with 2 warnings" in outcome.out + outcome.err, outcome
    assert "#no-such-heading" in outcome.err and "no_such_file.asc" in outcome.err, outcome


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_search_finds_words_of_both_languages(site):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address, elsewhere = f"http://127.0.0.1:{server.server_port}/", []
    with server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET.split()).new_page()
        page.route(lambda url: not url.startswith(address), lambda it: (elsewhere.append(it.request.url), it.abort()))
        page.goto(address + "index.html", timeout=120_000)
        for words, wanted in [
            ("GmAlloc", "cpu-debug.html"),
            ("竞争", "zh/findings.html"),
            ("尾块处理", "zh/first-operator.html"),
        ]:
            page.fill("[data-md-component=search-query]", "")
            page.locator("[data-md-component=search-query]").press_sequentially(words)
            page.keyboard.press("End")  # the search starts when a key is released
            link = page.locator(f'.md-search-result__link[href*="{wanted}?h="]').filter(has_text=words[:2])
            expect(link.first).to_be_attached(timeout=120_000)
        server.shutdown()
    assert elsewhere == []
