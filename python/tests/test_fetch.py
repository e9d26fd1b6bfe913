"""Fetching from a mirror on loopback. The program's tests have the ways in which it may fail."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import neocog


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves resnet29 alone, while the models' folder is an empty one."""
    if not any(x.available for x in neocog.parts("library") if x.name == "libcurl"):
        pytest.skip("this build has no curl module")
    resnet = neocog.pretrained()["resnet29"]
    if resnet.state != "ready":
        pytest.skip(f"{resnet.path} is {resnet.state}")
    (served := tmp_path / "served").mkdir()
    (served / resnet.path.name).symlink_to(resnet.path.resolve())
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NEOCOG_MODELS", str(tmp_path / "models"))
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_model_arrives_with_its_progress(mirror, tmp_path):
    assert neocog.pretrained()["resnet29"].state == "missing"
    told = []
    path = neocog.fetch("resnet29", mirror=mirror, progress=lambda _, *x: told.append(x))
    listed = neocog.pretrained()["resnet29"]
    assert (listed.state, listed.path, listed.bytes) == ("ready", path, path.stat().st_size)
    assert path.parent == tmp_path / "models"
    assert told == sorted(told) and told[-1] == (22466, 22466)


def test_an_exception_from_progress_leaves_nothing(mirror, tmp_path):
    def stop(_task, done, _total):
        if done > 1000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        neocog.fetch("resnet29", mirror=mirror, progress=stop)
    assert not any((tmp_path / "models").iterdir())


def test_failures_are_exceptions(mirror):
    with pytest.raises(neocog.FileError, match="404"):
        neocog.fetch("sface", mirror=mirror)
    with pytest.raises(neocog.ArgumentError, match="yunet, resnet29, sface"):
        neocog.fetch("resnet", mirror=mirror)
