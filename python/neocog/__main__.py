"""The `neocog` command that pip installs, and `python -m neocog`: both become the C program."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    package = Path(__file__).resolve().parent
    for program in (package / "neocog", package.parent.parent / "build/neocog"):
        if program.is_file():
            # Python ignores these, and the program would inherit that.
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.execv(program, ["neocog", *sys.argv[1:]])
    print("neocog: error: the program is not built; run make in the checkout", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
