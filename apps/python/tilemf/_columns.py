"""One column of any package, as the ids, ratings or times that the binding takes."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib.util import find_spec
from numbers import Integral, Number
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from tilemf import _native
from tilemf._messages import BadType, BadValue, brief, pass_on_interruption, reading
from tilemf._packages import is_a

Array: TypeAlias = NDArray[Any]
T = TypeVar("T")


class Texts(NamedTuple):
    texts: list[str]
    codes: Array | None  # each row's place in `texts`, unless they are a row each

    @property
    def size(self) -> int:
        return len(self.texts if self.codes is None else self.codes)


class PackedTexts(NamedTuple):
    utf8: object  # a buffer
    bounds: Array  # row r is utf8[bounds[r]:bounds[r + 1]]


Ids: TypeAlias = Array | Texts


@dataclass(frozen=True)
class Place:
    """Where a column is, for messages."""

    source: str
    role: str
    first_row: int = 0
    remedy: str = "correct it, or drop the row"

    def error(self, row: int, cause: str) -> BadValue:
        where = f"{self.source}: row {self.first_row + row}"
        return BadValue(f"{where}: the {self.role} {cause}; {self.remedy}")

    def refuse_missing(self, missing: Array) -> None:
        if missing.any():
            raise self.error(int(missing.argmax()), "is missing")


def objects(cells: list[Any]) -> Array:
    return np.fromiter(cells, object, len(cells))


def contiguous(array: Array, dtype: Any) -> Array:
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    return array.astype(dtype, order="C")


def is_missing(cell: object) -> bool:
    if isinstance(cell, float | np.floating | Decimal | np.datetime64):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


@dataclass(frozen=True)
class Column:
    """With `codes`, the cells are the distinct ones, and row r has `cells[codes[r]]`."""

    place: Place
    cells: Array
    codes: Array | None = None

    @classmethod
    def of(cls, column: Any, place: Place) -> Self:
        if isinstance(column, list):
            return cls(place, _from_list(column))
        if is_a(column, "pandas", "Series", "Index", "Categorical"):
            return cls(place, *_from_pandas(sys.modules["pandas"].Series(column), place))
        if is_a(column, "polars", "Series"):
            return cls(place, *_from_polars(column, place))
        if is_a(column, "pyarrow", "Array", "ChunkedArray"):
            return cls(place, *_from_arrow(column, place))
        if len(shape := getattr(column, "shape", (0,))) != 1:
            raise BadType(
                f"{place.source}: the {place.role}s have the shape {shape}; give one dimension"
            )
        if hasattr(column, "__array__"):
            if is_a(column, "numpy.ma", "MaskedArray"):
                place.refuse_missing(np.ma.getmaskarray(column))
            return cls(place, np.asarray(column).reshape(len(column)))
        if isinstance(column, Iterable) and not isinstance(column, str | bytes):
            return cls(place, _from_list(list(column)))
        raise BadType(
            f"{place.source}: give the {place.role}s as an array or a list; this is "
            + brief(column)
        )

    def error(self, at: int, cause: str) -> BadValue:
        row = at if self.codes is None else int(np.argmax(self.codes == at))
        return self.place.error(row, cause)

    def refuse(self, bad: Array, cause: str) -> None:
        if bad.any():
            at = int(bad.argmax())
            cell = self.cells[at]
            raise self.error(at, "is missing" if is_missing(cell) else f"{cell} {cause}")

    def each(self, convert: Callable[[Any], T], cause: str) -> list[T]:
        results = []
        for at, cell in enumerate(
            self.cells.tolist() if self.cells.dtype.kind in "SUT" else self.cells
        ):
            if is_missing(cell):
                raise self.error(at, "is missing")
            try:
                results.append(convert(cell))
            except (TypeError, ValueError, ArithmeticError) as error:
                pass_on_interruption(error)
                raise self.error(at, f"{brief(cell)} {cause}") from None
        return results

    def by_row(self, converted: Array, dtype: Any) -> Array:
        return contiguous(converted if self.codes is None else converted[self.codes], dtype)

    def ids(self) -> Ids:
        cells, kind = self.cells, self.cells.dtype.kind
        if kind == "f":
            self.refuse(
                ~(np.abs(cells) < _inexact_from(cells.dtype)) | (np.floor(cells) != cells),
                "is no integer that a float holds exactly",
            )
        if kind in "iuf":
            return self.by_row(
                cells, np.uint64 if kind == "u" and cells.itemsize == 8 else np.int64
            )
        ids = cells.tolist()
        if set(map(type, ids)) != {str}:
            ids = self.each(_id_of, "is neither an integer nor text")
            if not any(isinstance(id_, str) for id_ in ids):
                for dtype in np.int64, np.uint64:
                    limits = np.iinfo(dtype)
                    if limits.min <= min(ids, default=0) and max(ids, default=0) <= limits.max:
                        return self.by_row(np.array(ids, dtype), dtype)
            ids = list(map(str, ids))
        return Texts(ids, None if self.codes is None else contiguous(self.codes, np.int64))

    def ratings(self) -> Array:
        if self.cells.dtype.kind not in "biuf":
            numbers = np.array(self.each(_rating_of, "is not a number"), np.float64)
            return replace(self, cells=numbers).ratings()
        with np.errstate(over="ignore"):
            ratings = contiguous(self.cells, np.float32)
        self.refuse(~np.isfinite(ratings), "is too large")
        return self.by_row(ratings, np.float32)

    def times(self, day_order: int) -> tuple[Array, Array | None]:
        """Numbers rounded down, or dates as seconds since 1970; and the rest, in billionths."""
        cells, kind = self.cells, self.cells.dtype.kind
        if kind == "M":
            self.refuse(np.isnat(cells), "is missing")
            seconds = cells.astype("datetime64[s]")
            rest = (cells - seconds).astype("timedelta64[ns]").view(np.int64)
            return self.by_row(seconds, np.int64), self.by_row(rest, np.uint32)
        if kind in "uf":
            self.refuse(~(np.abs(cells.astype(np.float64)) < 2.0**63), "is too large")
        if kind in "iu" or (kind == "f" and (cells == np.floor(cells)).all()):
            return self.by_row(cells, np.int64), None
        if kind == "f":
            parsed = _native.parse_times(numbers=contiguous(cells, np.float64), day_order=day_order)
        else:
            parsed = _native.parse_times(texts=self.each(str, "is not a time"), day_order=day_order)
        times, rest = np.frombuffer(parsed[0], np.int64), np.frombuffer(parsed[1], np.uint32)
        if len(times) < len(cells):
            text = brief(str(cells[len(times)]))
            raise self.error(
                len(times), f"{text} is neither a number nor a date such as 2024-01-31"
            )
        return self.by_row(times, np.int64), self.by_row(rest, np.uint32)


def _inexact_from(dtype: Any) -> float:
    """From this size on, a float of this type may have been rounded, and stand for several ids."""
    return float(min(2.0 ** (np.finfo(dtype).nmant + 1), 2.0**62))


def _id_of(cell: Any) -> int | str:
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, UUID):
        return str(cell)
    if not isinstance(cell, Number) or isinstance(cell, bool | np.timedelta64 | complex):
        raise TypeError
    number: Any = cell
    float_type = type(cell) if isinstance(cell, np.floating) else float
    limit = 10**1000 if isinstance(cell, Integral | Decimal) else _inexact_from(float_type)
    if abs(int(number)) >= limit or int(number) != number:
        raise ValueError
    return int(number)


def _rating_of(cell: Any) -> float:
    if isinstance(cell, np.complexfloating | np.datetime64 | np.timedelta64 | np.ndarray):
        raise TypeError  # float() would take a part of these
    return float(cell)


def _from_list(cells: list[Any]) -> Array:
    types = set(map(type, cells))
    if types == {float}:
        return np.array(cells, np.float64)
    if types <= {int, np.int64, np.int32}:
        try:
            return np.array(cells, np.int64)
        except OverflowError as error:
            pass_on_interruption(error)
    return objects(cells)


def _from_pandas(column: Any, place: Place) -> tuple[Array, Array | None]:
    if (arrow := arrow_behind(column)) is not None:
        return _from_arrow(arrow, place)
    if column.dtype.kind in "biufM":
        place.refuse_missing(column.isna().to_numpy())
        is_time = column.dtype.kind == "M"
        return column.to_numpy(f"datetime64[{column.dt.unit}]" if is_time else None), None
    if sys.modules["pandas"].api.types.infer_dtype(column) == "string":
        # factorize() hashes these as C strings, and so takes "a\0b" for "a".
        place.refuse_missing(column.isna().to_numpy())
        return column.to_numpy(object), None
    try:
        codes, distinct = column.factorize()
    except (TypeError, NotImplementedError) as error:  # such as lists; the first is named later
        pass_on_interruption(error)
        return column.to_numpy(object), None
    place.refuse_missing(codes < 0)
    return np.asarray(distinct), codes


def _from_polars(column: Any, place: Place) -> tuple[Array, Array | None]:
    polars = sys.modules["polars"]
    if column.null_count():
        place.refuse_missing(column.is_null().to_numpy())
    if column.dtype in (polars.String, polars.Categorical, polars.Enum):
        column = column.cast(polars.String)
        distinct = column.unique()
        codes = column.cast(polars.Enum(distinct)).to_physical()
        return objects(distinct.to_list()), codes.to_numpy()
    is_plain = column.dtype.is_integer() or column.dtype.is_float() or column.dtype.is_temporal()
    if is_plain and "128" not in str(column.dtype):
        return column.to_numpy(), None
    return _from_list(column.to_list()), None


def arrow_behind(column: Any) -> Any:
    """The Arrow array that a column of pandas's wraps, or None."""
    is_wrapped = getattr(getattr(column, "dtype", None), "storage", None) == "pyarrow"
    return sys.modules["pyarrow"].array(column) if is_wrapped else None


