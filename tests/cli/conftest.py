"""What the tests of the program share.

NEOCOG names the program. Without it, that is `neocog` in NEOCOG_BUILD, or build/neocog.
"""

import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pile import Album, write_pile

ROOT = Path(__file__).resolve().parents[2]
ORL = ROOT / "datasets" / "orl"
KNOWN = ("s1", "s2", "s3", "s4")

# GCC 12's leak checker may misjudge where a module's thread-local storage lies, and then crashes.
os.environ["ASAN_OPTIONS"] = "intercept_tls_get_addr=0:" + os.environ.get("ASAN_OPTIONS", "")


class Program:
    """Runs the program, and fails the test unless the exit code is `code` (None: any)."""

    def __init__(self, path):
        self.path = path

    def command(self, *arguments):
        return [self.path, *(a if isinstance(a, bytes) else str(a) for a in arguments)]

    def __call__(self, *arguments, code=0, **options):
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "timeout": 300,
            **options,
        }
        done = subprocess.run(self.command(*arguments), check=False, **options)
        # Strictly: whatever the names hold, the program writes UTF-8.
        done.stdout = (done.stdout or b"").decode()
        done.stderr = (done.stderr or b"").decode()
        assert code in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done

    def records(self, *arguments, **options):
        """The JSON objects that it writes, one a line."""
        lines = self(*arguments, "--format", "json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def json(self, *arguments, **options):
        """The one JSON object that it writes."""
        (only,) = self.records(*arguments, **options)
        return only

    def rows(self, *arguments, **options):
        """Its CSV, as a dictionary for each row."""
        text = self(*arguments, "--format", "csv", **options).stdout
        return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


@pytest.fixture(scope="session")
def neocog():
    default = Path(os.environ.get("NEOCOG_BUILD", ROOT / "build")) / "neocog"
    path = Path(os.environ.get("NEOCOG", default)).resolve()
    assert path.is_file(), f"{path} is missing; run make"
    return Program(path)


@pytest.fixture(scope="session")
def orl():
    """The folder of s1/1.png to s40/10.png."""
    return ORL


@pytest.fixture(scope="session")
def copy_people():
    """Makes a folder of people's folders from ORL. `people` may map new names to ORL's."""

    def copy(folder, people, numbers):
        for name in people:
            (folder / name).mkdir(parents=True, exist_ok=True)
            for number in numbers:
                source = people[name] if isinstance(people, dict) else name
                shutil.copy(ORL / source / f"{number}.png", folder / name)
        return folder

    return copy


@pytest.fixture(scope="session")
def training_set(tmp_path_factory, copy_people):
    """Pictures 1 to 3 of s1 to s4. Leave it as it is."""
    return copy_people(tmp_path_factory.mktemp("training"), KNOWN, (1, 2, 3))


@pytest.fixture(scope="session")
def model(neocog, training_set, tmp_path_factory):
    """The default network, trained on `training_set`. To change it, take `own_model`."""
    path = tmp_path_factory.mktemp("model") / "robust.ncg"
    neocog("train", training_set, "-o", path)
    return path


@pytest.fixture(scope="session")
def chapter_model(neocog, training_set, tmp_path_factory):
    """The chapter's network, trained on `training_set`. Leave it as it is."""
    path = tmp_path_factory.mktemp("model") / "chapter.ncg"
    neocog("train", training_set, "-o", path, "--network", "chapter")
    return path


@pytest.fixture
def own_model(model, tmp_path):
    return Path(shutil.copy(model, tmp_path / "own.ncg"))


@pytest.fixture(scope="session")
def needs(neocog):
    """Skips the test unless the build has each named part, as `neocog info` lists them."""
    parts = {row["name"]: row for row in neocog.json("info")["parts"]}

    def check(*names):
        for name in names:
            if not parts[name]["available"]:
                pytest.skip(parts[name]["detail"])

    return check


@pytest.fixture(scope="session")
def bare_neocog(neocog, tmp_path_factory):
    """The program without any of its modules."""
    bare = Program(Path(shutil.copy(neocog.path, tmp_path_factory.mktemp("bare"))))
    if any(part["available"] for part in bare.json("info")["parts"] if part["name"] == "GIF"):
        pytest.skip("an installed neocog lends its modules")
    return bare


@pytest.fixture(scope="session")
def no_room_for_links(tmp_path_factory):
    """Put before a command line, it makes symlink() fail as on a full disk. No limit does that."""
    library = tmp_path_factory.mktemp("full") / "full.so"
    source = "int symlink(const char *to, const char *path) { errno = ENOSPC; return -1; }"
    line = ["cc", "-shared", "-fPIC", "-include", "errno.h", "-xc", "-", "-o", library]
    subprocess.run(line, input=source, text=True, check=True)
    return ["env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"]


@pytest.fixture(scope="session")
def scanned_pile(neocog, needs, tmp_path_factory):
    """A folder with pile.py's photos/ and their pile.album. To change that, take `pile_album`."""
    needs("sqlite")
    states = {row["name"]: row["state"] for row in neocog.rows("fetch")}
    if (states["yunet"], states["resnet29"]) != ("ready", "ready"):
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")
    folder = tmp_path_factory.mktemp("pile")
    neocog("album", "scan", folder / "pile.album", write_pile(folder / "photos", ORL))
    return folder


@pytest.fixture
def pile_album(neocog, scanned_pile, tmp_path):
    return Album(neocog, Path(shutil.copy(scanned_pile / "pile.album", tmp_path)))
