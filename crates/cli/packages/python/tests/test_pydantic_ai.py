"""The tool in a Pydantic AI agent, with Pydantic AI's own scripted model."""

import asyncio
from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from samples import HOSTILE, SECRET, assert_is_hostile_frame, documented_agent
from ttyward.pydantic_ai import shell_tool


def scripted(commands, seen):
    """A model that runs the commands in turn, and adds the last part of each request to `seen`."""
    replies = [ToolCallPart("shell", {"command": command}) for command in commands]
    replies.append(TextPart("done"))

    def reply(messages, _info):
        seen.append(messages[-1].parts[-1])
        return ModelResponse([replies.pop(0)])

    return FunctionModel(reply)


def given_to_model(*commands):
    seen = []
    agent = documented_agent("ttyward.pydantic_ai", scripted(commands, seen))
    asyncio.run(agent.run("Build it."))
    return seen[1:]


def test_a_failed_hostile_command_reaches_the_model_clean(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    [result] = given_to_model(HOSTILE)
    assert_is_hostile_frame(result.content)
    assert result.outcome == "failed"


def test_failures_do_not_end_the_agent():
    results = given_to_model("false", "false", "a\0b", "echo hi")
    assert [result.outcome for result in results] == ["failed", "failed", "failed", "success"]
    assert results[-1].content.splitlines()[1] == "hi"


def test_a_command_can_wait_for_approval():
    agent = Agent(
        scripted(["touch ran"], []),
        tools=[shell_tool(requires_approval=True)],
        output_type=[str, DeferredToolRequests],
    )
    assert asyncio.run(agent.run("Build it.")).output.approvals
    assert not Path("ran").exists()
