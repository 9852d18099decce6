"""A SHMEM job in this process: PE n is on device n. Collective calls get a thread each; kernels are queued in turn."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from helpers.kernels import DAV_3510, expecting

import ascendsim
from ascendsim import acl, shmem

HEAP = 4 << 20
ENGINE = shmem.OpEngineType
EVERY_ENGINE = sum(ENGINE)


def attributes(pe, size, engine=ENGINE.MTE, heap=HEAP):
    return shmem.InitAttr(pe, size, "tcp://127.0.0.1:8998", heap, shmem.OptionalAttr(data_op_engine_type=engine))


def on_each(size, action):
    def act(pe):
        acl.rt.set_device(pe)
        return action(pe)

    with ThreadPoolExecutor(size) as pool:
        return [future.result() for future in [pool.submit(act, pe) for pe in range(size)]]


class Pes:
    def __init__(self, machine, size):
        self.machine, self.size = machine, size

    def each(self, action):
        return on_each(self.size, action)

    def symmetric(self, values):
        """`values` has a row for each PE."""
        values = np.asarray(values)
        addresses = self.each(lambda pe: shmem.aclshmem_malloc(values[0].nbytes))
        arrays = [
            ascendsim.DeviceArray(self.machine, at, values[0].shape, values.dtype, pe)
            for pe, at in enumerate(addresses)
        ]
        for array, row in zip(arrays, values, strict=True):
            array.copy_from(row)
        return arrays

    def zeros(self, count, dtype=np.int32):
        return self.symmetric(np.zeros((self.size, count), dtype))

    def numbered(self, count, dtype=np.int32):
        """Values that differ by position and PE, and the arrays that hold them."""
        values = (np.arange(count) % 61 + 1 + 64 * np.arange(self.size)[:, None]).astype(dtype)
        return values, self.symmetric(values)

    def run(self, kernel, *arguments, blocks=1):
        """A list has an argument for each PE."""
        for pe in range(self.size):
            acl.rt.set_device(pe)
            kernel.queue[blocks](*(each[pe] if isinstance(each, list) else each for each in arguments))
        self.machine.synchronize()


def gathered(arrays):
    return np.stack([array.numpy() for array in arrays])


@contextmanager
def job(file, case="clean", size=2, engine=EVERY_ENGINE, soc=DAV_3510, **options):
    """Holds the findings against the marks in `file`, as helpers.kernels.expecting does."""
    with expecting(file, case, soc=soc, **options) as machine:
        assert on_each(size, lambda pe: shmem.aclshmem_init(attributes(pe, size, engine))) == [0] * size
        yield Pes(machine, size)
        assert on_each(size, lambda pe: shmem.aclshmem_finalize()) == [0] * size
