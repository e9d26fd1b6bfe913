import numpy as np

import neocog


def test_it_keeps_the_chapters_sizes_and_sees_all_of_c2(gallery, chapter):
    wide = neocog.train(*gallery, network="chapter-wide", faces="whole", backend="cpu")
    assert [(x.planes, x.side) for x in wide.layers] == [(x.planes, x.side) for x in chapter.layers]
    table = wide.weights("V3")["c"].reshape(13, 13)
    assert np.array_equal(table[::3, ::3].ravel(), chapter.weights("V3")["c"].ravel())
    assert np.array_equal(wide.weights("S3")["a"].any(axis=(0, 1)), table > 0)
    assert np.count_nonzero(table) == 25
    best = wide.scores(gallery[0]).argmax(axis=1)
    assert [wide.people[i] for i in best] == gallery[1]
