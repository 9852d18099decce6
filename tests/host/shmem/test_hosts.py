"""What hosts call: joining, the heap, teams, transfers, streams, and `shmem.core`."""

import ctypes

import numpy as np
import pytest
from helpers.kernels import DAV_3510, bugs, expecting, gm
from helpers.pes import ENGINE, HEAP, attributes, gathered, job, on_each

from ascendsim import acl, asc, shmem
from ascendsim.shmem import core
from ascendsim.shmem import device as sh


def refusal(action, *arguments):
    with pytest.raises(shmem.ShmemError) as caught:
        action(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("change", "code", "cause"),
    [
        ({"my_rank": 1}, -2, "my_pe is 1"),
        ({"n_ranks": 16385}, -2, "n_pes is 16385"),
        ({"local_mem_size": 41 << 30}, -2, "local_mem_size"),
        ({"ip_port": ""}, -1, "ip_port"),
        ({"option_attr": shmem.OptionalAttr(data_op_engine_type=ENGINE.UDMA)}, -100, "dav-3510"),
    ],
)
def test_bad_attributes_are_refused_and_leave_nothing_behind(change, code, cause, capfd):
    with expecting(__file__, "clean"):
        acl.rt.set_device(0)
        assert shmem.aclshmem_init(shmem.InitAttr(**vars(attributes(0, 1)) | change)) == code
        assert shmem.aclshmemx_init_status() == 0
        assert shmem.aclshmem_init(attributes(0, 1)) == 0
        assert shmem.aclshmemx_init_status() == 2
        assert [shmem.aclshmem_finalize(), shmem.aclshmem_finalize()] == [0, -5]
    assert cause in capfd.readouterr().err


@pytest.mark.parametrize("case", bugs(__file__, "before_"))
def test_a_call_before_initialisation_is_named(case):
    @asc.jit
    def kernel():
        sh.my_pe()  # ~ before_in_kernel: api-misuse

    with expecting(__file__, case):
        acl.rt.set_device(0)
        assert refusal(shmem.aclshmem_malloc, 64).code == -5
        kernel[1]() if case == "before_in_kernel" else shmem.aclshmem_barrier_all()  # ~ before_on_host: api-misuse


def test_the_heap_is_symmetric_aligned_reused_and_finite():
    def use(pe):
        base, first = shmem.aclshmemx_get_heap_base(1), shmem.aclshmem_malloc(100)
        aligned = shmem.aclshmem_align(1 << 16, 8)
        assert "full" in str(refusal(shmem.aclshmem_malloc, HEAP))
        shmem.aclshmem_free(first)
        assert [shmem.aclshmem_calloc(5, 4), shmem.aclshmem_malloc(0)] == [first, 0]
        assert shmem.aclshmem_int32_g(first + 16, 1 - pe) == 0
        assert "no PE 2" in str(refusal(shmem.aclshmem_ptr, first, 2))
        return base, aligned - base, shmem.aclshmem_ptr(aligned, 1 - pe)

    with job(__file__) as pes:
        (one, offset, on_other), (other, other_offset, on_one) = pes.each(use)
        assert (offset, other_offset, on_one, on_other) == (1 << 16, 1 << 16, one + offset, other + offset)


@pytest.mark.parametrize("case", ["clean", *bugs(__file__, "heap_")])
def test_misuse_of_the_heap(case):
    def use(pe):
        block = shmem.aclshmem_malloc(64 << pe * (case == "heap_sizes"))  # ~ heap_sizes: api-misuse
        shmem.aclshmem_free(block)  # ~ heap_freed, heap_twice: use-after-free
        if case == "heap_freed":
            shmem.aclshmem_int32_p(block, 1, pe)  # ~ heap_freed: use-after-free
        if case == "heap_twice":
            shmem.aclshmem_free(block)  # ~ heap_twice: use-after-free
        if case == "heap_outside":
            shmem.aclshmem_putmem(block + HEAP, block, 4, pe)  # ~ heap_outside: invalid-argument

    with job(__file__, case) as pes:
        pes.each(use)


def test_teams_split_and_translate():
    def split(pe):
        row, column = shmem.team_split_2d(0, 3)
        shmem.aclshmem_barrier(column)
        numbers = [shmem.my_pe(row), shmem.pe_count(row), shmem.my_pe(column), shmem.pe_count(column)]
        numbers.append(shmem.team_translate_pe(column, 0, 0))
        shmem.team_destroy(row)
        assert shmem.pe_count(row) == -1 == refusal(shmem.team_split_strided, 0, 1, 2, 3).code
        return numbers

    with job(__file__, size=5, engine=ENGINE.MTE) as pes:
        assert pes.each(split) == [[0, 3, 0, 2, 0], [1, 3, 0, 2, 1], [2, 3, 0, 1, 2], [0, 2, 1, 2, 0], [1, 2, 1, 2, 1]]


