"""Run the fenced `sh` and `python` blocks of Markdown pages, in a scratch copy of the tree.

A page's blocks run in order in one shell. They find photos/, party.jpg, and the copies of neocog
that .ci/installed and .ci/python-package left. To pass over a block, put this line above it:

    <!-- not run: REASON -->
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = ROOT / "build/ci"
PEOPLE = {"ana": "s8", "ben": "s2", "carla": "s10", "dan": "s3"}
BLOCK = re.compile(r"(<!-- not run: [^\n]*-->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def save_photo(path: Path, people: list[str], number: int) -> None:
    """Set ORL's faces side by side on a wall."""
    photo = Image.new("RGB", (320 * len(people) + 160, 480), (70, 70, 70))
    for place, person in enumerate(people):
        face = Image.open(ROOT / f"datasets/orl/{person}/{number}.png")
        photo.paste(face.resize((184, 224)), (320 * place + 140, 120))
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.save(path, quality=92)


def make_copy() -> Path:
    """The tree with its build, so that `make` has nothing to do."""
    copy = SCRATCH / "readme"
    shutil.rmtree(copy, ignore_errors=True)
    others = ("ci", "ccache", "venv", "asan", "tsan", "cross", "no-cuda", "deb", ".*_cache")
    shutil.copytree(ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(*others))
    for name, person in PEOPLE.items():
        for number in range(1, 5):
            save_photo(copy / f"photos/{name}/{number}.jpg", [person], number)
    save_photo(copy / "party.jpg", [*PEOPLE.values(), "s5"], 6)
    return copy


def environment() -> dict[str, str]:
    """As after `make install` and `pip install`, with the tools' scikit-learn and onnx at hand."""
    prefix, venv = SCRATCH / "installed/prefix", SCRATCH / "python/venv"
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "tools.pth").write_text(sysconfig.get_path("purelib"))
    return os.environ | {
        "PATH": f"{prefix}/bin:{venv}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }


def commands(page: Path) -> list[str]:
    python = shlex.quote(str(SCRATCH / "python/venv/bin/python"))
    return [
        text if language == "sh" else f"{python} - <<'END_OF_BLOCK'\n{text}END_OF_BLOCK"
        for passed_over, language, text in BLOCK.findall(page.read_text())
        if language in ("sh", "python") and not passed_over
    ]


def main() -> None:
    copy = make_copy()
    for page in sys.argv[1:]:
        if not (blocks := commands(ROOT / page)):
            sys.exit(f"{page} has no block to run")
        script = "\n".join(["set -ex -o pipefail", *blocks])
        if subprocess.run(["bash", "-c", script], cwd=copy, env=environment()).returncode:
            sys.exit(f"{page}: the last command above failed")


if __name__ == "__main__":
    main()
