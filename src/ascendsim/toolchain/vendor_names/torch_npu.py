"""Makes `import torch_npu` give `ascendsim.torch_npu`. This folder is on the path under `ascendsim run` and `env`."""

from ascendsim.support.aliases import alias_package

alias_package("torch_npu")
