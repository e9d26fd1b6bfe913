import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import neocog

pytestmark = pytest.mark.filterwarnings("ignore::neocog.NeocogWarning")


def test_threads_share_a_model(model, crops):
    expected = model.scores(crops)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(model.scores, [crops] * 12):
            np.testing.assert_array_equal(scores, expected)


def test_changes_from_two_threads_both_land(model, orl, crops):
    with ThreadPoolExecutor(2) as pool:
        changes = [pool.submit(model.enroll, x, orl / x / "1.png") for x in ("s5", "s6")]
        assert model.recognize(crops[0], threshold=0)[0].person == "s1"
    assert all(change.result() for change in changes)
    assert {"s5", "s6"} <= set(model.people)


def test_the_gil_is_released(model, crops):
    """With switching off, another thread can run only if a call lets go of the GIL."""
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    batch = neocog._library.Crops(crops.ctypes.data, len(crops), 0)
    scores, interval = np.empty((len(crops), 4), np.float32), sys.getswitchinterval()
    other.start()
    with model._contexts.borrow() as context:
        arguments = (neocog._library.lib.neocog_scores, model._handle, batch, scores.ctypes.data)
        sys.setswitchinterval(1000)
        try:
            go.set()
            assert any(context.call(*arguments) or ran for _ in range(1000))
        finally:
            sys.setswitchinterval(interval)
    other.join()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_of_fork_goes_on(model, crops):
    model = model.using(threads=2)
    expected = model.scores(crops)
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe()
    child = forking.Process(target=lambda: theirs.send(model.scores(crops)), daemon=True)
    child.start()
    assert ours.poll(120)
    np.testing.assert_array_equal(ours.recv(), expected)
    child.join()
    assert child.exitcode == 0
    np.testing.assert_array_equal(model.scores(crops), expected)


def test_ctrl_c_cancels_training(orl, monkeypatch):
    """The signal comes once the network is learning, and the training must not finish."""
    statuses, train = [], neocog._library.lib.neocog_train
    learning, interrupted = threading.Event(), threading.Event()

    def watched(*arguments):
        learning.set()
        statuses.append(train(*arguments))
        return statuses[-1]

    def handler(*_):
        interrupted.set()
        raise KeyboardInterrupt

    def progress(*_):
        if learning.is_set() and not interrupted.is_set():
            os.kill(os.getpid(), signal.SIGINT)
            interrupted.wait()

    monkeypatch.setattr(neocog._library.lib, "neocog_train", watched)
    before = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            neocog.train(orl / "train.csv", faces="whole", progress=progress)
    finally:
        signal.signal(signal.SIGINT, before)
    assert statuses == [9]  # NEOCOG_CANCELLED


def test_an_exception_from_progress_cancels_and_is_raised(gallery):
    with pytest.raises(ZeroDivisionError):
        neocog.train(*gallery, faces="whole", progress=lambda *_: 1 / 0)
