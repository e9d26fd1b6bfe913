"""Contenders in processes of their own: they get ready side by side, and are timed one at a time.

A failure, a crash or a hang costs only the contenders of that process."""

import contextlib
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from comparison.workers import PeerError, _failure, _turn
from exported import runtimes
from exported.rows import Contender

ANSWER_SECONDS = {"gpu": 10, "cpu": 120}
TURN_SECONDS = 45
Prepare = Callable[[Contender, Path, runtimes.Lock], tuple[runtimes.Ready, float]]


@contextlib.contextmanager
def _short_turn(folder: Path) -> Iterator[None]:
    """The GPU for this process alone. If it hangs there, the alarm ends it and the rest go on."""
    with _turn(folder):
        signal.alarm(TURN_SECONDS)
        try:
            yield
        finally:
            signal.alarm(0)


def _serve(
    prepare: Prepare, contenders: list[Contender], folder: Path, log: Path, parent: Connection
) -> None:
    """Sends a report or an error for each contender, and then a sample whenever it is asked."""
    os.setpgrp()  # so that its compilers end with it
    with log.open("a") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    held = {}
    for contender in contenders:
        try:
            turn = (
                _short_turn(folder) if contender.row.device == "gpu" else contextlib.nullcontext()
            )
            ready, error = prepare(contender, folder, turn)
            held[contender] = ready
            report: Any = {"version": ready.version, "error": error, "operations": ready.operations}
        except Exception as problem:
            print(contender, flush=True)
            report = _failure(problem)
        parent.send(report)
    while True:
        try:
            contender = parent.recv()
            if contender.row.threads > 1:
                held[contender].timed.settle()
            parent.send(held[contender].timed.sample())
        except EOFError:
            return
        except Exception as problem:
            parent.send(_failure(problem))


class Team:
    """Use it in a `with`, which ends the processes."""

    def __init__(self, folder: Path, log: Path, prepare: Prepare = runtimes.prepare) -> None:
        self.folder, self.log, self._prepare = folder, log, prepare
        self.processes: dict[Any, Any] = {}  # by their connections
        self.homes: dict[Contender, Any] = {}

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop(list(self.processes))

    def _start(self, group: list[Contender]) -> Any:
        spawner = multiprocessing.get_context("spawn")
        ours, theirs = spawner.Pipe()
        arguments = (self._prepare, group, self.folder, self.log, theirs)
        process = spawner.Process(target=_serve, args=arguments)
        process.start()
        theirs.close()
        self.processes[ours] = process
        self.homes |= dict.fromkeys(group, ours)
        return ours

    def _stop(self, connections: list[Any]) -> None:
        processes = [self.processes.pop(x) for x in connections if x in self.processes]
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
        for process in processes:
            process.join(TURN_SECONDS)

    def _receive(self, connection: Any, seconds: float = 0) -> Any:
        with contextlib.suppress(EOFError, OSError):
            if connection.poll(seconds):
                return connection.recv()
        self._stop([connection])
        return PeerError("its process died, or did not answer")

    def prepare(
        self, groups: list[list[Contender]], jobs: int, seconds: float
    ) -> Iterator[tuple[Contender, Any]]:
        """Yields each contender with its report or its PeerError. A group shares a process."""
        deadline, waiting = time.monotonic() + seconds, list(groups)
        busy: dict[Any, list[Contender]] = {}
        while (waiting or busy) and (left := deadline - time.monotonic()) > 0:
            while waiting and len(busy) < jobs:
                group = waiting.pop(0)
                busy[self._start(group)] = list(group)
            for connection in wait(list(busy), left):
                yield busy[connection].pop(0), self._receive(connection)
                if not busy[connection]:
                    del busy[connection]
        self._stop(list(busy))
        for group in (*busy.values(), *waiting):
            for contender in group:
                yield contender, PeerError(f"not ready in {seconds:g} s")

    def sample(self, contender: Contender) -> Any:
        """Seconds a picture, or a PeerError."""
        with contextlib.suppress(OSError):
            self.homes[contender].send(contender)
        return self._receive(self.homes[contender], ANSWER_SECONDS[contender.row.device])
