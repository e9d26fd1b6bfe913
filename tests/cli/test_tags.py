"""Names from other programs' tags into an album, and back into sidecars and links."""

import ctypes
import os
import random
import resource
import shutil
import subprocess
import time

import pytest
from PIL import ImageFilter

import tagging
from containers import dng, heic, jxl
from pictures import as_stored, encode, face, photo, png_with_xmp, tinted, turned
from tagging import exiftool, region_info, regions_in, stored_area

SIZE = (240, 170)
FACE, PET = (22, 30, 80, 96), (170, 100, 50, 40)
NAMES = ["Zoë O'Neil", "Иван", "李小龍", "محمد", "A & <b>", 'Lee, "Jo"', "Ἀθηνᾶ 🙂", "अनु"]


@pytest.fixture(scope="module", autouse=True)
def fetched(neocog, needs):
    needs("exempi", "sqlite")
    states = {row["name"]: row["state"] for row in neocog.rows("fetch")}
    if (states["yunet"], states["resnet29"]) != ("ready", "ready"):
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")


def scene(person):
    return photo(SIZE, (face(person), 16, 16))


class Album:
    def __init__(self, neocog, folder):
        self.neocog, self.path, self.photos = neocog, folder / "a.album", folder / "photos"
        self.photos.mkdir()

    def __call__(self, command, *arguments, **options):
        return self.neocog("album", command, self.path, *arguments, **options)

    def records(self, command, *arguments, **options):
        return self.neocog.records("album", command, self.path, *arguments, **options)

    def add(self, name, content):
        (self.photos / name).write_bytes(content)
        return self.photos / name

    def scan(self):
        return self("scan", self.photos, code=None)

    def named(self):
        """The confirmed faces, by their file's name and their person."""
        faces = (one for one in self.records("faces") if one["state"] == "confirmed")
        return {(os.path.basename(one["file"]), one["person"]): one for one in faces}

    def export(self, *how, **options):
        (report,) = self.records("export", *(how or ["--xmp"]), **options)
        return report

    def contents(self):
        return {path.name: path.read_bytes() for path in self.photos.iterdir()}


@pytest.fixture
def album(neocog, tmp_path):
    return Album(neocog, tmp_path)


def middle(box):
    return box[0] + box[2] / 2, box[1] + box[3] / 2


@pytest.mark.parametrize("place", ["{}.jpg", "{}.jpg.xmp", "{}.xmp"])
def test_exiftools_regions_are_read_in_every_orientation(album, place):
    commands = []
    for turn, name in enumerate(NAMES, 1):
        album.add(f"{turn}.jpg", turned(scene(turn), "JPEG", turn))
        areas = {name: stored_area(FACE, SIZE, turn), "Rex": stored_area(PET, SIZE, turn)}
        # The long spelling repeats the file's orientation.
        also = [f"-XMP-tiff:Orientation={turn}"] * place.endswith("jpg.xmp")
        people = [f"-PersonInImage={name}", "-PersonInImage=Someone"]
        commands.append([region_info(areas), *people, *also, album.photos / place.format(turn)])
    exiftool(*commands)
    assert "warning" not in album.scan().stderr
    named = album.named()
    assert len(named) == len(album.records("faces")) == 3 * len(NAMES)
    for turn, name in enumerate(NAMES, 1):
        assert named[f"{turn}.jpg", "Rex"]["box"] == list(PET)
        found = named[f"{turn}.jpg", name]
        assert found["quality"] > 0.5
        assert middle(found["box"]) == pytest.approx(middle(FACE), abs=12)


def test_an_orientation_that_only_the_sidecar_has(album):
    """The photo is taken as it lies, and the tag still lands on its face."""
    commands = []
    for turn in range(1, 9):
        album.add(f"{turn}.jpg", encode(as_stored(scene(turn), turn), "JPEG"))
        regions = region_info({"Ana": stored_area(FACE, SIZE, turn)})
        commands.append([regions, f"-XMP-tiff:Orientation={turn}", album.photos / f"{turn}.xmp"])
    exiftool(*commands)
    before = album.contents()
    album.scan()
    faces = album.records("faces")
    assert [(one["person"], one["quality"] > 0.5) for one in faces] == [("Ana", True)] * 8
    album("rename", "Ana", "Bea")
    album.export()
    for turn, fields in enumerate(tagging.read(*sorted(album.photos.glob("*.xmp"))), 1):
        assert regions_in(fields) == {"Bea": pytest.approx(stored_area(FACE, SIZE, turn))}
        assert fields["XMP-tiff:Orientation"] == turn
    assert album.contents().keys() == before.keys()


