"""Puts and gets by every engine: their units, their results, and what using them too early gives."""

import numpy as np
import pytest
from helpers.kernels import barrier, bugs, gm, order, ub
from helpers.pes import ENGINE, gathered, job

from ascendsim import asc, shmem
from ascendsim.asc import simt
from ascendsim.shmem import device as sh


def following():
    return (sh.my_pe() + 1) % sh.n_pes()


def by_engine(engine, verb, dst, src, count, pe):
    if engine == "blocking":
        getattr(sh, verb)(dst, src, count, pe)
    elif engine == "staged":  # 32 elements a round, and a shorter last one
        getattr(sh, f"mte_{verb}_nbi")(gm(dst), gm(src), ub(dst.dtype, 64, 32), count, pe)
        sh.mte_quiet()
    elif engine == "any":
        getattr(sh, f"{verb}_nbi")(dst, src, count, pe)
        sh.quiet()
    else:
        getattr(sh, f"{engine}_{verb}_nbi")(dst, src, count, pe)
        sh.sdma_quiet() if engine == "sdma" else getattr(sh, f"{engine}_quiet")(pe)


@pytest.mark.parametrize("engine", ["blocking", "any", "staged", "sdma", "roce", "udma"])
def test_a_transfer_counts_elements_and_is_exact(engine):
    @asc.jit
    def kernel(source, put, got, engine: asc.ConstExpr):
        by_engine(engine, "put", put + 1, source + 2, 133, following())
        by_engine(engine, "get", got + 1, source + 2, 133, following())

    with job(__file__, size=3) as pes:
        values, source = pes.numbered(140, np.int16)
        put, got = pes.zeros(140, np.int16), pes.zeros(140, np.int16)
        pes.run(kernel, source, put, got, engine)
        expected = np.zeros_like(values)
        expected[:, 1:134] = values[:, 2:135]
        np.testing.assert_array_equal(gathered(put), np.roll(expected, 1, 0))
        np.testing.assert_array_equal(gathered(got), np.roll(expected, -1, 0))


def test_strides_rows_values_and_ub_on_the_older_chip():
    @asc.jit
    def kernel(source, out):
        pe, tile = following(), ub(asc.int32, 0, 8)
        sh.iput(out, source, 3, 2, 4, pe)
        sh.iget(out + 16, source, 2, 3, 4, pe)
        sh.put_nbi(out + 32, source, sh.NonContiguousCopyParam(repeat=2, length=3, src_ld=5, dst_ld=8), pe)
        sh.get_nbi(tile, gm(source + 4), 5, pe)
        order("MTE2_MTE3")
        sh.put_nbi(gm(out + 48), tile, 5, sh.my_pe())
        sh.p(out + 63, sh.g(source + 7, pe) + 1, pe)
        sh.quiet()

    with job(__file__, engine=ENGINE.MTE, soc="Ascend910B1") as pes:
        values, source = pes.numbered(16)
        out = pes.zeros(64)
        pes.run(kernel, source, out)
        other, expected = values[::-1], np.zeros((2, 64), np.int32)
        expected[:, 0:12:3], expected[:, 16:24:2] = other[:, 0:8:2], other[:, 0:12:3]
        expected[:, 32:35], expected[:, 40:43] = other[:, :3], other[:, 5:8]
        expected[:, 48:53], expected[:, 63] = other[:, 4:9], values[:, 7] + 1
        np.testing.assert_array_equal(gathered(out), expected)


def test_ptr_keeps_the_offset_and_moves_nothing():
    @asc.jit
    def kernel(data, out):
        out[0], out[1], out[2] = int(sh.ptr(data + 3, following())), sh.my_pe(), sh.n_pes()

    with job(__file__, size=3) as pes:
        values, data = pes.numbered(8)
        out = pes.zeros(3, np.int64)
        pes.run(kernel, data, out)
        assert gathered(out).tolist() == [[data[(pe + 1) % 3].address + 12, pe, 3] for pe in range(3)]
        np.testing.assert_array_equal(gathered(data), values)


@asc.jit
def fetch_and_use(source, got, engine: asc.ConstExpr, case: asc.ConstExpr):
    pe = following()
    getattr(sh, engine)(got, source, 256, pe)  # ~ early_read, early_overwrite: race
    if case == "clean":
        sh.fence()
    if case == "early_overwrite":
        sh.ptr(source, pe)[0] = 0  # ~ early_overwrite: race
    else:
        source[300] = got[0]  # ~ early_read: race


@pytest.mark.parametrize("engine", ["get_nbi", "sdma_get_nbi", "roce_get_nbi", "udma_get_nbi"])
@pytest.mark.parametrize("case", ["clean", *bugs(__file__, "early_")])
def test_a_transfer_is_not_complete_before_a_quiet(engine, case):
    with job(__file__, case) as pes:
        pes.run(fetch_and_use, pes.numbered(320)[1], pes.zeros(256), engine, case)


