"""Undefined bytes go through registers to exactly the lanes that depend on them."""

import re
from pathlib import Path

import pytest
from helpers.programs import run

SOURCE = Path(__file__).with_name("programs") / "undefined.asc"
LINES = enumerate(SOURCE.read_text().split("\n"), 1)
CASES = {number: match.groups() for number, line in LINES if (match := re.match(r" +CASE\((.*)\)  // (.*)", line))}


@pytest.fixture(scope="module")
def found():
    outcome = run("--cflags=--npu-arch=dav-3510", SOURCE)
    assert outcome.status == 0 and set(outcome.kinds) == {"uninitialized"}, outcome
    counted = re.compile(r"(\d+) undefined bytes .* at byte (\d+)")
    return {each["sites"][0]["line"]: counted.search(each["message"]).expand(r"\1 at \2") for each in outcome.findings}


@pytest.mark.parametrize("line", CASES, ids=[code for code, _ in CASES.values()])
def test_case(found, line):
    assert found.get(line, "none") == CASES[line][1]
