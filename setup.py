"""Compiles the modules that every instruction passes through, the C extensions, and the toolkit's libraries.

If that fails, as it does with no C compiler or no Python headers, the install still works and runs the sources.
pyproject.toml has the rest.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

PACKAGE = Path("src/ascendsim")
BUILDING = {"bdist_wheel", "editable_wheel", "build", "build_ext"}  # pip also runs this file only to ask questions
# Other packages' types stay out of it, so that a new NumPy cannot break an install.
MYPY_FLAGS = ["--config-file=", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
compiled = runpy.run_path(str(PACKAGE / "_compiled/__init__.py"))
DIGESTS = {  # by the file that says what was compiled
    compiled["STAMP"]: compiled["digest"](compiled["sources"]()),
    compiled["EXTENSIONS_STAMP"]: compiled["digest"](compiled["extension_sources"]()),
}
# The loops must round each operation by itself, as NumPy does.
C_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# A record passes through many small functions of the compiled modules.
INLINING = ["-fvisibility=hidden", "--param=max-inline-insns-auto=40", "--param=inline-unit-growth=60"]
FOR_CLANG = ["-Wno-unknown-attributes"]  # it lacks `optimize`, and mypyc makes warnings errors


def give_up(error: BaseException) -> list[Extension]:
    print(f"ascendsim's hot modules were not compiled, so it will be slower: {error}", file=sys.stderr)
    return []


class BuildSources(build_py):
    def run(self) -> None:
        if not self.editable_mode:  # or files that an upgrade has deleted would be installed again
            shutil.rmtree(Path(self.build_lib, "ascendsim"), ignore_errors=True)
        super().run()


class BuildCompiled(build_ext):
    def run(self) -> None:
        folder = PACKAGE if self.editable_mode or self.inplace else Path(self.build_lib, "ascendsim")
        for stamp in DIGESTS:
            (folder / "_compiled" / stamp).unlink(missing_ok=True)
        for name in compiled["MODULES"]:
            folder.joinpath("_compiled", *name.split(".")[:-1]).mkdir(parents=True, exist_ok=True)
        self.parallel = os.cpu_count()
        # Meanwhile, since the compiled modules are one unit and leave the other cores idle.
        search_path = os.pathsep.join([str(folder.parent.absolute()), *sys.path])
        environment = os.environ | {"PYTHONPATH": search_path, compiled["INTERPRETED"]: "1"}
        with subprocess.Popen([sys.executable, "-B", "-m", "ascendsim.toolchain.prebuild"], env=environment):
            try:
                super().run()
            except Exception as error:
                self.extensions = give_up(error)
        if self.extensions:
            for stamp, digest in DIGESTS.items():
                (folder / "_compiled" / stamp).write_text(digest)


def c_extensions() -> list[Extension]:
    import numpy

    files = [os.path.relpath(file) for file in compiled["extension_sources"]()]
    options = {"include_dirs": [numpy.get_include()], "extra_compile_args": C_FLAGS, "depends": files}
    return [
        Extension(f"ascendsim._compiled.{name}", [str(PACKAGE / source)], **options)
        for name, source in compiled["EXTENSIONS"].items()
    ]


def spare_the_optimiser(source: Path) -> None:
    """The code that imports a module runs once, and optimising it would take much of the install's time."""
    once = r"^(?=\w+ (CPyDef_\w+_top_level__|CPyExec_\w+)\(.*\)\s\{)"
    source.write_text(re.sub(once, "__attribute__((optimize(0))) ", source.read_text(), flags=re.MULTILINE))


def extensions() -> list[Extension]:
    if os.environ.get(compiled["INTERPRETED"]) or not BUILDING & set(sys.argv):
        return []
    from mypyc.build import mypycify

    arguments = [*MYPY_FLAGS, "--cache-dir=build/mypy", *map(str, compiled["sources"]())]
    try:
        built = mypycify(arguments, opt_level="2", debug_level="0", group_name="ascendsim._compiled.all")
    except (Exception, SystemExit) as error:
        return give_up(error)
    spare_the_optimiser(Path("build/ascendsim/_compiled/__native_all.c"))
    # Not beside their sources, where Python would prefer them even after an edit.
    for extension in built:
        extension.extra_compile_args = [*extension.extra_compile_args, *INLINING, *FOR_CLANG]
        if not extension.name.startswith("ascendsim._compiled."):
            extension.name = extension.name.replace("ascendsim.", "ascendsim._compiled.", 1)
    return built + c_extensions()


setup(
    ext_modules=extensions(),
    cmdclass={"build_ext": BuildCompiled, "build_py": BuildSources},
    setup_requires=tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"],  # for the toolkit
)
