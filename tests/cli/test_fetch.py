"""`neocog fetch`, against a server of these tests' own on loopback. Every download has --from."""

import bz2
import contextlib
import os
import resource
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

YUNET, YUNET_BYTES = "face_detection_yunet_2026may.onnx", 229_738
RESNET = "dlib_face_recognition_resnet_model_v1.dat"


class Handler(BaseHTTPRequestHandler):
    """The server's `answers` hold, for each path, a body or a function of the handler."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.get(self.path)
        with contextlib.suppress(ConnectionError):
            if answer is None:
                self.send_error(404)
            elif callable(answer):
                answer(self)
            else:
                self.begin(200, {"Content-Length": len(answer)})
                self.wfile.write(answer)

    def begin(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.answers, serving.asked = {}, []
        serving.url = f"http://127.0.0.1:{serving.server_port}"
        threading.Thread(target=serving.serve_forever, args=(0.01,)).start()
        yield serving
        serving.shutdown()


@pytest.fixture(scope="module")
def resnet():
    """The model's true bytes: nothing else passes the check."""
    path = Path(os.environ.get("NEOCOG_MODELS", "")) / RESNET
    if not path.is_file():
        pytest.skip(f"the folder in NEOCOG_MODELS does not hold {RESNET}")
    return path.read_bytes()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The models' folder, not yet made. No proxy stands before the server."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NEOCOG_MODELS", str(tmp_path / "my" / "models"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "my" / "models"


@pytest.fixture
def fetch(neocog, needs, server, folder):
    needs("libcurl")
    return lambda *names, **options: neocog("fetch", *names, "--from", server.url, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()} if folder.exists() else {}


def test_alone_it_lists_and_downloads_nothing(neocog, server, folder):
    models = neocog.json("fetch", "--from", server.url)["models"]
    assert [(x["name"], x["state"], x["bytes"]) for x in models] == [
        ("yunet", "missing", YUNET_BYTES),
        ("resnet29", "missing", 22_466_066),
        ("sface", "missing", 38_696_353),
    ]
    assert (models[0]["path"], models[0]["licence"]) == (str(folder / YUNET), "MIT")
    assert not server.asked and not folder.exists()


def test_a_model_is_fetched_once(resnet, fetch, server, folder):
    server.answers[f"/{RESNET}"] = resnet
    assert "ready" in fetch("resnet29").stdout
    assert "already" in fetch("resnet29").stderr
    assert server.asked == [f"/{RESNET}"]
    assert contents(folder) == {RESNET: resnet}


def test_a_redirect_is_followed(resnet, fetch, server, folder):
    server.answers[f"/{RESNET}"] = lambda x: x.begin(302, {"Location": "/elsewhere"})
    server.answers["/elsewhere"] = resnet
    fetch("resnet29")
    assert contents(folder) == {RESNET: resnet}


