"""Jobs of two PEs, in which PE 1 leaves early."""

import os
import sys

import acl
import shmem

pe, case = int(os.environ["RANK"]), sys.argv[1]
acl.init()
acl.rt.set_device(pe)
assert shmem.aclshmem_init(shmem.InitAttr(pe, 2, "tcp://127.0.0.1:8998", 1 << 20)) == 0
if pe == 1:
    shmem.aclshmem_global_exit(3) if case == "global_exit" else sys.exit(0)
shmem.aclshmem_finalize()
