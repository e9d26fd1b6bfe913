"""From samples to the table's lines."""

import statistics
from typing import Any

from comparison.timing import spread
from exported.rows import OURS, Contender, Row

HEADER = (
    "| row | neocog: µs a picture (batch; share of matrix rate) | peers | ratio | floor, aim |\n"
    "|---|---|---|---|---|"
)


def summarise(
    row: Row,
    samples: dict[Contender, list[float]],
    reports: dict[Contender, Any],
    rate: float | None,
) -> dict[str, Any]:
    """Each runtime's best form. `rate` is the matrix product's operations a second.

    Operations are counted as plain loops do them, so Winograd's method can take a share past 100%.
    """
    operations = next((reports[x]["operations"] for x in samples if x.runtime == OURS), None)
    best: dict[str, Any] = {}
    for contender in sorted(samples, key=lambda x: statistics.median(samples[x]), reverse=True):
        seconds = statistics.median(samples[contender])
        best[contender.runtime] = reports[contender] | {
            "seconds": seconds,
            "spread": spread(samples[contender]),
            "pictures": contender.pictures,
            "form": contender.form(),
            "operations": operations,
            "share": operations / seconds / rate if operations and rate else None,
        }
    peers = [figure["seconds"] for runtime, figure in best.items() if runtime != OURS]
    floor, aim = row.goals()
    return {
        "row": str(row),
        "threads": row.threads,
        "best": best,
        "ratio": min(peers) / best[OURS]["seconds"] if peers and OURS in best else None,
        "floor": floor,
        "aim": aim,
        "tried": [
            {"runtime": x.runtime, **x.form(), "seconds": statistics.median(samples[x])}
            for x in samples
        ],
    }


def _figure(figure: dict[str, Any]) -> str:
    micro = figure["seconds"] * 1e6
    form = f"{figure['pictures']}{' a stream' if figure['form'].get('streams') else ''}"
    share = f"; {figure['share']:.0%}" if figure["share"] else ""
    return f"{micro:{',.0f' if micro >= 100 else '.3g'}} ±{figure['spread']:.0%} ({form}{share})"


def line(summary: dict[str, Any]) -> str:
    best, ratio = summary["best"], summary["ratio"]
    peers = ", ".join(f"{name} {_figure(best[name])}" for name in sorted(best) if name != OURS)
    below = " (below the floor)" if ratio and ratio < summary["floor"] else ""
    cells = (
        summary["row"],
        _figure(best[OURS]) if OURS in best else "-",
        peers or "-",
        f"{ratio:.2f}×{below}" if ratio else "-",
        f"{summary['floor']:g}, {summary['aim']:g}",
    )
    return f"| {' | '.join(cells)} |"