def test_a_proxy_is_used(resnet, fetch, server, folder, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.answers[f"{server.url}/{RESNET}"] = resnet  # as only a proxy is asked
    fetch("resnet29")
    assert contents(folder) == {RESNET: resnet}


def test_bzip2_is_unpacked(resnet, fetch, server, folder):
    server.answers[f"/{RESNET}.bz2"] = bz2.compress(resnet[:999]) + bz2.compress(resnet[999:], 1)
    fetch("resnet29")
    assert contents(folder) == {RESNET: resnet}


def cut_connection(handler):
    handler.begin(200, {"Content-Length": YUNET_BYTES})
    handler.wfile.write(bytes(1000))


def endless(piece):
    def answer(handler):
        handler.begin(200, {})
        while True:
            handler.wfile.write(piece)

    return answer


FAULTS = {
    "404": (None, "404"),
    "wrong checksum": (bytes(YUNET_BYTES), "SHA-256"),
    "cut connection": (cut_connection, str(YUNET_BYTES - 1000)),
    "short": (b"<html>Log in</html>", "only 19 of"),
    "empty": (b"", "only 0 of"),
    "one byte too long": (bytes(YUNET_BYTES + 1), "longer"),
    "endless": (endless(bytes(4096)), "longer"),
    "redirect in a circle": (lambda x: x.begin(302, {"Location": x.path}), "redirects"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_answer_leaves_nothing(fault, fetch, server, folder):
    server.answers[f"/{YUNET}"], cause = FAULTS[fault]
    message = fetch("yunet", code=2).stderr
    assert cause in message.replace(server.url, "")
    assert f"{server.url}/{YUNET}" in message and f"put it at {folder / YUNET}" in message
    assert contents(folder) == {}


@pytest.mark.parametrize("fault", ["cut short", "damaged", "longer", "too long"])
def test_bad_packing_leaves_nothing(fault, fetch, server, folder):
    packed = bz2.compress(bytes(100_000))
    server.answers[f"/{RESNET}.bz2"] = {
        "cut short": packed[:-5],
        "damaged": packed[:10] + bytes(4) + packed[14:],
        "longer": packed * 300,
        "too long": endless(bz2.compress(b"") * 4096),
    }[fault]
    assert fault in fetch("resnet29", code=2).stderr
    assert contents(folder) == {}


def test_a_redirect_to_a_file_is_refused(resnet, fetch, server, folder, tmp_path):
    (own := tmp_path / "own").write_bytes(resnet)
    server.answers[f"/{RESNET}"] = lambda x: x.begin(302, {"Location": own.as_uri()})
    fetch("resnet29", code=2)
    assert contents(folder) == {}


def test_a_full_disk_ends_it_at_once(resnet, fetch, server, folder):
    server.answers[f"/{RESNET}"] = resnet
    limit = (1 << 20, 1 << 20)
    done = fetch(
        "resnet29", code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert "make room" in done.stderr
    assert (server.asked, contents(folder)) == ([f"/{RESNET}"], {})


def pausing(body, pause):
    def answer(handler):
        handler.begin(200, {"Content-Length": len(body)})
        handler.wfile.write(body[: len(body) // 2])
        pause()
        handler.wfile.write(body[len(body) // 2 :])

    return answer


def test_two_at_once(resnet, fetch, neocog, server, folder):
    both = threading.Barrier(2, timeout=60)
    server.answers[f"/{RESNET}"] = pausing(resnet, both.wait)
    with subprocess.Popen(neocog.command("fetch", "resnet29", "--from", server.url)) as other:
        fetch("resnet29")
    assert other.returncode == 0
    assert contents(folder) == {RESNET: resnet}


def test_a_kill_leaves_no_part(resnet, fetch, neocog, server, folder):
    halfway, killed = threading.Event(), threading.Event()
    server.answers[f"/{RESNET}"] = pausing(resnet, lambda: (halfway.set(), killed.wait(60)))
    with subprocess.Popen(neocog.command("fetch", "resnet29", "--from", server.url)) as first:
        assert halfway.wait(60)
        first.kill()
    killed.set()
    assert RESNET not in contents(folder)
    fetch("resnet29")
    assert contents(folder) == {RESNET: resnet}


def test_only_the_true_file_replaces_a_damaged_one(resnet, fetch, server, folder):
    folder.mkdir(parents=True)
    (folder / RESNET).write_bytes(b"old")
    assert "damaged" in fetch("resnet29", code=2).stdout
    assert contents(folder) == {RESNET: b"old"}
    server.answers[f"/{RESNET}"] = resnet
    assert "replaced" in fetch("yunet", "resnet29", code=2).stderr  # past yunet's 404
    assert contents(folder) == {RESNET: resnet}


def test_mistakes_are_caught_before_any_download(fetch, neocog, server):
    assert "did you mean resnet29?" in fetch("yunet", "resnet", code=2).stderr
    assert "lists them" in fetch("yunet", "alexander", code=2).stderr
    without_scheme = server.url.removeprefix("http://")
    assert "http://" in neocog("fetch", "yunet", "--from", without_scheme, code=2).stderr
    assert not server.asked


def test_without_the_module_it_says_what_to_do(bare_neocog, server, folder):
    message = bare_neocog("fetch", "yunet", "--from", server.url, code=2).stderr
    assert "libcurl" in message and str(folder / YUNET) in message
