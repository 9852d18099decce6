"""Makes `import acl` give `ascendsim.acl`. This folder is on the path under `ascendsim run` and `env`."""

from ascendsim.support.aliases import alias_package

alias_package("acl")