def test_a_host_transfers_in_bytes_elements_and_bits():
    with job(__file__) as pes:
        values, sources = pes.numbered(16)
        outs, signals, results = pes.zeros(32), pes.zeros(1), pes.zeros(1, np.uint64)

        def transfer(pe):
            source, out, other = sources[pe].address, outs[pe].address, 1 - pe
            shmem.aclshmem_putmem(out, source, 8, other)
            shmem.aclshmem_int32_get_nbi(out + 16, source, 3, other)
            shmem.aclshmem_put128(out + 32, source, 1, other)
            shmem.aclshmem_int32_iget(out + 64, source, 2, 3, 2, other)
            shmem.aclshmem_float_p(out + 80, 1.5, other)
            shmem.aclshmemx_putmem_signal(out + 96, source, 4, signals[pe], 9, 0, other)
            shmem.aclshmem_signal_wait_until(signals[pe], 0, 9)
            shmem.aclshmem_int32_test_any(source, 16, 0, 2, int(values[pe, 4]), results[pe])
            shmem.aclshmem_barrier_all()
            return shmem.aclshmem_float_g(out + 80, pe)

        assert pes.each(transfer) == [1.5, 1.5]
        other, expected = values[::-1], np.zeros((2, 32), np.int32)
        expected[:, :2], expected[:, 4:7], expected[:, 8:12] = other[:, :2], other[:, :3], other[:, :4]
        expected[:, 16:19:2], expected[:, 20], expected[:, 24] = (
            other[:, 0:4:3],
            np.float32(1.5).view(np.int32),
            other[:, 0],
        )
        np.testing.assert_array_equal(gathered(outs), expected)
        assert gathered(results).tolist() == [[5], [5]]


@pytest.mark.parametrize("case", ["clean", "unsynchronised"])
def test_a_barrier_on_a_stream_does_not_hold_the_host(case):
    with job(__file__, case) as pes:
        (values, source), inbox, streams = pes.numbered(256), pes.zeros(256), []
        put = shmem.aclshmemx_putmem_on_stream
        for pe in range(2):
            streams.append(pes.machine.stream(pe))
            put(inbox[pe], source[pe], 1024, 1 - pe, streams[pe])  # ~ unsynchronised: race
            shmem.aclshmemx_barrier_all_on_stream(streams[pe])
        if case == "clean":
            streams[1].synchronize()
        got = np.empty(256, np.int32)
        kind = acl.ACL_MEMCPY_DEVICE_TO_HOST
        acl.rt.memcpy(got.ctypes.data, 1024, inbox[1].address, 1024, kind)  # ~ unsynchronised: race
        assert case != "clean" or (got == values[0]).all()
        pes.machine.synchronize()


@pytest.mark.parametrize("case", ["clean", "kernel_ended"])
def test_an_engines_transfer_outlives_its_kernel(case):
    @asc.jit
    def kernel(source, got):
        sh.roce_get_nbi(got, source, 256, 1 - sh.my_pe())  # ~ kernel_ended: race

    with job(__file__, case) as pes:
        (values, source), got = pes.numbered(256), pes.zeros(256)
        pes.run(kernel, source, got)
        if case == "clean":
            pes.each(lambda pe: shmem.aclshmemx_handle_wait({"team_id": 0}, 0))
        np.testing.assert_array_equal(gathered(got), values[::-1])


def test_core_joins_by_unique_id_and_moves_buffers():
    def use(pe):
        core.init(
            device=pe, uid=unique_id + bytes(100 * pe), rank=pe, nranks=2, initializer_method="uid", mem_size=HEAP
        )
        send, receive, signal = core.buffer(4), core.buffer(4), core.buffer(4)
        shmem.aclshmem_int32_p(send, 70 + pe, pe)
        shmem.aclshmem_int32_p(signal, 0, pe)
        shmem.aclshmem_barrier_all()
        core.put_signal(receive, send, signal, 3, core.direct.SignalOp.SIGNAL_ADD, 1 - pe)
        core.signal_wait(signal, 3, core.direct.ComparisonType.CMP_EQ, 0)
        core.quiet(0)
        result = core.my_pe(), core.n_pes(), shmem.aclshmem_int32_g(receive, pe), core.get_peer_buffer(send, pe) == send
        for buffer in (send, receive, signal):
            core.free(buffer)
        core.finalize()
        return result

    with expecting(__file__, "clean", soc=DAV_3510):
        unique_id = core.get_unique_id()
        assert len(unique_id) == 136
        assert on_each(2, use) == [(0, 2, 71, True), (1, 2, 70, True)]
        with pytest.raises(ValueError, match="uid"):
            core.init(uid=unique_id, rank=0, nranks=1)


