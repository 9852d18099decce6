"""The program that runs one command against a fresh machine. Its options are the ASCENDSIM_ variables."""

import ctypes
import signal
import sys

from ascendsim.remote.job_folders import JobError
from ascendsim.remote.supervisor import Job
from ascendsim.support.options import Options

_SET_PARENT_DEATH_SIGNAL = 1


def main(command: list[str]) -> int:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGTERM))
    try:
        with Job(Options.from_environment()) as job:
            job.prepare_machine({})
            return job.run(command, {})
    except JobError as error:
        print(f"ascendsim: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
