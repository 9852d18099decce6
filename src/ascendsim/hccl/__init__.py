"""HCCL: collectives across ranks, and what custom communication operators build on.

comm = hccl.init()                                    # under `ascendsim run -n 4` or mpirun
comm.all_reduce(send, recv, count, np.float32, "sum")  # queued on a stream, like any task
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.support.lazy_names import lazy_names

if TYPE_CHECKING:
    from ascendsim.hccl._calling import HcclError
    from ascendsim.hccl._python_comms import (
        Communicator,
        get_root_info,
        group,
        init,
        init_all,
        init_rank_table,
        init_root_info,
    )
    from ascendsim.hccl._python_engine import Buffer, Channel, Thread, batch
    from ascendsim.hccl._verify import VerificationError, verify

__all__ = [
    "Buffer",
    "Channel",
    "Communicator",
    "HcclError",
    "Thread",
    "VerificationError",
    "batch",
    "get_root_info",
    "group",
    "init",
    "init_all",
    "init_rank_table",
    "init_root_info",
    "verify",
]

# The lightest first: an AI CPU kernel needs only channels and threads.
__getattr__, __dir__ = lazy_names(globals(), "._python_engine", "._python_comms", "._verify")
