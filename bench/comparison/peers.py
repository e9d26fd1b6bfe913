"""The forms that a peer may take, and which of them are worth keeping."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path

# In place of a network: the machine's rate of matrix multiplication.
PRODUCT = "product"

GPU_BATCHES = {"chapter": (8192, 2048), "robust": (4096, 1024)}
CPU_BATCHES = (2, 8, 32)  # for each thread
CPU_RUNTIMES = ("onnxruntime", "openvino", "torch")
AUTOTUNE = "max-autotune"


@dataclass(frozen=True)
class Row:
    """A row of the table, for one network."""

    network: str
    device: str  # "cuda" or "cpu"
    threads: int  # 0 on the GPU
    batched: bool

    def __str__(self) -> str:
        where = "GPU" if self.device == "cuda" else f"CPU × {self.threads}"
        return f"{self.network}, {where}, {'batched' if self.batched else 'one face'}"


@dataclass(frozen=True)
class Peer:
    row: Row
    runtime: str  # one of CPU_RUNTIMES, and on the GPU "torch"
    batch: int = 1
    mode: str = "eager"  # or one of torch.compile's
    unfolded: bool = False
    whole_strides: bool = False

    @property
    def compiled(self) -> bool:
        return self.mode != "eager"

    def __str__(self) -> str:
        modes = {"eager": self.runtime, "default": "torch.compile", AUTOTUNE: "torch max-autotune"}
        notes = ["unfolded"] * self.unfolded + ["whole strides"] * self.whole_strides
        return ", ".join([modes[self.mode], *notes, f"batch {self.batch}"])


def _gpu_forms(row: Row, uneven: bool) -> Iterator[Peer]:
    batches = GPU_BATCHES[row.network] if row.batched else (1,)
    yield Peer(row, "torch", batches[-1])
    yield Peer(row, "torch", batches[0], "default", unfolded=True)
    even = Peer(row, "torch", batches[0], "default", whole_strides=uneven)
    for batch, unfolded in product(batches, (True, False)):
        yield replace(even, batch=batch, unfolded=unfolded)
    yield replace(even, mode=AUTOTUNE, batch=batches[-1], unfolded=True)


def _cpu_forms(row: Row, uneven: bool) -> Iterator[Peer]:
    """Many faces can also be taken one at a time, which for some peers is the faster way."""
    batches = [1, *(batch * row.threads for batch in CPU_BATCHES if row.batched)]
    for runtime, batch, whole in product(CPU_RUNTIMES, batches, (False, uneven)):
        yield Peer(row, runtime, batch, whole_strides=whole)
    for batch in (1, batches[len(batches) // 2]):
        yield Peer(row, "torch", batch, "default", whole_strides=uneven)


def is_installed(runtime: str) -> bool:
    return find_spec(runtime) is not None


def forms_to_time(row: Row, uneven: bool, known: list[Peer], tune: bool) -> list[Peer]:
    """With `tune` every form; else the known winners, and on the CPU all that need no compiling.

    Those are quick to prepare, and which of them wins changes from one processor to the next.
    """
    every = (_gpu_forms if row.device == "cuda" else _cpu_forms)(row, uneven)
    forms = [x for x in every if tune or x in known or (row.device == "cpu" and not x.compiled)]
    return [peer for peer in dict.fromkeys(forms) if is_installed(peer.runtime)]


def winners(seconds: dict[Peer, float]) -> list[Peer]:
    """The fastest for each row, runtime and kind of steps, so that scores can always be checked.

    Where that takes max-autotune, which may outlast a time limit, the fastest without it too.
    Forms that are always timed are left out.
    """
    best: dict[tuple[object, ...], Peer] = {}
    for peer in sorted(seconds, key=seconds.__getitem__):
        kind = (peer.row, peer.runtime, peer.whole_strides)
        best.setdefault(kind, peer)
        if peer.mode != AUTOTUNE:
            best.setdefault((*kind, "quick"), peer)
    return [x for x in dict.fromkeys(best.values()) if x.compiled or x.row.device == "cuda"]


def load_settings(path: Path) -> list[Peer]:
    entries = json.loads(path.read_text()) if path.exists() else []
    return [Peer(**{**entry, "row": Row(**entry["row"])}) for entry in entries]


def save_settings(path: Path, peers: list[Peer]) -> None:
    lines = sorted(json.dumps(asdict(peer)) for peer in peers)
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n")
