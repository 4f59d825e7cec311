"""Run a command and get an inert, bounded, honest transcript.

Each function starts the `ttyward` binary that came with this package, and reads its JSON. The types
of the results are in `ttyward.records`. Their text holds no live control, and is still untrusted.
"""

from ._binary import __version__, binary
from ._commands import arun, clean, run, scan, show
from ._errors import TtywardError
from ._options import RunOptions
from .records import Envelope, ScanReport, TextRecord

__all__ = [
    "Envelope",
    "RunOptions",
    "ScanReport",
    "TextRecord",
    "TtywardError",
    "__version__",
    "arun",
    "binary",
    "clean",
    "run",
    "scan",
    "show",
]
