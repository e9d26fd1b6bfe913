"""What the page's server gives, and what it refuses."""

import http.client
import itertools
import json
import re
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from conftest import ORL, ROOT


class Site:
    def __init__(self, address):
        parts = urlsplit(address)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")

    def ask(self, method, path, form=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, form and urlencode(form), headers)
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def get(self, route, **headers):
        return self.ask("GET", f"/{self.token}/{route}", **headers)

    def post(self, route, form, **headers):
        return self.ask("POST", f"/{self.token}/{route}", form, **headers)


@pytest.fixture
def site(pile_album, needs):
    needs("microhttpd")
    with pile_album.served() as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", address)
        yield Site(address)


def test_only_the_page_itself_is_answered(site, pile_album):
    naming = {"name": "Ana", "group": pile_album.face("a1.png")["group"]}
    wrong = site.token[:-1] + ("0" if site.token[-1] != "0" else "1")
    for token in ("", wrong, site.token[:-1], f"{site.token}0"):
        for path in (f"/?token={token}", f"/{token}/summary", f"/{token}/thumbnail?face=1"):
            assert site.ask("GET", path).status == 403
        assert site.ask("POST", f"/{token}/name", naming).status == 403
    here = f"127.0.0.1:{site.port}"
    for headers in (
        {"Host": f"photos.example:{site.port}"},
        {"Host": f"localhost.example:{site.port}"},
        {"Host": "127.0.0.1"},
        {"Host": f"{here}0"},
        {"Origin": "http://photos.example"},
        {"Origin": f"http://{here}.example"},
        {"Origin": f"http://127.0.0.1:{site.port + 1}"},
        {"Origin": "null"},
    ):
        assert site.get("summary", **headers).status == 403, headers
        assert site.post("name", naming, **headers).status == 403, headers
    for method in ("GET", "HEAD", "PUT", "DELETE", "OPTIONS"):
        assert site.ask(method, f"/{site.token}/name?{urlencode(naming)}").status == 405
    assert site.post("summary", None).status == 405
    assert pile_album.people()[0] == (None, 5)

    assert site.get("summary", Host=f"localhost:{site.port}").status == 200
    assert site.post("name", naming, Origin=f"http://{here}").status == 200
    assert pile_album.people()[0] == ("Ana", 5)


def test_a_scan_and_the_page_run_at_once(neocog, site, pile_album, tmp_path):
    shutil.copytree(ORL / "s30", tmp_path / "more")
    face = pile_album.face("a1.png")["face"]
    before = json.loads(site.get("summary").body)["photos"]
    line = neocog.command("album", "scan", pile_album.path, tmp_path / "more")
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as scan:
        for number in itertools.count():
            ended = scan.poll() is not None
            assert site.post("name", {"name": f"Ana {number}", "faces": face}).status == 200
            photos = json.loads(site.get("summary").body)["photos"]
            if ended:
                break
            time.sleep(0.03)
    assert (scan.returncode, pile_album.face("a1.png")["person"]) == (0, f"Ana {number}")
    assert photos == before + 10


def test_it_listens_on_loopback_with_a_new_token_each_time(site, pile_album):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [x[1] for x in sockets if x[1].endswith(f":{site.port:04X}") and x[3] == "0A"]
    assert listening == [f"0100007F:{site.port:04X}"]
    assert "choose another port" in pile_album("serve", "--port", site.port, code=2).stderr
    with pile_album.served() as address:
        assert Site(address).token != site.token


def test_files_are_given_by_number_or_are_the_pages_own(site, scanned_pile):
    for file in (ROOT / "neocog/web/page").iterdir():
        response = site.get(file.name)
        assert response.body.decode() == file.read_text().replace("{token}", site.token)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"
    for route in ("thumbnail?face=1", "preview?photo=1&side=64"):
        assert site.get(route).body.startswith(b"\xff\xd8")
    photo = scanned_pile / "photos/a1.png"
    assert site.get(f"preview?photo={photo}").status == 400
    assert site.get(str(photo)).status == 404
    assert site.get("pile.album").status == 404


def test_bad_arguments_get_a_reason_and_change_nothing(site):
    for route, form, status in (
        ("name", {"name": "Ana", "faces": "1,,2"}, 400),
        ("name", {"name": "Ana", "faces": "1,999"}, 422),
        ("name", {"name": "Ana", "group": "9" * 30}, 400),
        ("name", {"name": "x" * (2 << 20), "faces": 1}, 413),
        ("name", {str(number): 1 for number in range(200)}, 413),
        ("tag", {"name": "Ana", "photo": 1, "box": "1,2,3,4,5"}, 400),
        ("undo", None, 422),
    ):
        assert site.post(route, form).status == status, (route, status)
    assert site.post("name", {"faces": 1}).status in (400, 422)
    assert b"Nobody" in site.get("faces?person=Nobody").body
    assert json.loads(site.get("summary").body)["answers"] == 0


def test_a_name_comes_back_as_it_was_given(site):
    name = 'Zoë "李" \\ a+b&c=100%'
    assert site.post("name", {"name": name, "faces": 1}).status == 200
    assert json.loads(site.get("people").body)[0]["name"] == name
