"""The table's rows, who contends in each, and the forms that a contender may take."""

from dataclasses import dataclass
from typing import Any

OURS = "neocog"
FACE_NETWORKS = ("yunet", "face-resnet")
# Those that take longest to compile come first.
NETWORKS = (*FACE_NETWORKS, "resnet18", "vgg16", "alexnet", "lenet")
RUNTIMES = {"gpu": (OURS, "torch"), "cpu": (OURS, "onnxruntime", "openvino")}
# In place of a network: a large matrix product, whose items are its operations.
PRODUCT = "product"

# The batches to try: on a GPU, and for each thread of a CPU.
BATCHES = {
    "yunet": ((16, 64, 128), (1, 4)),
    "face-resnet": ((256, 1024, 4096), (1, 8, 32)),
    "resnet18": ((128, 512, 1024), (1, 4, 16)),
    "vgg16": ((64, 128, 256), (1, 4, 8)),
    "alexnet": ((256, 1024, 2048), (8, 32)),
    "lenet": ((8192, 32768), (32, 256)),
}


@dataclass(frozen=True)
class Row:
    device: str
    threads: int  # 0 on a GPU
    batched: bool
    network: str

    def __str__(self) -> str:
        threads = {0: "", 1: " one-thread"}.get(self.threads, " all-threads")
        return f"{self.device}{threads} {'batched' if self.batched else 'lone'} {self.network}"

    def goals(self) -> tuple[float, float]:
        """How many times the best peer's speed is the least to accept, and how many the aim."""
        face = self.network in FACE_NETWORKS
        if self.device == "cpu":
            return (1.1, 1.5) if face else (0.9, 1.3)
        return (1, 2) if not self.batched else (1.5, 3) if face else (0.8, 1.2)


@dataclass(frozen=True)
class Contender:
    row: Row
    runtime: str
    batch: int = 1  # for each thread of a CPU, if the row is batched
    streams: bool = False  # each thread runs a batch of its own

    @property
    def key(self) -> str:
        """Where the settings file keeps its form."""
        return f"{self.row} {self.runtime}"

    @property
    def pictures(self) -> int:
        """In one call, or in each stream's."""
        shared = self.row.batched and not self.streams
        return self.batch * (max(self.row.threads, 1) if shared else 1)

    def form(self) -> dict[str, Any]:
        return {"batch": self.batch} | ({"streams": True} if self.streams else {})


def contenders(row: Row, runtime: str, settings: dict[str, Any]) -> list[Contender]:
    """The form that won before, or else every form."""
    plain = Contender(row, runtime)
    if not row.batched:
        return [plain]
    if plain.key in settings:
        return [Contender(row, runtime, **settings[plain.key])]
    streaming = (False, True) if row.threads > 1 and runtime != OURS else (False,)
    batches = BATCHES[row.network][row.device == "cpu"]
    return [Contender(row, runtime, batch, streams) for batch in batches for streams in streaming]
