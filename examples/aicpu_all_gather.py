"""An AllGather on the AI CPU engine:  ascendsim run aicpu_all_gather.py

The kernel moves no data itself. It fills the threads' queues, and ends; the task scheduler then works them off.
"""

import numpy as np

from ascendsim import aicpu, hccl

START = FINISH = 0  # notifies of the threads and of the stream; a peer's thread reports on the main one's 1 + peer
STAGED, TAKEN = 0, 1  # of each channel


@aicpu.kernel
def queue_all_gather(send, recv, size, name, rank, staging, threads, channels, stream_thread):
    main = threads[rank]
    with hccl.batch(name):
        main.wait(None, START)
        for offset in range(0, size, staging.size):
            piece = min(staging.size, size - offset)
            main.copy(staging, send + offset, piece)
            for peer, channel in channels.items():
                thread = threads[peer]
                main.record(thread, START)
                thread.wait(None, START)
                thread.record(channel, STAGED)
                thread.wait(channel, STAGED)
                thread.read(channel, recv + peer * size + offset, channel.staging, piece)
                thread.record(channel, TAKEN)
                thread.wait(channel, TAKEN)
                thread.record(main, 1 + peer)
            main.copy(recv + rank * size + offset, staging, piece)
            for peer in channels:
                main.wait(None, 1 + peer)
        main.record(stream_thread, FINISH)


def all_gather(comm, send, recv, count, dtype, stream=None):
    """Takes what `comm.all_gather` takes."""
    threads = comm.threads(comm.size, notifies=1 + comm.size)
    channels = comm.connect(engine="aicpu", notifies=2)
    stream_thread = comm.thread_of(stream, notifies=1)
    size = count * np.dtype(dtype).itemsize

    # The stream lets the main thread start, and goes on only when that has finished.
    stream_thread.record(threads[comm.rank], START)
    launch = queue_all_gather.queue[1, stream]
    launch(send, recv, size, comm.name, comm.rank, comm.staging(), threads, channels, stream_thread)
    stream_thread.wait(None, FINISH)


if __name__ == "__main__":
    calls = hccl.verify(all_gather, "all_gather", ranks=[3], counts=[67, 600_000], repeats=2, buffer_megabytes=1)
    print(f"{calls} calls verified, RESULT RIGHT")
