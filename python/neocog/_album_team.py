"""Processes that share the photos of an album's scan."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, Protocol

from neocog import _album_library as c
from neocog._checks import in_range
from neocog._context import Context, Settings
from neocog._library import lib

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Team(Protocol):
    """Rank 0 gives its own to Album.scan(), and each other rank to assist()."""

    rank: int
    ranks: int

    def send(self, to: int, message: bytes) -> object:
        """Messages between two ranks must arrive in order."""

    def receive(self, wait: bool) -> bytes | None:
        """The next message from any rank; None if none has come and `wait` is false."""


def team_for(context: Context, team: Team) -> c.AlbumTeam:
    held: list[bytes | None] = [None]  # a message must last until the next

    def send(to: int, address: int, count: int) -> None:
        team.send(to, ctypes.string_at(address, count))

    def receive(wait: int, address: Any, count: Any) -> None:
        held[0] = message = team.receive(bool(wait))
        address[0] = ctypes.cast(ctypes.c_char_p(message), ctypes.c_void_p)
        count[0] = len(message or b"")

    guarded = context.listener.guarded
    return c.AlbumTeam(
        rank=in_range("rank", team.rank, 0, team.ranks - 1),
        ranks=in_range("ranks", team.ranks, 1),
        send=c.SendFunction(lambda _user, *arguments: guarded(send, *arguments)),
        receive=c.ReceiveFunction(lambda _user, *arguments: guarded(receive, *arguments)),
    )


def assist(team: Team, **settings: Unpack[Settings]) -> None:
    """Does what the first rank's Album.scan() asks, and returns when that has ended."""
    context = Context(settings)
    context.run(lib.neocog_album_assist, ctypes.byref(team_for(context, team)))
