"""Parquet files, and folders of them, through pyarrow."""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from tilemf import _native
from tilemf._frames import Frame
from tilemf._messages import reading
from tilemf._packages import require

UNNAMED_INDEX = "__index_level_"


def _is_parquet(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False  # a pipe must not be read from, and the library names what else is wrong
    with open(path, "rb") as file:
        return file.read(5) == b"PAR1\x15"  # the magic number, and the start of a Thrift header


def parquet_files(path: str) -> list[str]:
    """Those at or below a path. There are none unless its topmost files are all Parquet."""
    files = [path]
    if os.path.isdir(path):
        files = [
            os.path.join(path, part) for part in _native.folder_files(folder=os.fsencode(path))
        ]
    top = min(map(os.path.dirname, files), key=lambda folder: folder.count(os.sep), default="")
    return files if all(_is_parquet(file) for file in files if os.path.dirname(file) == top) else []


def read_whole(path: str) -> Frame:
    """A named index of pandas's comes first, as it does in a frame, and any other is left out."""
    source = parquet_files(path) if os.path.isdir(path) else path
    table = require("pyarrow.parquet", f"{path}: reading Parquet").read_table(source)
    columns = {}
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, str):
            columns[index] = table[index]
        elif index["name"] is not None:  # a range, of which only the ends are stored
            numbers = range(index["start"], index["stop"], index["step"])
            columns[index["name"]] = require("pyarrow", "Parquet").array(numbers)
    columns |= zip(table.schema.names, table.columns)
    names = [name for name in columns if not str(name).startswith(UNNAMED_INDEX)]
    return names, [columns[name] for name in names]


class ParquetPart:
    """One file. Folders such as day=5 between `root` and it stand for columns."""

    def __init__(self, path: str, root: str) -> None:
        self.path = path
        self._arrow = require("pyarrow", f"{path}: reading Parquet")
        with reading(path):
            self._file = require("pyarrow.parquet", "Parquet").ParquetFile(path)
        stored = [
            name for name in self._file.schema_arrow.names if not name.startswith(UNNAMED_INDEX)
        ]
        self._constants: dict[str, Any] = {}
        for folder in os.path.relpath(path, root).split(os.sep)[:-1]:
            name, equals, text = map(unquote, folder.partition("="))
            if equals and name not in stored:
                value = int(text) if re.fullmatch("0|-?[1-9][0-9]{0,17}", text) else text
                self._constants[name] = None if text == "__HIVE_DEFAULT_PARTITION__" else value
        self.names = [*stored, *self._constants]

    def __len__(self) -> int:
        return int(self._file.metadata.num_rows)

    def batches(self, names: list[str], rows: int) -> Iterator[Frame]:
        stored = [name for name in names if name not in self._constants]
        with reading(self.path):
            # Asked for all row groups at once, pyarrow keeps each one's bytes to the end.
            for group in range(self._file.num_row_groups):
                for batch in self._file.iter_batches(rows, [group], stored, use_threads=False):
                    yield (
                        names,
                        [
                            batch.column(name)
                            if name in stored
                            else self._arrow.repeat(self._constants[name], len(batch))
                            for name in names
                        ],
                    )
