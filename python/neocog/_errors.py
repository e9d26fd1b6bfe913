"""An exception for each status of the library, each also the built-in that one would catch."""

import errno
import os


class Error(Exception):
    """Any failure of the library. The message names the file, the cause and the remedy."""


class ArgumentError(Error, ValueError):
    """The call itself is wrong."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class FileError(Error, OSError):
    """The system refused to read or write."""


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file or folder."""


class FormatError(Error, ValueError):
    """A file is damaged, or of another kind."""


class LimitError(Error, ValueError):
    """Input is past a documented limit."""


class UnsupportedError(Error, NotImplementedError):
    """This build or this network cannot do it."""


class BackendError(Error, RuntimeError):
    """The back end cannot run here, or failed."""


class DataError(Error, ValueError):
    """The pictures or people do not allow it."""


class NeocogWarning(UserWarning):
    """Something that did not stop the call, such as one damaged picture among many."""


_BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: OutOfMemoryError,
    3: FileError,
    4: FormatError,
    5: LimitError,
    6: UnsupportedError,
    7: BackendError,
    8: DataError,
}


def error_for(status: int, message: str) -> Error:
    """The exception for a neocog_status."""
    kind = _BY_STATUS.get(status, Error)
    missing = (f": {os.strerror(errno.ENOENT)};", ": there is no such album;")
    if kind is FileError and any(cause in message for cause in missing):
        kind = MissingFileError
    if "no heif module" in message:
        message += " (a wheel never has it: open the picture with Pillow and a HEIF plug-in)"
    return kind(message)
