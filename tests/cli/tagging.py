"""Face tags as exiftool writes and reads them."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from pictures import as_stored


def exiftool(*commands):
    """Runs each list of arguments, all in one process, and returns what they print."""
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is missing")
    lines = [str(word) for command in commands for word in (*command, "-execute")]
    line = ["exiftool", "-@", "-", "-common_args", "-q", "-n", "-overwrite_original"]
    done = subprocess.run(line, input="\n".join(lines[:-1]).encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def read(*files):
    """Each file's XMP fields, by group and name."""
    found = json.loads(exiftool(["-j", "-struct", "-G1", "-XMP:all", "--XMPToolkit", *files]))
    return [{key: value for key, value in one.items() if key != "SourceFile"} for one in found]


def regions_in(fields):
    listed = fields.get("XMP-mwg-rs:RegionInfo", {}).get("RegionList", [])
    return {one.get("Name"): tuple(float(one["Area"][key]) for key in "XYWH") for one in listed}


def stored_area(box, size, orientation):
    """The centre and the sides of an upright box, found by turning a mask as a camera would."""
    mask = Image.new("L", size)
    mask.paste(255, (box[0], box[1], box[0] + box[2], box[1] + box[3]))
    stored = as_stored(mask, orientation)
    left, top, right, bottom = np.array(stored.getbbox()) / (stored.size * 2)
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def escaped(name):
    return "".join("|" + letter if letter in "|,]}{[" else letter for letter in name)


def region_info(areas, *others):
    """exiftool's argument that writes MWG regions: one for each name's area, and the others."""
    regions = [
        f"{{Name={escaped(name)},Type=Face,Area={{X={x},Y={y},W={w},H={h},Unit=normalized}}}}"
        for name, (x, y, w, h) in areas.items()
    ]
    return f"-XMP-mwg-rs:RegionInfo={{RegionList=[{','.join([*regions, *others])}]}}"
