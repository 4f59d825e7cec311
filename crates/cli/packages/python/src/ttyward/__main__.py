"""Makes `python -m ttyward` the command line, for when the binary is not on PATH."""

import os
import signal
import sys

from ._binary import binary

# Python ignores these, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv(binary(), [str(binary()), *sys.argv[1:]])