def test_exiftool_reads_our_regions_in_every_orientation(album):
    for turn in range(1, 9):
        album.add(f"{turn}.jpg", turned(scene(turn), "JPEG", turn))
    photos = album.contents()
    album.scan()
    faces = sorted(album.records("faces"), key=lambda one: one["file"])
    for one, name in zip(faces, NAMES, strict=True):
        album("name", name, "--face", one["face"])
    assert album.export()["written"] == 8
    written = album.contents()
    assert photos.items() <= written.items()
    for turn, fields in enumerate(tagging.read(*sorted(album.photos.glob("*.jpg.xmp"))), 1):
        name, area = NAMES[turn - 1], stored_area(faces[turn - 1]["box"], SIZE, turn)
        assert regions_in(fields) == {name: pytest.approx(area, abs=1e-5)}
        assert fields["XMP-iptcExt:PersonInImage"] == [name]
        stored = fields["XMP-mwg-rs:RegionInfo"]["AppliedToDimensions"]
        assert (stored["W"], stored["H"]) == as_stored(scene(1), turn).size
    album.scan()
    assert len(album.records("faces")) == 8
    assert album.export()["unchanged"] == 8
    assert album.contents() == written


def test_tags_and_dates_inside_each_format(album, needs):
    needs("TIFF", "WebP", "HEIC", "JPEG XL", "camera raw")
    picture = tinted(scene(2))
    files = {
        kind: turned(picture, kind, 6, **({"lossless": True} if kind == "webp" else {}))
        for kind in ("png", "tiff", "webp", "jpeg")
    }
    files["dng"] = dng(as_stored(picture, 6), as_stored(picture, 6), {274: [6]})
    files["heic"] = heic(quarter_turns=3)
    sizes = dict.fromkeys(files, SIZE) | {"heic": (112, 92)}
    box = (2, 4, 20, 10)
    # So much more goes on in a JPEG's second packet, where the regions follow it.
    long = ["-XMP-dc:Description=" + "x" * 70000]
    far_off = ["{Type=Focus,Description=" + "x" * 70000 + "}"]
    exiftool(
        *(
            [
                region_info({kind: stored_area(box, sizes[kind], 6)}, *far_off * (kind == "jpeg")),
                *long * (kind == "jpeg"),
                "-m",
                "-EXIF:DateTimeOriginal=1999:12:31 23:59:58",
                album.add(f"a.{kind}", content),
            ]
            for kind, content in files.items()
        )
    )
    packet = exiftool(["-b", "-XMP", album.photos / "a.png"]).encode()
    album.add("zipped.png", png_with_xmp(as_stored(picture, 6), packet, compressed=True))
    album.add("b.jxl", jxl(files["jpeg"], packet=packet))
    album.scan()
    named = album.named()
    assert len(named) == len(files) + 2
    assert all(named[f"a.{kind}", kind]["box"] == list(box) for kind in files)
    assert named["b.jxl", "png"]["box"] == list(box)
    that_day = album.records("find", "--from", "1999-12-31", "--to", "1999-12-31")
    assert sorted(os.path.basename(one["file"]) for one in that_day) == sorted(
        f"a.{kind}" for kind in files
    )


def test_microsoft_picasa_and_which_source_wins(album):
    x, y, w, h = area = stored_area(PET, SIZE, 6)
    files = [album.add(f"{n}.jpg", turned(scene(n), "JPEG", 6)) for n in range(1, 6)]
    rectangle = f"{x - w / 2}|, {y - h / 2}|, {w}|, {h}"
    microsoft = f"-RegionInfoMP={{Regions=[{{PersonDisplayName=Søren,Rectangle={rectangle}}}]}}"
    focus = "{Name=Lens,Type=Focus,Area={X=0.5,Y=0.5,W=0.1,H=0.1}}"
    exiftool(
        [microsoft, files[0]],
        [region_info({"Old": area}, focus), microsoft, *files[2:]],
        [region_info({"New": area}), "-XMP:DateTimeOriginal=1985:06:07", f"{files[2]}.xmp"],
        ["-XMP:Rating=3", f"{files[3]}.xmp"],
        [region_info({"Raw": area}), "-SidecarForExtension=CR2", files[4].with_suffix(".xmp")],
    )
    edges = (x - w / 2, y - h / 2, x + w / 2, y + h / 2)
    rect = "".join(f"{round(edge * 65535):04x}" for edge in edges).lstrip("0")
    faces = f"faces=rect64(1),ffff;rect64({rect}),8e62"
    picasa = "\r\n".join(["[Contacts2]", "8e62=Łucja;;", "[2.JPG]", "star=yes", faces])
    album.add(".picasa.ini", picasa.encode())
    album.scan()
    named = album.named()
    expected = zip(files, ["Søren", "Łucja", "New", "Old", "Old"], strict=True)
    assert named.keys() == {(file.name, name) for file, name in expected}
    assert all(one["box"] == list(PET) for one in named.values())
    assert [one["file"] for one in album.records("find", "--to", "1990")] == [str(files[2])]


