"""Work entries made by hand, from the documented layouts."""

import struct

import numpy as np
import pytest
from helpers.fuzzing import rounds
from helpers.kernels import bugs
from helpers.pes import gathered, job

from ascendsim import asc
from ascendsim.isa.shmem import udma_queues
from ascendsim.shmem import device as sh

WRITE, NOTIFY, READ, SWAP_IF, ADD, NO_OP = 3, 5, 6, 7, 11, 0x11


def words(address, dtype=asc.uint32):
    return asc.GlobalAddress(int(address), dtype)


def ring(head, bell):
    asc.st_dev(head, bell)  # ~ trap_unflushed: stale-read; trap_no_poll: race; malformed: invalid-argument


class Queue:
    """The queues to the other of two PEs."""

    def __init__(self):
        self.pe = 1 - sh.my_pe()
        information = words(sh.udma_qp_info_fetch(), asc.uint64)
        assert words(information)[0] == 1
        self.send, self.done = words(information[1] + 64 * self.pe), words(information[3] + 48 * self.pe)
        self.ring, self.bell = (words(self.send, asc.uint64)[index] for index in (1, 5))
        self.completions, self.done_bell = (words(self.done, asc.uint64)[index] for index in (1, 5))
        self.depth = self.send[5]
        peer = words(information[5] + 40 * self.pe)
        self.route = [peer[index] for index in (1, 2, 3)]
        endpoint = words(words(peer, asc.uint64)[4], asc.uint64)
        self.endpoint = endpoint[0], endpoint[1]

    def entry(self, opcode, remote, local, length, before=b"", after=b""):
        head, (transport, segment, token) = self.send[6], self.route
        first = head % self.depth | 0x20 << 16 | 1 << 28 | (1 - head // self.depth % 2) << 31
        header = (first, opcode << 8, transport | 1 << 24, segment, *self.endpoint, token, 0, int(remote))
        data = struct.pack("<4I2Q2IQ", *header) + before + struct.pack("<2IQ", length, 0, int(local)) + after
        return bytearray(data.ljust(128 if before or after else 64, b"\0"))

    def post(self, entry, case="clean"):
        head = self.send[6]
        for block in range(len(entry) // 64):
            slot = words(self.ring + (head + block) % self.depth * 64, asc.uint64)
            for index, word in enumerate(struct.unpack_from("<8Q", entry, 64 * block)):
                slot[index] = word  # ~ trap_unflushed: stale-read
            if case != "trap_unflushed":
                asc.dcci(slot, 0)
        self.send[6], self.send[13] = head + len(entry) // 64, self.send[13] + 1
        if case == "trap_plain_store":
            words(self.bell)[0] = self.send[6]  # ~ trap_plain_store: stale-read
        else:
            ring(self.send[6], words(self.bell))

    def poll(self):
        tail = self.done[7]
        slot = words(self.completions + tail % self.depth * 64)
        while True:
            asc.dcci(slot, 0)
            if (first := slot[0]) >> 2 & 1 != tail // self.depth % 2:
                break
        self.done[7] = tail + 1
        asc.st_dev(tail + 1, words(self.done_bell))
        return first >> 16


@pytest.mark.parametrize("case", ["clean", *bugs(__file__, "trap_")])
def test_an_entry_is_flushed_rung_and_polled_for(case):
    @asc.jit
    def kernel(source, got):
        queue = Queue()
        assert (queue.send[4], queue.depth, queue.done[4], queue.done[5]) == (64, 32768, 64, 32768)
        queue.post(queue.entry(READ, sh.ptr(source, queue.pe), got, 1001), case)
        if case != "trap_no_poll":
            assert queue.poll() == 0
        source[1023] = got[0]  # ~ trap_no_poll: race
        sh.udma_quiet(queue.pe)

    with job(__file__, case) as pes:
        values, source = pes.numbered(1024, np.uint8)
        got = pes.zeros(1024, np.uint8)
        pes.run(kernel, source, got)
        np.testing.assert_array_equal(gathered(got), values[::-1] * (np.arange(1024) < 1001))


def test_two_block_entries_and_library_calls_wrap_around_the_rings(monkeypatch):
    monkeypatch.setattr(udma_queues, "DEPTH", 8)

    @asc.jit
    def kernel(source, inbox, cells, old):
        queue = Queue()
        theirs = sh.ptr(cells, queue.pe)
        for lap in range(4):  # 9 blocks each, so that every kind of entry crosses the ring's end
            notify = struct.pack("<2I3Q", 0, 0, int(theirs), lap + 1, 0)
            for arguments, expected in (
                ((NOTIFY, sh.ptr(inbox + 2 * lap, queue.pe), source + 2 * lap, 8, notify), None),
                ((ADD, theirs + 8, old, 8, b"", struct.pack("<Q", 5)), 5 * lap),
                ((SWAP_IF, theirs + 16, old, 4, b"", struct.pack("<2I", lap + 1, lap)), lap),
                ((NO_OP, 0, 0, 0), None),
            ):
                queue.post(queue.entry(*arguments))
                assert queue.poll() == 0
                assert expected is None or asc.ld_dev(old) == expected
            sh.udma_put_signal_nbi(inbox + 8 + lap, source + 8 + lap, 1, cells + 24, lap + 1, queue.pe)
            sh.udma_quiet(queue.pe)
        sh.wait_until(cells + 24, sh.CMP_EQ, 4)
        assert [inbox[0], inbox[11]] == [1 + 64 * queue.pe, 12 + 64 * queue.pe]

    with job(__file__) as pes:
        values, source = pes.numbered(12)
        inbox, cells = pes.zeros(12), pes.zeros(32, np.uint64)
        pes.run(kernel, source, inbox, cells, pes.zeros(1, np.uint64))
        np.testing.assert_array_equal(gathered(inbox), values[::-1])
        assert gathered(cells)[:, ::8].tolist() == [[4, 20, 4, 4]] * 2


@pytest.mark.parametrize(
    ("byte", "flipped", "status", "cause"),
    [
        (3, 0x80, 0x203, "owner bit"),
        (5, 0x40, 0x100, "no opcode"),
        (5, 0x03, 0x100, "does not support opcode 0"),
        (8, 0x01, 0x302, "transport id"),
        (11, 0x03, 0x203, "2 segments"),
        (20, 0x01, 0x302, "endpoint id"),
        (32, 0x01, 0x302, "token value"),
        (46, 0x01, 0x302, "symmetric heap"),
        (51, 0x40, 0x201, "length"),
        (62, 0x01, 0x202, "local segment"),
    ],
)
def test_a_malformed_entry_gets_an_error_completion(byte, flipped, status, cause):
    @asc.jit
    def kernel(source, inbox):
        queue = Queue()
        entry = queue.entry(WRITE, sh.ptr(inbox, queue.pe), source, 32)
        entry[byte] ^= flipped
        queue.post(entry)
        assert queue.poll() == status

    with job(__file__, "malformed") as pes:
        inbox = pes.zeros(8)
        pes.run(kernel, pes.numbered(8)[1], inbox)
        assert not gathered(inbox).any()
    assert cause in pes.machine.findings[0].message


def test_fuzzed_entries_complete_and_never_stop_the_machine():
    statuses = []

    def odd_entry(chance, queue, remote, local):
        opcode = chance.choice([WRITE, READ, NOTIFY, SWAP_IF, ADD, NO_OP])
        notify = struct.pack("<IIQQ8x", *queue.route[1:], int(remote) + 128, 1) * (opcode == NOTIFY)
        operands = chance.randbytes(16) * (opcode in (SWAP_IF, ADD))
        length = chance.choice([4, 8]) if operands else chance.randrange(64)
        entry = queue.entry(opcode, remote, local, length, notify, operands)
        for _ in range(chance.randrange(3)):
            place = chance.choice([0, 1, *range(3, len(entry))])  # byte 2 asks for the completion
            entry[place] ^= 1 << chance.randrange(8)
        return entry

    @asc.jit
    def kernel(source, inbox):
        if sh.my_pe():
            return
        queue = Queue()
        for _ in range(150):
            entry = odd_entry(chance, queue, sh.ptr(inbox, 1), source)
            if (entry[5] in (NOTIFY, SWAP_IF, ADD)) == (len(entry) == 128):  # else it gives two completions
                queue.post(entry)
                statuses.append(queue.poll())

    for chance in rounds(1):  # noqa: B007 (the kernel uses it)
        statuses.clear()
        with job(__file__, "malformed", allow=["uninitialized"]) as pes:
            pes.run(kernel, pes.numbered(64)[1], pes.zeros(64))
        assert len(statuses) > 130 and {0, 0x302} < set(statuses)
        assert sum(each.count for each in pes.machine.findings if each.kind != "uninitialized") == np.count_nonzero(
            statuses
        )
