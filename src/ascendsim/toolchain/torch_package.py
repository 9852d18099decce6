"""The `torch_npu` package as the toolkit has it: with the folders and metadata that extensions' builds look for."""

import importlib.metadata
from contextlib import suppress

from ascendsim.toolchain.toolkit import PACKAGE, PYTHON_FOLDER

PACKAGE_FOLDER = f"{PYTHON_FOLDER}/torch_npu"
_HEADERS = """core/npu/NPUStream core/npu/DeviceUtils core/npu/NPUFormat core/npu/NPUFunctions core/npu/NPUGuard
    core/npu/NPUException core/npu/npu_log framework/OpCommand framework/utils/OpAdapter framework/utils/CalcuOpUtil
    framework/utils/OpPreparation framework/interface/EnvVariables aten/NPUNativeFunctions aten/common/from_blob
    npu/Module flopcount/FlopCount"""
_ACLNN_HEADERS = ("op_plugin/utils/op_api_common.h", "op_plugin/include/npu_cpp_extension.h")


def links() -> dict[str, str]:
    """Each link, and its target. The headers are inline, so the library needs to be no more than libascendcl.so."""
    targets = {
        "lib/libtorch_npu.so": "lib64/libascendcl.so",
        "include/torch_npu/torch_npu.h": "include/torch_npu/torch_npu.h",
    }
    targets |= {"include/torch_npu/aclnn_call.h": "include/torch_npu/aclnn_call.h"}
    targets |= dict.fromkeys(("include/third_party/acl/inc", "include/third_party/hccl/inc"), "include")
    return {f"{PACKAGE_FOLDER}/{link}": target for link, target in targets.items()}


def files() -> dict[str, str]:
    texts = {"__init__.py": (PACKAGE / "toolchain/vendor_names/torch_npu.py").read_text()}
    texts |= {f"include/torch_npu/csrc/{name}.h": '#include "torch_npu/torch_npu.h"\n' for name in _HEADERS.split()}
    for name in _ACLNN_HEADERS:
        texts |= dict.fromkeys(
            (f"include/{name}", f"include/third_party/op-plugin/{name}"), '#include "torch_npu/aclnn_call.h"\n'
        )
    texts = {f"{PACKAGE_FOLDER}/{name}": text for name, text in texts.items()}
    with suppress(importlib.metadata.PackageNotFoundError):
        version = importlib.metadata.version("torch").partition("+")[0]  # the vendor's versions follow PyTorch's
        texts[f"{PYTHON_FOLDER}/torch_npu-{version}.dist-info/METADATA"] = (
            f"Metadata-Version: 2.1\nName: torch-npu\nVersion: {version}\nSummary: ascendsim's npu device for PyTorch\n"
        )
    return texts
