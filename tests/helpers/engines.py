"""Holds the two engines to the same results on marked programs: the compiled one, and the reference in Python.

`Program.check` then runs its case a second time, with the reference. A test that uses `expecting` is run twice.
That is done for a fixed sample of the tests of the checks and the machine, and under `--both-engines` for all tests.
"""

import zlib

from ascendsim.machine import system
from ascendsim.machine.buffers import POOL

REFERENCE = {"ASCENDSIM_INTERPRETED": "1"}
HAS_TWO = system.REPLAYS
_SAMPLED, _ONE_IN = ("tests/check/", "tests/executor/", "tests/machine/", "tests/isa/basic/"), 24

compares = False  # for the running test
found = []  # by its machines in this process


def is_sampled(test_id):
    return test_id.startswith(_SAMPLED) and zlib.crc32(test_id.encode()) % _ONE_IN == 0


def run_again_as_reference(test, monkeypatch):
    """In this process, whose hot modules stay compiled: no plan takes the quick path, and NumPy does all the work."""
    by_compiled = found.copy()
    found.clear()
    monkeypatch.setattr(system, "REPLAYS", False)
    monkeypatch.setattr(POOL, "_idle", {})  # plans are kept with the buffers
    test()
    assert found == by_compiled
