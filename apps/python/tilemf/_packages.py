"""Other packages. None but NumPy is required, and none is imported unless it is needed."""

import sys
from importlib import import_module
from typing import Any

from tilemf._messages import MissingPackage


def is_a(value: object, module: str, *classes: str) -> bool:
    """Like `isinstance`. No value can be of a package that has not been imported."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in classes)


def is_matrix(value: object) -> bool:
    return is_a(value, "scipy.sparse", "spmatrix", "sparray")


def require(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise MissingPackage(f"{purpose} needs {package}: pip install {package}") from error
