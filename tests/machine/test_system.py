import os

import pytest

from ascendsim.machine.chips import ARCHS, CHIPS, GIB, BufferKind, UnknownChipError, chip_named
from ascendsim.machine.findings import Fault
from ascendsim.machine.memory import OutOfMemoryError
from ascendsim.machine.system import System


@pytest.fixture
def system():
    made = System(chip_named("Ascend910B4"), 2)
    yield made
    made.close()


def test_the_chips():
    assert [sum(chip.arch is arch for chip in CHIPS.values()) for arch in ARCHS] == [13, 35, 4, 4]
    chip = chip_named("ascend950pr_9599")
    assert (chip.cube_cores, chip.vector_cores, chip.buffer_bytes[BufferKind.UB]) == (36, 72, 256 * 1024)
    with pytest.raises(UnknownChipError, match="did you mean Ascend910B"):
        chip_named("Ascend910B")
    with pytest.raises(UnknownChipError, match="Ascend610 is not modelled"):
        chip_named("Ascend610")


def test_each_device_has_its_own_capacity(system):
    first = system.memory.allocate(20 * GIB, 0)
    system.memory.allocate(20 * GIB, 1)
    with pytest.raises(OutOfMemoryError, match="device 0"):
        system.memory.allocate(20 * GIB, 0)
    system.memory.free(first)
    assert system.memory.allocate(20 * GIB, 0).address != first.address


@pytest.mark.parametrize(("write", "last_valid"), [(False, 96), (True, 64)])
def test_the_last_valid_byte_and_the_first_invalid_one(system, write, last_valid):
    address = system.memory.allocate(40, 0).address
    assert system.memory.region(address, last_valid, write=write).size == last_valid
    for start, size in ((address, last_valid + 1), (address - 1, 1)):
        with pytest.raises(Fault) as raised:
            system.memory.region(start, size, write=write)
        assert raised.value.problem.kind == "out-of-bounds"


def test_scattered_touches_keep_a_large_allocation_sparse(system):
    allocation = system.memory.allocate(GIB, 0)
    for start in range(0, allocation.size, 8 << 20):
        allocation.prepare(start, start + 64)
        assert (allocation.array[start : start + 64] == 0xFF).all()
    assert os.fstat(system.memory.fd).st_blocks * 512 < 4 << 20
