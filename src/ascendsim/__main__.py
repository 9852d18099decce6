"""The `ascendsim` command, which is also `python -m ascendsim`."""

import signal
import sys

_INTERRUPTED = 130


def start() -> int:
    try:
        from ascendsim.cli.main import main  # here, since Ctrl-C may come while it loads

        return main()
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C would only add a traceback
        print("ascendsim: stopped by SIGINT", file=sys.stderr)
        return _INTERRUPTED


if __name__ == "__main__":
    sys.exit(start())
