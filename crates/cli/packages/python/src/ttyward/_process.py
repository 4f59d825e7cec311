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
    input: str | bytes | None = None
    env: Mapping[str, str] | None = None

    def wait(self) -> Reply:
        data = self._input_bytes()
        with _starting():
            process = subprocess.Popen(
                [binary(), *self.arguments],
                stdin=self._stdin(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment(),
            )
        try:
            stdout, stderr = process.communicate(data)
        except BaseException:
            process.terminate()
            # It may have more to print than a pipe holds.
            process.communicate()
            raise
        return Reply(process.returncode, stdout, stderr)

    async def wait_async(self) -> Reply:
        data = self._input_bytes()
        with _starting():
            process = await asyncio.create_subprocess_exec(
                binary(),
                *self.arguments,
                stdin=self._stdin(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment(),
            )
        try:
            stdout, stderr = await process.communicate(data)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                process.terminate()
            await process.communicate()
            raise
        return Reply(await process.wait(), stdout, stderr)

    def _stdin(self) -> int:
        # Before Python 3.12, asyncio never closes a pipe that it has nothing to write to.
        return subprocess.PIPE if self.input else subprocess.DEVNULL

    def _input_bytes(self) -> bytes | None:
        if isinstance(self.input, str):
            return self.input.encode(errors="surrogateescape") or None
        return self.input or None

    def _environment(self) -> dict[str, str]:
        # Not `--env`, since every user of the machine can read a command line.
        return {**os.environ, **(self.env or {})}


@contextlib.contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    # A NUL in an argument is a ValueError.
    except (OSError, ValueError) as error:
        raise TtywardError(f"cannot start ttyward: {error}") from error
