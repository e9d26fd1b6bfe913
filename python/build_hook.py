"""Builds the C library with make, and puts it, its modules and the program inside the wheel.

make's choices, such as CUDA=0, are taken from the environment.
"""

import os
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ADVICE = """neocog's C library did not build; the compiler's messages are above.
On Debian and Ubuntu it needs:
    apt-get install build-essential pkg-config libjpeg-dev libpng-dev libopenblas-dev liblapacke-dev
and, to find faces in photos:
    apt-get install libopencv-objdetect-dev libopencv-imgproc-dev libopencv-dnn-dev opencv-data
and, for albums:
    apt-get install libsqlite3-dev libmicrohttpd-dev libcurl4-openssl-dev libbz2-dev"""


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.parts = tempfile.TemporaryDirectory()
        # An editable install uses the checkout's own build.
        goal = ["all"] if version == "editable" else ["wheel-parts", f"PARTS={self.parts.name}"]
        try:
            subprocess.run(["make", f"-j{os.cpu_count() or 1}", *goal], cwd=self.root, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SystemExit(ADVICE) from error
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        if version != "editable":
            build_data["force_include"][self.parts.name] = "neocog"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.parts.cleanup()
