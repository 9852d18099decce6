"""Declares a call that AI CPU kernels can make, and makes it from a compiled kernel and from a Python one."""

import struct
import sys
from dataclasses import dataclass

import numpy as np

import ascendsim
from ascendsim import acl, aicpu
from ascendsim.host.aicpu.device_calls import AicpuCaller, aicpu_call
from ascendsim.runtime.errors import require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.transfers import load_bytes, store_bytes


@task_kind(SqeType.SDMA, "QQ")
@dataclass
class CopyWord(Command):
    target: int
    source: int

    def run(self, run):
        word = load_bytes(run.agent, "a copy", run.site, self.source, 4, consumes=False)
        store_bytes(run.agent, "a copy", run.site, self.target, word)


@aicpu_call("aclError QueueCopy(aclrtStream stream, void* target, const void* source)", RT)
def queue_copy(caller: AicpuCaller, stream: Stream, target: int, source: int) -> None:
    caller.submit(stream, CopyWord(target, source))


@aicpu_call("aclError Measure(const char* text, int8_t extra, int32_t* length)", RT)
def measure(caller: AicpuCaller, text: str, extra: int) -> int:
    require(text, "the text is empty")
    return len(text) + extra


@aicpu.kernel
def from_python(stream, words):
    words[0] = 5
    return aicpu.call("QueueCopy", stream, words.address + 4, words.address)


with ascendsim.Machine() as machine:
    stream, words = machine.stream(), machine.empty(2, np.int32)
    upload = np.int32([3, 1, 0, 0, 0])
    binary, _ = acl.rt.binary_load_from_file(sys.argv[1], {"options": upload.ctypes.data, "numOpt": 1})
    function, _ = acl.rt.binary_get_function(binary, "Calls")
    arguments = machine.array(np.frombuffer(struct.pack("<QQ", int(stream), words.address), np.uint8))
    acl.rt.launch_kernel(function, 1, arguments.address, 16, 0)
    machine.synchronize()
    print(words.numpy())
    from_python[1](int(stream), words)
    print(words.numpy(), machine.findings)
