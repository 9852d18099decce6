"""Host calls only: what a Python program gets, whether its machine is its own or its job's."""

import atexit
import contextlib
import ctypes
import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import acl
import numpy as np

TO_DEVICE, TO_HOST = 1, 2


def ok(result):
    *values, status = result if isinstance(result, tuple) else (result,)
    assert status == 0, acl.get_recent_err_msg()
    return values[0] if values else None


def round_trip(device):
    ok(acl.rt.set_device(device))
    sent = np.arange(5000, dtype=np.int32) * (device + 1)
    memory, pinned = ok(acl.rt.malloc(sent.nbytes, 0)), ok(acl.rt.malloc_host(sent.nbytes))
    ok(acl.rt.memcpy(memory, sent.nbytes, sent.ctypes.data, sent.nbytes, TO_DEVICE))
    ok(acl.rt.memcpy(pinned, sent.nbytes, memory, sent.nbytes, TO_HOST))
    received = np.zeros_like(sent)
    ok(acl.rt.memcpy(received.ctypes.data, sent.nbytes, memory, sent.nbytes, TO_HOST))
    assert ctypes.string_at(pinned, sent.nbytes) == sent.tobytes() == received.tobytes()
    ok(acl.rt.free(memory))
    ok(acl.rt.free_host(pinned))


def calls():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(round_trip, range(4)))
    try:
        acl.rt.set_device("zero")
    except TypeError:
        return
    raise AssertionError("a string was taken for a device")


def in_child():
    ok(acl.init())
    round_trip(1)


def fork():
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    round_trip(0)
    child.join()
    assert child.exitcode == 0
    round_trip(0)


def free_twice():
    memory = ok(acl.rt.malloc(64, 0))
    ok(acl.rt.free(memory))
    acl.rt.free(memory)  # ~ free_twice: use-after-free


def careless_child():
    ok(acl.rt.set_device(1))
    free_twice()


def worker():
    child = multiprocessing.get_context("fork").Process(target=careless_child)
    child.start()
    child.join()
    print("the worker's status:", child.exitcode)


def meet():
    """As in host.cpp."""
    folder, count = Path(sys.argv[2]), int(sys.argv[3])
    memory = ok(acl.rt.malloc(64, 0))
    sys.stdout.write(f"address {memory:#x} of {[os.getenv(name) for name in ('RANK', 'LOCAL_RANK', 'WORLD_SIZE')]}\n")
    sys.stdout.flush()
    for place in range(count):
        with contextlib.suppress(FileExistsError):
            (folder / str(place)).touch(exist_ok=False)
            break
    while len(list(folder.iterdir())) < count:
        time.sleep(0.01)
    ok(acl.rt.free(memory))


def mixed():
    """The library shares this thread's context and this process's memory."""
    ok(acl.rt.set_device(3))
    device, pinned = ctypes.c_int(), ctypes.c_void_p()
    ok(LIBRARY.aclrtGetDevice(ctypes.byref(device)))
    ok(LIBRARY.aclrtMallocHost(ctypes.byref(pinned), ctypes.c_size_t(8)))
    ok(acl.rt.memset(pinned.value, 8, 7, 8))
    assert (device.value, ctypes.string_at(pinned, 8)) == (3, bytes([7] * 8))
    ok(acl.rt.free_host(pinned.value))


def too_late():
    ctypes.CDLL(sys.argv[2]).aclrtSetDevice(0)


def hang():
    free_twice()
    print("ready", os.getpid(), flush=True)
    time.sleep(600)


def leave_late():
    """On Ctrl-C, rank 1 leaves the collective that rank 0 has queued."""
    from ascendsim import hccl

    ok(acl.rt.set_device(int(os.environ["RANK"])))
    with hccl.init() as comm:
        if comm.rank == 0:
            comm.barrier()
        try:
            print("ready", flush=True)
            time.sleep(600)
        finally:
            time.sleep(0.5)


def use_the_ai_cpu():
    from ascendsim import aicpu

    kernel = aicpu.kernel(lambda: print(os.getpid(), flush=True))
    kernel[1]()
    print("idle", flush=True)
    sys.stdin.read()
    kernel[1]()


LIBRARY = ctypes.CDLL(sys.argv[2]) if sys.argv[1] == "mixed" else None
atexit.register(lambda: print("exit handler's status:", acl.finalize()))
ok(acl.init())
ok(acl.rt.set_device(0))
globals()[sys.argv[1]]()
print("RESULT RIGHT")
