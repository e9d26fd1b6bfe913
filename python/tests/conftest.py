import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neocog

ROOT = Path(__file__).resolve().parents[2]
PEOPLE = ["s1", "s2", "s3", "s4"]


@pytest.fixture(scope="session")
def orl():
    return ROOT / "datasets/orl"


def load_pixels(orl, numbers):
    names = [person for person in PEOPLE for _ in numbers]
    paths = [orl / person / f"{number}.png" for person in PEOPLE for number in numbers]
    return np.stack([np.asarray(Image.open(path)) for path in paths]), names


@pytest.fixture(scope="session")
def gallery(orl):
    """Three 112×92 pictures each of four people, and their names."""
    return load_pixels(orl, (1, 2, 3))


@pytest.fixture(scope="session")
def probes(orl):
    return load_pixels(orl, (6, 7))


def train_quietly(gallery, network):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", neocog.NeocogWarning)
        return neocog.train(*gallery, network=network, faces="whole", backend="cpu")


@pytest.fixture(scope="session")
def trained(gallery):
    return train_quietly(gallery, "robust")


@pytest.fixture
def model(trained):
    """A `robust` model that the test may change."""
    return trained.using()


@pytest.fixture(scope="session")
def chapter(gallery):
    return train_quietly(gallery, "chapter")


@pytest.fixture(scope="session")
def crops(trained, probes):
    return trained.crop(probes[0])
