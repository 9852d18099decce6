"""The machine as a process: accepts a job's hosts, and ends with the job.

Run as `python -m ascendsim.remote.server FOLDER LISTENER STARTER`. Under `ascendsim run` it lives until told to
stop; otherwise until its last host has left.
"""

from __future__ import annotations

import faulthandler
import gc
import itertools
import os
import resource
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ascendsim.host.libraries import ACL_PACKAGE, host_calls
from ascendsim.isa.groups import load_group
from ascendsim.machine.chips import UnknownChipError
from ascendsim.machine.memory import OutOfMemoryError
from ascendsim.remote import job_folders, jobs, processes
from ascendsim.remote.assembly import Assembly, choose_chip, job_report
from ascendsim.remote.connections import ConnectedProcess, ThreadConnection, internal_error, refusal
from ascendsim.remote.kernel_output import redirect_kernel_output
from ascendsim.remote.remote_memory import RemoteMemory
from ascendsim.remote.running_work import describe_running_work
from ascendsim.remote.wire import Disconnected, Language, Message, MessageKind, MessageSocket, ProtocolError, expect
from ascendsim.report import document, terminal
from ascendsim.runtime.host_memory import BadHostAddress
from ascendsim.support.build_format import BUILD_FORMAT, REBUILD
from ascendsim.support.mapping import keep_freed_memory
from ascendsim.support.options import Options

_TICK_SECONDS = 0.5


