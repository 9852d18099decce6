from pathlib import Path

import numpy as np
import pytest
from helpers.hosts import add_to, found, kinds, line, ok, pattern, peek
from helpers.kernels import barrier, gm, ub
from helpers.programs import Program

import ascendsim
from ascendsim import acl, asc
from ascendsim.support.options import OptionError

PROGRAM = Program(Path(__file__).with_name("programs") / "memory.asc")
GIB = 1 << 30


@pytest.mark.parametrize(
    "case",
    [
        *("chip_cleared", "chip_half_cleared", "memory_cleared", "memory_half_cleared"),
        *("read_behind", "read_ahead", "partly_own_read", "in_bounds"),
    ],
)
def test_updates_in_place(case):
    PROGRAM.check(case)


@pytest.mark.parametrize(
    "case", ["read_past", "read_before", "strided_read", "write_past", "scalar_store", "scalar_load"]
)
def test_a_kernel_goes_on_after_an_overrun(case):
    assert "RESULT RIGHT" in PROGRAM.check(case).out


@pytest.mark.parametrize("case", ["declared_size", "copy_past_size", "store_past_size", "whole_tiling"])
def test_declared_sizes(case):
    assert "RESULT RIGHT" in PROGRAM.check(case).out


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("short_tiling", "a structure of 40 bytes from device memory, where only 32 were written"),
        ("short_placeholder", "as far as 40 bytes into the data of its last placeholder, which has 36 bytes"),
    ],
)
def test_short_tiling_data(case, words):
    assert words in PROGRAM.check(case).err


@pytest.mark.parametrize("case", ["fill_on_both", "fill_on_cube"])
def test_a_fill_needs_a_vector_core(case):
    PROGRAM.check(case)


def test_a_wild_access_fails_the_task():
    assert "error 507035" in PROGRAM.check("wild").err


def test_zeros_in_fresh_memory_leave_the_findings():
    outcome = PROGRAM.check("chip_half_cleared", "--fresh-memory", "zero")
    assert "RESULT RIGHT" in outcome.out and "--fresh-memory zero" in outcome.err


@pytest.mark.parametrize("size", [100, 1 << 20])
@pytest.mark.parametrize(("fresh", "byte"), [("poison", 255), ("zero", 0)])
def test_fresh_memory(size, fresh, byte):
    with ascendsim.Machine(fresh_memory=fresh) as machine:
        assert (machine.empty(size, np.uint8).numpy() == byte).all()
    assert kinds(machine) == ["uninitialized"]


def test_an_unknown_kind_of_fresh_memory_is_refused():
    with pytest.raises(OptionError, match="poison or zero, not 'ones'"):
        ascendsim.Machine(fresh_memory="ones")


@asc.jit
def through_scratch(x, scratch, y):
    tile = ub(asc.float32, 0, 64)
    for target, source in ((tile, gm(x)), (gm(scratch), tile), (tile, gm(scratch)), (gm(y), tile)):
        asc.data_copy(target, source, 64)
        barrier()


def test_the_excess_of_a_write_is_dropped():
    with ascendsim.Machine() as machine:
        y = machine.empty(64)
        through_scratch[1](machine.array(pattern()), machine.empty(16), y)
        result = y.numpy()
    assert (result[:16] == pattern()[:16]).all() and np.isnan(result[16:]).all()
    assert kinds(machine) == ["out-of-bounds"]


def test_queued_work_runs_before_a_blocking_copy_that_races_with_it():
    with ascendsim.Machine() as machine:
        x, y = machine.array(pattern()), machine.array(pattern(1))
        add_to.queue[1, machine.stream()](x, y, 2.0)
        assert (peek(y) == pattern() + 2).all()
    assert kinds(machine) == ["race"]


def test_queued_work_runs_before_an_export():
    with ascendsim.Machine() as machine:
        x, shared, y = machine.array(pattern()), machine.array(pattern(1)), machine.empty(64)
        writer, reader = machine.stream(), machine.stream()
        add_to.queue[1, writer](x, shared, 2.0)
        ok(acl.rt.ipc_mem_get_export_key(shared.address, shared.nbytes, 65, 1))
        add_to.queue[1, reader](shared, y, 1.0)
        assert (y.numpy() == pattern() + 3).all()
    assert kinds(machine) == ["race"]


def test_freed_addresses_come_back_after_a_quarantine():
    with ascendsim.Machine() as machine:
        ok(acl.rt.set_device(0))
        addresses = []
        for _ in range(200):
            addresses.append(ok(acl.rt.malloc(16 * GIB, 0)))
            freed_at = ok(acl.rt.free(addresses[-1])) or line()
        assert len(set(addresses)) < 200 and len(set(addresses[:50])) == 50
        assert kinds(machine) == []
        assert acl.rt.memset(addresses[-8], 64, 0, 64) != 0
    [(kind, lines)] = found(machine)
    assert kind == "use-after-free" and freed_at in lines
