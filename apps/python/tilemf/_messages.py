"""Errors, warnings and notes. The binding finds these names too."""

import inspect
import logging
import os
import reprlib
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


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


def _is_signal_handler(frame: FrameType) -> bool:
    """Whether the frame runs an installed handler, or was given the frame that it interrupted, as
    Python does to a handler of any kind."""
    installed = map(signal.getsignal, signal.valid_signals())
    if any(getattr(handler, "__code__", None) is frame.f_code for handler in installed):
        return True
    names, rest, _, values = inspect.getargvalues(frame)
    extra = values.get(rest) if rest else None
    arguments = [*map(values.get, names), *(extra if isinstance(extra, tuple) else ())]
    return frame.f_back is not None and any(each is frame.f_back for each in arguments)


def pass_on_interruption(error: Exception) -> None:
    """Raises the error again if a signal handler raised it, since it says nothing of the data."""
    if any(_is_signal_handler(frame) for frame, _ in traceback.walk_tb(error.__traceback__)):
        raise error


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Makes an `Error` of whatever another package raises over the user's data."""
    try:
        yield
    except (Error, MemoryError, Warning):
        raise
    except Exception as error:
        pass_on_interruption(error)
        if isinstance(error, OSError):
            raise FailedIo(f"{source}: {error}") from error
        raise BadType(f"{source}: it cannot be read: {error}") from error


def note(text: str) -> None:
    logging.getLogger("tilemf").info("%s", text)


def warn(text: str) -> None:
    """Warns at the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, TilemfWarning, level)
