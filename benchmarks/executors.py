"""The host's cost of a reused executor against planning each call anew, and the memory that reuse takes."""

import itertools
import time
from collections.abc import Callable, Iterator

import numpy as np
from harness import Figure, ratio, resident_megabytes

import ascendsim
from ascendsim import aclnn

BATCH = 500  # fits a stream's queue, so that no call waits for the device
WARM_UP, REUSES = 100_000, 1_000_000


def measure() -> Iterator[Figure]:
    with ascendsim.Machine(devices=1) as machine:
        stream, arrays = machine.stream(), [machine.array(np.ones((8, 32), np.float32)) for _ in range(3)]
        x, y, out = map(aclnn.Tensor, arrays)
        executor, alphas = aclnn.plan("Add", x, y, 0.5, out), itertools.count(2.0)
        executor.set_repeatable()

        def uncached() -> None:
            """A new alpha misses the cache."""
            x, y, out = map(aclnn.Tensor, arrays)
            aclnn.plan("Add", x, y, next(alphas), out).run(None, stream)
            for tensor in (x, y, out):
                tensor.destroy()

        def two_phases() -> None:
            aclnn.plan("Add", x, y, next(alphas), out).run(None, stream)

        def reused() -> None:
            executor.set_input_tensor_addr(0, x, arrays[0])
            executor.set_input_tensor_addr(1, y, arrays[1])
            executor.set_output_tensor_addr(0, out, arrays[2])
            executor.run(None, stream)

        def batch(call: Callable[[], None]) -> float:
            start = time.thread_time()
            for _ in range(BATCH):
                call()
            seconds = time.thread_time() - start
            stream.synchronize()
            return seconds

        baseline, bare, seconds = (min(batch(call) for _ in range(5)) for call in (uncached, two_phases, reused))
        yield ratio("A reused executor, with three new addresses", seconds, baseline, 1 / 3, "x an uncached call")
        yield ratio("The same, if the uncached call keeps its tensors", seconds, bare, None, "x its two phases")
        sizes = [resident_megabytes()]
        for count in (WARM_UP, REUSES - WARM_UP):  # the first let Python's allocator reach its high-water mark
            for _ in range(count // BATCH):
                batch(reused)
            sizes.append(resident_megabytes())
        first = f"{sizes[1] - sizes[0]:.1f} MB over the first {WARM_UP:,}"
        yield Figure(
            f"Growth over the last {REUSES - WARM_UP:,} of a million reuses", sizes[2] - sizes[1], 1, "MB", first
        )
        executor.destroy()