@pytest.mark.parametrize("case", ["clean", "shared_staging"])
def test_two_transfers_need_an_event_to_share_a_staging_buffer(case):
    @asc.jit
    def kernel(source, out):
        staging = ub(asc.int32, 0, 64)
        for half in (0, 64):
            sh.mte_put_nbi(gm(out + half), gm(source + half), staging, 64, following())  # ~ shared_staging: race
            if case == "clean":
                order("MTE3_MTE2")

    with job(__file__, case) as pes:
        pes.run(kernel, pes.numbered(128)[1], pes.zeros(128))


@asc.jit
def send_and_signal(source, inbox, signal, case: asc.ConstExpr):
    core, pe = asc.get_block_idx(), following()
    sh.put_nbi(inbox + 256 * core, source + 256 * core, 256, pe)  # ~ flag_early, flag_piped, flag_alone: race
    if case == "flag_piped":
        barrier("MTE3")  # orders that pipe with itself, not the scalar unit after it
    elif case != "flag_early":
        sh.quiet()
    if case != "flag_alone":
        asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_MTE2)
        asc.cross_core_wait_flag(0)
    if core == 0:
        sh.signal_op(signal, 1, sh.SIGNAL_SET, pe)
        sh.signal_wait_until(signal, sh.CMP_EQ, 1)
        asc.data_copy(ub(asc.int32, 0, 512), gm(inbox), 512)  # ~ flag_early, flag_piped, flag_alone: race


@pytest.mark.parametrize("case", ["clean", *bugs(__file__, "flag_")])
def test_a_signal_must_follow_all_its_data(case):
    with job(__file__, case) as pes:
        values, source = pes.numbered(512)
        inbox = pes.zeros(512)
        pes.run(send_and_signal, source, inbox, pes.zeros(1), case, blocks=2)
        np.testing.assert_array_equal(gathered(inbox), values[::-1])


@pytest.mark.parametrize("case", ["clean", "no_ddr_barrier"])
def test_a_stored_payload_needs_a_barrier_before_its_signal(case):
    @asc.jit
    def kernel(payload, signal):
        asc.st_dev(7, sh.ptr(payload, following()))  # ~ no_ddr_barrier: warning stale-read
        barrier("MTE3")
        if case == "clean":
            asc.data_sync_barrier(asc.MemDsbT.DDR)
        sh.signal_op(signal, 1, sh.SIGNAL_SET, following())
        sh.signal_wait_until(signal, sh.CMP_EQ, 1)
        assert asc.ld_dev(payload) == 7  # ~ no_ddr_barrier: warning stale-read

    with job(__file__, case) as pes:
        pes.run(kernel, pes.zeros(1), pes.zeros(1))


@asc.jit
def misuse(data, following_block, plain, case: asc.ConstExpr):
    sh.put(plain if case == "bad_address" else data, following_block, 8, following())  # ~ bad_address: invalid-argument
    sh.ptr(sh.ptr(data, following()) if case == "bad_twice" else data, 0)  # ~ bad_twice: invalid-argument
    sh.get(plain, following_block, 8, 2 if case == "bad_pe" else 1)  # ~ bad_pe: invalid-argument
    sh.get(plain, data + 8, 130 if case == "bad_length" else 8, 0)  # ~ bad_length: out-of-bounds
    if case == "bad_engine":
        sh.sdma_put_nbi(data, plain, 8, 0)  # ~ bad_engine: invalid-argument
    sh.iget(plain, following_block, 1, int(case != "bad_stride"), 2, 0)  # ~ bad_stride: invalid-argument


@pytest.mark.parametrize("case", ["clean", *bugs(__file__, "bad_")])
def test_bad_arguments_are_named(case):
    with job(__file__, case, engine=ENGINE.MTE) as pes:
        plain = [pes.machine.array(np.zeros(256, np.int32), pe) for pe in range(2)]
        pes.run(misuse, pes.zeros(16), pes.zeros(128), plain, case)


@pytest.mark.parametrize(("scope", "threads"), [("thread", 1), ("warp", 20), ("block", 40)])
def test_threads_share_a_transfer(scope, threads):
    @simt.function
    def exchange(source, put, got):
        pe = 1 - shmem.simt.my_pe()
        shmem.simt.put(put, source, 50, pe, scope)
        shmem.simt.get(got, source, 50, pe, scope)
        assert shmem.simt.g(source + 3, pe) == 4 + 64 * pe

    @asc.jit
    def kernel(source, put, got):
        simt.vf_call(exchange, threads, source, put, got)

    with job(__file__, engine=ENGINE.MTE) as pes:
        (values, source), put, got = pes.numbered(50), pes.zeros(50), pes.zeros(50)
        pes.run(kernel, source, put, got)
        np.testing.assert_array_equal([gathered(put), gathered(got)], [values[::-1]] * 2)
