import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, Program, ascendsim, finish, run, start

from ascendsim.executor.binary import load_binary
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.build import build_target
from ascendsim.toolchain.toolkit import ensure_toolkit

HERE = Path(__file__).parent
SYNTAX = Program(HERE / "syntax.asc")
KERNEL = "__global__ __vector__ void k(__gm__ int* out)\n{\n    out[0] = 1;\n}\n"


def output_of(source, *flags):
    return subprocess.run([build_target([source], flags)], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_all_the_syntax_runs(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    outcome = SYNTAX.check(env={"ASCENDSIM_CXX": compiler})
    assert "device says 5 on core 0" in outcome.out
    assert "host says 1.50e+00" in outcome.out


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_host_and_device_each_call_their_own_function_of_a_name(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    Program(HERE / "twins.asc").check(env={"ASCENDSIM_CXX": compiler})


def test_a_device_assertion_fails_its_stream_and_the_host_lives_on():
    outcome = SYNTAX.run("assert")
    assert "value is -1" in outcome.out + outcome.err
    assert "RESULT WRONG" in outcome.out


def test_errors_keep_their_lines_in_a_file_as_people_save_it(tmp_path):
    source = tmp_path / "算子 folder" / "加法.asc"
    source.parent.mkdir()
    text = "// 核函数 k<<<1>>>()\n" + KERNEL.replace("1;", "missing;") + "void f() { k<<<1,\n0>>>(absent); }\n"
    source.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("gbk"))
    with pytest.raises(BuildError) as caught:
        build_target([source])
    errors = [line.split(":")[:2] for line in str(caught.value).splitlines() if " error: " in line]
    assert sorted({(file, int(line)) for file, line in errors}) == [(str(source), 4), (str(source), 7)]


def test_a_missing_brace_is_the_compilers_to_explain(tmp_path):
    (source := tmp_path / "a.asc").write_text(KERNEL.removesuffix("}\n"))
    with pytest.raises(BuildError, match=r"a.asc:\d+:\d+: error: expected .}"):
        build_target([source])


def test_a_header_or_a_flag_rebuilds_and_nothing_else_does(tmp_path):
    source, header = tmp_path / "a.asc", tmp_path / "a.h"
    source.write_text('#include "a.h"\nint main() { printf("%d", FIRST + SECOND); }')
    header.write_text("#define FIRST 1")
    assert output_of(source, "-DSECOND=10") == "11"
    built = build_target([source], ["-DSECOND=10"]).stat().st_mtime_ns
    assert output_of(source, "-DSECOND=20") == "21"
    assert build_target([source], ["-DSECOND=10"]).stat().st_mtime_ns == built
    header.write_text("#define FIRST 2")
    assert output_of(source, "-DSECOND=10") == "12"
    assert sorted(tmp_path.iterdir()) == [source, header]


def test_a_name_that_only_the_precompiled_headers_declare_is_still_the_users(tmp_path):
    (source := tmp_path / "a.asc").write_text(
        '#include <vector>\nusing namespace std;\nint mt19937 = 4;\nint main() { printf("%d", mt19937); }'
    )
    assert output_of(source) == "4"


@pytest.mark.skipif(not shutil.which("clang++"), reason="no clang++")
def test_a_source_that_relies_on_clangs_extensions_gets_clang(tmp_path):
    members = "template <int> int f() { return 1; } template <> int f<2>() { return 7; }"
    (source := tmp_path / "a.asc").write_text(f'struct S {{ {members} }}; int main() {{ printf("%d", S().f<2>()); }}')
    assert output_of(source) == "7"


@pytest.mark.skipif(not shutil.which("clang++"), reason="no clang++")
def test_a_call_with_template_arguments_is_found_in_its_arguments_namespace(tmp_path):
    function = "__aicore__ void f(AscendC::LocalTensor<float> x) { Abs<float>(x, x, 8); }"
    source = tmp_path / "a.asc"
    source.write_text(f'#include "kernel_operator.h"\n{function}\nint main() {{ printf("7"); }}')
    assert output_of(source) == "7"


def test_a_kernel_binary_carries_its_options_and_argument_layout(tmp_path):
    (tmp_path / "k.cpp").write_text(KERNEL.replace("out)", "out, char a, short b, double c)"))
    options = "-x asc k.cpp -c -o k.o -MD --cce-aicore-only --npu-arch=dav-2201 --cce-auto-sync=off"
    assert ascendsim("cc", *options.split(), "--cce-disable-asc-reserved-ubuf", cwd=tmp_path).status == 0
    binary = load_binary((tmp_path / "k.o").read_bytes())
    assert (binary.arch, binary.auto_sync, list(binary.images)) == (2201, False, ["vector"])
    assert binary.kernel(binary.find("k")).freed_reserves == ("asc",)
    assert binary.find("k").parameters == ((0, 8), (8, 1), (12, 2), (16, 8))
    assert (tmp_path / "k.d").read_text().startswith("k.o: k.cpp ")


@pytest.mark.parametrize(("words", "message"), [("a.asc", "--npu-arch"), ("none.asc", "no such file: none.asc")])
def test_the_driver_says_in_one_line_what_is_wrong(tmp_path, words, message):
    (tmp_path / "a.asc").write_text(KERNEL)
    outcome = ascendsim("cc", words, cwd=tmp_path)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err


def test_separate_device_code_links_for_coupled_cores(tmp_path):
    (tmp_path / "a.asc").write_text(
        "__aicore__ int one();\n__global__ __aicore__ void k(__gm__ int* x) { *x = one(); }"
    )
    (tmp_path / "b.asc").write_text("__aicore__ int one() { return 1; }\n")
    outcome = ascendsim("cc", "--npu-arch=dav-2002", "--cce-aicore-only", "a.asc", "b.asc", "-o", "k.o", cwd=tmp_path)
    assert outcome.status == 0, outcome
    assert load_binary((tmp_path / "k.o").read_bytes()).find("k")


def test_a_project_folder_with_every_kind_of_library():
    outcome = run(HERE / "project")
    assert (outcome.status, outcome.out, outcome.findings) == (0, "Ascend910B1 gives 3546\n", []), outcome


def test_env_gives_a_shell_the_compiler_the_libraries_and_the_vendor_names(tmp_path):
    (tmp_path / "a.c").write_text('#include "acl/acl.h"\nint main(void) { return aclDataTypeSize(ACL_FLOAT) != 4; }')
    script = f"""set -eu
        eval "$({shlex.join(ASCENDSIM)} env)"
        before=$PATH; . "$ASCEND_HOME_PATH/set_env.sh"; test "$before" = "$PATH"
        bisheng a.c -o a "$ASCEND_HOME_PATH/lib64/libacl_rt.so" -lruntime && ./a
        {shlex.quote(sys.executable)} -c "
import acl.rt, asc, ascendsim.acl.rt
assert acl is ascendsim.acl and acl.rt is ascendsim.acl.rt and asc is ascendsim.asc"
    """
    outcome = finish(start(["sh", "-c", script], cwd=tmp_path))
    assert outcome.status == 0, outcome


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_findings_keep_their_lines_in_a_file_as_people_save_it(tmp_path, encoding):
    examples = HERE.parents[1] / "examples"
    text = (examples / "first_race.asc").read_text().replace("TILE);\n", "TILE);  // 搬运 k<<<1>>>()\n")
    text = text.replace("<<<BLOCKS, nullptr, ", "<<<BLOCKS,\n nullptr,\n ")
    (source := tmp_path / "竞争.asc").write_text(text, encoding, newline="\r\n")
    outcome = run(f"--cflags=-I{shlex.quote(str(examples))}", source, "--", "racy", env={"LC_ALL": "C"})
    sites = [(site["line"], site["code"]) for site in outcome.findings[0]["sites"]]
    assert sites == [(20, "DataCopy(in, x, TILE);"), (25, "Muls(out, in, 2.0f, TILE);")], outcome
    assert "RESULT RIGHT" in outcome.out and "竞争.asc:20" in outcome.err


def test_an_error_in_a_kernel_names_it_plainly(tmp_path):
    (source := tmp_path / "a.asc").write_text(KERNEL.replace("1;", "missing;"))
    with pytest.raises(BuildError) as caught:
        build_target([source])
    assert "ascendsim_kernel" not in str(caught.value)


@pytest.mark.skipif(not shutil.which("clang++"), reason="no clang++")
def test_the_headers_of_another_compilers_toolkit_are_not_the_users(tmp_path):
    (tmp_path / "a.asc").write_text('#include "kernel_operator.h"\n#include "include/c_api/asc_simd.h"\n')
    command = "cc", "--npu-arch=dav-3510", f"-I{ensure_toolkit().root}/asc", "-c", "a.asc"
    built = ascendsim(*command, env={"ASCENDSIM_CXX": "clang++"}, cwd=tmp_path)
    assert built.status == 0, built
