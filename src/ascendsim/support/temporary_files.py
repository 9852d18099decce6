"""Temporary files that a request to stop does not leave behind."""

import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def removed_if_stopped() -> Iterator[None]:
    """SIGTERM and SIGHUP still end the process at once, but first remove what `tempfile` has made within this."""

    def stop(number: int, _: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    with tempfile.TemporaryDirectory(prefix="ascendsim-", ignore_cleanup_errors=True) as folder:
        before, tempfile.tempdir = tempfile.tempdir, folder
        try:
            for number in numbers:
                signal.signal(number, stop)
            yield
        finally:
            tempfile.tempdir = before
            for number in numbers:
                signal.signal(number, signal.SIG_DFL)
