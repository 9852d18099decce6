"""Which of several faults a call names first."""

import threading

from helpers.hosts import H2D, ok

from ascendsim import acl

HOST_TO_HOST, INVALID_PARAM, NO_CONTEXT = 0, 100000, 107002


def test_an_empty_copy_or_fill_succeeds_whatever_else_it_is_given(machine):
    assert acl.rt.memcpy(0, 0, 0, 0, 99) == 0
    assert acl.rt.memcpy_async(0, 0, 0, 0, HOST_TO_HOST, 12345) == 0
    assert acl.rt.memset_async(0, 0, 1, 0, 12345) == 0


def test_a_null_pointer_comes_before_the_sizes(machine):
    address = machine.empty(8).address
    assert acl.rt.memcpy(0, 0, address, 8, H2D) == INVALID_PARAM
    assert acl.rt.memset(0, 0, 1, 8) == INVALID_PARAM


def test_a_thread_needs_a_context_to_wait_for_a_stream(machine):
    stream, codes = ok(acl.rt.create_stream()), []

    def wait():
        codes.append(acl.rt.synchronize_stream(stream))
        ok(acl.rt.set_device(0))
        codes.append(acl.rt.synchronize_stream(stream))

    thread = threading.Thread(target=wait)
    thread.start()
    thread.join()
    assert codes == [NO_CONTEXT, 0]
    ok(acl.rt.destroy_stream(stream))