def plain_arrow(column: Any) -> Any:
    """An Arrow column in one piece, without a dictionary, and without the views that Polars makes,
    which pyarrow cannot index."""
    arrow = sys.modules["pyarrow"]
    if isinstance(column, arrow.ChunkedArray):
        chunks = column.chunks or [arrow.nulls(0)]
        return arrow.concat_arrays(list(map(plain_arrow, chunks)))
    if arrow.types.is_dictionary(column.type):
        return plain_arrow(column.dictionary).take(column.indices)
    wider = {"string_view": "large_string", "binary_view": "large_binary"}.get(str(column.type))
    return column if wider is None else column.cast(wider)


def _from_arrow(column: Any, place: Place) -> tuple[Array, Array | None]:
    arrow = sys.modules["pyarrow"]
    column = plain_arrow(column)
    if column.null_count:
        place.refuse_missing(column.is_null().to_numpy(zero_copy_only=False))
    if arrow.types.is_primitive(column.type):
        return column.to_numpy(zero_copy_only=False), None
    if "string" in str(column.type) and not arrow.types.is_nested(column.type):
        encoded = column.cast(arrow.large_string()).dictionary_encode()
        return objects(encoded.dictionary.to_pylist()), encoded.indices.to_numpy()
    return objects(column.to_pylist()), None


