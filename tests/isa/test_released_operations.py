"""Built programs name operations by their keys, so a key that was released must stay.

Add new keys to the list before a release: `python tests/isa/test_released_operations.py`.
"""

from pathlib import Path

from ascendsim.isa.declare import all_operations

RELEASED = Path(__file__).with_name("released_operations.txt")


def present_keys():
    return {operation.key for operation in all_operations() if operation.cpp}


def test_every_released_operation_is_still_declared():
    released = RELEASED.read_text().splitlines()
    assert released and sorted(set(released) - present_keys()) == []


if __name__ == "__main__":
    keys = present_keys() | set(RELEASED.read_text().splitlines())
    RELEASED.write_text("".join(f"{key}\n" for key in sorted(keys)))
