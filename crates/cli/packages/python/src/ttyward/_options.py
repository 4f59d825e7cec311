"""Turns keyword arguments into the binary's flags."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from .records import View

StrPath = str | os.PathLike[str]
Budget = int | Literal["none"]


class RunOptions(TypedDict, total=False):
    """How to run a command. What is left out comes from the config file, or has its default."""

    cwd: StrPath | None
    """The folder to run in. It also decides which project the run belongs to."""
    env: Mapping[str, str] | None
    """Variables to add to ours. ttyward reads them too, and still turns off pagers and prompts."""
    input: str | bytes | None
    """The command's standard input. By default it has none."""
    timeout: float | None
    """Stop the command after this many seconds. The default is 30 minutes, and 0 is no limit."""
    idle_timeout: float | None
    """Stop the command when it has printed nothing for this many seconds."""
    budget: Budget | None
    """The most bytes of text in both streams together. The default is 24 KiB."""
    brief: bool | None
    """Fold passing tests, progress and repeats."""
    merge: bool
    """Give both streams one pipe, for their exact order."""
    pty: bool
    """Give the command a terminal."""
    view: View | None
    """How bytes are shown."""
    flags: Sequence[str]
    """Any other flags of `ttyward run`, such as `["--no-store"]`."""


def check_names(options: RunOptions) -> None:
    """Refuses a misspelt option, which `**options` would let through."""
    unknown = sorted(options.keys() - RunOptions.__optional_keys__)
    if unknown:
        raise TypeError(f"unknown option {unknown[0]!r}")


def run_flags(options: RunOptions) -> list[str]:
    check_names(options)
    return to_flags(
        options.get("flags", ()),
        stdin=None if options.get("input") is None else "-",
        timeout=options.get("timeout"),
        idle_timeout=options.get("idle_timeout"),
        budget=options.get("budget"),
        brief=options.get("brief"),
        no_brief=options.get("brief") is False,
        merge=options.get("merge"),
        pty=options.get("pty"),
        view=options.get("view"),
    )


def to_flags(others: Sequence[str], **values: str | float | None) -> list[str]:
    """A flag for each value that is neither None nor False, and then `others`."""
    if isinstance(others, str):
        raise TypeError("`flags` takes a list of strings, not one string")
    flags = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            flags.append(flag)
        else:
            # As one word, so that a value that starts with `-` is not read as a flag.
            flags.append(f"{flag}={value}")
    return [*flags, *others]
