"""A shell tool for Pydantic AI: `Agent(model, tools=[shell_tool()])`."""

from typing import Any, Unpack

from pydantic_ai import Tool
from pydantic_ai.exceptions import ToolFailed

from . import RunOptions, TtywardError, arun
from ._shell_tool import DESCRIPTION, tool_options


def shell_tool(
    name: str = "shell", *, requires_approval: bool = False, **options: Unpack[RunOptions]
) -> Tool[Any]:
    """A tool whose result is the frame. A failed command is a failed call, and uses up no retry."""
    options = tool_options(options)

    async def call(command: str) -> str:
        try:
            envelope = await arun(command, shell=True, **options)
        except TtywardError as error:
            raise ToolFailed(str(error)) from error
        if not envelope.status.success:
            raise ToolFailed(envelope.frame)
        return envelope.frame

    return Tool(call, name=name, description=DESCRIPTION, requires_approval=requires_approval)
