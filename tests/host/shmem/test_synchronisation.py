"""Signals, waits, atomics and barriers in kernels."""

import numpy as np
import pytest
from helpers.kernels import bugs
from helpers.pes import gathered, job

from ascendsim import asc, shmem
from ascendsim.shmem import device as sh

NO_INDEX = 2**64 - 1


def test_signals_add_up_and_carry_their_data():
    @asc.jit
    def kernel(source, inbox, count, out):
        for pe in range(4):
            sh.put_signal(inbox + 16 * sh.my_pe(), source, 16, count, 1 + sh.my_pe(), sh.SIGNAL_ADD, pe)
        assert sh.signal_wait_until(count, sh.CMP_GE, 10) == 10
        sh.get(out, inbox, 64, sh.my_pe())

    with job(__file__, size=4) as pes:
        values, source = pes.numbered(16)
        out = pes.zeros(64)
        pes.run(kernel, source, pes.zeros(64), pes.zeros(1), out)
        np.testing.assert_array_equal(gathered(out), np.tile(values.ravel(), (4, 1)))


def test_every_comparison_and_every_set_form():
    @asc.jit
    def kernel(values, status, wanted, indices):
        assert [sh.test(values + 1, cmp, 5) for cmp in range(6)] == [1, 0, 0, 1, 0, 1]
        assert [sh.test(values + 1, cmp, 6) for cmp in range(6)] == [0, 1, 0, 0, 1, 1]
        assert sh.test_any(values, 4, status, sh.CMP_GT, 5) == 3
        assert sh.test_any(values, 4, status, sh.CMP_GT, 99) == NO_INDEX
        assert sh.wait_until_any(values, 0, status, sh.CMP_GT, 99) == NO_INDEX
        assert sh.test_all_vector(values, 4, status, sh.CMP_LE, wanted) == 1
        assert sh.wait_until_any_vector(values, 4, status, sh.CMP_EQ, wanted) == 1
        assert sh.wait_until_some(values, 4, indices, status, sh.CMP_GE, 5) == 2
        assert [indices[0], indices[1]] == [1, 3]
        sh.wait_until_all(values, 4, status, sh.CMP_LT, 9)

    with job(__file__, size=1) as pes:
        rows = ([-2, 5, 9, 8], np.int16), ([0, 0, 1, 0], np.int32), ([0, 5, 0, 9], np.int16), ([0] * 4, np.uint64)
        pes.run(kernel, *(pes.symmetric(np.array([row], dtype)) for row, dtype in rows))


@pytest.mark.parametrize("case", ["clean", "never_signalled"])
def test_waits_end_when_a_peer_writes(case):
    @asc.jit
    def kernel(flags):
        me = sh.my_pe()
        for pe in range(3):
            if case == "clean" or me:
                sh.p(flags + me, 2.5, pe)
        sh.wait(flags + 2, 0.0)
        while not sh.test(flags + 1, sh.CMP_EQ, 2.5):
            pass
        sh.wait_until(flags, sh.CMP_GT, 2.0)  # ~ never_signalled: deadlock

    with job(__file__, case, size=3) as pes:
        pes.run(kernel, pes.zeros(3, np.float32))


@pytest.mark.parametrize("engine", ["", "roce_", "udma_"])
def test_atomics_give_the_old_value(engine):
    def atomic(name, *arguments):
        return getattr(sh, f"{engine}atomic_{name}")(*arguments)

    @asc.jit
    def kernel(words, tickets):
        pe = (sh.my_pe() + 1) % 3
        tickets[0] = atomic("fetch_inc", words, 0)
        atomic("add", words + 1, 1 << 40, 0)
        atomic("or", words + 2, 1 << sh.my_pe(), 0)
        own = words + 3
        assert atomic("swap", own, 12, pe) == 0
        assert [atomic("compare_swap", own, old, 14, pe) for old in (11, 12)] == [12, 12]
        assert atomic("fetch_and", own, 7, pe) == 14
        assert atomic("fetch_xor", own, 3, pe) == 6
        assert atomic("fetch_add", own, -7, pe) == 5
        assert atomic("fetch", own, pe) == -2
        sh.barrier_all()

    with job(__file__, size=3) as pes:
        words, tickets = pes.zeros(4, np.int64), pes.zeros(1)
        pes.run(kernel, words, tickets)
        assert gathered(words).tolist() == [[3, 3 << 40, 7, -2], [0, 0, 0, -2], [0, 0, 0, -2]]
        assert sorted(gathered(tickets).ravel()) == [0, 1, 2]


@asc.jit
def exchange(source, inbox, out, case: asc.ConstExpr):
    core, other = asc.get_block_idx(), 1 - sh.my_pe()
    sh.roce_put_nbi(inbox + 256 * core, source + 256 * core, 256, other)  # ~ barrier_is_only_sync: race
    if case == "barrier_is_only_sync":
        sh.sync_all()
    elif case == "clean" or other:
        sh.barrier_all()  # ~ barrier_skipped: deadlock
    else:
        return
    sh.get(out + 256 * core, inbox + 256 * (1 - core), 256, sh.my_pe())  # ~ barrier_is_only_sync: race


@pytest.mark.parametrize("case", ["clean", *bugs(__file__, "barrier_")])
def test_a_barrier_joins_all_cores_and_completes_their_transfers(case):
    with job(__file__, case) as pes:
        values, source = pes.numbered(512)
        out = pes.zeros(512)
        pes.run(exchange, source, pes.zeros(512), out, case, blocks=2)
        np.testing.assert_array_equal(gathered(out), np.roll(values[::-1], 256, 1))


def test_a_team_has_its_own_numbers_and_barrier():
    @asc.jit
    def kernel(team, out):
        if team >= 0:
            sh.p(out + 3, 50 + sh.my_pe(), sh.team_pe_mapping(team, 1 - sh.team_my_pe(team)))
            sh.barrier_vec(team)
        for index, value in enumerate([sh.team_my_pe(team), sh.team_n_pes(team), sh.team_translate_pe(0, 3, team)]):
            sh.p(out + index, value, sh.my_pe())

    with job(__file__, size=4) as pes:
        out = pes.zeros(4)
        pes.run(kernel, pes.each(lambda pe: shmem.team_split_strided(0, 1, 2, 2)), out)
        assert gathered(out).tolist() == [[-1, -1, -1, 0], [0, 2, 1, 53], [-1, -1, -1, 0], [1, 2, 1, 51]]


def test_a_wait_refreshes_the_rest_of_its_cache_line():
    @asc.jit
    def kernel(source, slot):
        assert slot[15] == 0
        sh.barrier_all()
        assert slot[15] == 0
        sh.put(slot, source, 8, 1 - sh.my_pe())
        sh.signal_wait_until(slot, sh.CMP_NE, 0)
        assert slot[1] == 2 + 64 * (1 - sh.my_pe())

    with job(__file__) as pes:
        pes.run(kernel, pes.numbered(8)[1], pes.zeros(16))
