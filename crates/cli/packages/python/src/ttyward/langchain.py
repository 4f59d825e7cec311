"""A shell tool for LangChain: `create_agent(model, tools=[shell_tool()])`."""

from typing import Unpack

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from . import Envelope, RunOptions, TtywardError, arun, run
from ._shell_tool import DESCRIPTION, tool_options


def shell_tool(name: str = "shell", **options: Unpack[RunOptions]) -> BaseTool:
    """A tool whose result is the frame. A failed command's message has the status `error`."""
    options = tool_options(options)

    def call(command: str) -> str:
        try:
            return _result(run(command, shell=True, **options))
        except TtywardError as error:
            raise ToolException(str(error)) from error

    async def call_async(command: str) -> str:
        try:
            return _result(await arun(command, shell=True, **options))
        except TtywardError as error:
            raise ToolException(str(error)) from error

    return StructuredTool.from_function(
        call, call_async, name=name, description=DESCRIPTION, handle_tool_error=True
    )


def _result(envelope: Envelope) -> str:
    if not envelope.status.success:
        raise ToolException(envelope.frame)
    return envelope.frame
