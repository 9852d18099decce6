"""The `ascendsim` command, which is also `python -m ascendsim`."""

import signal
import sys

_INTERRUPTED = 130


def start() -> int:
    try:
        from ascendsim.cli.main import main  # here, since Ctrl-C may come while it loads

        return main()
    except KeyboardInterrupt:
        print("ascendsim: stopped by SIGINT", file=sys.stderr)
        return _INTERRUPTED
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the work is over; Ctrl-C could only add a traceback


if __name__ == "__main__":
    sys.exit(start())
