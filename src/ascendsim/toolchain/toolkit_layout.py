"""The paths of a CANN install that build files and scripts look for, and what stands at each here."""

from ascendsim.host.acl.versions import CANN_VERSION
from ascendsim.machine.chips import ARCHS, CHIPS

_MACHINES = ("x86_64", "aarch64")  # projects spell out the one of their own server
# Projects link these by name. Each is libascendcl.so again, which has the calls of them all.
_LIBRARIES = """acl_rt acl_rt_impl acl_mdl acl_op_executor acl_op_compiler acl_rtc acl_tdt_channel acl_tdt_queue
    ascend_dump ascend_hal ascendalog ascendc_acl_stub ascendc_runtime c_sec cpudebug error_manager exe_graph
    ge_common_base ge_runner gert graph graph_base hccl hcomm metadef mmpa msprofiler nnopbase npu_drv npu_drv_camodel
    pem_davinci platform profapi register rt2_registry runtime runtime_camodel shmem
    tikcpp_debug tikicpulib_cceprint tikicpulib_npuchk tikicpulib_stubreg tiling_api unified_dlog"""
_ARCHIVES = ("ascendc_runtime", "tiling_api")  # also named by path; the linker goes by a file's content
_COMPONENTS = ("compiler", "runtime", "toolkit", "hccl", "driver")


def links() -> dict[str, str]:
    """Each link, and its target. Both are paths in the toolkit."""
    libraries = [*(f"lib{name}.so" for name in _LIBRARIES.split()), *(f"lib{name}.a" for name in _ARCHIVES)]
    simulators = [*CHIPS, *(f"dav_{arch.number}" for arch in ARCHS)]
    per_machine = ("bin", "include", "lib64", "devlib", "pkg_inc", "asc", "ccec_compiler", "tikcpp", "simulator")
    targets = {
        "lib64/libascendcl.so": [f"lib64/{name}" for name in libraries],
        "lib64/libopapi.so": [f"lib64/libopapi_{name}.so" for name in ("math", "nn", "transformer")],
        "lib64": [
            *("devlib", "lib64/stub", "lib64/device"),
            *(f"{folder}/{machine}" for folder in ("lib64", "lib64/linux") for machine in _MACHINES),
            *(f"{component}/lib64" for component in ("acllib", "fwkacllib", "runtime", "compiler", "driver")),
            *("tools/tikicpulib/lib", "tools/cpudebug/lib64"),
            *(f"simulator/{name}/lib" for name in simulators),
        ],
        "include": [
            *("pkg_inc", "asc/include", "lib64/include", "tikcpp/tikcfw", "tools/cpudebug/include"),
            *(f"{component}/include" for component in ("acllib", "fwkacllib", "runtime", "compiler")),
        ],
        "include/ccu": ["include/hcomm/ccu"],
        "lib64/cmake": ["tikcpp/ascendc_kernel_cmake", "tools/cpudebug/cmake"],
        "ccec_compiler": ["compiler/ccec_compiler", "tools/ccec_compiler", "tools/bisheng_compiler"],
        "tikcpp": ["compiler/tikcpp", "tools/tikcpp"],
        "simulator": ["tools/simulator"],
        "tools": ["toolkit/tools"],
        "set_env.sh": ["bin/setenv.bash", "ascend-toolkit/set_env.sh"],
        "bin/bisheng": ["bin/ccec", "ccec_compiler/bin/bisheng", "ccec_compiler/bin/ccec"],
        "bin/op_build": ["tools/opbuild/op_build"],
        "bin/msprof": ["tools/profiler/bin/msprof"],
        # So the toolkit also serves as the folder that holds an install, such as /usr/local/Ascend.
        ".": ["ascend-toolkit/latest", "latest", "cann"],
    }
    found = {link: target for target, names in targets.items() for link in names}
    return found | {f"{machine}-linux/{name}": name for machine in _MACHINES for name in per_machine}


def version_files() -> dict[str, str]:
    """The text of each, by its path in the toolkit."""
    version = ".".join(map(str, CANN_VERSION))
    install = f"package_name=Ascend-cann-toolkit\nversion={version}\nos=linux\n"
    running = "".join(f"{name}_running_version=[{version}:{version}]\n" for name in (*_COMPONENTS, "opp"))
    folders = [*_COMPONENTS, *(f"share/info/{name}" for name in ("runtime", "asc-devkit", "bisheng-compiler"))]
    return {
        "version.cfg": f"# version: 1.0\n{running}",
        **{f"{machine}-linux/ascend_toolkit_install.info": f"{install}arch={machine}\n" for machine in _MACHINES},
        **{f"{folder}/version.info": f"Version={version}\nversion_dir=cann\n" for folder in folders},
    }
