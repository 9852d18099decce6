"""The page of `ascendsim op`, in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers.programs import run
from playwright.sync_api import expect, sync_playwright

from ascendsim.optest.pictures import picture
from ascendsim.optest.results import report_of
from ascendsim.report import document

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    expect.set_options(timeout=60000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of these results, or the one that is there. It must ask for nothing else, and log no error."""
    path, requests, errors = tmp_path / "report.html", [], []

    def show(results=None, *, is_complete=True, **options):
        if results is not None:
            document.write_report(path, report_of(results, is_complete=is_complete))
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri(), timeout=120000)
        return page

    yield show
    for context in browser.contexts:
        context.close()
    assert (requests, errors) == ([path.as_uri()], [])


def rows(page):
    return page.locator(".test:visible > span:first-child, .test:visible > summary > span:first-child")


def test_failures_have_their_sources_as_text(show, make_operator, markup):
    page = show([make_operator("<b>add")])
    assert page.title() == "ascendsim: 2 finding, 1 not built, 1 wrong, 1 failed, 1 passed, 1 skipped"
    assert page.locator("img, b:text('add')").count() == 0
    assert page.locator(".operator > summary > span").first.inner_text() == "<b>add"
    assert page.locator("article h2").first.inner_text() == f"error[race] {markup}"
    assert page.locator("article td").nth(1).inner_text() == f"// {markup}"
    wrong = page.locator(".test[data-verdict=wrong]")
    assert wrong.locator("tr.marked td:nth-child(2)").all_inner_texts() == ["Add(out, in, in);", "wrong,add"]
    assert "This case was generated" in wrong.inner_text()
    assert page.locator("[data-verdict='not built'] tr.marked td:nth-child(2)").all_inner_texts() == ["Tail();"]
    red = wrong.locator("path:not(.right)").evaluate(
        "path => ['x', 'y', 'width', 'height'].map(k => path.getBBox()[k])"
    )
    assert red == [8, 1, 2, 2]

    page.locator(".file summary").click()
    expect(page.locator("tr.ran td:last-child")).to_have_text(["Copy(in, x);", "Add(out, in, in);"])
    assert page.locator("tr.missed td").all_inner_texts() == ["4", "Tail();"]
    assert page.locator(".file td").nth(1).inner_text() == f"// {markup}"
    assert "Tiling keys that never ran: Add:9" in page.inner_text("body")

    page.fill("#words", "racy_too")
    rows(page).click()
    expect(page.locator("article:visible tr.marked")).to_have_count(2)
    assert page.title() != "run"


def test_a_thousand_operators_can_be_filtered(show, make_operator):
    page = show([make_operator(f"op_{index:03}", clean=index % 50 != 7, passing=5) for index in range(1000)])
    shown, operators = page.locator("#shown"), page.locator(".operator:not([hidden]) > summary > span:first-child")
    expect(shown).to_have_text("5120 tests in 1000 operators")
    assert operators.all_text_contents()[:2] == ["op_007", "op_057"]  # failures come first
    page.select_option("#verdict", "All failures")
    expect(shown).to_have_text("100 tests in 20 operators")
    page.select_option("#kind", "examples")
    page.fill("#words", "OP_95")
    expect(rows(page)).to_have_text(["examples/gone.cpp"])
    page.select_option("#kind", "")
    page.select_option("#verdict", "passed")
    page.fill("#words", "add:7 fine_4 op_12")
    expect(operators).to_have_text([f"op_{index}" for index in range(120, 130)])


def test_a_stopped_run_reads_without_scripts(show, make_operator):
    page = show([make_operator("add")], is_complete=False, java_script_enabled=False)
    assert "results so far" in page.inner_text("body") and not page.is_visible("#filter")
    assert page.is_visible("article tr.marked") and page.is_visible("svg")


def test_the_offending_bytes_are_drawn_under_the_tensor_that_they_reach(show, tmp_path):
    run("--report", tmp_path / "report.html", Path(__file__).with_name("programs") / "tiles.asc", "--", 2)
    page = show()
    tensor = page.locator(".slice.tensor", has_text="lastBuf").bounding_box()
    offending = page.locator(".slice.offending").last.bounding_box()
    assert offending["x"] == pytest.approx(tensor["x"], abs=1)
    assert offending["width"] == pytest.approx(tensor["width"] * 64 / 256, abs=1)
    assert page.locator(".tensors tr.marked td").first.inner_text() == "lastBuf"


@pytest.mark.parametrize("shape", [(), (1,), (129,), (1, 70001, 1), (3, 50), (5, 70, 333)])
def test_a_picture_shows_each_wrong_element_in_its_cell(shape):
    wrong = np.zeros(shape, bool)
    wrong.flat[places := [*range(0, wrong.size, 9973), wrong.size - 1]] = True
    drawn = picture("y", wrong)
    (down, across), width = drawn["cell"], drawn["width"]
    red = {(y, x) for y, row in enumerate(drawn["cells"]) for x, shade in enumerate(row) if shade not in "0 "}
    assert red == {(index // width // down, index % width // across) for index in places}
    assert len(drawn["cells"]) <= 32 and len(drawn["cells"][0]) <= 64
    assert set("".join(picture("y", np.ones(shape, bool))["cells"])) <= {"9", " "}
