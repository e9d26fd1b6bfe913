"""Tables, and networks of any kind."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_size_t
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocog._checks import StrPath, chosen, encoded, encoded_path, in_range
from neocog._context import Context, Contexts, Handle, Settings
from neocog._errors import ArgumentError
from neocog._library import decoded, lib
from neocog.classic._library import TableOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Table:
    """Rows of cells, from read_table() or as a network's answers."""

    def __init__(self, array: NDArray[Any] | None = None) -> None:
        self.handle = Handle(lib.neocog_table_free)
        self._array = array  # which the library reads in place

    @property
    def shape(self) -> tuple[int, int]:
        return lib.neocog_table_rows(self.handle), lib.neocog_table_columns(self.handle)

    @property
    def headings(self) -> list[str]:
        return [decoded(lib.neocog_table_heading(self.handle, i)) for i in range(self.shape[1])]

    def numbers(self) -> NDArray[np.float64]:
        """All the cells, with NaN for those that are no number."""
        numbers = np.empty(self.shape)
        lib.neocog_table_numbers(self.handle, numbers.ctypes.data)
        return numbers

    def texts(self, column: int) -> list[str]:
        """A column's cells as they are written, or the classes in a perceptron's answers."""
        in_range("column", column, 0, self.shape[1] - 1)
        return [
            decoded(lib.neocog_table_text(self.handle, i, column)) for i in range(self.shape[0])
        ]


def read_table(
    path: StrPath,
    *,
    header: bool | None = None,
    decimal: Literal["auto", ".", ","] = "auto",
) -> Table:
    """Reads a .npy file, or text as a spreadsheet saves it."""
    options = TableOptions(
        header=0 if header is None else 1 if header else 2,
        decimal=chosen("decimal", decimal, {"auto": b"\0", ".": b".", ",": b","}),
    )
    table = Table()
    Context({}).call(lib.neocog_table_read, encoded_path(path), byref(options), byref(table.handle))
    return table


def as_table(context: Context, rows: Table | StrPath | ArrayLike) -> Table:
    """A table as it is, one from a file, or one over an array, of which one axis is one column."""
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, str | bytes | os.PathLike):
        return read_table(rows)
    array = np.asarray(rows)
    single = array.dtype == np.float32
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiubO":
        raise ArgumentError(f"the rows are {array.dtype} of shape {array.shape}; give real numbers")
    array = np.require(array, np.float32 if single else np.float64, ["C", "A"])
    columns = in_range("the number of columns", array.shape[1] if array.ndim == 2 else 1, 0)
    table = Table(array)
    wrap = lib.neocog_table_of_floats if single else lib.neocog_table_of_doubles
    context.call(wrap, array.ctypes.data, len(array), columns, byref(table.handle))
    return table


class Network:
    """A classic network, and what its run measured. It never changes, and can be pickled."""

    def __init__(self, settings: Settings) -> None:
        self.handle = Handle(lib.neocog_classic_free)
        self.contexts = Contexts(settings)

    @classmethod
    def made_by(cls, function: Callable[..., int], settings: Settings, *arguments: Any) -> Network:
        """From a function that takes a context, these arguments, and a place for the network."""
        network = cls(settings)
        with network.contexts.borrow() as context:
            context.run(function, *arguments, byref(network.handle))
        return network

    @property
    def kind(self) -> str:
        return decoded(lib.neocog_classic_kind(self.handle))

    @property
    def backend_used(self) -> str:
        return self.contexts.backend_used

    def figure(self, name: str) -> float:
        """One of the figures that the command prints; NaN if the run gave none of that name."""
        return float(lib.neocog_classic_figure(self.handle, encoded(name)))

    def array(self, name: str) -> NDArray[np.float32]:
        """A copy of one of its arrays, which docs/classic.md lists."""
        rows, columns = c_size_t(), c_size_t()
        values = lib.neocog_classic_array(self.handle, encoded(name), byref(rows), byref(columns))
        if not values:
            raise KeyError(name)
        return np.ctypeslib.as_array(values, (rows.value, columns.value)).copy()

    def apply(self, rows: Table | StrPath | ArrayLike) -> Table:
        """Its answers for each row, as `neocog classic apply` gives them."""
        answers = Table()
        with self.contexts.borrow() as context:
            table = as_table(context, rows)
            context.run(lib.neocog_classic_apply, self.handle, table.handle, byref(answers.handle))
        return answers

    def save(self, path: StrPath) -> None:
        with self.contexts.borrow() as context:
            context.call(lib.neocog_classic_save, self.handle, encoded_path(path))

    def plot(self, path: StrPath) -> None:
        with self.contexts.borrow() as context:
            context.call(lib.neocog_classic_plot, self.handle, encoded_path(path))

    def __bytes__(self) -> bytes:
        room = ctypes.create_string_buffer(lib.neocog_classic_to_bytes(self.handle, None, 0))
        lib.neocog_classic_to_bytes(self.handle, room, len(room))
        return room.raw

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (bytes(self), self.contexts.settings)


def _from_bytes(content: bytes, settings: Settings) -> Network:
    return Network.made_by(lib.neocog_classic_from_bytes, settings, content, len(content))


def load(path: StrPath, **settings: Unpack[Settings]) -> Network:
    """A network that Network.save() or `--save` wrote."""
    return Network.made_by(lib.neocog_classic_load, settings, encoded_path(path))
