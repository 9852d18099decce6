"""Makes `import shmem` give `ascendsim.shmem`. This folder is on the path under `ascendsim run` and `env`."""

import sys
from importlib import import_module

from ascendsim.support.aliases import alias_package

alias_package("shmem")
if "torch" in sys.modules:  # the vendor's package always imports this, and its users rely on that
    import_module("torch_npu")
