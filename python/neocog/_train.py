"""Training."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import byref
from typing import TYPE_CHECKING, cast

from neocog._checks import StrPath, brief, encoded_path, in_range
from neocog._context import Context, Contexts, Handle, Progress, Settings
from neocog._errors import ArgumentError
from neocog._faces import labelled_faces, read_faces, takes_own_pictures
from neocog._library import LABELS_NEEDED, LABELS_OPTIONAL, TrainOptions, lib
from neocog._model import Model
from neocog._pictures import Pictures, Reading, is_path

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TrainKeywords(Reading, Settings, total=False):
    """train() both reads pictures and says where the model runs."""


def _split(keywords: TrainKeywords) -> tuple[Reading, Settings]:
    settings = {name: x for name, x in keywords.items() if name in Settings.__optional_keys__}
    reading = {name: x for name, x in keywords.items() if name not in settings}
    return cast(Reading, reading), cast(Settings, settings)


def _faces(
    context: Context,
    data: Pictures,
    people: Iterable[str | int] | None,
    reading: Reading,
    progress: Progress | None,
    labels: int,
    like: Handle | None,
    network: StrPath | None,
) -> Handle:
    if people is not None:
        return labelled_faces(context, data, people, reading, like, progress, network)
    if not is_path(data):
        raise ArgumentError("pictures need `people`, a name for each; or give a folder or a list")
    return read_faces(context, cast(StrPath, data), reading, progress, labels, like, network)


def train(
    data: Pictures,
    people: Iterable[str | int] | None = None,
    *,
    network: StrPath | None = None,
    seed: int = 0,
    false_accept: float | None = None,
    strangers: StrPath | tuple[Pictures, Iterable[str]] | None = None,
    stages_from: Model | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[TrainKeywords],
) -> Model:
    """Learns the stages without labels, then enrols the people. Ctrl-C cancels it.

    data          a folder of people's folders, a flat folder or a list; or pictures, with
    people        the name of the person in each, or a class's number, which becomes its name
    network       "robust" (the default), "chapter", "chapter-wide" or a description's path;
                  "hmax" or "digits", which take pictures whole; or, best on photos of people,
                  a pretrained face network that fetch() gets: "resnet29" or "sface"
    false_accept  the share of strangers that may get a name; by default 0.01
    strangers     background people, who are not enrolled: a folder, a list, or (pictures, people)
    stages_from   a model whose stages are kept
    progress      called with (task, done, total) on another thread; an exception cancels
    keywords      those of Reading and of Settings
    """
    if false_accept is not None and not 0 < false_accept < 1:
        raise ArgumentError(f"false_accept is {brief(false_accept)}; give a share between 0 and 1")
    reading, settings = _split(keywords)
    contexts, model = Contexts(settings), Handle(lib.neocog_model_free)
    earlier = stages_from._handle if stages_from else None
    options = TrainOptions(
        network=None if network is None else encoded_path(network),
        from_=earlier.value if earlier else None,
        seed=in_range("seed", seed, 0, 2**64 - 1),
        false_accept=false_accept or 0,
    )
    like = earlier if earlier and takes_own_pictures(earlier) else None
    with contexts.borrow() as context:
        faces = _faces(context, data, people, reading, progress, LABELS_NEEDED, like, network)
        background = None
        if strangers is not None:
            others, names = strangers if isinstance(strangers, tuple) else (strangers, None)
            background = _faces(
                context, others, names, reading, progress, LABELS_OPTIONAL, like, network
            )
            options.strangers = background.value
        options.owned = (earlier, background)  # they must last as long as the call
        context.run(lib.neocog_train, faces, byref(options), byref(model), progress=progress)
    return Model(model, contexts)
