"""What this build and this machine have."""

from typing import Any, Literal, NamedTuple

from neocog._checks import encoded
from neocog._library import PartFunction, decoded, lib


class Part(NamedTuple):
    kind: str
    name: str
    available: bool
    detail: str  #: what it is, or why it is missing and how to get it


def parts(
    kind: Literal["backend", "device", "format", "detector", "library"] | None = None,
) -> list[Part]:
    """Lists the parts of one kind, or of every kind, as `neocog info` does."""
    found = []

    def keep(_user: None, pointer: Any) -> None:
        x = pointer.contents
        found.append(Part(decoded(x.kind), decoded(x.name), bool(x.available), decoded(x.detail)))

    lib.neocog_list_parts(None if kind is None else encoded(kind), PartFunction(keep), None)
    return found
