import numpy as np
from helpers.kernels import expecting

from ascendsim import asc
from ascendsim.runtime import driver


@asc.jit
def give_up_late(flag, tries_made):
    tries = 0
    while tries < 2000 and not asc.ld_dev(flag):
        tries += 1
    asc.st_dev(tries, tries_made)


def test_a_loop_that_counts_is_no_deadlock_and_says_where_it_stands(monkeypatch, capfd):
    monkeypatch.setattr(driver, "_EXPLAIN_LOOPS_AFTER", 0.0)
    tries_made = np.zeros(1, np.int32)
    with expecting(__file__, "clean"):
        give_up_late[1](np.zeros(1, np.int32), tries_made)
    assert tries_made[0] == 2000
    said = capfd.readouterr().err
    assert said.count("That is no deadlock yet") == 1 and "waits at test_long_loops.py:11 for a change" in said
