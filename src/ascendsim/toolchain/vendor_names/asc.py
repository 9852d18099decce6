"""Makes `import asc` give `ascendsim.asc`. This folder is on the path under `ascendsim run` and `env`."""

from ascendsim.support.aliases import alias_package

alias_package("asc")
