"""The two spiking networks. Neither learns from rows, so they are functions."""

from __future__ import annotations

from ctypes import byref, c_double, c_int, c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from neocog._checks import StrPath, encoded_path, in_range
from neocog._context import Context, Settings
from neocog._errors import ArgumentError
from neocog._library import Sized, lib
from neocog._pictures import Images, in_memory, is_path
from neocog.classic._library import _P, _S, _TEXT, declare
from neocog.classic._network import Network, Table, as_table

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SegmentOptions(Sized):
    _fields_ = (("size", c_size_t), ("tolerance", c_double), ("least", c_int), ("seed", c_uint64))


class SpikesOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("neurons", c_int),
        ("synapses", c_int),
        ("seconds", c_double),
        ("delays", c_int),
        ("stdp", c_int),
        ("synapse_table", c_void_p),
        ("neuron_table", c_void_p),
        ("keep_spikes", c_int),
        ("keep_synapses", c_int),
        ("seed", c_uint64),
    )


declare(
    segment=(_S, _P, _TEXT, _P, _P, _P),
    segment_write=(_S, _P, _P, _TEXT),
    spikes_run=(_S, _P, _P, _P),
    spikes_write=(_S, _P, _P, _TEXT, _TEXT),
)


def segment(
    picture: Any,
    *,
    tolerance: float = 4,
    least: int | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Network:
    """Parts a picture (a path, an array or a PIL image) into regions that fire together.

    The result's array "regions" has each pixel's, and means[regions] is the picture of their means.
    """
    options = SegmentOptions(
        tolerance=tolerance,
        least=in_range("least", least or 0, 0),
        seed=in_range("seed", seed, 0, 2**64 - 1),
    )
    path, image = None, None
    if is_path(picture):
        path = encoded_path(picture)
    else:
        images = Images([in_memory(picture, {})])
        if images.count != 1:
            raise ArgumentError(f"these are {images.count} pictures; give one")
        image = images.pointer
    return Network.made_by(lib.neocog_segment, settings, path, image, byref(options))


def spikes(
    neurons: int | Table | StrPath | ArrayLike | None = None,
    synapses: int | Table | StrPath | ArrayLike | None = None,
    seconds: float = 1,
    *,
    delays: int = 0,
    stdp: bool = False,
    keep_spikes: bool = True,
    keep_synapses: bool = False,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Network:
    """Simulates Izhikevich's neurons. The result's array "spikes" has rows of ms and neuron.

    `neurons` is their number, or a table with rows of a, b, c, d, current and noise. `synapses` is
    the number from each, or a table with rows of from, to, weight and delay.
    """
    options = SpikesOptions(
        seconds=seconds or -1,  # to the library, 0 is the default
        delays=in_range("delays", delays, 0),
        stdp=stdp,
        keep_spikes=keep_spikes,
        keep_synapses=keep_synapses,
        seed=in_range("seed", seed, 0, 2**64 - 1),
    )
    tables = []  # which must last as long as the call
    for name, given, least in (("neuron", neurons, 1), ("synapse", synapses, 0)):
        if given is None:
            continue
        if hasattr(given, "__index__") and not getattr(given, "ndim", 0):
            setattr(options, f"{name}s", in_range(f"{name}s", given.__index__(), least) or -1)
        else:
            tables.append(as_table(Context({}), given))
            setattr(options, f"{name}_table", tables[-1].handle.value)
    return Network.made_by(lib.neocog_spikes_run, settings, byref(options))
