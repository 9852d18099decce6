import numpy as np
import pytest
from helpers.operation_table import SOCS, Table
from isa.basic.cube import cases as cube_cases

import ascendsim
from ascendsim import asc

TABLE = Table(
    [*cube_cases.copies(), *cube_cases.multiplications(), *cube_cases.loads(), *cube_cases.results()],
    prelude=cube_cases.PRELUDE,
    names=cube_cases.NAMES,
)


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_instruction(language, chip, case):
    TABLE.check(language, chip, case)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("chip", [2201, 3510])
def test_a_load_from_device_memory_warns_that_it_does_not_transpose(chip, transpose):
    @asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
    def kernel(address):
        source = asc.GlobalTensor()
        source.set_global_buffer(address)
        old, new = (
            asc.LoadData2DParams(0, 1, 1, 0, 0, transpose, 0),
            asc.LoadData2DParamsV2(0, 0, 1, 1, 1, 1, transpose, 0),
        )
        asc.load_data(asc.LocalTensor(asc.half, asc.TPosition.A1, 0, 256), source, old if chip == 2201 else new)

    with ascendsim.Machine(SOCS[chip], devices=1) as machine:
        kernel[1](np.ones(256, np.float16))
    assert ["ignores ifTranspose" in each.message for each in machine.findings] == [True] * transpose
