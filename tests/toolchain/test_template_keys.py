"""The build and the tiling function must make the same key from a template's arguments."""

import subprocess

import pytest

from ascendsim.machine.chips import DEFAULT_ARCH
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.operators.kernel_source import KernelSource
from ascendsim.toolchain.operators.kernels import Kernels, _units
from ascendsim.toolchain.operators.marks import number
from ascendsim.toolchain.operators.templates import template_instances
from ascendsim.toolchain.toolkit import ensure_toolkit

SOURCE = """
#include "ascendc/host_api/tiling/template_argument.h"
constexpr int LAST = 9;
ASCENDC_TPL_ARGS_DECL(Scale, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_INT32, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(N, 3, ASCENDC_TPL_UI_MIX, 2, 0, 2, 5, 6, LAST, 7), ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1),);
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16), ASCENDC_TPL_BOOL_SEL(SPLIT, 1),
        ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_LIST, 6U, LAST), ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_1)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT32), ASCENDC_TPL_BOOL_SEL(SPLIT, 0),
        ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_RANGE, 1, 1, 2), ASCENDC_TPL_TILING_STRUCT_SEL(ns::Plan)),);
int main()
{
    std::printf("%lu %lu %lu %lu %ld", GET_TPL_TILING_KEY(1, 6, true), GET_TPL_TILING_KEY(1, 9, true, ),
                GET_TPL_TILING_KEY(3, 1, false), GET_TPL_TILING_KEY(3, 2, false), GET_TPL_TILING_KEY(3, 4, false));
}
"""
# A type takes 8 bits, N its place in 0, 1, 2, 5, 6, 9, 7, and a bool one bit.
KEYS = [1 | 4 << 8 | 1 << 11, 1 | 5 << 8 | 1 << 11, 3 | 1 << 8, 3 | 2 << 8]


def compiled(*options):
    toolkit = ensure_toolkit()
    command = [toolkit.compiler.path, "-std=c++17", f"-I{toolkit.root / 'include'}", "-x", "c++", "-", *options]
    return subprocess.run(command, input=SOURCE, capture_output=True, text=True, check=True).stdout


def test_the_host_packs_keys_from_the_lowest_bit_up(tmp_path):
    compiled("-o", tmp_path / "keys")
    done = subprocess.run(tmp_path / "keys", capture_output=True, text=True)
    assert list(map(int, done.stdout.split())) == [*KEYS, -1]
    assert "does not list 4 for N" in done.stderr


def test_the_build_makes_the_same_keys():
    text = compiled("-E", "-P", "-DASCENDSIM_SCANNING")
    assert list(template_instances(text)) == [
        (KEYS[0], "<half, 6, 1>", "KERNEL_TYPE_MIX_AIC_1_1", ""),
        (KEYS[1], "<half, 9, 1>", "KERNEL_TYPE_MIX_AIC_1_1", ""),
        (KEYS[2], "<int32_t, 1, 0>", "", "ns::Plan"),
        (KEYS[3], "<int32_t, 2, 0>", "", "ns::Plan"),
    ]
    with pytest.raises(BuildError, match="not LAST"):
        list(template_instances(text.replace("LAST = 9", "OTHER = 9")))


@pytest.mark.parametrize(
    ("body", "records", "compilations"),
    [
        ("", [], 2),
        ("if (TILING_KEY_IS(259)) {}", [], 4),
        ("#if TILING_KEY_VAR == 259\n#endif", [], 4),
        ("", [["Scale_259", "Small"]], 4),
    ],
)
def test_instances_compile_together_only_if_nothing_depends_on_the_key(tmp_path, body, records, compilations):
    (path := tmp_path / "scale.cpp").write_text(SOURCE.partition("int main")[0] + body)
    operator = {"name": "Scale", "inputs": [], "outputs": []}
    source = KernelSource(operator, "scale", str(path), [f"--npu-arch={DEFAULT_ARCH.label}"], [], records)
    assert len(list(_units(Kernels(DEFAULT_ARCH, source, [[]]), ensure_toolkit()))) == compilations


@pytest.mark.parametrize(
    ("expression", "value"),
    [("1'000UL", 1000), ("0x1F", 31), ("010", 8), ("0", 0), ("(ns::BASE + 2) * 10", 1020), ("NEXT", 101)],
)
def test_keys_may_be_constants(expression, value):
    assert number(expression, "int MY_BASE = 7; constexpr int BASE = 100, NEXT = BASE + 1;") == value
