"""Libraries that only some sources need."""

from importlib import import_module
from typing import Any

from cnasql.errors import CnaError


def extra_module(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise CnaError(
            f'This source needs the library {module}. Install it from a clone of cnasql with: pip install ".[{extra}]"'
        ) from None
