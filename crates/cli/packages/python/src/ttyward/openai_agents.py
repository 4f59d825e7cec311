"""An executor for the OpenAI Agents SDK: `ShellTool(executor=shell_executor())`."""

from collections.abc import Awaitable, Callable
from typing import Unpack

from agents import ShellCallOutcome, ShellCommandOutput, ShellCommandRequest, ShellResult

from . import Envelope, RunOptions, TtywardError, arun
from ._frame import closing
from ._shell_tool import tool_options
from .records import Status

_DEFAULT_BUDGET = 24 * 1024
_ROOM_FOR_FRAME = 512
_TTYWARD_FAILED = 125


def shell_executor(
    **options: Unpack[RunOptions],
) -> Callable[[ShellCommandRequest], Awaitable[ShellResult]]:
    """Runs a call's commands in turn, and gives each one's frame and exit code.

    The model's own limits on time and size apply where they are stricter than those in `options`.
    """
    options = tool_options(options)

    async def execute(request: ShellCommandRequest) -> ShellResult:
        action = request.data.action
        # The SDK cuts the end off a longer result, and with it the frame's last line.
        room = None
        if action.max_output_length and action.commands:
            room = action.max_output_length // len(action.commands)
        limited = _limited(options, action.timeout_ms, room)
        return ShellResult(output=[await _output(line, limited, room) for line in action.commands])

    return execute


async def _output(line: str, options: RunOptions, room: int | None) -> ShellCommandOutput:
    try:
        envelope = await arun(line, shell=True, **options)
    except TtywardError as error:
        # To raise would lose the results of the commands that have already run.
        outcome = ShellCallOutcome(type="exit", exit_code=_TTYWARD_FAILED)
        return ShellCommandOutput(stderr=str(error), outcome=outcome)
    return ShellCommandOutput(stdout=_fitted(envelope, room), outcome=_outcome(envelope.status))


def _limited(options: RunOptions, timeout_ms: int | None, room: int | None) -> RunOptions:
    limited = options.copy()
    if timeout_ms is not None and timeout_ms > 0:
        asked = timeout_ms / 1000
        limited["timeout"] = min(asked, options.get("timeout") or asked)
    if room is not None:
        fits = max(room - _ROOM_FOR_FRAME, room // 4, 0)
        own = options.get("budget")
        if own is None:
            own = _DEFAULT_BUDGET
        limited["budget"] = fits if own == "none" else min(fits, own)
    return limited


def _fitted(envelope: Envelope, room: int | None) -> str:
    frame = envelope.frame
    if room is None or len(frame) <= room:
        return frame
    return closing(envelope) + "⟦no room for the output⟧\n"


def _outcome(status: Status) -> ShellCallOutcome:
    if status.stopped_by in ("timeout", "idle_timeout"):
        return ShellCallOutcome(type="timeout")
    return ShellCallOutcome(type="exit", exit_code=_exit_code(status))


def _exit_code(status: Status) -> int:
    """The code that `ttyward run` exits with. The SDK would take None for 0."""
    if status.interrupted_by is not None:
        return 128 + status.interrupted_by
    if status.stopped_by is not None:
        return 124
    if status.signal is not None:
        return 128 + status.signal
    return _TTYWARD_FAILED if status.exit_code is None else status.exit_code
