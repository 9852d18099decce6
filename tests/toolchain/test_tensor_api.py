from pathlib import Path

import pytest
from helpers.programs import Program, ascendsim

from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.arguments import parse_arguments
from ascendsim.toolchain.translator.source import Source

SOURCE = Path(__file__).with_name("on_tensor_library.asc")
CHECKOUT = Path(__file__).with_name("tensor_library")


def test_a_kernel_runs_on_the_checkout_that_the_option_or_the_variable_names():
    Program(SOURCE).check(None, "--tensor-api", CHECKOUT)
    Program(SOURCE).check(env={"ASCENDSIM_TENSOR_API": str(CHECKOUT)})


def test_with_no_checkout_the_include_says_how_to_name_one():
    outcome = ascendsim("cc", "--npu-arch=dav-3510", "-fsyntax-only", SOURCE)
    assert outcome.status == 2 and "--tensor-api=FOLDER" in outcome.err, outcome


def test_the_option_takes_either_kind_of_checkout(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "tensor_api").symlink_to(CHECKOUT)
    for words in ([f"--tensor-api={CHECKOUT}"], ["--tensor-api", str(tmp_path)]):
        _, folder = parse_arguments(words).preprocessor
        assert Path(folder, "impl/tensor_api/pointers.h").is_file()
    with pytest.raises(BuildError, match="has no tensor API"):
        parse_arguments([f"--tensor-api={tmp_path / 'include'}"])


def test_a_pointer_whose_memory_no_declaration_shows_is_refused_with_the_cause():
    source = Source("template <typename P> __aicore__ void f(P p)\n{\n    MakeMemPtr(p);\n}")
    with pytest.raises(BuildError, match=r"(?s):3: error: .*qualifier.*MakeMemPtr<Location::L1>"):
        source.for_host()
