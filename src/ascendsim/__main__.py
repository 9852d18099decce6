"""`python -m ascendsim` is the `ascendsim` command."""

import sys

from ascendsim.cli.main import main

sys.exit(main())