def packed_texts(column: Any) -> PackedTexts | None:
    """Strings in Arrow's layout, if they have it and none is missing. It saves making any str."""
    if (arrow := arrow_behind(column)) is not None:
        column = arrow
    if is_a(column, "polars", "Series") and str(column.dtype) == "String" and find_spec("pyarrow"):
        column = column.to_arrow()
    if not is_a(column, "pyarrow", "Array", "ChunkedArray") or column.null_count:
        return None
    if str(column.type) not in ("string", "large_string", "string_view"):
        return None
    if is_a(column, "pyarrow", "ChunkedArray"):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    column = column.cast("large_string")
    _, bounds, utf8 = column.buffers()
    return PackedTexts(utf8, np.frombuffer(bounds, np.int64, len(column) + 1, 8 * column.offset))


def as_texts(integers: Array) -> Texts:
    distinct, codes = np.unique(integers, return_inverse=True)
    return Texts(list(map(str, distinct.tolist())), contiguous(codes, np.int64))


def as_array(ids: Ids) -> Array:
    """A copy, with a row for each id."""
    if not isinstance(ids, Texts):
        return ids.copy()
    return objects(ids.texts) if ids.codes is None else objects(ids.texts)[ids.codes]


def is_one_id(value: Any) -> bool:
    return (
        isinstance(value, int | str | bytes)
        or getattr(value, "ndim", None) == 0
        or not isinstance(value, Iterable)
    )


def ids_of(name: str, value: Any) -> Ids:
    """The ids of a keyword or an argument, which is one id or several."""
    if type(value) is int and abs(value) < 2**63:
        return np.array([value], np.int64)
    with reading(f"`{name}`"):
        if is_one_id(value):
            # A float keeps its type, which says whether it can have been rounded.
            is_float = getattr(getattr(value, "dtype", None), "kind", None) == "f"
            cell = value[()] if is_float else value.item() if hasattr(value, "ndim") else value
            value = [cell]
        return Column.of(
            value, Place(f"`{name}`", "id", remedy="correct it, or leave it out")
        ).ids()
