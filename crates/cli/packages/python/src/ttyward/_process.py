"""Starts the binary and waits for it, with or without asyncio.

A wait that is interrupted sends TERM. ttyward then stops the command's whole tree, and exits once
it is gone.
"""

import asyncio
import contextlib
import os
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ._binary import binary
from ._errors import TtywardError
from ._options import StrPath


@dataclass(frozen=True)
class Reply:
    """What the binary printed, and its exit code."""

    code: int
    stdout: bytes
    stderr: bytes

    def error(self) -> TtywardError:
        words = self.stderr.decode(errors="replace").strip()
        if words:
            return TtywardError(words.removeprefix("ttyward: "))
        ending = f"signal {-self.code}" if self.code < 0 else f"exit code {self.code}"
        return TtywardError(f"ttyward ended with {ending} and gave no reason")


@dataclass(frozen=True)
class Call:
    """One start of the binary."""

    arguments: list[str]
    input: bytes = b""
    env: Mapping[str, str] | None = None
    # Not `--cwd`, since ttyward finds the project, and its files of secrets, from its own folder.
    cwd: StrPath | None = None

    def wait(self) -> Reply:
        with _starting():
            process = subprocess.Popen(
                [binary(), *self.arguments],
                stdin=self._stdin(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment(),
                cwd=self.cwd,
            )
        try:
            stdout, stderr = process.communicate(self.input or None)
        except BaseException:
            process.terminate()
            # It may have more to print than a pipe holds.
            process.communicate()
            raise
        return Reply(process.returncode, stdout, stderr)

    async def wait_async(self) -> Reply:
        with _starting():
            process = await asyncio.create_subprocess_exec(
                binary(),
                *self.arguments,
                stdin=self._stdin(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment(),
                cwd=self.cwd,
            )
        try:
            stdout, stderr = await process.communicate(self.input or None)
        except asyncio.CancelledError:
            await _stop(process)
            raise
        return Reply(await process.wait(), stdout, stderr)

    def _stdin(self) -> int:
        # Before Python 3.12, asyncio never closes a pipe that it has nothing to write to.
        return subprocess.PIPE if self.input else subprocess.DEVNULL

    def _environment(self) -> dict[str, str]:
        # Not `--env`, since every user of the machine can read a command line.
        return {**os.environ, **(self.env or {})}


async def _stop(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
    ended = asyncio.create_task(process.communicate())
    # We may be cancelled again, as anyio does at every await. ttyward's own wait is bounded.
    while not ended.done():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.shield(ended)


@contextlib.contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    # A NUL in an argument is a ValueError.
    except (OSError, ValueError) as error:
        raise TtywardError(f"cannot start ttyward: {error}") from error
