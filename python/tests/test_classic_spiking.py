import numpy as np
import pytest

import neocog
from neocog import classic


def test_segment_takes_an_array():
    picture = np.kron([[10, 200]], np.ones((20, 30))).astype(np.uint8)
    found = classic.segment(picture)
    assert np.array_equal(found.array("means")[found.array("regions").astype(int), 0], picture)


def test_spikes_takes_counts_or_tables():
    cortex = classic.spikes(200, np.int64(20), 0.1, keep_synapses=True, seed=3)
    again = classic.spikes(200, cortex.array("synapses"), 0.1, seed=3)
    assert cortex.figure("spikes") == len(cortex.array("spikes")) > 20
    assert again.figure("synapses") == 4000 and again.figure("spikes") > 20
    alone = classic.spikes([[0.02, 0.2, -65, 8, 10, 0]], 0)
    assert alone.array("voltage").max() == 30 and alone.figure("synapses") == 0
    with pytest.raises(neocog.Error, match="seconds"):
        classic.spikes(seconds=0)
