"""The commands and code in the manual run, and print what it shows. docs/testing.md lists the kinds of block."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from helpers.programs import finish, start

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TRANSLATIONS = {ROOT / "README.zh-CN.md": ROOT / "README.md"} | {
    page: ROOT / "docs" / page.name for page in sorted((ROOT / "docs/zh").glob("*.md"))
}
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
# It follows each command, and keeps that command's status for the next.
END_OF_COMMAND = 'status=$?; echo "ended with $status"; (exit $status)'


def blocks_of(page, fence):
    return [text for words, text in FENCED.findall(page.read_text(encoding="utf-8")) if words == fence]


def blocks(fence):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(blocks_of(page, fence))
    ]


def matches(shown, printed):
    """A line of three dots stands for any lines. Three dots within a line stand for any text in that line."""
    lines = (
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return bool(re.fullmatch("".join(lines), printed))


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH"
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1, "OMPI_MCA_rmaps_base_oversubscribe": 1}
    variables = as_root | {"PYTEST_ADDOPTS": ""}  # it would change what a page's pytest prints
    return lambda script: finish(start(["bash", "-c", f"{path}\n{script}"], cwd=tmp_path, env=variables), seconds=850)


@pytest.mark.parametrize("script", blocks("sh"))
def test_commands(script, shell):
    outcome = shell(f"set -e\n{script}")
    assert outcome.status == 0 and "RESULT WRONG" not in outcome.out, outcome


@pytest.mark.parametrize("code", blocks("python"))
def test_code(code, shell, tmp_path):
    (tmp_path / "page.py").write_text(code)
    outcome = shell("ascendsim run page.py")
    assert outcome.status == 0, outcome


@pytest.mark.timeout(900)  # the page on PyTorch has four builds
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "console")], ids=lambda page: page.name)
def test_a_page_shows_the_real_output(page, shell):
    steps = COMMAND.findall("".join(blocks_of(page, "console")))
    outcome = shell("exec 2>&1\n" + "".join(f"{command}\n{END_OF_COMMAND}\n" for command, _ in steps))
    results = re.findall(r"(.*?)^ended with (\d+)\n", outcome.out, re.M | re.S)
    for (command, shown), (printed, status) in zip(steps, results, strict=True):
        assert matches(shown, printed), f"$ {command}\n{printed}"
        assert (status != "0") == ("error[" in shown), f"$ {command}\n{printed}\nexit status {status}"


@pytest.mark.parametrize(
    ("shown", "is_equal"),
    [
        ("a 1\nb\nc", True),
        ("a ...\n...\nc", True),
        ("...\nb\n...", True),
        ("a...c", False),
        ("a 1\nb", False),
        ("", False),
    ],
)
def test_only_dots_stand_for_other_output(shown, is_equal):
    assert matches(shown, "a 1\nb\nc\n") == is_equal


@pytest.mark.parametrize("chinese", TRANSLATIONS, ids=lambda page: page.name)
def test_a_chinese_page_has_the_same_code_and_sections(chinese):
    def parts(page):
        text = page.read_text(encoding="utf-8")
        code = [(fence, re.sub(r"  +(#|//) .*", "", block)) for fence, block in FENCED.findall(text)]
        return code, re.findall(r"^(#+ |\||- |\d\. )", FENCED.sub("", text), re.M)

    assert parts(chinese) == parts(TRANSLATIONS[chinese])
