"""neocog's side: the program itself, run as a user would."""

import json
import re
import resource
import subprocess
import time
from pathlib import Path


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Ours:
    """A model of one network, trained on a folder of people. YuNet finds its faces."""

    def __init__(self, program: Path, network: str, backend: str, people: Path) -> None:
        self.program, self.backend, self.folder = program, backend, people.parent
        self.model = self.folder / f"{network}.ncg"
        self.processor_seconds = 0.0  # for a photo, in the last call of `seconds`
        options = ["--network", network, "--detector", "yunet"]
        self._run([program, "train", people, "-o", self.model, *options])

    def _run(self, command: list[str | Path]) -> str:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr.strip() or f"{self.program} died: {done.returncode}")
        return done.stdout

    def _command(self, paths: list[Path], least_face: int) -> list[str | Path]:
        listed = self.folder / "photos.txt"
        listed.write_text("".join(f"{path}\n" for path in paths))
        photos = paths[0] if len(paths) == 1 else listed
        options = ["--format", "json", "--min-face", str(least_face), "--backend", self.backend]
        return [self.program, "recognize", self.model, photos, *options]

    def names(self, paths: list[Path], least_face: int) -> list[list[str]]:
        """For each of some different photos, the nearest person to each face."""
        found: dict[str, list[str]] = {str(path): [] for path in paths}
        for record in map(json.loads, self._run(self._command(paths, least_face)).splitlines()):
            found[record["file"]] += [x["person"] for x in record.get("candidates") or []][:1]
        return list(found.values())

    def seconds(self, paths: list[Path], least_face: int) -> float:
        """Of the whole process."""
        command = self._command(paths, least_face)
        start, used = time.perf_counter(), _children_seconds()
        lines = self._run(command).count("\n")
        seconds = time.perf_counter() - start
        self.processor_seconds = (_children_seconds() - used) / len(paths)
        if lines < len(paths):
            raise SystemExit(f"{self.program} answered {lines} times for {len(paths)} photos")
        return seconds

    def peak_megabytes(self, paths: list[Path], least_face: int) -> float:
        """Read as it runs, since what the system reports at its end counts this process's too."""
        kilobytes = 0
        with subprocess.Popen(self._command(paths, least_face), stdout=subprocess.DEVNULL) as child:
            while child.poll() is None:
                status = Path(f"/proc/{child.pid}/status").read_text()
                kilobytes = max([kilobytes, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
                time.sleep(0.01)
        if child.returncode:
            raise SystemExit(f"{self.program} failed on {len(paths)} photos")
        return kilobytes * 1024 / 1e6
