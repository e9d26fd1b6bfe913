"""Writing IDX files."""

import struct

import numpy as np


def idx(values, kind=8):
    values = np.asarray(values, np.uint8)
    return struct.pack(f">2x2B{values.ndim}I", kind, values.ndim, *values.shape) + values.tobytes()


def write_pair(stem, pictures, labels):
    """Returns the pictures' file."""
    stem.with_name(f"{stem.name}-labels-idx1-ubyte").write_bytes(idx(labels))
    path = stem.with_name(f"{stem.name}-images-idx3-ubyte")
    path.write_bytes(idx(pictures))
    return path
