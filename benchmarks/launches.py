"""What a launch costs before its kernel does any work."""

from collections.abc import Iterator

from harness import PROGRAMS, Figure, run_program


def measure() -> Iterator[Figure]:
    seconds = run_program(PROGRAMS / "empty.asc")
    for work, rounds, speed_up in (
        ("An empty launch of 40 blocks", seconds["empty"], 4),
        ("The same, if each block sets up two queues", seconds["queues"], None),
    ):
        yield Figure(work, min(rounds) * 1e3, None, "ms", "", rounds[0] * 1e3, min(rounds), speed_up)
