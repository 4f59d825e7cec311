"""The executor in the OpenAI Agents SDK, with the SDK's own scripted model."""

import asyncio
import re

import pytest
from agents.testing import ScriptedModel, assistant_message
from openai.types.responses import ResponseFunctionShellToolCall

from agents import Agent, RunConfig, Runner, ShellTool
from samples import HOSTILE, SECRET, assert_is_hostile_frame, documented_agent
from ttyward.openai_agents import shell_executor


def given_to_model(commands, *, options=None, **limits):
    """The result of each command, as the model's next request has it."""
    call = ResponseFunctionShellToolCall(
        type="shell_call",
        id="item",
        call_id="call",
        status="completed",
        action={"commands": commands, **limits},
    )
    model = ScriptedModel([[call], [assistant_message("done")]])
    if options is None:
        agent = documented_agent("ttyward.openai_agents", model)
    else:
        agent = Agent("builder", model=model, tools=[ShellTool(executor=shell_executor(**options))])
    asyncio.run(Runner.run(agent, "Build it.", run_config=RunConfig(tracing_disabled=True)))
    return model.last_call.input[-1]["output"]


def test_a_failed_hostile_command_reaches_the_model_clean(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    [result] = given_to_model([HOSTILE])
    assert_is_hostile_frame(result["stdout"])
    assert (result["stderr"], result["outcome"]) == ("", {"type": "exit", "exit_code": 3})


def test_only_a_success_has_the_code_0():
    commands = ["true", "kill -KILL $$", "yes", "a\0b"]
    results = given_to_model(commands, options={"flags": ["--max-output=1KiB"]})
    assert [result["outcome"]["exit_code"] for result in results] == [0, 137, 124, 125]


@pytest.mark.parametrize(("ours", "models_ms"), [(900, 50), (0.05, 900_000), (0.05, 0), (0, 50)])
def test_the_stricter_timeout_applies(ours, models_ms):
    [result] = given_to_model(["sleep 600"], options={"timeout": ours}, timeout_ms=models_ms)
    assert result["outcome"] == {"type": "timeout"}


@pytest.mark.parametrize("length", [250, 400, 1200, 8000])
def test_the_models_limit_never_cuts_off_the_status(length):
    results = given_to_model(["seq 9999; exit 3", "seq 9999; exit 4"], max_output_length=length)
    for result, code in zip(results, [3, 4], strict=True):
        assert f": exit {code}, " in result["stdout"]
        assert result["stdout"].endswith("⟧\n")


def test_the_model_can_read_what_was_omitted():
    [cut] = given_to_model(["seq 99999"])
    advice = re.search("see `(ttyward show .*)`", cut["stdout"])[1]
    [shown] = given_to_model([f"{advice} --lines 50000:50000"])
    assert "\n50000\n" in shown["stdout"]
