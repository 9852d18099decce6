"""The stamp of all that ascendsim compiles: programs, libraries, kernel binaries and operator packages.

Part of the checking is compiled into them, so one from another release would be checked less, or run wrongly. It is
refused. Raise the number in each release that changes a header, a declaration or the translator.
"""

BUILD_FORMAT = 2
# `remote/libascendcl/build_format.cpp` says the same of the files that a host has loaded.
REBUILD = "was built by another release of ascendsim; rebuild it"
