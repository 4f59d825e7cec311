"""One function for each of the binary's commands."""

import os
from collections.abc import Sequence
from typing import Unpack

from ._decode import Record, decode
from ._options import Budget, RunOptions, StrPath, run_flags, to_flags
from ._process import Call, Reply
from .records import Envelope, ScanReport, Stream, TextRecord, View

Command = Sequence[StrPath] | str


def run(command: Command, *, shell: bool = False, **options: Unpack[RunOptions]) -> Envelope:
    """Runs a program with its arguments, or with `shell=True` one line of shell.

    A command that fails, times out or cannot start is reported in the result's `status`. On
    KeyboardInterrupt, the command and its descendants are stopped before the exception goes on.
    """
    return _envelope(_run_call(command, shell, options).wait())


async def arun(command: Command, *, shell: bool = False, **options: Unpack[RunOptions]) -> Envelope:
    """The same as `run`, for asyncio. Cancelling it stops the command and its descendants."""
    return _envelope(await _run_call(command, shell, options).wait_async())


def show(
    run_id: str = "last",
    *,
    lines: tuple[int, int] | None = None,
    tail: int | None = None,
    grep: str | None = None,
    context: int | None = None,
    stream: Stream | None = None,
    budget: Budget | None = None,
    flags: Sequence[str] = (),
) -> Envelope:
    """Reads a stored run again: whole, its `lines` from first to last, its `tail`, or by `grep`."""
    arguments = to_flags(
        flags,
        lines=None if lines is None else f"{lines[0]}:{lines[1]}",
        tail=tail,
        grep=grep,
        context=context,
        stream=stream,
        budget=budget,
    )
    return _ask(Envelope, Call(["show", "--json", *arguments, "--", run_id]))


def clean(
    data: str | bytes,
    *,
    view: View | None = None,
    budget: Budget | None = None,
    redact: bool = False,
    flags: Sequence[str] = (),
) -> TextRecord:
    """Makes output that you already have inert. Secrets are masked only with `redact`."""
    arguments = to_flags(flags, view=view, budget=budget, redact=redact)
    return _ask(TextRecord, Call(["clean", "--json", *arguments], data))


def scan(*paths: StrPath, text: str | bytes | None = None, flags: Sequence[str] = ()) -> ScanReport:
    """Looks for prompt injection in files, in folders and in `text`."""
    sources = [os.fspath(path) for path in paths]
    # To the binary, a bare `-` is its input and not a file.
    sources = ["./-" if source == "-" else source for source in sources]
    if text is not None:
        sources.append("-")
    if not sources and not flags:
        raise ValueError("there is nothing to scan; give a path or `text`")
    return _ask(ScanReport, Call(["scan", "--json", *to_flags(flags), "--", *sources], text))


def _run_call(command: Command, shell: bool, options: RunOptions) -> Call:
    if isinstance(command, str) != shell:
        raise TypeError("give a list such as ['make', 'test'], or one string with shell=True")
    if shell:
        words = [f"--shell={command}"]
    elif command:
        words = ["--", *(os.fspath(word) for word in command)]
    else:
        raise ValueError("the command is empty")
    arguments = ["run", "--json", *run_flags(options), *words]
    return Call(arguments, options.get("input"), options.get("env"))


def _envelope(reply: Reply) -> Envelope:
    # `run` exits with the command's code, so only a missing record is ttyward's own failure.
    if not reply.stdout:
        raise reply.error()
    return decode(Envelope, reply.stdout)


def _ask(kind: type[Record], call: Call) -> Record:
    reply = call.wait()
    if reply.code != 0:
        raise reply.error()
    return decode(kind, reply.stdout)
