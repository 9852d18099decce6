import os
from pathlib import Path

import numpy as np
import pytest
from helpers import programs
from helpers.aicpu import Bench

import ascendsim
from ascendsim import acl, aicpu, asc

AICPU_TIMEOUT, AICPU_EXCEPTION = 507017, 507018


class Session:
    """One machine for all tests, as a scheduler takes time to start. Each test sees only its own findings."""

    def __init__(self, machine):
        self.machine, self.array, self.empty = machine, machine.array, machine.empty
        self._seen = len(machine.findings)

    def found(self):
        """Severity, kind, and the marks on the lines that it names."""
        lines = _LINES
        findings = self.machine.findings[self._seen :]
        marks = [
            {lines[site.line - 1].partition("# @")[2] for site in each.sites if site.file == __file__}
            for each in findings
        ]
        return [(each.severity, each.kind, *sorted(named - {""})) for each, named in zip(findings, marks, strict=True)]


_LINES = Path(__file__).read_text().splitlines()


@pytest.fixture(scope="module")
def machine():
    with ascendsim.Machine(devices=2) as machine:
        yield machine


@pytest.fixture
def session(machine):
    return Session(machine)


@aicpu.kernel
def pid_of_scheduler(out):
    out[0] = os.getpid()
    aicpu.data_store_barrier()


def scheduler_pid(session):
    out = session.empty(1, np.int64)
    pid_of_scheduler[1](out)
    return int(out.numpy()[0])


def test_blocks_compute_in_another_process(session, capfd):
    @aicpu.kernel
    def running_sums(x, out, scale=1):
        share = len(x) // aicpu.block_num()
        rows = slice(aicpu.block_idx() * share, (aicpu.block_idx() + 1) * share)
        out[rows] = np.cumsum(x[rows]) * scale
        aicpu.data_store_barrier()
        aicpu.printf("block %d on %s\n", aicpu.block_idx(), aicpu.platform()["soc"])

    values = np.random.default_rng(1).integers(-99, 99, (9, 20000)).astype(np.int64)
    out = session.empty(values.shape, np.int64)
    running_sums[9](session.array(values), out, scale=3)
    np.testing.assert_array_equal(out.numpy(), 3 * values.cumsum(axis=1))
    assert sorted(capfd.readouterr().out.splitlines()) == [f"block {block} on Ascend910B1" for block in range(9)]
    assert scheduler_pid(session) != os.getpid()
    assert session.found() == []


def test_structures_and_large_arguments(session):
    @aicpu.kernel
    def fill(plan, table):
        plan[-1] = (len(table), table.sum())
        aicpu.data_store_barrier()

    plan = session.array(np.zeros(2, [("count", "<i4"), ("total", "<f8")]))
    fill[1](plan, np.arange(50000.0))
    assert plan.numpy().tolist() == [(0, 0), (50000, 49999 * 25000)]


def test_each_device_has_its_own_scheduler(session):
    first = scheduler_pid(session)
    acl.rt.set_device(1)
    try:
        assert scheduler_pid(session) != first
    finally:
        acl.rt.set_device(0)
    assert scheduler_pid(session) == first


@aicpu.kernel
def publish(data, flag, barriers):
    data[0] = 42  # @store
    if "data" in barriers:
        aicpu.data_store_barrier()
    flag[0] = 1
    if "flag" in barriers:
        aicpu.data_store_barrier()


@asc.jit
def consume(data: asc.GlobalAddress, flag_address: asc.GlobalAddress, out: asc.GlobalAddress, polls: bool):
    flag = asc.GlobalTensor()
    flag.set_global_buffer(flag_address)
    while polls and flag.get_value(0) == 0:
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, flag)
    out[0] = data[0]  # @load


@pytest.mark.parametrize("reader_first", [False, True])
@pytest.mark.parametrize(
    ("order", "barriers", "expected"),
    [
        ("event", "data flag", []),
        ("poll", "data flag", []),
        ("poll", "flag", []),
        ("poll", "data", []),
        ("event", "", [("warning", "stale-read", "load", "store")]),
        ("poll", "", [("error", "stale-read", "load", "store")]),
        ("none", "data flag", [("error", "race", "load", "store")]),
    ],
)
def test_how_an_ai_core_may_see_a_kernels_stores(order, barriers, expected, reader_first):
    with ascendsim.Machine() as machine:
        session = Session(machine)
        data, flag, out = (session.array(np.int32([0])) for _ in range(3))
        writer, reader = machine.stream(), machine.stream()
        if reader_first and order != "event":
            consume.queue[1, reader](data, flag, out, order == "poll")
        publish.queue[1, writer](data, flag, barriers)
        if order == "event":
            reader.wait_for(writer)
        if not reader_first or order == "event":
            consume.queue[1, reader](data, flag, out, order == "poll")
        assert out.numpy()[0] == 42 or order == "none"
    assert session.found() == expected


