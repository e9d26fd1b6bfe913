"""A Neocognitron face recogniser, over the C library of the same name.

model = neocog.train("photos/")
for face in model.recognize("party.jpg"):
    print(face.person, face.box, face.score)

NeocogClassifier is the same as a scikit-learn estimator.
"""

from typing import TYPE_CHECKING

from neocog._album import Album, Page
from neocog._album_records import (
    AlbumFace,
    Change,
    Exported,
    GivenFace,
    Group,
    Person,
    Photo,
    Place,
    Scanned,
    Summary,
)
from neocog._album_team import Team, assist
from neocog._batches import Matches, Verdict
from neocog._context import Settings
from neocog._errors import (
    ArgumentError,
    BackendError,
    DataError,
    Error,
    FileError,
    FormatError,
    LimitError,
    MissingFileError,
    NeocogWarning,
    OutOfMemoryError,
    UnsupportedError,
)
from neocog._faces import Box, Candidate, Enrolled, Face, find_faces, read
from neocog._fetch import Pretrained, fetch, pretrained
from neocog._graph import Classified, Graph, Prediction, TimedLayer, Value, load_graph
from neocog._layers import Layer
from neocog._library import lib as _lib
from neocog._model import Model, edit, load
from neocog._parts import Part, parts
from neocog._pictures import Reading
from neocog._train import train

__version__: str = _lib.neocog_version().decode()

# NeocogClassifier is left out, so that `import *` works without scikit-learn.
__all__ = [
    "Album",
    "Page",
    "AlbumFace",
    "Change",
    "Exported",
    "GivenFace",
    "Group",
    "Person",
    "Photo",
    "Place",
    "Scanned",
    "Summary",
    "Team",
    "assist",
    "ArgumentError",
    "BackendError",
    "Box",
    "Candidate",
    "Classified",
    "DataError",
    "Enrolled",
    "Error",
    "Face",
    "FileError",
    "FormatError",
    "Graph",
    "Layer",
    "LimitError",
    "Matches",
    "MissingFileError",
    "Model",
    "NeocogWarning",
    "OutOfMemoryError",
    "Part",
    "Prediction",
    "Pretrained",
    "Reading",
    "Settings",
    "TimedLayer",
    "UnsupportedError",
    "Value",
    "Verdict",
    "edit",
    "fetch",
    "find_faces",
    "load",
    "load_graph",
    "parts",
    "pretrained",
    "read",
    "train",
]

if TYPE_CHECKING:
    from neocog._classifier import NeocogClassifier as NeocogClassifier
else:

    def __getattr__(name: str) -> type:
        if name != "NeocogClassifier":
            raise AttributeError(f"module 'neocog' has no attribute {name!r}")
        from neocog._classifier import NeocogClassifier

        return NeocogClassifier
