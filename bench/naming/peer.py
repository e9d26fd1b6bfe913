"""What people put together today: OpenCV decodes at a reduced scale and runs YuNet, and onnxruntime
runs dlib's ResNet. Each core has a process of its own, with one thread."""

import functools
import multiprocessing
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from exporting import from_dlib
from numpy.typing import NDArray
from PIL import Image

from naming.drawn import Photos

Array = NDArray[Any]

STAGES = ("decoding", "finding", "aligning", "embedding")
LEAST_FACE = 20  # pixels that the least face keeps in YuNet's input
LEAST_DECODED_SIDE = 500  # a small photo's faces would lose too much by a reduced scale
CONFIDENCE, OVERLAP = 0.7, 0.3
POINTS = np.array([44.8 + 44j, 99.2 + 44j, 72 + 75.5j, 49.6 + 99.8j, 94.4 + 99.8j])
DECODING_FLAGS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}
VERSIONS = f"OpenCV {cv2.__version__}, onnxruntime {onnxruntime.__version__}"


@functools.cache
def reduction(path: Path, least_face: int) -> int:
    with Image.open(path) as photo:
        most = min(least_face / LEAST_FACE, max(photo.size) / LEAST_DECODED_SIDE)
    return next(factor for factor in DECODING_FLAGS if factor <= max(most, 1))


def aligned(photo: Array, points: Array) -> Array:
    """By the least-squares similarity, which is z → a·z + b with points as complex numbers."""
    z = points[0::2] + 1j * points[1::2]
    a = np.vdot(z - z.mean(), POINTS) / np.vdot(z - z.mean(), z)
    b = POINTS.mean() - a * z.mean()
    matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
    return np.asarray(cv2.warpAffine(photo, matrix, (from_dlib.SIDE, from_dlib.SIDE)))


class Worker:
    """What one process holds."""

    current: "Worker"

    def __init__(self, yunet: Path, resnet: Path) -> None:
        cv2.setNumThreads(1)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self.detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320), CONFIDENCE, OVERLAP)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.network = onnxruntime.InferenceSession(resnet, options, ["CPUExecutionProvider"])
        Worker.current = self

    def find(self, photo: Array, scale: float) -> Array:
        """Each face's five points."""
        if scale < 0.9:
            photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        else:  # resizing would cost more than it saved
            scale = 1
        self.detector.setInputSize(photo.shape[1::-1])
        _, faces = self.detector.detect(photo)
        return np.empty((0, 10)) if faces is None else np.asarray(faces[:, 4:14] / scale)

    def embed(self, faces: list[Array]) -> Array:
        if not faces:
            return np.empty((0, from_dlib.FEATURES))
        batch = cv2.dnn.blobFromImages(faces, swapRB=True)
        return np.asarray(self.network.run(None, {"pictures": batch})[0])


def _decode(path: Path, factor: int) -> Array:
    return np.asarray(cv2.imread(str(path), DECODING_FLAGS[factor]))


def _only_decode(path: Path, factor: int, _least_face: int) -> None:
    _decode(path, factor)


def _vectors(path: Path, factor: int, least_face: int) -> tuple[Array, list[float]]:
    """Those of the photo's faces, and the processor's seconds in each stage."""
    clock = [time.process_time()]
    photo = _decode(path, factor)
    clock.append(time.process_time())
    points = Worker.current.find(photo, LEAST_FACE * factor / least_face)
    clock.append(time.process_time())
    faces = [aligned(photo, five) for five in points]
    clock.append(time.process_time())
    vectors = Worker.current.embed(faces)
    clock.append(time.process_time())
    return vectors, [end - start for start, end in pairwise(clock)]


class Peer:
    """Its processes live until `close`, so no time counts their start."""

    def __init__(self, yunet: Path, dlib_file: Path, processes: int, folder: Path) -> None:
        resnet = folder / "resnet29.onnx"
        resnet.write_bytes(from_dlib.build(from_dlib.DlibFile(dlib_file).layer).SerializeToString())
        Worker(yunet, resnet)  # a pool would go on starting workers that fail
        self.pool = multiprocessing.get_context("spawn").Pool(processes, Worker, (yunet, resnet))
        self.processes = processes
        self.means: dict[str, Array] = {}
        self.stage_seconds: dict[str, float] = {}  # for a photo, in the last call of `names`

    def close(self) -> None:
        self.pool.terminate()

    def _map(self, work: Callable[..., Any], paths: list[Path], least_face: int) -> list[Any]:
        jobs = [(path, reduction(path, least_face), least_face) for path in paths]
        return self.pool.starmap(work, jobs, max(1, len(jobs) // (32 * self.processes)))

    def enrol(self, photos: Photos) -> None:
        outcomes = self._map(_vectors, photos.paths, photos.default_least_face())
        vectors: dict[str, list[Array]] = {}
        for path, (found, _) in zip(photos.paths, outcomes, strict=True):
            vectors.setdefault(photos.people[path][0], []).extend(found[:1])
        self.means = {person: np.mean(own, axis=0) for person, own in vectors.items() if own}

    def names(self, paths: list[Path], least_face: int) -> list[list[str]]:
        """For each photo, the person with the nearest mean to each face."""
        vectors, seconds = zip(*self._map(_vectors, paths, least_face), strict=True)
        self.stage_seconds = dict(zip(STAGES, np.mean(seconds, axis=0).tolist(), strict=True))
        people, means = list(self.means), np.array(list(self.means.values()))
        halves = (means**2).sum(axis=1) / 2
        return [[people[i] for i in (faces @ means.T - halves).argmax(axis=1)] for faces in vectors]

    def seconds(self, paths: list[Path], least_face: int) -> float:
        start = time.perf_counter()
        self.names(paths, least_face)
        return time.perf_counter() - start

    def decoding_seconds(self, paths: list[Path], least_face: int) -> float:
        start = time.perf_counter()
        self._map(_only_decode, paths, least_face)
        return time.perf_counter() - start
