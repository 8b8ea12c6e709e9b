"""Errors, warnings and notes. The binding finds these names too."""

import logging
import os
import reprlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """The base of all of tilemf's exceptions.

    Bad data and bad options are also a `ValueError`, a failed read or write an `OSError`, and a
    lack of memory a `MemoryError`.
    """


class BadValue(Error, ValueError):
    pass


class BadType(BadValue, TypeError):
    pass


class FailedIo(Error, OSError):
    pass


class NoSuchFile(FailedIo, FileNotFoundError):
    pass


class OutOfMemory(Error, MemoryError):
    pass


class MissingPackage(Error, ImportError):
    pass


class TilemfWarning(UserWarning):
    """The category of all of tilemf's warnings."""


def brief(value: object) -> str:
    """A value, short enough for a message."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge integer"
    if value is None or isinstance(value, str | bytes | int | float):
        return reprlib.repr(value)
    return f"of type {type(value).__name__}"


def bad_option(name: str, value: object, wanted: str) -> BadType:
    return BadType(f"`{name}` is {brief(value)}: give {wanted}")


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Makes an `Error` of whatever another package raises over the user's data."""
    try:
        yield
    except (Error, MemoryError, Warning):
        raise
    except OSError as error:
        raise FailedIo(f"{source}: {error}") from error
    except Exception as error:
        raise BadType(f"{source}: it cannot be read: {error}") from error


def note(text: str) -> None:
    logging.getLogger("tilemf").info("%s", text)


def warn(text: str) -> None:
    """Warns at the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, TilemfWarning, level)
