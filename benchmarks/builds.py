"""From saving a one-file Ascend C program to its result, against g++ on a small program."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import Figure, best_of, ratio, run_program

_SMALL = "#include <iostream>\n#include <vector>\nint main() { std::vector<int> v(3); std::cout << v.size(); }\n"


def measure():
    examples = Path(__file__).parents[1] / "examples"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in ("add.asc", "host.h"):
            shutil.copy(examples / file, folder)
        (folder / "small.cpp").write_text(_SMALL)
        source = folder / "add.asc"

        def edit_and_run():
            text = source.read_text()
            source.write_text(f"{text}int edit{len(text)};\n")
            run_program(source)

        edit_and_run()  # the toolkit and the precompiled headers are built once for all programs
        small = best_of(lambda: subprocess.run(["g++", "small.cpp"], cwd=folder, check=True))
        yield ratio("From saving a program to its result", best_of(edit_and_run, 3), small, 5, "x g++")
        yield Figure("A rerun", best_of(lambda: run_program(source)), 1, "s")
