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
    cwd: StrPath | None = None,
    flags: Sequence[str] = (),
) -> Envelope:
    """Reads a stored run again: whole, its `lines` from first to last, its `tail`, or by `grep`.

    The run `last` is the newest of the project in `cwd`.
    """
    arguments = to_flags(
        flags,
        lines=None if lines is None else f"{lines[0]}:{lines[1]}",
        tail=tail,
        grep=grep,
        context=context,
        stream=stream,
        budget=budget,
    )
    return _ask(Envelope, Call(["show", "--json", *arguments, "--", run_id], cwd=cwd))


def clean(
    data: str | bytes,
    *,
    view: View | None = None,
    budget: Budget | None = None,
    brief: bool | None = None,
    encoding: str | None = None,
    redact: bool = False,
    flags: Sequence[str] = (),
) -> TextRecord:
    """Makes output that you already have inert. Secrets are masked only with `redact`."""
    arguments = to_flags(
        flags,
        view=view,
        budget=budget,
        brief=brief,
        no_brief=brief is False,
        encoding=encoding,
        redact=redact,
    )
    return _ask(TextRecord, Call(["clean", "--json", *arguments], _as_bytes(data)))


def scan(*paths: StrPath, text: str | bytes | None = None, flags: Sequence[str] = ()) -> ScanReport:
    """Looks for prompt injection in files, in folders and in `text`."""
    sources = [os.fspath(path) for path in paths]
    # To the binary, a bare `-` is its input and not a file.
    sources = ["./-" if source == "-" else source for source in sources]
    data = b""
    if text is not None:
        sources.append("-")
        data = _as_bytes(text)
    if not sources and not flags:
        raise ValueError("there is nothing to scan; give a path or `text`")
    return _ask(ScanReport, Call(["scan", "--json", *to_flags(flags), "--", *sources], data))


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
    given = options.get("input")
    data = b"" if given is None else _as_bytes(given)
    return Call(arguments, data, options.get("env"), options.get("cwd"))


def _as_bytes(data: str | bytes) -> bytes:
    """Refuses a file or None before anything starts."""
    if isinstance(data, str):
        return data.encode(errors="surrogateescape")
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"the input must be str or bytes, not {type(data).__name__}")
    return bytes(data)


def _envelope(reply: Reply) -> Envelope:
    # `run` exits with the command's code, so only a missing record is ttyward's own failure.
    if not reply.stdout:
        raise reply.error()
    return decode(Envelope, reply.stdout)


def _ask(kind: type[Record], call: Call) -> Record:
    reply = call.wait()
    # 1 is a check that did not pass, as with `--fail-on`, and its answer is whole.
    if reply.code not in (0, 1) or not reply.stdout:
        raise reply.error()
    return decode(kind, reply.stdout)
