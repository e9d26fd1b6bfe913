"""The review page in Chromium. Its groups are of five, four and two faces."""

import os
import shutil

import pytest

from browser import SHIFT, Browser

CARDS = ".card-title strong"


@pytest.fixture(scope="module")
def browser(tmp_path_factory, scanned_pile, needs):
    needs("microhttpd")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    if os.environ.get("SANITIZE"):
        pytest.skip("test_album_server.py runs the server under sanitizers")
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def page(browser, pile_album):
    with pile_album.served() as address:
        browser.complaints.clear()
        browser.open(address)
        yield browser
        loaded = browser.value("performance.getEntriesByType('resource').map(entry => entry.name)")
        assert {name.split("/")[2] for name in loaded} == {address.split("/")[2]}
        assert not browser.complaints


def labelled(label):
    return f'[aria-label="{label}"]'


def test_by_mouse(page, pile_album):
    assert page.texts(CARDS) == ["5 faces", "4 faces", "2 faces"]
    page.wait("[...document.images].every(image => image.naturalWidth)")
    page.click(".card input")
    page.type("Ana")
    page.click(".card [role=option]")
    assert pile_album.people() == [("Ana", 5), (None, 4), (None, 2)]

    page.click(".check", 0)
    page.click(".check", 1)
    page.click(labelled("Merge"))
    assert page.texts(CARDS) == ["6 faces"]
    page.click("#undo")
    assert page.texts(CARDS) == ["4 faces", "2 faces"]

    page.click(".face", 0)
    page.click(".face", 1, modifiers=SHIFT)
    page.click(labelled("Not in this group"))
    assert page.texts(CARDS) == ["2 faces", "2 faces"]
    page.click("#toast button")
    page.click(f".card {labelled('Ignore')}", 1)
    assert pile_album.people() == [("Ana", 5), (None, 4)]

    page.click("#search input")
    page.type("an")
    page.click("#search [role=option]")
    assert page.texts(".month") == [f"June {year}" for year in (2020, 2018, 2017, 2013, 2011)]

    page.click(".photo")
    page.drag("#viewer .frame", (0.5, 0.8), (0.75, 0.95))
    page.type("Rex")
    page.click(".drafting [role=option]")
    assert sorted(page.texts("#viewer .box")) == ["", "Ana", "Rex"]
    (tag,) = pile_album.records("faces", "--person", "Rex")
    assert tag["file"].endswith("ab.png")
    assert tag["box"] == pytest.approx([160, 160, 80, 30], abs=1)


def test_by_keyboard(page, pile_album):
    page.press("j", "j", " ", "j", " ", "m")
    assert page.texts(CARDS) == ["6 faces", "5 faces"]
    page.press("u", "t")
    page.type("Ana")
    page.press("Enter")
    # The focus is now in the next group's box.
    page.type("Ben")
    page.press("Enter")
    assert pile_album.people() == [("Ana", 5), ("Ben", 4), (None, 2)]
    page.type("be")
    page.press("Tab", "Enter")
    assert pile_album.people() == [("Ben", 6), ("Ana", 5)]

    page.press("u", "u", "ArrowDown", "ArrowRight", "n")
    assert page.texts(CARDS) == ["3 faces", "2 faces"]

    page.press("/")
    page.type("an")
    page.press("Enter")
    assert len(page.texts(".photo")) == 5
    page.press("ArrowDown", "Enter")
    page.press("b", "ArrowRight")
    page.press("ArrowDown", modifiers=SHIFT)
    page.press("Enter")
    page.type("Rex")
    page.press("Enter")
    assert pile_album.records("faces", "--person", "Rex")[0]["box"] == [138, 75, 50, 53]
    page.press("Escape")
    assert not page.texts("dialog[open]")


def test_suggestions_come_surest_first(page, pile_album):
    pile_album("name", "Ana", "--face", pile_album.face("a1.png")["face"])
    suggested = pile_album.records("faces", "--state", "suggested")
    surest, second, *rest = (x["face"] for x in sorted(suggested, key=lambda x: -x["score"]))
    page.press("2")
    assert page.texts(".review h2") == ["Is this Ana?"]
    page.press("n")
    page.click(f".review {labelled('Yes')}")
    states = {x["face"]: x["state"] for x in pile_album.records("faces")}
    assert (states[surest], states[second]) == ("unnamed", "confirmed")
    page.press("c")
    assert pile_album.people()[0] == ("Ana", 2 + len(rest))


def test_a_name_that_is_a_script_stays_text_and_fits_a_phone(page, pile_album):
    name = "<img src=x onerror=window.ran=1><script>window.ran=1</script>\"'&amp;"
    pile_album("name", name, "--face", pile_album.face("a1.png")["face"])
    page.open(page.value("location.href") + "#suggestions", width=360, height=700)

    def check(selector):
        assert name in page.texts(selector)[0]
        assert not page.value("window.ran || document.querySelector('[onerror], body script')")
        assert page.value("document.documentElement.scrollWidth <= innerWidth")

    check(".review h2")
    page.press("1")
    page.click(".card input")
    check(".card [role=option]")
    page.press("Escape")
    page.press("3")
    check(".portrait")
    page.click(".portrait")
    check("h1")
    page.click(".photo")
    page.bounds(".who")
    check("#viewer .rows")
    page.press("Escape")
    page.click(labelled("Forget"))
    check("#question h2")
    page.click("#question .danger")
    page.wait("location.hash === '#people'")
    assert all(person is None for person, _ in pile_album.people())


def test_a_persons_page_and_narrowing_a_search(page, pile_album):
    for name, file in (("Ana", "a1.png"), ("Ben", "b1.png"), ("Cara", "c1.png")):
        pile_album("name", name, "--group", pile_album.face(file)["group"])
    page.press("4", "t")
    page.type("an")
    page.press("Enter", "Tab")
    assert len(page.texts(".photo")) == 5
    page.press(" ")  # "nobody else"
    page.click(".date")
    page.type("2017")
    page.press("Enter")
    assert page.texts(".month") == ["June 2018", "June 2017"]

    page.click("nav a", 2)
    page.click(".portrait", 2)
    page.click(".date")
    page.type("2001-02-03")
    page.press("Enter")
    assert pile_album.records("people")[2]["born"] == "2001-02-03"
    page.click(".profile input")
    page.type("Ana")
    page.press("Enter")
    assert page.texts(".titles > *") == ["Ana", "7 confirmed faces"]
    page.click(labelled("Split"))
    assert pile_album.face("c1.png")["person"] is None
