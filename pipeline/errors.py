"""Errors that the user can mend, and how commands show them."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType

from pipeline.extras import EXTRAS


class UserError(Exception):
    """A fault in the input, the config or the machine. Its message is a sentence or two for the user."""


@contextlib.contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Ends a command with the message and a non-zero status instead of a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        packages = " ".join(f'"{package}"' for package in EXTRAS[extra])
        raise UserError(
            f"This needs {module}, from the {extra} extra. Run: pip install {packages}"
        ) from error


def refuse_newer_format(what: str, found: int, supported: int) -> None:
    if found > supported:
        raise UserError(
            f"{what} has format version {found}, and this release reads up to {supported}. Upgrade mmi-tf."
        )
