"""The steps that operators.cmake runs. Each takes groups of words, which `@@NAME` starts."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ascendsim.host.ops.descriptions import DescriptionError
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.support.temporary_files import removed_if_stopped
from ascendsim.toolchain.driver import BUILD_FAILED
from ascendsim.toolchain.operators.aclnn_calls import DESCRIPTIONS, generate_calls
from ascendsim.toolchain.operators.kernels import KernelLibrary, Rule
from ascendsim.toolchain.operators.package import installer_name, write_installer
from ascendsim.toolchain.toolkit import ensure_toolkit

Groups = list[tuple[str, list[str]]]


def _calls(groups: Groups) -> None:
    given = dict(groups)
    generate_calls(given["sources"], given["options"], Path(*given["folder"]), ensure_toolkit())


def _kernels(groups: Groups) -> None:
    given, rules = dict(groups), []
    for index in (index for index, (name, _) in enumerate(groups) if name == "operator"):
        operator, units, folder, file, options = (words for _, words in groups[index : index + 5])
        rules.append(Rule("".join(operator), units, "".join(folder), "".join(file), options))
    output, descriptions = Path(*given["output"]), Path(*given["generated"], DESCRIPTIONS)
    if not descriptions.exists():
        raise BuildError("npu_op_kernel_library needs a call of npu_op_code_gen, to learn the operators")
    toolkit = ensure_toolkit()
    library = KernelLibrary(descriptions, Path(*given["base"]), given["chips"], rules, output.with_suffix(""), toolkit)
    output.write_text(library.build())
    names = [re.sub(r"([ #])", r"\\\1", str(path)) for path in (output, descriptions, *sorted(library.read))]
    output.with_suffix(".d").write_text(f"{names[0]}: {' '.join(names[1:])}\n")


def _package(groups: Groups) -> None:
    given = dict(groups)
    files = [(words[0], Path(path)) for name, words in groups if name == "into" for path in words[1:]]
    files += [("op_api/include", path) for path in sorted(Path(*given["generated"]).glob("aclnn_*.h"))]
    write_installer(given["vendor"][0], files, Path(*given["folder"], installer_name()))


def main(words: Sequence[str]) -> int:
    groups: Groups = []
    for word in filter(None, words[1:]):
        if word.startswith("@@"):
            groups.append((word[2:], []))
        else:
            groups[-1][1].append(word)
    try:
        {"calls": _calls, "kernels": _kernels, "package": _package}[words[0]](groups)
    except (BuildError, CacheError, DescriptionError, OSError) as error:
        print(f"ascendsim: error: {error}", file=sys.stderr)
        return BUILD_FAILED
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    with removed_if_stopped():
        sys.exit(main(sys.argv[1:]))
