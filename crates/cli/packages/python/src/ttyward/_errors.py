"""The package's one exception."""


class TtywardError(Exception):
    """ttyward could not do what it was asked. A command that fails does not raise this."""
