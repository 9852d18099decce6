"""Runs every example that `ascendsim explain` prints."""

import re

import pytest
from helpers.programs import run

from ascendsim.machine.chips import arch_named
from ascendsim.machine.findings import Kind
from ascendsim.report.explanations import explanations
from ascendsim.toolchain.build import build_target

EXPLANATIONS = explanations()
HEAD = """
#include <string>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

#define TENSORS                                                       \\
    InitSocState();                                                   \\
    GlobalTensor<float> x, y;                                         \\
    x.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(xAddress));     \\
    y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(yAddress));     \\
    LocalTensor<float> a(TPosition::VECCALC, 0, 256), b(TPosition::VECCALC, 1024, 256);

__global__ __vector__ void kernel(GM_ADDR xAddress, GM_ADDR yAddress)
{
    TENSORS
    y.SetValue(0, x.GetValue(0));
}
"""
KERNEL = """
__global__ __mix__(0, 1) void {name}(GM_ADDR xAddress, GM_ADDR yAddress)
{{
    TENSORS
    {code}
}}
"""
SIMT = """
__simt_vf__ inline void {name}_threads(__ubuf__ float* shared)
{{
    {code}
}}
""" + KERNEL.replace("{code}", "asc_vf_call<{name}_threads>(dim3(32), (__ubuf__ float*)a.GetPhyAddr());")
MAIN = """
int main(int, char** argv)
{{
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream;
    aclrtCreateStream(&stream);
    uint8_t *x, *y;
    for (uint8_t** memory : {{&x, &y}}) {{
        aclrtMalloc(reinterpret_cast<void**>(memory), 1024, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemset(*memory, 1024, 0, 1024);
    }}
    std::string name = argv[1];
    {cases}
    aclrtSynchronizeStream(stream);
    if (name.find("use_after_free") != 0) aclrtFree(x);
    aclrtFree(y);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    return aclFinalize();
}}
"""


def program(simt):
    kernels, cases = ['#include "simt_api/asc_simt.h"\n'] * simt, []
    for kind, explanation in EXPLANATIONS.items():
        for version in ("wrong", "right") * ((explanation.setting == "simt") == simt):
            name, code = f"{kind.replace('-', '_')}_{version}", getattr(explanation, version)
            code = re.sub(r"$", f" // @{name}", code.rstrip(), flags=re.M) + "\n"
            if explanation.setting != "host":
                kernels.append((SIMT if simt else KERNEL).format(name=name, code=code))
                code = f"{name}<<<{explanation.blocks}, nullptr, stream>>>(x, y);"
            cases.append(f'if (name == "{name}") {{\n{code}\n}}')
    return HEAD + "".join(kernels) + MAIN.format(cases="\n".join(cases))


def test_every_kind_is_explained():
    assert list(EXPLANATIONS) == list(Kind)


@pytest.mark.parametrize("simt", [False, True], ids=["simd and host", "simt"])
def test_each_wrong_example_makes_its_finding_and_no_right_one_makes_any(simt, tmp_path):
    source = tmp_path / "examples.asc"
    source.write_text(program(simt))
    executable = build_target([source], arch=arch_named("dav-3510" if simt else "dav-2201"))
    kinds = [kind for kind, explanation in EXPLANATIONS.items() if (explanation.setting == "simt") == simt]
    names = [f"{kind.replace('-', '_')}_{version}" for version in ("right", "wrong") for kind in kinds]
    # One machine runs them all, and the marks on a finding's lines tell whose it is.
    script = 'for name; do "$0" $name; echo $name $?; done'
    outcome = run("--", "sh", "-c", script, executable, *names)
    lines = source.read_text().splitlines()
    found = set()
    for finding in outcome.findings:
        named = [lines[site["line"] - 1] for site in finding["sites"] if site["file"] == str(source)]
        assert len(named) == len(finding["sites"]), outcome
        marks = set(re.findall(r"// @(\w+)", "\n".join(named)))
        found |= {(finding["kind"], mark) for mark in marks or {"no example"}}
    assert found == {(kind, f"{kind.replace('-', '_')}_wrong") for kind in kinds}, outcome
    assert all(f"{name} 0\n" in outcome.out for name in names if name.endswith("right")), outcome


def test_the_chinese_has_the_same_examples_with_its_own_words():
    def is_chinese(text):
        return re.search("[\u4e00-\u9fff]", text)

    for kind, chinese in explanations(chinese=True).items():
        assert all(map(is_chinese, [chinese.summary, chinese.rule, *chinese.words.values()])), kind
        assert all(map(is_chinese, re.findall("//.*", chinese.wrong + chinese.right))), kind
        english = EXPLANATIONS[kind]
        assert re.sub("//.*", "", chinese.wrong + chinese.right) == re.sub("//.*", "", english.wrong + english.right)
