"""The tool in a LangChain agent, with LangChain's own scripted model."""

import asyncio

import pytest
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage

from samples import HOSTILE, SECRET, assert_is_hostile_frame, documented_agent
from ttyward.langchain import shell_tool


class Model(FakeMessagesListChatModel):
    """The scripted model, which here takes tools and keeps its last request."""

    request: list | None = None

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *arguments, **keywords):
        self.request = messages
        return super()._generate(messages, *arguments, **keywords)


@pytest.fixture(params=["invoke", "ainvoke"])
def given_to_model(request):
    def converse(command):
        call = {"name": "shell", "args": {"command": command}, "id": "call"}
        model = Model(responses=[AIMessage("", tool_calls=[call]), AIMessage("done")])
        agent = documented_agent("ttyward.langchain", model)
        task = {"messages": [("user", "Build it.")]}
        if request.param == "invoke":
            agent.invoke(task)
        else:
            asyncio.run(agent.ainvoke(task))
        return model.request[-1]

    return converse


def test_a_failed_hostile_command_reaches_the_model_clean(given_to_model, monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    message = given_to_model(HOSTILE)
    assert_is_hostile_frame(message.content)
    assert message.status == "error"


def test_a_success(given_to_model):
    message = given_to_model("echo hi")
    assert (message.content.splitlines()[1], message.status) == ("hi", "success")


def test_a_command_that_cannot_be_passed_does_not_end_the_agent(given_to_model):
    message = given_to_model("a\0b")
    assert ("null byte" in message.content, message.status) == (True, "error")


def test_a_misspelt_option_is_refused_at_once():
    with pytest.raises(TypeError, match="timeuot"):
        shell_tool(timeuot=1)
