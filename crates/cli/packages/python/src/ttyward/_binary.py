"""Finds the binary that was installed with this package. PATH is never searched."""

import functools
import importlib.metadata
import os
from pathlib import Path

from ._errors import TtywardError

_SITE = Path(__file__).absolute().parent.parent

__version__: str = importlib.metadata.version("ttyward")


def binary() -> Path:
    """The path of the `ttyward` binary. The variable `TTYWARD_BINARY` may name another."""
    override = os.environ.get("TTYWARD_BINARY")
    return Path(override).absolute() if override else _installed()


@functools.cache
def _installed() -> Path:
    # `pip install --target` moves the binary here after it has recorded another place.
    places = [_SITE / "bin" / "ttyward"]
    for file in importlib.metadata.files("ttyward") or []:
        if file.name == "ttyward":
            places.append(Path(file.locate()))
    for place in places:
        if place.is_file():
            return place.resolve()
    raise TtywardError(
        f"the binary of the ttyward package in {_SITE} is missing; "
        "install the package again, or set TTYWARD_BINARY"
    )
