import pytest

from ascendsim.machine.chips import arch_named
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.arguments import Goal, Input, parse_arguments


def parse(line):
    return parse_arguments(line.split())


def test_options_go_to_the_step_that_needs_them():
    arguments = parse("-Iinc -D A=1 -O3 -Werror -mllvm -cce-x=1 a.asc -lm -xcce b.cpp c.o -x none d.c -L lib -oout")
    assert arguments.preprocessor == ["-I", "inc", "-D", "A=1"]
    assert (arguments.host, arguments.plain_only, arguments.output) == (["-O3"], ["-Werror"], "out")
    sources = [Input("a.asc", "asc"), Input("b.cpp", "asc"), Input("d.c", "c")]
    assert arguments.link_line == [sources[0], "-l", "m", sources[1], "c.o", sources[2], "-L", "lib"]


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("--npu-arch=dav-3510", "arch", arch_named("dav-3510")),
        ("--npu-soc=Ascend950PR_9599", "arch", arch_named("dav-3510")),
        ("--npu-arch=dav-2201 --npu-soc=Ascend950PR_9599", "arch", arch_named("dav-2201")),
        ("--cce-aicore-arch=dav-c310-vec", "core", "vector"),
        ("--cce-aicore-arch=dav-c220 --cce-auto-infer-kernel-type=false", "core", "mixed"),
        ("--cce-soc-version=Ascend910B1 --cce-soc-core-type=CubeCore", "core", "cube"),
        ("a.cpp b.c --asc-aicore-lang", "sources", [Input("a.cpp", "asc"), Input("b.c", "c")]),
        ("-Wl,-soname,,liba.so", "link_line", ["-Wl,-soname,liba.so"]),
        ("-DASCENDC_CPU_DEBUG", "cpu_debug", True),
        ("-DASCENDC_CPU_DEBUG=0 --run-mode=sim", "cpu_debug", False),
        ("--cce-auto-sync", "auto_sync", True),
        ("--cce-auto-sync=off", "auto_sync", False),
        ("--cce-no-dcache-flush", "flush_dcache", False),
        ("--cce-disable-vf-stack-reserved-ubuf --cce-disable-asc-reserved-ubuf", "freed_reserves", ("vf-stack", "asc")),
        ("-dc", "relocatable", True),
        ("-lib", "goal", Goal.ARCHIVE),
        ("-c -E", "goal", Goal.PREPROCESSED),
    ],
)
def test_the_real_compilers_options(line, field, value):
    assert getattr(parse(line), field) == value


def test_a_damaged_file_of_options_is_named(tmp_path):
    (tmp_path / "options").write_text('-DNAME="open')
    with pytest.raises(BuildError, match="options: no closing quotation"):
        parse(f"@{tmp_path}/options")


@pytest.mark.parametrize("line", ["--npu-arch=dav-1001", "--cce-unheard-of", "--cce-auto-sync=maybe", "-o"])
def test_what_is_not_supported_is_refused_by_name(line):
    with pytest.raises(BuildError, match=line.split("=")[-1]):
        parse(line)


@pytest.mark.parametrize(
    ("words", "flushes"),
    [
        (["-mllvm", "-cce-aicore-dcci-before-kernel-end=false"], False),
        (["-mllvm -cce-aicore-dcci-before-kernel-end=false"], False),
        (["-mllvm", "-cce-aicore-dcci-before-kernel-end=true"], True),
        (["--cce-no-dcache-flush", "-mllvm", "-cce-aicore-dcci-before-kernel-end=true"], False),
        (["-mllvm", "-cce-aicore-jump-expand=true", "--cce-simd-at-voss=true"], True),
    ],
)
def test_a_backend_option_that_changes_the_rules_is_obeyed(words, flushes):
    arguments = parse_arguments(words)
    assert arguments.flush_dcache is flushes and not arguments.host
