"""From saving an operator's kernel to the result of one of its cases."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ASCENDSIM, EXAMPLES, Figure, best_of


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(EXAMPLES / "scaled_sum", Path(name, "scaled_sum"))
        kernel = folder / "op_kernel" / "scaled_sum.h"

        def run_case():
            subprocess.run([*ASCENDSIM, "op", "test", folder, "-k", "one_ragged_tile"], check=True, capture_output=True)

        def edit_and_run():
            text = kernel.read_text()
            kernel.write_text(f"{text}constexpr int EDIT{len(text)} = 0;\n")
            run_case()

        run_case()  # which builds the host code
        yield Figure("From saving an operator's kernel to one case's result", best_of(edit_and_run, 3), 5, "s")
        yield Figure("A rerun of that case", best_of(run_case, 3), None, "s")