@aicpu.kernel
def await_flag(data, flag, out, tries):
    for _ in tries:
        if flag[0]:  # @poll
            out[0] = data[0]
            break
    aicpu.data_store_barrier()


@pytest.mark.parametrize("reader_first", [False, True])
def test_a_kernel_may_poll_for_another(session, reader_first):
    data, flag, out = (session.array(np.int32([0])) for _ in range(3))
    launches = [(publish, (data, flag, "data flag")), (await_flag, (data, flag, out, range(10**9)))]
    for kernel, arguments in reversed(launches) if reader_first else launches:
        kernel.queue[1, session.machine.stream()](*arguments)
    assert (out.numpy()[0], session.found()) == (42, [])


def test_a_bounded_poll_ends_and_an_endless_one_is_a_deadlock(session):
    data, flag, out = (session.array(np.int32([0])) for _ in range(3))
    await_flag[1](data, flag, out, range(200))
    await_flag[1](data, flag, out, [None] * 14)  # its variables repeat, and yet it ends
    assert session.found() == []
    with pytest.raises(asc.KernelError, match="await_flag") as error:
        await_flag[1](data, flag, out, iter(int, 1))
    assert (error.value.code, session.found()) == (AICPU_TIMEOUT, [("error", "deadlock", "poll")])


def test_blocks_race_with_each_other(session):
    @aicpu.kernel
    def all_to_one(out):
        out[0] = aicpu.block_idx()  # @store
        aicpu.data_store_barrier()

    all_to_one[2](session.empty(1, np.int32))
    assert session.found() == [("error", "race", "store")]


def test_bad_accesses(session):
    @aicpu.kernel
    def touch(array, index):
        return int(array[index] == 7)  # @touch

    small, pid = session.array(np.int32([1])), scheduler_pid(session)
    touch[1](session.empty(1, np.int32), 0)
    with pytest.raises(asc.KernelError, match="bytes past"):
        touch[1](aicpu.GlobalArray(small.address, np.int32, 100), 99)
    with pytest.raises(asc.KernelError, match="IndexError"):
        touch[1](small, 1)
    small.free()
    with pytest.raises(asc.KernelError, match="freed"):
        touch[1](small, 0)
    kinds = ["uninitialized", "out-of-bounds", "use-after-free"]
    assert session.found() == [("error", kind, "touch") for kind in kinds]
    assert scheduler_pid(session) == pid


def test_a_failure_names_its_kernel(session):
    @aicpu.kernel
    def divide(by):
        return 7 // by

    with pytest.raises(asc.KernelError, match=r"(?s)divide.*ZeroDivisionError.*7 // by") as error:
        divide[1](0)
    assert error.value.code == AICPU_EXCEPTION
    with pytest.raises(asc.KernelError, match="returned 7"):
        divide[3](1)
    with pytest.raises(asc.KernelError, match="1 to 65535 blocks"):
        divide[0](8)
    with pytest.raises(asc.KernelError, match="cannot call Nothing"):
        aicpu.kernel(lambda: aicpu.call("Nothing"))[1]()
    with pytest.raises(RuntimeError, match="only inside"):
        aicpu.data_store_barrier()
    divide[1](8)


def test_after_a_crash_or_a_hang_the_next_launch_gets_a_new_scheduler():
    @aicpu.kernel
    def crash():
        os._exit(3)

    @aicpu.kernel
    def hang():
        while True:
            pass

    with ascendsim.Machine() as machine:
        session = Session(machine)
        pids = [scheduler_pid(session)]
        with pytest.raises(asc.KernelError, match=r"kernel crash.*exited with status 3"):
            crash[1]()
        pids.append(scheduler_pid(session))
        # aclrtSetOpExecuteTimeOut sets this, but to 4.3 s at the least.
        Bench(machine).act(lambda run, dispatcher: setattr(run.process, "kernel_timeout", 1))
        with pytest.raises(asc.KernelError, match=r"kernel hang.*timed out at test_python_kernels.py:\d+") as error:
            hang[1]()
        assert error.value.code == AICPU_TIMEOUT
        assert len({*pids, scheduler_pid(session)}) == 3


def test_ranks_launch_on_their_own_devices(tmp_path):
    (script := tmp_path / "ranks.py").write_text("""
import os
from ascendsim import acl, aicpu
rank = int(os.environ["RANK"])
acl.init(), acl.rt.set_device(rank)
aicpu.kernel(lambda rank: print("rank", rank))[1](rank)
""")
    outcome = programs.run("-n", "2", script)
    assert (outcome.status, sorted(outcome.out.splitlines())) == (0, ["rank 0", "rank 1"]), outcome
