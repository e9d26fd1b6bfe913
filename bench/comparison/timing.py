"""One clock for neocog and its peers alike."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

SAMPLE_SECONDS = 0.05
# A runtime's threads go on spinning after its turn, and would slow the next one's.
SETTLE_SECONDS = 0.3


@dataclass(frozen=True)
class Timed:
    """Something to time. `wait` ends whatever `call` has left running."""

    call: Callable[[], object]
    items: int
    wait: Callable[[], object] = lambda: None

    def seconds(self, calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            self.call()
        self.wait()
        return time.perf_counter() - start

    def settle(self) -> None:
        """Runs untimed, until the contender before has left the cores."""
        end = time.perf_counter() + SETTLE_SECONDS
        while time.perf_counter() < end:
            self.seconds(1)

    def sample(self) -> float:
        """Seconds an item, over enough calls to fill a sample, after some to wake the machine."""
        calls, spent = 1, self.seconds(1)
        while spent < SAMPLE_SECONDS / 4:
            calls *= 2
            spent = self.seconds(calls)
        if spent < 4 * SAMPLE_SECONDS:
            calls = max(1, round(calls * SAMPLE_SECONDS / spent))
            spent = self.seconds(calls)
        return spent / calls / self.items


def spread(samples: list[float]) -> float:
    """Half the distance between the quartiles, as a share of the median."""
    if len(samples) < 2:
        return 0
    lower, median, upper = statistics.quantiles(samples, n=4, method="inclusive")
    return (upper - lower) / 2 / median