def test_inside_a_tag_a_weak_detection_will_do(album):
    blurred = photo(SIZE, (face(2, width=30).filter(ImageFilter.GaussianBlur(2.6)), 100, 60))
    album.add("plain.png", encode(blurred, "PNG"))
    tagged = album.add("tagged.png", encode(blurred, "PNG", compress_level=1))
    drawn = (96, 58, 38, 42)
    exiftool([region_info({"Ana": stored_area(drawn, SIZE, 1)}), f"{tagged}.xmp"])
    album.scan()
    (found,) = album.records("faces")
    assert (found["file"], found["person"]) == (str(tagged), "Ana")
    assert found["box"] != list(drawn)


def test_a_sidecar_is_kept_in_step_and_all_else_in_it_stays(album):
    file = album.add("a.jpg", encode(scene(1), "JPEG"))
    sidecar = file.with_suffix(".xmp")
    focus = "{Type=Focus,Area={X=0.25,Y=0.5,W=0.3,H=0.5}}"
    fields = ["Rating=4", "Subject=sea", "Subject=été", "Title-de=Meer", "Creator=Bo"]
    old_names = ["tiff:Artist=Cy", "tiff:Software=see tiff:x", "exif:DateTimeDigitized=2001:02:03"]
    others = [f"-XMP:{field}" for field in fields] + [f"-XMP-{field}" for field in old_names]
    exiftool([region_info({"Rex": stored_area(PET, SIZE, 1)}, focus), *others, sidecar])
    (before,) = tagging.read(sidecar)
    album.scan()
    (number,) = (one["face"] for one in album.records("faces") if one["person"] is None)

    def names_after(*answer):
        album(*answer)
        album.export()
        (after,) = tagging.read(sidecar)
        people = after.pop("XMP-iptcExt:PersonInImage", [])
        after.pop("XMP-neocog:NamesWithoutRegions", None)
        regions = regions_in(after).keys()
        assert after | {"XMP-mwg-rs:RegionInfo": 0} == before | {"XMP-mwg-rs:RegionInfo": 0}
        assert None in regions
        return sorted(filter(None, regions)), sorted(people)

    assert names_after("name", "Ana", "--face", number) == (["Ana", "Rex"],) * 2
    assert names_after("rename", "Ana", "Anna") == (["Anna", "Rex"],) * 2
    assert names_after("name", "Di", "--photo", file)[1] == ["Anna", "Di", "Rex"]
    assert names_after("rename", "Di", "Dee")[1] == ["Anna", "Dee", "Rex"]
    assert names_after("forget", "Anna") == (["Rex"], ["Dee", "Rex"])
    assert names_after("reject", "--face", album.named()["a.jpg", "Rex"]["face"]) == ([], ["Dee"])
    assert album.contents().keys() == {"a.jpg", "a.xmp"}


def test_suggestions_go_out_only_when_asked_and_never_come_back_confirmed(album):
    for number in (1, 2):
        album.add(f"{number}.png", encode(photo(SIZE, (face(2, number), 16, 16)), "PNG"))
    album.scan()
    album("name", "Ana", "--face", 1)
    assert album.export()["written"] == 1
    assert album.export("--xmp", "--suggested")["written"] == 1
    assert (album.photos / "2.png.xmp").read_text().count("Ana") == 2
    album.scan()
    assert [one["state"] for one in album.records("faces")] == ["confirmed", "suggested"]
    album.export()
    assert "Ana" not in (album.photos / "2.png.xmp").read_text()


@pytest.fixture
def named_album(album):
    """Ana is in a photo, of which there are many copies."""
    content = encode(scene(2), "JPEG")
    for number in range(40):
        album.add(f"{number:02}.jpg", content)
    album.scan()
    album("name", "Ana", "--face", 1)
    return album


def test_damaged_sidecars_and_changed_photos_are_left_alone(named_album):
    album = named_album
    album.export()
    whole = (album.photos / "00.jpg.xmp").read_bytes()
    damaged = [whole[:-40], b"my notes", bytes(200), whole.replace(b"</mwg-rs:Type>", b"")]
    for number, content in enumerate(damaged):
        album.add(f"{number:02}.jpg.xmp", content)
    messages = album.scan().stderr.splitlines()
    assert sum("damaged" in line for line in messages) == len(damaged)
    assert all(line.startswith("neocog: ") for line in messages)
    album.add("10.jpg", turned(scene(2), "JPEG", 6))
    (album.photos / "11.jpg").unlink()
    before = album.contents()
    album("rename", "Ana", "Bea")
    assert album.export(code=1)["failed"] == 6
    same = {name for name, content in album.contents().items() if before[name] == content}
    assert {name[:2] for name in same if "xmp" in name} == {"00", "01", "02", "03", "10", "11"}


