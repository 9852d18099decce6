"""A host that sends anything at all to a machine that the test starts. It gets a status or a refusal."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest
from helpers.fuzzing import damaged, rounds
from helpers.programs import clean_environment

from ascendsim.host.libraries import host_calls
from ascendsim.remote import job_folders, jobs
from ascendsim.remote.wire import Disconnected, Language, Message, MessageKind, MessageSocket, encode
from ascendsim.runtime.c_types import plain_type
from ascendsim.support.build_format import BUILD_FORMAT

SECONDS = 60
ARENA, ARENA_BYTES = 0x10000, 0x10000
NUMBERS = [0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4, 8, 32, 64, 4096, 2**21, 2**63, 2**64 - 1]
# These rightly wait for another thread or rank, end the job, are made only by our own headers, or repeat for a type.
LEFT_OUT = re.compile(
    r"aclrtProcess|acltdt(Send|Receive|Enqueue|Dequeue)|HcclCommInitRootInfo|aclshmemx_init_attr|global_exit|^ascendsim"
    r"|aclshmem_(char|double|float|u?int(8|16|64)|uint32)_|aclshmem_i?(get|put)(8|16|64|128)"
)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """The folder of a running machine's socket."""
    monkeypatch.chdir(tmp_path)  # calls that write files do it there
    folder = Path(tempfile.mkdtemp(prefix="fuzz", dir="/tmp"), "job")
    held, log = job_folders.hold(folder), tmp_path / "machine.log"
    with job_folders.listen(folder) as listener, log.open("wb") as errors:
        command = ["prlimit", f"--data={2 << 30}", *jobs.machine_command(folder, listener, os.getpid())]
        environment = clean_environment(ASCENDSIM_JOB=folder, ASCENDSIM_DEVICES=2)
        process = subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()], stderr=errors)
    yield folder
    status = process.poll()
    process.kill()
    process.wait()
    os.close(held)
    shutil.rmtree(folder.parent)
    _, traceback, rest = log.read_text(errors="replace").partition("Traceback")
    assert status is None and not traceback, rest[:3000]


class Host:
    """Its memory is made up as the machine asks for it."""

    def __init__(self, folder, chance):
        self.folder, self.chance, self.channels = folder, chance, []
        self.known = defaultdict(list)  # what calls have given, by C type
        self.written = {}
        self.lifeline = self.connect(Message(MessageKind.JOIN, [os.getpid(), Language.C, BUILD_FORMAT], [b"", b""]))
        welcome, file = self.lifeline.receive_with_file()
        os.close(file)
        self.greeting = [welcome.words[0], threading.get_native_id(), 1, Language.C]
        service = self.connect(Message(MessageKind.SERVICE, [welcome.words[0], 1, 2, Language.C]))
        service.socket.settimeout(None)
        threading.Thread(target=self.serve, args=(service,), daemon=True).start()
        self.thread = self.connect(Message(MessageKind.THREAD, self.greeting))

    def connect(self, greeting):
        channel = MessageSocket(job_folders.connect(self.folder))
        channel.socket.settimeout(SECONDS)
        channel.send(greeting)
        self.channels.append(channel)
        return channel

    def serve(self, channel):
        with suppress(Disconnected):
            self.reply_on(channel)

    def reply_on(self, channel):
        while (request := channel.receive()).kind not in (MessageKind.RETURN, MessageKind.REFUSED):
            kind, words, blobs = request
            if kind is MessageKind.WRITE:
                self.written[words[0]] = blobs[0]
            elif kind not in (MessageKind.MAP, MessageKind.PROTECT):  # these get no answer
                size = {
                    MessageKind.READ: words[-1],
                    MessageKind.COPY_TO_MACHINE: words[-1],
                    MessageKind.COPY_FROM_MACHINE: words[-1],
                }
                is_mapped = kind not in size or not size[kind] or 0 <= words[0] - ARENA <= ARENA_BYTES - size[kind]
                data = self.memory(size[kind]) if kind is MessageKind.READ and is_mapped else b""
                data = self.chance.choice([b"\0", b"name\0", b"\xff\0"]) if kind is MessageKind.READ_STRING else data
                channel.send(Message(MessageKind.ANSWER, [is_mapped, 0], [data]))
        assert b"internal error" not in b"".join(request.blobs), request.blobs[0].decode()
        return request

    def memory(self, size):
        pieces = [struct.pack("<Q", self.word(self.chance.choice(["int", "int", "void*"]))) for _ in range(16)]
        return b"".join(pieces)[:size].ljust(size, b"\0")

    def word(self, c_type):
        chance, known = self.chance, self.known[c_type]
        if chance.random() < 0.03:
            return chance.choice(chance.choice([each for each in [NUMBERS, *self.known.values()] if each]))
        if known and chance.random() < 0.8:
            return chance.choice(known[-4:])
        return ARENA + 256 * chance.randrange(8) if c_type.endswith("*") else chance.choice(NUMBERS)

    def call(self, call, *given):
        types = [plain_type(slot.c_type) for slot in call.slots]
        words = [*given, *map(self.word, types[len(given) :])]
        self.written.clear()
        self.thread.send(Message(MessageKind.CALL, [len(words), *words], [call.name.encode()]))
        reply = self.reply_on(self.thread)
        assert reply.kind is MessageKind.RETURN, reply
        given = [(plain_type(call.signature.result), reply.words[0])]
        for c_type, word in zip(types, words, strict=True):
            if len(data := self.written.get(word, b"")) == 8:
                given.append((c_type.removesuffix("*"), int.from_bytes(data, "little")))
        for c_type, word in given:
            if 1 << 24 < word < 1 << 62 and not c_type.endswith("_t"):
                self.known[c_type].append(word)
        return reply.words[0]

    def leave(self):
        self.lifeline.send(Message(MessageKind.LEAVE, [False]))
        assert self.reply_on(self.lifeline).kind is MessageKind.RETURN
        for channel in self.channels:
            with suppress(OSError):
                channel.socket.shutdown(2)
            channel.close()