def test_the_host_side_heap_is_symmetric_too():
    def use(pe):
        block = shmem.aclshmemx_calloc(2, 4, 0)
        shmem.aclshmem_int32_p(block + 4, 30 + pe, 1 - pe)
        shmem.aclshmem_barrier_all()
        values = list((ctypes.c_int32 * 2).from_address(block))
        shmem.aclshmemx_free(block, 0)
        return values

    with job(__file__) as pes:
        assert pes.each(use) == [[0, 31], [0, 30]]


def test_instances_have_their_own_numbers_and_heaps():
    def use(pe):
        first_heap = shmem.aclshmemx_get_heap_base(1)
        second = {"my_pe": 1 - pe, "n_pes": 2, "ip_port": "tcp://127.0.0.1:0", "local_mem_size": HEAP, "instance_id": 7}
        shmem.aclshmemx_init_attr(1, second | {"option_attr": vars(shmem.OptionalAttr())})
        numbers = [shmem.my_pe(), shmem.aclshmemx_get_heap_base(1) == first_heap]
        shmem.aclshmemx_instance_ctx_set(0)
        numbers.append(shmem.my_pe())
        shmem.aclshmemx_finalize(7)
        return [*numbers, refusal(shmem.aclshmemx_instance_ctx_set, 7).code]

    with job(__file__) as pes:
        assert pes.each(use) == [[1, False, 0, -2], [0, False, 1, -2]]


@pytest.mark.parametrize("case", ["clean", "no_such_instance"])
def test_a_kernel_chooses_its_instance(case):
    @asc.jit
    def kernel(numbers):
        gm(numbers).set_value(0, sh.my_pe())
        sh.instance_ctx_set(0 if case == "clean" else 3)  # ~ no_such_instance: invalid-argument
        gm(numbers).set_value(1, sh.my_pe())

    def use(pe):
        second = {"my_pe": 1 - pe, "n_pes": 2, "ip_port": "tcp://127.0.0.1:0", "local_mem_size": HEAP, "instance_id": 7}
        shmem.aclshmemx_init_attr(1, second | {"option_attr": vars(shmem.OptionalAttr())})

    with job(__file__, case) as pes:
        numbers = pes.zeros(2)
        pes.each(use)
        try:
            pes.run(kernel, numbers)
        finally:
            pes.each(lambda pe: shmem.aclshmemx_finalize(7))
        np.testing.assert_array_equal(gathered(numbers), [[1, 0], [0, 1]])


def test_a_copy_may_call_the_host_side_heap_the_devices():
    def use(pe):
        block, values, back = shmem.aclshmemx_malloc(64, 0), np.arange(16, dtype=np.int32) + pe, np.zeros(16, np.int32)
        statuses = [acl.rt.memcpy(block, 64, values.ctypes.data, 64, 1)]
        statuses.append(acl.rt.memcpy(back.ctypes.data, 64, block, 64, 2))
        shmem.aclshmemx_free(block, 0)
        return statuses, back.tolist()

    with job(__file__) as pes:
        assert pes.each(use) == [([0, 0], list(range(pe, 16 + pe))) for pe in (0, 1)]


@pytest.mark.parametrize("case", ["clean", "other_cores_notify"])
def test_a_stream_waits_for_each_cores_sdma_notify(case):
    @asc.jit
    def kernel(source, got):
        start = 256 * asc.get_block_idx()
        sh.sdma_get_nbi(got + start, source + start, 256, 0)  # ~ other_cores_notify: race
        sh.sdma_notify_record()

    with job(__file__, case, size=1) as pes:
        (values, source), got = pes.numbered(512), pes.zeros(512)
        pes.run(kernel, source, got, blocks=2)
        state = shmem._calling.call("ascendsimShmemHostState")
        for notify in state["notify_arr"][: 2 if case == "clean" else 1]:
            assert acl.rt.wait_and_reset_notify(notify, state["default_stream"], 0) == 0
        np.testing.assert_array_equal(gathered(got), values)
