"""Expert dispatch and combine through the symmetric heap: each token goes to its expert's PE, and comes back weighted.

    ascendsim run --soc Ascend950PR_9599 -n 4 examples/expert_parallel.py

Each PE holds one expert, which multiplies by its number plus one. Core n of a PE deals with PE n.
"""

import os

import acl
import asc
import numpy as np
import shmem
from shmem import device as sh

TOKENS, WIDTH, TOP_K = 12, 16, 2
LINE = 16  # int32s between signals


def tensor(address):
    result = asc.GlobalTensor()
    result.set_global_buffer(address)
    return result


def row(index):
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, index * WIDTH * 4, WIDTH)


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def dispatch(tokens, experts, inbox, counts):
    """Packs the tokens for one expert into its inbox. The signal is their number plus one."""
    me, expert, sent = sh.my_pe(), asc.get_block_idx(), 0
    for choice in range(TOKENS * TOP_K):
        if experts[choice] == expert:
            sh.put_nbi(inbox + (me * TOKENS + sent) * WIDTH, tokens + choice // TOP_K * WIDTH, WIDTH, expert)
            sent += 1
    sh.quiet()
    sh.signal_op(counts + me * LINE, sent + 1, sh.SIGNAL_SET, expert)


@asc.jit
def serve(inbox, counts, returned, done):
    me, sender = sh.my_pe(), asc.get_block_idx()
    for slot in range(sh.signal_wait_until(counts + sender * LINE, sh.CMP_GT, 0) - 1):
        asc.data_copy(row(slot), tensor(inbox + (sender * TOKENS + slot) * WIDTH), WIDTH)
        drain()
        asc.muls(row(slot), row(slot), me + 1.0, WIDTH)
        drain()
        sh.put_nbi(tensor(returned + (me * TOKENS + slot) * WIDTH), row(slot), WIDTH, sender)
    sh.quiet()
    sh.signal_op(done, 1, sh.SIGNAL_ADD, sender)


@asc.jit
def combine(returned, done, experts, weights, out):
    sh.signal_wait_until(done, sh.CMP_EQ, sh.n_pes())
    taken, total, answer = [0] * sh.n_pes(), row(0), row(1)
    for token in range(TOKENS):
        asc.duplicate(total, 0.0, WIDTH)
        for choice in range(token * TOP_K, (token + 1) * TOP_K):
            expert = experts[choice]
            asc.data_copy(answer, tensor(returned + (expert * TOKENS + taken[expert]) * WIDTH), WIDTH)
            taken[expert] += 1
            drain()
            asc.axpy(total, answer, weights[choice], WIDTH)
            drain()
        asc.data_copy(tensor(out + token * WIDTH), total, WIDTH)
        drain()


def symmetric(count, dtype):
    return asc.GlobalAddress(shmem.aclshmem_calloc(count, dtype.sizeof()), dtype)


def main():
    me, pes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if pes < TOP_K:
        raise SystemExit(f"run it with -n {TOP_K} or more")
    acl.init()
    acl.rt.set_device(me)
    if shmem.aclshmem_init(shmem.InitAttr(me, pes, "tcp://127.0.0.1:8998", 16 << 20)):
        raise SystemExit(1)
    inbox, returned = (symmetric(pes * TOKENS * WIDTH, asc.float32) for _ in range(2))
    counts, done = symmetric(pes * LINE, asc.int32), symmetric(1, asc.int32)

    random = np.random.default_rng(me)
    tokens, weights = random.random((TOKENS, WIDTH), np.float32), random.random((TOKENS, TOP_K), np.float32)
    experts = np.array([random.choice(pes, TOP_K, replace=False) for _ in range(TOKENS)], np.int32)
    out = np.empty_like(tokens)
    dispatch[pes](tokens, experts, inbox, counts)
    serve[pes](inbox, counts, returned, done)
    combine[1](returned, done, experts, weights, out)

    shmem.aclshmem_finalize()
    acl.rt.reset_device(me)
    acl.finalize()
    is_right = np.allclose(out, tokens * (weights * (experts + 1)).sum(1, keepdims=True))
    print(f"PE {me}: RESULT {'RIGHT' if is_right else 'WRONG'}\n", end="")
    return not is_right


if __name__ == "__main__":
    raise SystemExit(int(main()))
