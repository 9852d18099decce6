from pathlib import Path

import pytest
from helpers.programs import Program

FORMS = Program(Path(__file__).with_name("production_forms.asc"))
CUBE_FORMS = Program(Path(__file__).parent / "cube" / "inner_forms.asc")


@pytest.mark.parametrize("case", ["clean", *FORMS.bugs])
def test_forms_of_production_kernels(case):
    FORMS.check(case)


@pytest.mark.parametrize(("soc", "scale"), [("Ascend910B1", 1), ("Ascend950PR_9599", 8)])
def test_the_cube_calls_of_template_libraries(soc, scale):
    CUBE_FORMS.check(scale, "--soc", soc)


def test_a_tensor_keeps_its_shape_among_many():
    Program(Path(__file__).with_name("shapes.asc")).check("clean")
