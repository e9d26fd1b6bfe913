"""Times one row of the table: neocog and the peers in turn, round after round."""

import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

import neocog
from comparison.ours import BATCHES, Ours, repeated
from comparison.peers import Peer, Row
from comparison.timing import spread
from comparison.workers import PeerError, Workers
from neocog._pictures import Bytes, Floats

# How far a peer's scores may lie from ours, as a share of the largest. A peer's convolution
# rounds its sums to fp16, and `chapter` multiplies that by θ/(1−θ).
TOLERANCE = {"cpu": 0.01, "cuda": 0.05}
# A peer that takes this many times the best peer's time in each of its first rounds is left there.
FAR_BEHIND, FIRST_ROUNDS = 1.5, 2


@dataclass
class Entry:
    """One contender's samples, in seconds a face, or why there are none."""

    name: str
    sample: Callable[[], float]
    peer: Peer | None = None
    samples: list[float] = field(default_factory=list)
    error: str = ""
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    def __str__(self) -> str:
        if self.error:
            return f"  {self.name:<58} failed: {self.error}"
        line = (
            f"  {self.name:<58} {self.median * 1e6:9.3f} µs ±{spread(self.samples):5.1%}"
            f" {1 / self.median:11,.0f} /s"
        )
        if "score_error" in self.notes:
            line += f"  scores within {self.notes['score_error']:.1e}"
            line += f", {self.notes['same_person']:.1%} named alike"
        return line + ("" if self.notes.get("agrees", True) else "  DISAGREES")

    def record(self) -> dict[str, Any]:
        timing = {"median": self.median, "spread": spread(self.samples)} if not self.error else {}
        form = asdict(self.peer) if self.peer else None
        about = {"name": self.name, "peer": form, "samples": self.samples, "error": self.error}
        return about | timing | self.notes


def take_samples(entries: list[Entry], rounds: int) -> None:
    """In turn, so that a slow spell of the machine falls on all alike."""
    for done in range(rounds):
        if done == FIRST_ROUNDS and (best := fastest([x for x in entries if x.peer])):
            limit = FAR_BEHIND * best.median
            entries = [x for x in entries if not x.peer or min(x.samples, default=0) < limit]
        for entry in entries:
            try:
                if not entry.error:
                    entry.samples.append(entry.sample())
            except (PeerError, neocog.Error) as error:
                entry.error = str(error)


def fastest(entries: list[Entry]) -> Entry | None:
    return min((x for x in entries if not x.error), key=lambda x: x.median, default=None)


def _agreement(peer: Peer, theirs: Floats, ours: Floats) -> dict[str, Any]:
    if peer.whole_strides:  # another network, whose scores can only be finite
        return {"agrees": bool(np.isfinite(theirs).all())}
    error = float(abs(theirs - ours).max() / abs(ours).max())
    same = float((theirs.argmax(1) == ours.argmax(1)).mean())
    return {
        "score_error": error,
        "same_person": same,
        "agrees": error <= TOLERANCE[peer.row.device],
    }


def peer_entry(peer: Peer, workers: Workers, our_scores: Floats | None = None) -> Entry:
    entry, outcome = Entry(str(peer), partial(workers.sample, peer), peer), workers.outcomes[peer]
    if isinstance(outcome, PeerError):
        entry.error = str(outcome)
    elif outcome.scores is not None:
        entry.notes["version"] = outcome.version
        if our_scores is not None:
            entry.notes |= _agreement(peer, outcome.scores, our_scores)
    return entry


def our_entries(row: Row, model: neocog.Model, crops: Bytes) -> tuple[list[Entry], Floats | None]:
    """An entry for each of our batch sizes, and our scores by the kernels that the row uses."""
    batches = [size * max(row.threads, 1) for size in BATCHES[row.device] if row.batched]
    if row.device == "cpu" or not row.batched:
        batches.append(1)
    try:
        ours = Ours(model, row.device, row.threads)
        parts = [repeated(crops, max(batches[0], len(crops)))] if row.batched else crops[:, None]
        scores = np.concatenate([ours.scores(part) for part in parts])[: len(crops)]
        notes = {"operations": ours.operations(crops), "kernels": ours.kernels()}
        timed = [ours.naming(ours.place(repeated(crops, batch))) for batch in batches]
    except neocog.Error as error:
        return [Entry("neocog", float, error=str(error))], None
    return [Entry(f"neocog, batch {x.items}", x.sample, notes=notes) for x in timed], scores


def verdict(ours: list[Entry], peers: list[Entry], product_rate: float | None) -> dict[str, Any]:
    """Our best against the peers' best, and against the machine's rate of multiplying."""
    mine, theirs = fastest(ours), fastest(peers)
    result: dict[str, Any] = {}
    if mine:
        result["ours"] = mine.median
        if product_rate:
            result["share"] = mine.notes["operations"] / mine.median / product_rate
    if theirs:
        result |= {"peer": theirs.median, "peer_name": theirs.name}
    if mine and theirs:
        result["ratio"] = theirs.median / mine.median
    return result


def summary(rows: list[dict[str, Any]]) -> str:
    lines = [f"{'':<30}{'neocog µs':>11}{'peer µs':>11}{'ratio':>8}{'of product':>12}  best peer"]
    for row in rows:
        ours, peer = (f"{row[x] * 1e6:.3f}" if x in row else "-" for x in ("ours", "peer"))
        ratio = f"{row['ratio']:.2f}×" if "ratio" in row else "-"
        share = f"{row['share']:.1%}" if "share" in row else "-"
        name = row.get("peer_name", "none ran")
        lines.append(f"{row['row']:<30}{ours:>11}{peer:>11}{ratio:>8}{share:>12}  {name}")
    return "\n".join(lines)