def test_calls_with_any_arguments(machine):
    calls = {call.name: call for call in host_calls() if call.function and not LEFT_OUT.search(call.name)}
    makers = [call for name, call in calls.items() if re.search("Create|Malloc|Begin|Acquire", name)]
    statuses = set()
    for chance in rounds(6):
        host = Host(machine, chance)
        assert host.call(calls["aclrtSetDevice"], 0) == 0
        host.call(calls["HcclCommInitAll"], 1)
        for call in [*chance.sample(makers, len(makers)), *chance.sample(list(calls.values()), 400)]:
            try:
                statuses.add(host.call(call))
            except Disconnected:
                pytest.fail(f"no answer to {call.name}")
        host.leave()
    assert {0, 107000} < statuses


def test_frames_of_any_shape(machine):
    (count,) = [call for call in host_calls() if call.name == "aclrtGetDeviceCount"]
    kinds = [kind for kind in MessageKind if kind is not MessageKind.STOP]
    for chance in rounds(10):
        host = Host(machine, chance)
        for _ in range(30):
            words = chance.choices(NUMBERS, k=chance.randrange(6))
            blobs = chance.choices([b"", b"\xff", b"dav-", b"dav-1", count.name.encode()], k=chance.randrange(4))
            frame = encode(Message(chance.choice([*kinds, *[MessageKind.JOIN, MessageKind.CALL] * 4]), words, blobs))
            frame = damaged(chance, frame) if chance.random() < 0.2 else frame
            if frame[2:4] == struct.pack("<H", MessageKind.STOP):
                continue
            greeting = encode(Message(MessageKind.THREAD, [host.greeting[0], 3, 3, Language.C])) * chance.randrange(2)
            with job_folders.connect(machine) as connection, suppress(Disconnected):
                connection.settimeout(SECONDS)
                connection.sendall(greeting + frame)
                connection.shutdown(1)
                while True:
                    answer = b"".join(MessageSocket(connection).receive().blobs)
                    assert b"internal error" not in answer, f"{frame}\n{answer.decode()}"
        assert host.call(count, ARENA) == 0 and host.written == {ARENA: struct.pack("<I", 2)}
        host.leave()
