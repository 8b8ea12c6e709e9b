"""Tables with named columns: those of pandas, Polars and Arrow."""

from typing import Any

import numpy as np

from tilemf import _native
from tilemf._columns import is_missing
from tilemf._messages import BadValue, bad_option
from tilemf._packages import is_a

# The labels, and the columns.
Frame = tuple[list[Any], list[Any]]


def frame_of(table: Any) -> Frame | None:
    if is_a(table, "pandas", "DataFrame", "Series"):
        if table.ndim == 1:
            table = table.to_frame("value" if table.name is None else table.name)
        # After groupby() or set_index(), the ids are in the index.
        levels = [
            at
            for at, name in enumerate(table.index.names)
            if name is not None and name not in table.columns
        ]
        return (
            [*(table.index.names[at] for at in levels), *table.columns],
            [*map(table.index.get_level_values, levels), *(column for _, column in table.items())],
        )
    if is_a(table, "polars", "DataFrame"):
        return table.columns, table.get_columns()
    if is_a(table, "pyarrow", "Table", "RecordBatch"):
        return table.schema.names, table.columns
    return None


def rows_of(column: Any, begin: int, end: int) -> Any:
    return getattr(column, "iloc", column)[begin:end]


def cell_text(cell: Any) -> str:
    """A cell as a file would hold it."""
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    if isinstance(cell, float | np.floating) and abs(float(cell)) < 2**53 and cell == int(cell):
        return str(int(cell))
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return "|".join(sorted(map(cell_text, cell)))
    return cell.decode(errors="surrogateescape") if isinstance(cell, bytes) else str(cell)


def cells_of(column: Any) -> list[Any]:
    cells: list[Any] = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return cells


def columns_flag(columns: object, labels: list[Any] | None = None) -> object:
    """The keyword `columns` as the program takes it. It may be a list, with None for no rating."""
    if isinstance(columns, str | None):
        return columns
    if not isinstance(columns, list | tuple):
        raise bad_option("columns", columns, "a list: the user's, the item's and the rating's")
    entries = []
    for entry in columns:
        if not isinstance(entry, str | int | np.integer | None):
            raise bad_option("columns", entry, "names, numbers from 1, or None for no rating")
        if labels is not None and labels.count(entry) == 1:
            entry = labels.index(entry) + 1
        elif entry is not None and labels and not all(isinstance(each, str) for each in labels):
            raise bad_option("columns", entry, "the label of one of the frame's columns")
        text = "-" if entry is None else str(entry)
        entries.append('"' + text.replace('"', '""') + '"' if {*text} & {*',"'} else text)
    return ",".join(entries)


def sample_rows(columns: int) -> int:
    """It may take thousands of dates to tell the day from the month."""
    return 20_000 // (columns + 1) + 10


def choose_columns(name: str, frame: Frame, columns: object) -> tuple[tuple[int | None, ...], int]:
    """The places of the user, item, rating and time, by the rules for a file with a header."""
    labels = frame[0]
    names = list(map(str, labels))
    if labels == list(range(len(labels))):  # as of a file without a header
        names[:4] = ["user", "item", "rating", "time"][: len(names)]
    if labels and len(frame[1][0]) == 0:
        raise BadValue(f"{name}: it has no rows; give at least one rating")
    rows = sample_rows(len(labels))
    sample = [
        (label, [cell_text(cell)[:100] for cell in cells_of(rows_of(column, 0, rows))])
        for label, column in zip(names, frame[1])
    ]
    return _native.choose_columns(name=name, sample=sample, columns=columns_flag(columns, labels))
