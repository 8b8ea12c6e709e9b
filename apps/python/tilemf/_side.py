"""The users or the items of a data set or a model, as arrays."""

import numpy as np

from tilemf import _native
from tilemf._columns import Array, objects


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


class Side:
    """Rows keep the library's order, unless they came from a matrix: they then have its order, and
    its empty rows, followed by any that were added later."""

    def __init__(self, handle: "_native.Handle", users: bool) -> None:
        self._handle, self._users = handle, users
        ids, dtype, matrix_size = _native.ids(handle=handle, users=users)
        own = objects(ids) if dtype == "object" else np.frombuffer(ids, dtype)
        padding = objects([None]) if dtype == "object" else np.array([-1]).astype(dtype)
        # By the library's row. The last is for row -1, which pads a short list.
        self.by_row: Array = read_only(np.append(own, padding))
        self.ids: Array = self.by_row[:-1]
        self._places: Array | None = None
        self._parameters: tuple[Array, Array] | None = None
        if matrix_size and dtype != "object":
            is_added = (own < 0) | (own >= matrix_size)
            self.ids = read_only(np.append(np.arange(matrix_size, dtype=dtype), own[is_added]))
            self._places = np.where(
                is_added, matrix_size + np.cumsum(is_added) - 1, own.astype(np.int64)
            )

    def places(self, rows: Array) -> Array:
        """Where these rows of the library's are among the ids."""
        return rows if self._places is None else self._places[rows]

    def _arranged(self, by_row: Array) -> Array:
        if self._places is None:
            return by_row
        arranged = np.zeros((len(self.ids), *by_row.shape[1:]), by_row.dtype)
        arranged[self._places] = by_row
        return read_only(arranged)

    def parameters(self) -> tuple[Array, Array]:
        """A model's factors and biases. They are its own memory, unless they had to be arranged."""
        if self._parameters is None:
            vectors, stride, rank, biases = _native.factors(handle=self._handle, users=self._users)
            rows = len(self.by_row) - 1
            padded = np.frombuffer(vectors, np.float32, rows * stride).reshape(rows, stride)
            self._parameters = (
                self._arranged(padded[:, :rank]),
                self._arranged(np.frombuffer(biases, np.float32, rows)),
            )
        return self._parameters
