"""From saving a one-file Ascend C program to its result, on an empty cache and on a filled one."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import EXAMPLES, Figure, best_of, run_program

_SMALL = "#include <iostream>\n#include <vector>\nint main() { std::vector<int> v(3); std::cout << v.size(); }\n"


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in ("add.asc", "host.h"):
            shutil.copy(EXAMPLES / file, folder)
        (folder / "small.cpp").write_text(_SMALL)
        source = folder / "add.asc"

        def run() -> None:
            run_program(source, env={"ASCENDSIM_CACHE_DIR": str(folder / "cache")})

        def edit_and_run() -> None:
            text = source.read_text()
            source.write_text(f"{text}int edit{len(text)};\n")
            run()

        first = best_of(run, 1)
        yield Figure("The first run, on an empty cache", first, None, "s", seconds=first, speed_up=2)
        small = best_of(lambda: subprocess.run(["g++", "small.cpp"], cwd=folder, check=True), 3)
        edited = best_of(edit_and_run, 4)
        detail = f"{edited / small:.1f} x g++ on a small program"
        yield Figure("From saving a program to its result", edited, 2, "s", detail, seconds=edited)
        again = best_of(run, 3)
        yield Figure("A rerun", again, 1, "s", seconds=again)
