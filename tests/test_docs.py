"""The commands and code in the manual run. A block whose fence says `fragment` is only part of a program."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from helpers.programs import finish, start

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "README.zh-CN.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.M | re.S)


def blocks(language):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, (name, words, text) in enumerate(FENCED.findall(page.read_text()))
        if name == language and "fragment" not in words
    ]


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH"
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1, "OMPI_MCA_rmaps_base_oversubscribe": 1}
    return lambda script: finish(start(["bash", "-ec", f"{path}\n{script}"], cwd=tmp_path, env=as_root))


@pytest.mark.parametrize("script", blocks("sh"))
def test_commands(script, shell):
    outcome = shell(script)
    assert outcome.status == 0 and "RESULT WRONG" not in outcome.out, outcome


@pytest.mark.parametrize("code", blocks("python"))
def test_code(code, shell, tmp_path):
    (tmp_path / "page.py").write_text(code)
    outcome = shell("ascendsim run page.py")
    assert outcome.status == 0, outcome


def test_both_readmes_show_the_race_as_it_is_printed(shell):
    english, chinese = (
        [text for *_, text in FENCED.findall(page.read_text()) if "error[" in text] for page in PAGES[:2]
    )
    command, shown = english[0].removeprefix("$ ").split("\n", 1)
    assert english == chinese and shown in shell(command).err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", page.read_text()))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
