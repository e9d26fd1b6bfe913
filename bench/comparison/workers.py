"""Peers in processes of their own: they compile side by side, and are timed one at a time."""

import contextlib
import fcntl
import multiprocessing
import os
import pickle
import signal
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from comparison import runtimes
from comparison.peers import AUTOTUNE, PRODUCT, Peer
from comparison.strides import with_whole_strides
from comparison.timing import Timed
from neocog._pictures import Bytes, Floats
from neocog._plan import Plan

ANSWER_SECONDS = 20


class PeerError(Exception):
    """One peer failed, or did not answer."""


@dataclass(frozen=True)
class Report:
    """What a worker says of a peer that is ready."""

    scores: Floats | None = None
    version: str = ""


@contextlib.contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """A lock that the system releases if its holder is killed."""
    with (folder / "turn").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _prepare(peer: Peer, folder: Path) -> tuple[tuple[Timed, object], Report]:
    if peer.row.network == PRODUCT:
        return (runtimes.prepare_product(peer), None), Report()
    plans, crops = pickle.loads((folder / "inputs").read_bytes())
    plan = plans[peer.row.network]
    plan = with_whole_strides(plan) if peer.whole_strides else plan
    ready = runtimes.prepare(peer, plan, crops, _turn(folder))
    return (ready.timed, ready), Report(ready.all_scores(crops), ready.version)


def _failure(error: Exception) -> PeerError:
    traceback.print_exc()
    return PeerError(" ".join(f"{type(error).__name__}: {error}".split())[:400])


def _serve(peers: list[Peer], folder: Path, log: Path, parent: Connection) -> None:
    os.setpgrp()  # so that its compilers end with it
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    print(*(f"{peer.row}: {peer}" for peer in peers), sep="\n", flush=True)
    if peers[0].mode == AUTOTUNE:
        os.nice(5)  # while it compiles, the quicker forms go first
    held = {}
    reports: dict[Peer, Report | PeerError] = {}
    for peer in peers:
        try:
            held[peer], reports[peer] = _prepare(peer, folder)
        except Exception as error:
            reports[peer] = _failure(error)
    parent.send(reports)
    with contextlib.suppress(EOFError):
        while peer := parent.recv():
            try:
                parent.send(held[peer][0].sample())
            except Exception as error:
                parent.send(_failure(error))


class Worker:
    def __init__(self, peers: list[Peer], folder: Path, log: Path) -> None:
        spawner = multiprocessing.get_context("spawn")
        self.peers = peers
        self.connection, theirs = spawner.Pipe()
        self.process = spawner.Process(target=_serve, args=(peers, folder, log, theirs))
        self.process.start()
        theirs.close()

    def receive(self, question: Peer | None = None) -> Any:
        try:
            if question:
                self.connection.send(question)
            if self.connection.poll(ANSWER_SECONDS):
                return self.connection.recv()
            why = "no answer"
        except (EOFError, OSError):
            why = "its process died"
        self.stop()
        raise PeerError(why)

    def stop(self) -> None:
        if not self.connection.closed and self.process.pid:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.connection.close()


def _jobs(peers: list[Peer]) -> list[list[Peer]]:
    """A process for each that compiles, and one for all of a kind that do not; the vital first."""
    groups: dict[object, list[Peer]] = {}
    for peer in sorted(peers, key=lambda x: (x.compiled, x.row.device == "cpu")):
        shared = (peer.row.device, peer.row.threads, peer.runtime)
        groups.setdefault(peer if peer.compiled else shared, []).append(peer)
    return list(groups.values())


class Workers:
    """Use it in a `with`, which ends the processes."""

    def __init__(self, plans: dict[str, Plan], crops: Bytes, folder: Path, logs: Path) -> None:
        (folder / "inputs").write_bytes(pickle.dumps((plans, crops)))
        self.folder, self.logs = folder, logs
        self.started: list[Worker] = []
        self.outcomes: dict[Peer, Report | PeerError] = {}

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.started:
            worker.stop()
        for worker in self.started:
            worker.process.join(ANSWER_SECONDS)

    def prepare(self, peers: list[Peer], jobs: int, seconds: float) -> Iterator[Peer]:
        """Yields each peer as its outcome is known. Whatever is not ready in time is ended."""
        deadline, waiting = time.monotonic() + seconds, _jobs(peers)
        busy: dict[Any, Worker] = {}
        while (waiting or busy) and (left := deadline - time.monotonic()) > 0:
            while waiting and len(busy) < jobs:
                worker = Worker(waiting.pop(0), self.folder, self.logs)
                self.started.append(worker)
                busy[worker.connection] = worker
            for connection in wait(list(busy), left):
                worker = busy.pop(connection)
                try:
                    self.outcomes |= worker.receive()
                except PeerError as error:
                    self.outcomes |= dict.fromkeys(worker.peers, error)
                yield from worker.peers
        for worker in busy.values():
            worker.stop()
        for worker in busy.values():
            worker.process.join(ANSWER_SECONDS)
        for peer in peers:
            if peer not in self.outcomes:
                self.outcomes[peer] = PeerError(f"not ready in {seconds:g} s")
                yield peer

    def sample(self, peer: Peer) -> float:
        answer = next(worker for worker in self.started if peer in worker.peers).receive(peer)
        if isinstance(answer, PeerError):
            raise answer
        return float(answer)