class Server:
    def __init__(self, folder: Path, listener: socket.socket, starter: int) -> None:
        self._folder, self._listener, self._starter = folder, listener, starter
        self._options = Options.from_environment()
        self._under_run = jobs.run_folder() is not None
        self._members = jobs.Members(folder)
        self._lock = threading.RLock()  # for joining, leaving and ending
        self._machine: Assembly | None = None
        self._clients: dict[int, ConnectedProcess] = {}
        self._numbers = itertools.count(1)
        self._departed: set[int] = set()
        self._listening = True
        self._shown_work = False
        self._showing = threading.RLock()

    def run(self) -> NoReturn:
        had_news = False
        while True:
            if select.select([self._listener] * self._listening, [], [], _TICK_SECONDS)[0]:
                connection, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(MessageSocket(connection),), daemon=True).start()
                continue
            if self._is_abandoned():
                self.stop(interrupted=False)
            # What a long kernel finds or prints should not wait for its end.
            if had_news and self._machine is not None and self._machine.reporter.has_news:
                self._machine.reporter.update()
            had_news = self._machine is not None and self._machine.reporter.has_news
            for client in list(self._clients.values()):
                if client.has_output:
                    threading.Thread(target=client.service.if_idle, args=(client.deliver_output,), daemon=True).start()

    def stop(self, *, interrupted: bool) -> NoReturn:
        self._exit_soon(interrupted=interrupted)
        with self._lock:
            self._stop_listening()
            if interrupted:
                self._show_running_work()
            self._close_machine()
            os._exit(0)

    def _show_running_work(self) -> None:
        """Once, however many ranks are cut short."""
        machine = self._machine
        with self._showing:
            if machine is not None and not self._shown_work and (text := describe_running_work(machine.runtime)):
                self._shown_work = True
                machine.reporter.update()
                machine.reporter.say(text)

    def _is_abandoned(self) -> bool:
        if self._under_run:
            return not job_folders.is_held(self._folder)
        if self._clients or self._awaits_ranks():
            return False
        return bool(self._departed) or not processes.is_alive(self._starter)

    def _serve(self, channel: MessageSocket) -> None:
        try:
            greeting, file = channel.receive_with_file()
            expect(greeting, MessageKind.JOIN, MessageKind.STOP, MessageKind.THREAD, MessageKind.SERVICE)
            if greeting.kind is MessageKind.JOIN:
                self._serve_process(channel, greeting, file)
            elif greeting.kind is MessageKind.STOP:
                self.stop(interrupted=bool(greeting.words[0]))
            elif client := self._clients.get(greeting.words[0]):
                thread = ThreadConnection(client, channel, *greeting.words[1:3])
                if greeting.kind is MessageKind.SERVICE:
                    thread.become_service(greeting.words[3])
                    return
                thread.serve_until_it_ends()
        except Disconnected:
            pass
        except (ProtocolError, UnknownChipError, OutOfMemoryError) as error:
            _refuse(channel, str(error))
        except Exception:
            _refuse(channel, internal_error())
        channel.close()

    def _serve_process(self, channel: MessageSocket, greeting: Message, errors_file: int | None) -> None:
        pid, language, *build_format = greeting.words
        if language == Language.C and build_format != [BUILD_FORMAT]:
            program = processes.executable(pid)
            raise ProtocolError(f'{program} {REBUILD}, after eval "$(ascendsim env)"')
        with self._lock:
            # A Python program that loads a compiled library joins twice, and is still one host.
            same_process = (
                each for each in self._clients.values() if each.pid == pid and language not in each.languages
            )
            client = next(same_process, None)
            if client is None:
                machine = self._machine_for(greeting.blobs[0].decode(errors="replace"))
                client = ConnectedProcess(machine, pid, processes.parse_environment(greeting.blobs[1]), errors_file)
            elif errors_file is not None:
                os.close(errors_file)
            is_mapped, number = bool(client.languages), next(self._numbers)
            client.languages.add(language)
            self._clients[number], self._shown_work = client, False
        memory, farewell = client.machine.system.memory, None
        try:
            words = [number, memory.base, memory.end - memory.base, os.getpid(), is_mapped]
            channel.send(Message(MessageKind.WELCOME, words), memory.fd)
            farewell = channel.receive()
        finally:
            if any(farewell.words) if farewell else client.is_busy:
                self._show_running_work()
            with self._lock:
                client.languages.remove(language)
                client.service.disconnect(language)
                if client.languages:
                    del self._clients[number]
                    channel.send(Message(MessageKind.RETURN, [0]))
                else:
                    self._see_off(number, channel if farewell else None)

    def _machine_for(self, suits: str) -> Assembly:
        chip = choose_chip(self._options, suits)
        if self._machine is not None and not self._clients and self._machine.system.chip is not chip:
            self._close_machine()  # a script's next program was built for another chip
        if self._machine is None:
            self._machine = Assembly(self._options, chip, job_report(self._options), self._show)
            self._machine.runtime.expect(self._members)
        return self._machine

    def _see_off(self, number: int, channel: MessageSocket | None) -> None:
        """Call it with the lock. `channel` is None if the process ended without a word."""
        client = self._clients[number]
        machine = client.machine
        self._departed.add(client.pid)
        is_last = not self._under_run and len(self._clients) == 1 and not self._awaits_ranks()
        if is_last:
            self._exit_soon(interrupted=channel is None)
            self._stop_listening()
        machine.runtime.detach(client.process)
        self._close_machine() if is_last else machine.reporter.update()
        if channel is None:
            machine.reporter.say(client.undelivered_output())
        del self._clients[number]
        self._release_standard_error(client)
        if channel is not None:
            status = document.ERRORS_FOUND if client.has_met_errors and not self._under_run else 0
            with suppress(Disconnected, BadHostAddress):
                client.deliver_output(RemoteMemory(machine.system.memory, channel, lambda _: None))
                channel.send(Message(MessageKind.RETURN, [status]))
        if is_last:
            os._exit(0)

    def _awaits_ranks(self) -> bool:
        """One MPI job has one machine and one report, even if a rank ends before another starts."""
        return jobs.is_launched() and not self._departed.issuperset(self._members())

    def _release_standard_error(self, client: ConnectedProcess) -> None:
        """Whoever reads a program's standard error waits until everyone has closed it."""
        if client.errors_file is not None:
            os.close(client.errors_file)
        if not self._under_run:
            with Path(os.devnull).open("wb") as nothing:
                os.dup2(next(iter(self._errors_files()), nothing.fileno()), sys.stderr.fileno())

    def _errors_files(self) -> list[int]:
        return [client.errors_file for client in list(self._clients.values()) if client.errors_file is not None]

    def _stop_listening(self) -> None:
        """A host that had connected but not joined then starts a machine of its own."""
        if self._listening and not (self._under_run and job_folders.is_held(self._folder)):
            with job_folders.exclusively(self._folder):
                job_folders.remove(self._folder)
        self._listening = False

    def _close_machine(self) -> None:
        if self._machine is not None:
            self._machine.reporter.update()
            entries = self._machine.close()
            if not self._under_run:
                self._machine.reporter.say(terminal.summary(entries))
            self._machine = None

    def _exit_soon(self, *, interrupted: bool) -> None:
        """A kernel that never yields must not keep the machine alive."""

        def wait_and_exit() -> None:
            time.sleep(jobs.seconds_to_close(interrupted=interrupted))
            while self._machine is not None and self._machine.reporter.is_busy:
                time.sleep(_TICK_SECONDS)
            os._exit(1)

        threading.Thread(target=wait_and_exit, daemon=True).start()

    def _show(self, text: Callable[[bool], str]) -> None:
        """On the standard error of the run, of one rank, or of each program that shares the machine."""
        files = self._errors_files()
        if self._under_run or not files:
            files = [sys.stderr.fileno()]
        with suppress(OSError):
            distinct = {(status.st_dev, status.st_ino): file for file in files if (status := os.fstat(file))}
            for file in list(distinct.values())[: 1 if jobs.is_launched() else None]:
                with open(file, "wb", closefd=False) as stream:
                    stream.write(text(terminal.wants_colour(file)).encode(errors="surrogateescape"))


def _refuse(channel: MessageSocket, why: str) -> None:
    with suppress(Disconnected):
        channel.send(refusal(why))


def main(arguments: Sequence[str]) -> NoReturn:
    folder, descriptor, starter = Path(arguments[0]), int(arguments[1]), int(arguments[2])
    faulthandler.enable()
    with suppress(OSError, ValueError):  # a connection for each host thread
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    listener = socket.socket(fileno=descriptor)
    listener.set_inheritable(False)
    redirect_kernel_output()
    keep_freed_memory()
    server = Server(folder, listener, starter)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: server.stop(interrupted=True))
    host_calls(ACL_PACKAGE)  # imported while the program is still being built
    if not select.select([listener], [], [], 0)[0]:
        load_group("basic")  # likewise, or else at the first launch
    gc.freeze()  # or every full collection would go over the modules
    server.run()


if __name__ == "__main__":
    main(sys.argv[1:])
