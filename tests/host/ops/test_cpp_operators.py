import struct
from pathlib import Path

import pytest
from helpers.programs import Program, run

from ascendsim.host.ops.descriptions import Archive, DescriptionError, read_archive, rows_of, write_archive
from ascendsim.support.build_format import BUILD_FORMAT
from ascendsim.toolchain.operators.aclnn_calls import snake_case

CALLS = Program(Path(__file__).with_name("calls.cpp"))
EXAMPLE = Path(__file__).parents[3] / "examples" / "add_custom"


@pytest.mark.parametrize("case", ["clean", *CALLS.bugs])
def test_calls(case):
    CALLS.check(case)


def test_a_project_builds_installs_and_runs(tmp_path):
    """The program then runs against the installed library alone."""
    script = """set -e
        cmake -S "$0" -B build -DCMAKE_SKIP_RPATH=ON && make -C build
        head -c -9 build/custom_opp_*.run > cut.run
        sh cut.run --install-path="$PWD/cut" || echo refused
        build/custom_opp_*.run --install-path="$PWD/opp"
        . opp/vendors/example/bin/set_env.bash
        build/reuse"""
    outcome = run("--", "bash", "-c", script, EXAMPLE, cwd=tmp_path)
    assert (outcome.status, outcome.findings, "RESULT RIGHT" in outcome.out) == (0, [], True), outcome
    assert "cut short" in outcome.err and not (tmp_path / "cut").exists()
    vendors = tmp_path / "opp" / "vendors"
    assert (vendors / "config.ini").read_text() == "load_priority=example\n"
    assert (vendors / "example" / "version.info").read_text() == f"ascendsim_package_format={BUILD_FORMAT}\n"
    assert (vendors / "example" / "op_api" / "include" / "aclnn_add_custom.h").is_file()


def test_a_build_that_makes_no_kernel_fails_and_says_why(tmp_path):
    script = 'cmake -S "$0" -B build -DASCEND_COMPUTE_UNIT=ascend910 && make -C build'
    outcome = run("--", "bash", "-c", script, EXAMPLE, cwd=tmp_path)
    assert outcome.status == 2 and "no operator gets a kernel; ascendsim models dav-" in outcome.err, outcome
    assert "AddCustom gets no kernel: no modelled chip is in AddConfig and ASCEND_COMPUTE_UNIT" in outcome.out
    assert list(tmp_path.glob("build/*.run")) == []


def test_an_archive_of_another_format_or_with_damage_is_refused():
    def read(data):
        return read_archive(lambda offset, size: data[offset : offset + size])

    archive = write_archive(Archive({"name": "X"}, [], [b"one", b"two\n"]))
    assert read(archive) == ({"name": "X"}, [], [b"one", b"two\n"], [])
    for version in (BUILD_FORMAT - 1, BUILD_FORMAT + 1):
        with pytest.raises(DescriptionError, match="rebuild it"):
            read(archive[:16] + struct.pack("<I", version) + archive[20:])
    with pytest.raises(DescriptionError, match="damaged"):
        read(archive[:-1] + b"?")


def test_type_lists_pair_up_or_cross():
    inputs = [{"name": "x", "DataType": [[0, 1]], "Format": [[2, 29]]}, {"name": "i", "DataTypeList": [[3, 9]]}]
    operator = {"name": "X", "inputs": inputs, "outputs": [{"name": "y", "Follow": ["x", 1]}]}
    assert rows_of(operator, {}) == [[x, (index, 2), (x[0], 2)] for x in [(0, 2), (1, 29)] for index in (3, 9)]
    inputs[0]["Format"] = [[2]]
    with pytest.raises(DescriptionError, match="differ in length"):
        rows_of(operator, {})


def test_file_names():
    assert [snake_case(name) for name in ("AddCustom", "ABCDef", "Conv2D")] == ["add_custom", "abc_def", "conv2_d"]
