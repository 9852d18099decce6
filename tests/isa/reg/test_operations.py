"""Every register operation against NumPy, in one program."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers.programs import run
from isa.reg.cases import CASES, FILL, OUTPUT

from ascendsim.isa.reg.codegen import OLD_NAMES, functions
from ascendsim.support.cache import cached_folder, content_key

PROGRAMS = Path(__file__).with_name("programs")


def cases_header():
    lines = [
        f"CASE({index}, {case.dtype.cpp}, RegTraitNum{'Two' if case.pair else 'One'}, {case.code})"
        for index, case in enumerate(CASES)
    ]
    dispatch = " ".join(f"case {index}: return Case{index}(bytes).Run();" for index in range(len(CASES)))
    controls = ", ".join(str(case.control) for case in CASES)
    return "\n".join([*lines, f"#define DISPATCH {dispatch}", f"constexpr uint8_t CONTROLS[] = {{{controls}}};\n"])


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    text = cases_header()
    include = cached_folder("tests", content_key(text), lambda folder: (folder / "cases.h").write_text(text) and None)
    folder = tmp_path_factory.mktemp("registers")
    (folder / "in").write_bytes(b"".join(case.input() for case in CASES))
    flags = f"--cflags=-I{include} --npu-arch=dav-3510"
    outcome = run(flags, PROGRAMS / "operations.asc", "--", folder / "in", folder / "out")
    assert outcome.status == 0 and not outcome.findings, outcome
    return np.fromfile(folder / "out", np.uint8).reshape(-1, OUTPUT)


@pytest.mark.parametrize("index", range(len(CASES)), ids=[f"{case.dtype} {case.name}" for case in CASES])
def test_operation(outputs, index):
    case, rest = CASES[index], outputs[index]
    for expected in case.expected:
        expected = expected.reshape(-1)
        got, rest = rest[: expected.nbytes].view(expected.dtype), rest[expected.nbytes :]
        if case.ulps < 0:
            np.testing.assert_allclose(got, expected, rtol=1e-5)
        elif case.ulps:
            np.testing.assert_array_max_ulp(got, expected, case.ulps)
        else:
            bits, numbers = f"u{expected.itemsize}", (expected == expected) | (got == got)
            np.testing.assert_array_equal(got.view(bits)[numbers], expected.view(bits)[numbers])
    assert (rest == FILL).all()


def test_every_function_has_a_case():
    used = set(re.findall(r"\w+", cases_header() + (PROGRAMS / "bugs.asc").read_text()))
    old = re.compile("|".join([*OLD_NAMES.values(), r"Mask(?!Gen)\w+", r"Reduce(Sum|Max|Min)\w*", r"\w+CarryOut"]))
    assert not {each.name for each in functions() if not old.fullmatch(each.name)} - used
