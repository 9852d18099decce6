"""Plays the task scheduler: hands events to a device's real AI CPU scheduler, and returns what came back."""

import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import ascendsim
from ascendsim.asc._host import call, current_device
from ascendsim.host.aicpu.daemon.link import FrameKind
from ascendsim.host.aicpu.dispatcher import KernelCall, dispatcher_of
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.kernels import Arguments
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.support.compilers import build_shared_library


@task_kind(SqeType.PLACE_HOLDER, "O")
@dataclass
class _Act(Command):
    action: object

    def run(self, run):
        self.action(run)


@python_call("act as the task scheduler")
def _act(host, action):
    Stream.from_handle(host, 0).submit(host, _Act(action), "a test's event")


@cache
def prebuilt_library():
    """A library as any compiler builds it: with no hooks."""
    include = Path(ascendsim.__file__).parent / "host/aicpu/include"
    source = Path(__file__).with_name("prebuilt.cpp")
    return build_shared_library("libprebuilt.so", [source], flags=["-g", f"-I{include}"]).read_bytes()


class Bench:
    def __init__(self, machine):
        self.machine = machine
        current_device()

    def act(self, action):
        """`action(run, dispatcher)`, as a task."""
        results = []
        call("act as the task scheduler", lambda run: results.append(action(run, dispatcher_of(run))))
        call("aclrtSynchronizeStream", 0)
        return results[0]

    @property
    def folder(self):
        return self.act(lambda run, dispatcher: dispatcher.dispatchers.folder)

    def process(self, custom=False):
        return self.act(lambda run, dispatcher: dispatcher.process(run, custom=custom))

    def put(self, data):
        """The address of a copy of `data` in device memory."""
        return self.machine.array(np.frombuffer(data, np.uint8)).address

    def send(self, kind, payload, **options):
        return self.act(lambda run, dispatcher: dispatcher.send(run, kind, payload, **options))

    def control(self, meaning, data=b"", **fields):
        return self.act(lambda run, dispatcher: dispatcher.control(run, meaning, data, **fields))

    def sub_event(self, number, model_id, value=0, flag=0):
        return self.send(FrameKind.SUB_EVENT, struct.pack("<I4xIII4x", model_id, value, 0, flag), detail=number)

    def kernel(self, kernel_type, library, symbol, arguments=b""):
        kernel = KernelCall(kernel_type, library, symbol, Arguments(arguments))
        return self.act(lambda run, dispatcher: dispatcher.run_block(run, kernel))

    def logic(self, name, layout="", *values):
        return self.kernel(2, "", name, struct.pack("<" + layout, *values))

    def library_entry(self, name, content):
        name = name.encode()
        return struct.pack("<QIQI", self.put(content), len(content), self.put(name), len(name))

    def batch(self, logic_kernel, *libraries):
        entries = b"".join(self.library_entry(*library) for library in libraries)
        return self.logic(logic_kernel, "IQ", len(libraries), self.put(entries))

    def install(self, name, content):
        return self.batch("batchLoadsoFrombuf", (name, content))
