"""Compiles the modules that every instruction passes through. pyproject.toml has the rest of the build."""

import os
import runpy
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/ascendsim")
compiled = runpy.run_path(str(PACKAGE / "_compiled/__init__.py"))
DIGEST = compiled["sources_digest"]()


class BuildCompiled(build_ext):
    """Without a C compiler or Python's headers the install still works, and ascendsim runs its sources."""

    def run(self) -> None:
        folder = PACKAGE if self.editable_mode or self.inplace else Path(self.build_lib, "ascendsim")
        stamp = folder / "_compiled" / compiled["STAMP"]
        stamp.unlink(missing_ok=True)
        for name in compiled["MODULES"]:
            stamp.parent.joinpath(*name.split(".")[:-1]).mkdir(parents=True, exist_ok=True)
        self.parallel = os.cpu_count()
        try:
            super().run()
        except Exception as error:
            print(f"ascendsim's hot modules were not compiled, so it will be slower: {error}", file=sys.stderr)
            self.extensions = []
        else:
            stamp.write_text(DIGEST)


def extensions() -> list[Extension]:
    if os.environ.get(compiled["INTERPRETED"]):
        return []
    from mypyc.build import mypycify

    built = mypycify(
        ["--follow-imports=silent", "--cache-dir=build/mypy", *map(str, compiled["sources"]())],
        opt_level="1",
        debug_level="0",
        group_name="ascendsim._compiled.all",
    )
    # Not beside their sources, where Python would prefer them even after an edit.
    for extension in built:
        if not extension.name.startswith("ascendsim._compiled."):
            extension.name = extension.name.replace("ascendsim.", "ascendsim._compiled.", 1)
    return built


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildCompiled})
