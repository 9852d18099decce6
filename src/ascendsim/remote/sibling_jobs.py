"""Lets commands that each would start a Job share the first one's, as the ranks of one program must.

Siblings are what would share a machine by themselves: the processes of one launcher, or of one process group.
The first writes its job's variables into a file. The others read them, and hold a shared lock while they run.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from ascendsim.remote import job_folders, jobs
from ascendsim.support.options import Options


class Siblings:
    """Use it in `with`. `variables` are those of the first sibling's job, or None if this is the first."""

    def __init__(self, options: Options) -> None:
        self._path = job_folders.private_folder() / f"siblings-{jobs.job_name(os.getpid(), options)}"
        self.variables: dict[str, str] | None = None

    def __enter__(self) -> Siblings:
        while True:
            self._file = self._path.open("a+")
            fcntl.flock(self._file, fcntl.LOCK_SH)
            if variables := _live_variables(self._file):
                self.variables = variables
                return self
            with suppress(BlockingIOError):
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(self._file.fileno()).st_nlink and not _live_variables(self._file):
                    return self
            self._file.close()
            time.sleep(0.01)

    def __exit__(self, *_: object) -> None:
        self._withdraw()
        fcntl.flock(self._file, fcntl.LOCK_UN)  # closing would not: a job's guardian has the file too
        self._file.close()

    def invite(self) -> None:
        """For the first, inside its Job."""
        self._file.truncate(0)
        json.dump({name: value for name, value in os.environ.items() if name.startswith("ASCENDSIM_")}, self._file)
        self._file.flush()
        fcntl.flock(self._file, fcntl.LOCK_UN)

    def wait(self) -> None:
        """For the first, before its Job ends. A later sibling starts a job of its own."""
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._withdraw()

    def _withdraw(self) -> None:
        if self.variables is None and os.fstat(self._file.fileno()).st_nlink:
            self._file.truncate(0)
            self._path.unlink(missing_ok=True)


def _live_variables(file: TextIO) -> dict[str, str] | None:
    """None also if their job was killed."""
    file.seek(0)
    variables: dict[str, str] = json.loads(file.read() or "{}")
    return variables if variables and Path(variables[jobs.JOB_VARIABLE]).is_dir() else None
