"""What build files and scripts expect of a CANN install."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, ascendsim, finish, run, start

from ascendsim.machine.chips import CHIPS
from ascendsim.toolchain import toolkit_layout
from ascendsim.toolchain.arguments import ASCEND_C, Goal, parse_arguments
from ascendsim.toolchain.toolkit import ensure_toolkit
from ascendsim.toolchain.tools import npu_smi
from ascendsim.toolchain.user_data import packages_folder

HERE = Path(__file__).parent
RACE = HERE.parents[1] / "examples" / "first_race.asc"
HOST_HEADERS = """acl/*.h aclnn/*.h aclnnop/aclnn_add.h hccl/*.h register/*.h runtime/rt.h securec.h shmem.h
    kernel_tiling/kernel_tiling.h tiling/platform/platform_ascendc.h tiling/tiling_api.h"""
RANK = """
import os, sys, time
from ascendsim import acl, hccl
rank = int(sys.argv[1])
acl.rt.set_device(rank)
if rank == 0:
    open("draft", "wb").write(hccl.get_root_info())
    os.rename("draft", "info")
while not os.path.exists("info"):
    time.sleep(0.05)
hccl.init_root_info(2, open("info", "rb").read(), rank).destroy()
print("met")
"""
# Macros and templates are compiled only where they are used.
OPERATOR_HOST = """
namespace optiling {
BEGIN_TILING_DATA_DEF(Sizes)
TILING_DATA_FIELD_DEF(uint32_t, length);
TILING_DATA_FIELD_DEF_ARR(int64_t, 4, shape);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Twice, Sizes)
ge::graphStatus Tile(gert::TilingContext* context) {
    Sizes sizes;
    sizes.set_length(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    context->SetTilingKey(*context->GetAttrs()->GetAttrPointer<int>(0));
    sizes.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    return context->SetBlockDim(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv());
}
}
namespace ops {
struct Twice : OpDef {
    explicit Twice(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("more").AttrType(OPTIONAL).Int(1);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Twice);
}
"""


def shell(script, cwd, **env):
    return finish(start(["bash", "-ec", f'eval "$({shlex.join(ASCENDSIM)} env)"\n{script}'], cwd=cwd, env=env))


def test_a_project_from_the_older_template():
    outcome = run(HERE / "older_template")
    assert (outcome.status, outcome.out, outcome.findings) == (0, "7 42 -3 2\n", []), outcome


def test_a_kernel_that_is_called_as_a_c_function_is_refused_by_name():
    outcome = run(HERE / "older_template", "--", "as_c_function")
    assert (outcome.status, outcome.out) == (1, ""), outcome
    assert "void guarded(" in outcome.err and "(blockDim, l2ctrl, stream, ...) is not supported" in outcome.err


def test_every_link_in_the_toolkit_leads_somewhere():
    root = ensure_toolkit().root
    assert [name for name in toolkit_layout.links() if not (root / name).exists()] == []


def test_a_script_finds_what_it_looks_for(tmp_path):
    script = """
        source "$ASCEND_HOME_DIR/bin/setenv.bash"
        source "$ASCEND_HOME_DIR/../set_env.sh"
        source "$ASCEND_HOME/ascend-toolkit/set_env.sh"
        test -e "$ASCEND_HOME_PATH/acllib/lib64/stub/libascendcl.so"
        test -e "$ASCEND_HOME_PATH/devlib/device/libccl_kernel.so"
        test -d "$ASCEND_HOME_PATH/tools/simulator/Ascend910B4/lib"
        command -v ccec npu-smi msprof > /dev/null
        grep ^Version= "$ASCEND_HOME_PATH/compiler/version.info"
        grep ^version= "$ASCEND_HOME_PATH/$(uname -m)-linux/ascend_toolkit_install.info"
    """
    outcome = shell(script, tmp_path)
    assert (outcome.status, outcome.out) == (0, "Version=9.1.0\nversion=9.1.0\n"), outcome


def test_host_headers_are_cpp11_and_bring_the_standard_headers_that_the_vendors_do():
    toolkit = ensure_toolkit()
    found = [sorted((toolkit.root / "include").glob(pattern)) for pattern in HOST_HEADERS.split()]
    assert all(found)
    text = "".join(f'#include "{path}"\n' for paths in found for path in paths) + OPERATOR_HOST
    text += "std::map<std::string, std::vector<std::shared_ptr<int>>> used;\nint least = std::min(1, 2);\n"
    command = [
        toolkit.compiler.path,
        "-std=c++11",
        "-Werror",
        "-fsyntax-only",
        f"-I{toolkit.root}/include",
        "-xc++",
        "-",
    ]
    assert subprocess.run(command, input=text, capture_output=True, text=True).stderr == ""


def test_extensions_may_be_upper_case():
    sources = parse_arguments(["a.ASC", "b.CPP", "c.C", "d.c"]).sources
    assert [source.language for source in sources] == [ASCEND_C, "c++", "c++", "c"]


def test_syntax_only_reports_errors_and_writes_nothing(tmp_path):
    arguments = parse_arguments(["-fsyntax-only", "-c", "a.asc"])
    assert (arguments.goal, arguments.host) == (Goal.SYNTAX, [])  # it would leave a precompiled header unwritten
    for body, status in (("1", 0), ("missing", 2)):
        (tmp_path / "a.asc").write_text(f"__global__ __vector__ void k(__gm__ int* out) {{ out[0] = {body}; }}")
        assert ascendsim("cc", "-fsyntax-only", "--npu-arch=dav-2201", "a.asc", cwd=tmp_path).status == status
    assert [path.name for path in tmp_path.iterdir()] == ["a.asc"]


def smi(capsys, words):
    status = npu_smi.main(words.split())
    printed = capsys.readouterr()
    return printed.out if status == 0 else (status, printed.err)


@pytest.mark.parametrize("soc", CHIPS)
def test_npu_smi_gives_scripts_the_chips_name(soc, capsys, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_SOC", soc)
    fields = dict(re.findall(r"\t(.*?) *: (.*)", smi(capsys, "info -t board -i 7 -c 0")))
    name = fields.get("Chip Type", "") + fields["Chip Name"]
    assert (f"{name}_{fields['NPU Name']}" if "NPU Name" in fields else name) == soc


def test_npu_smi_lists_each_device(capsys, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_DEVICES", "2")
    monkeypatch.setenv("ASCENDSIM_SOC", "Ascend910B4")
    assert re.findall(r"(Total Count|NPU ID) *: (\d)", smi(capsys, "info -l")) == [
        ("Total Count", "2"),
        ("NPU ID", "0"),
        ("NPU ID", "1"),
    ]
    assert [line.split() for line in smi(capsys, "info -m").splitlines()[1:]] == [
        [device, "0", device, "Ascend", "910B4"] for device in "01"
    ]
    table = smi(capsys, "info")
    assert [line.split()[1:3] for line in table.splitlines() if "| OK" in line] == [["0", "910B4"], ["1", "910B4"]]
    assert table.count("/ 32768") == 2 and len({len(line) for line in table.splitlines()}) == 1


@pytest.mark.parametrize(
    ("words", "named"),
    [("set -t reset", "set"), ("info -t topo", "topo"), ("info -t board -i 8", "8"), ("info -x", "-x")],
)
def test_npu_smi_refuses_the_rest_by_name(words, named, capsys):
    status, message = smi(capsys, words)
    assert status == 2 and named in message.partition(";")[0]


def test_msprof_runs_its_program_and_labels_its_times(tmp_path):
    script = f"""
        bisheng --npu-arch=dav-2201 {shlex.quote(str(RACE))} -o demo
        msprof op simulator --soc-version=Ascend910B3 --output=prof --aic-metrics=Memory ./demo
        msprof --export=on --output=prof || echo "status $?"
        inner='msprof --application="demo racy"; true'
        {shlex.join(ASCENDSIM)} run --report found.json -- sh -c "$inner" || echo "status $?"
    """
    outcome = shell(script, tmp_path)
    assert outcome.out == "RESULT RIGHT\nstatus 2\nRESULT RIGHT\nstatus 66\n", outcome
    for words in ("an estimated", "not measurements", "without effect: --aic-metrics", "--export is not supported"):
        assert words in outcome.err
    assert json.loads((tmp_path / "prof" / "ascendsim_estimates.json").read_text())["traceEvents"]
    assert [finding["kind"] for finding in json.loads((tmp_path / "found.json").read_text())["findings"]] == ["race"]


def test_ranks_that_each_run_under_msprof_share_one_machine(tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    script = f"""
        for rank in 0 1; do RANK=$rank msprof --output=prof$rank {shlex.quote(sys.executable)} rank.py $rank & done
        wait -n; wait -n
    """
    outcome = shell(script, tmp_path)
    assert outcome.out == "met\nmet\n" and outcome.status == 0, outcome
    assert "shares the machine of another msprof" in outcome.err


def test_a_link_leads_to_the_toolkit_and_replaces_nothing(tmp_path):
    data, link = {"XDG_DATA_HOME": tmp_path / "data"}, tmp_path / "usr local" / "Ascend"
    ensure_toolkit()  # so that it is not first built with this data folder
    for _ in range(2):
        assert ascendsim("env", "--link", link, env=data).status == 0
    assert (link / "ascend-toolkit/latest/bin/setenv.bash").samefile(ensure_toolkit().root / "set_env.sh")

    link.readlink().unlink()
    link.readlink().symlink_to("a toolkit that has gone")
    assert ascendsim("env", env=data).status == 0 and (link / "cann/bin/bisheng").exists()

    (tmp_path / "file").write_text("mine")
    (tmp_path / "folder").mkdir()
    (tmp_path / "dangling").symlink_to("nowhere")
    for name in ("file", "folder", "dangling"):
        outcome = ascendsim("env", "--link", tmp_path / name, env=data)
        assert (outcome.status, outcome.out) == (2, "") and "never replaces" in outcome.err
    assert (tmp_path / "file").read_text() == "mine" and (tmp_path / "dangling").readlink() == Path("nowhere")
    assert not any((tmp_path / "folder").iterdir())


def test_packages_leave_the_cache_and_outlive_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_DATA_DIR", str(tmp_path / "data"))
    for place, vendors in (("cache", ["old", "both"]), ("data", ["both"])):
        for vendor in vendors:
            (library := tmp_path / place / "opp/vendors" / vendor / "lib").mkdir(parents=True)
            (library / "cust.so").write_text(f"{vendor} from {place}")
        (tmp_path / place / "opp/vendors/config.ini").write_text(f"load_priority={','.join(vendors)}\n")
    for _ in range(2):
        folder = packages_folder(tmp_path / "cache")
    assert (tmp_path / "cache/opp/vendors/old/lib/cust.so").exists()
    shutil.rmtree(tmp_path / "cache")
    assert sorted(path.read_text() for path in folder.glob("vendors/*/lib/*")) == ["both from data", "old from cache"]
    assert [path.read_text() for path in folder.glob("replaced-*/*/lib/*")] == ["both from cache"]
    assert (folder / "vendors/config.ini").read_text() == "load_priority=both,old\n"


def test_the_toolkit_installs_packages_outside_the_cache():
    root = ensure_toolkit().root
    assert (root / "opp/vendors").is_dir() and not (root / "opp").resolve().is_relative_to(root.parent.parent)


@pytest.mark.parametrize(
    ("folder", "header", "use"),
    [
        ("aclnn", "opdev/fp16_t.h", "op::fp16_t value;"),
        ("experiment/runtime", "runtime/rt.h", "rtError_t code;"),
    ],
)
def test_a_header_is_whole_when_its_other_folder_is_searched_first(folder, header, use):
    include = ensure_toolkit().root / "include"
    command = ["g++", "-fsyntax-only", f"-I{include / folder}", f"-I{include}", "-x", "c++", "-"]
    done = subprocess.run(command, input=f"#include <{header}>\n{use}\n", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
