"""Builds the toolkit's headers and libraries into the package. setup.py runs it; support/prebuilt.py finds them."""

import json
import os
import shutil
import sys
import tempfile

from ascendsim.executor.fiber import device_library
from ascendsim.isa.reg.lane_library import lane_library
from ascendsim.remote.codegen import client_library, operator_library
from ascendsim.support.compilers import BuildError, find_compiler
from ascendsim.support.prebuilt import FOLDER, folder_for
from ascendsim.toolchain.headers import PREBUILT_HEADERS, header_sets


def prebuild() -> None:
    folder = folder_for(find_compiler().identity)
    if folder.exists():
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    client = client_library()
    libraries = client, operator_library(client), device_library(), lane_library()
    draft = FOLDER / "draft"
    draft.mkdir(parents=True)
    (draft / PREBUILT_HEADERS).write_text(json.dumps(header_sets()))
    for library in libraries:
        shutil.copy(library, draft)
    draft.rename(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as cache:
        os.environ["ASCENDSIM_CACHE_DIR"] = cache
        try:
            prebuild()
        except BuildError as error:
            sys.exit(f"ascendsim's toolkit will be built at its first use: {error}")
