"""The program that runs one command against a fresh machine. Its options are the ASCENDSIM_ variables."""

import signal
import sys

from ascendsim.optest.worker import end_with_parent
from ascendsim.remote.job_folders import JobError
from ascendsim.remote.supervisor import Job
from ascendsim.support.options import Options


def main(command: list[str]) -> int:
    end_with_parent(signal.SIGTERM)
    try:
        with Job(Options.from_environment()) as job:
            job.prepare_machine({})
            return job.run(command, {})
    except JobError as error:
        print(f"ascendsim: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