def test_links_are_kept_in_step(named_album, tmp_path):
    album, root = named_album, tmp_path / "sorted"
    (album.photos / "more").mkdir()
    shutil.copy(album.photos / "00.jpg", album.photos / "more")
    album.scan()
    assert album.export("--sort", root)["written"] == 41
    assert {link.resolve() for link in root.glob("Ana/*")} == set(album.photos.rglob("*.jpg"))
    assert album.export("--sort", root)["unchanged"] == 41
    (root / "Mine").mkdir()
    (root / "Mine" / "00.jpg").symlink_to(album.photos / "00.jpg")
    album("rename", "Ana", "../A/na")
    (album.photos / "01.jpg").unlink()
    album.scan()
    report = album.export("--sort", root)
    assert (report["written"], report["removed"]) == (40, 41)
    counts = {folder.name: len(os.listdir(folder)) for folder in root.iterdir()}
    assert counts == {"Mine": 1, "%2E.%2FA%2Fna": 40}


def test_links_inside_a_scanned_folder_do_not_multiply(named_album):
    album = named_album
    album.export("--sort", album.photos / "people")
    album.scan()
    assert album.export("--sort", album.photos / "people")["unchanged"] == 40
    assert album.export()["written"] == 40
    assert len(os.listdir(album.photos / "people" / "Ana")) == 40


def export_until(album, sign, *how):
    """Kills the export once it has written that file."""

    def state():
        return sign.exists() and sign.lstat().st_ctime_ns

    before = state()
    line = album.neocog.command("album", "export", album.path, *how)
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and state() == before:
            time.sleep(1e-4)
        process.kill()


def test_an_export_may_be_killed_at_any_moment(named_album, tmp_path):
    album, chance = named_album, random.Random(1)
    photos = album.contents()
    album.export()
    versions = {(album.photos / "00.jpg.xmp").read_bytes()}
    versions |= {version.replace(b"Ana", b"Bea") for version in versions}
    for old, new in [("Ana", "Bea"), ("Bea", "Ana")] * 3:
        album("rename", old, new)
        file = f"{chance.randrange(30):02}.jpg"
        export_until(album, album.photos / f"{file}.xmp", "--xmp")
        export_until(album, tmp_path / "to" / new / file, "--sort", tmp_path / "to")
        assert {path.read_bytes() for path in album.photos.glob("*.xmp")} <= versions
    album.export()
    album.export("--sort", tmp_path / "to")
    assert len({path.read_bytes() for path in album.photos.glob("*.xmp")}) == 1
    assert photos.items() <= album.contents().items()
    assert [link.parent.name for link in tmp_path.glob("to/*/*")] == ["Ana"] * 40


def obey_permissions():
    """Even root does, once the program that it starts cannot have CAP_DAC_OVERRIDE."""
    ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


def test_a_read_only_folder(named_album, tmp_path):
    album = named_album
    before = album.contents()
    album.photos.chmod(0o555)
    try:
        probe = ["touch", album.photos / "probe"]
        if subprocess.run(probe, preexec_fn=obey_permissions, capture_output=True).returncode == 0:
            pytest.skip("permissions do not hold here")
        done = album("export", "--xmp", preexec_fn=obey_permissions, code=1)
        assert done.stderr.count("Permission denied") == 40
        album("export", "--sort", album.photos, preexec_fn=obey_permissions, code=2)
        album("export", "--sort", tmp_path / "to", preexec_fn=obey_permissions)
    finally:
        album.photos.chmod(0o755)
    assert album.contents() == before


def test_a_full_disk(named_album, no_room_for_links, tmp_path):
    album = named_album
    sidecar = album.photos / "00.jpg.xmp"
    exiftool(["-XMP:Description=" + "x" * 50000, sidecar])
    before = album.contents()
    limit = (40000, 40000)  # more than the album needs for reading
    done = album(
        "export",
        "--xmp",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
        code=2,
    )
    assert (done.stderr.count("make room"), sidecar.name in done.stderr) == (1, True)
    assert album.contents() == before
    line = album.neocog.command("album", "export", album.path, "--sort", tmp_path / "to")
    done = subprocess.run(no_room_for_links + line, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("make room")) == (2, 1)
    assert len(album.named()) == 40
