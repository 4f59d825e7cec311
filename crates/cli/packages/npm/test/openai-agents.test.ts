import assert from "node:assert/strict";
import { test } from "node:test";

import {
  Agent,
  type protocol,
  run,
  type ShellAction,
  setTracingDisabled,
  shellTool,
} from "@openai/agents";
import { assistantMessage, ScriptedModel } from "@openai/agents/testing";
import type { RunOptions } from "ttyward";
import { ttywardShell } from "ttyward/openai-agents";

import { assertCleanFailure, HOSTILE, runExample } from "./support.js";

// Traces would go to the network.
setTracingDisabled(true);

/** A model that calls the shell once, and then answers. */
function modelThatRuns(action: ShellAction): ScriptedModel {
  return new ScriptedModel([
    [{ type: "shell_call", callId: "1", status: "completed", action }],
    [assistantMessage("done")],
  ]);
}

function resultSeenBy(model: ScriptedModel): protocol.ShellCallResultItem {
  const item = model.lastCall?.request.input.at(-1);
  assert.ok(typeof item === "object" && item.type === "shell_call_output");
  return item;
}

async function converse(
  action: ShellAction,
  options?: RunOptions,
): Promise<protocol.ShellCallResultItem> {
  const model = modelThatRuns(action);
  const tools = [shellTool({ shell: ttywardShell(options) })];
  await run(new Agent({ name: "test", model, tools }), "Go.");
  return resultSeenBy(model);
}

test("in the README's example, a failed hostile command reaches the model clean", async () => {
  const model = modelThatRuns({ commands: [HOSTILE] });
  Object.assign(globalThis, { model });
  assert.equal(await runExample("ttyward/openai-agents", "finalOutput"), "done");
  const [result] = resultSeenBy(model).output;
  assert.deepEqual(result?.outcome, { type: "exit", exitCode: 3 });
  assert.equal(result.stderr, "");
  assertCleanFailure(result.stdout);
});

test("every failure has a code, since the SDK sends a missing one as 0", async () => {
  const { output } = await converse({ commands: ["kill -9 $$", "echo a\0b", "true"] });
  const expected = [137, 125, 0].map((exitCode) => ({ type: "exit", exitCode }));
  assert.deepEqual(
    output.map((result) => result.outcome),
    expected,
  );
});

test("the shorter of the model's timeout and the caller's holds", async () => {
  const commands = ["tail -f /dev/null"];
  for (const [timeoutMs, callers] of [
    [50, undefined],
    [0, 50],
    [3_600_000, 50],
  ]) {
    const { output } = await converse({ commands, timeoutMs }, { timeoutMs: callers });
    assert.deepEqual(output[0]?.outcome, { type: "timeout" });
  }
});

test("whole frames fit the length that is reported, which is the model's if they can", async () => {
  for (const maxOutputLength of [4000, 10]) {
    const result = await converse({ commands: ["seq 9000", "seq 9000; exit 1"], maxOutputLength });
    const text = result.output.map((it) => it.stdout).join("");
    assert.match(text, /⟦end \w+: exit 0, .*⟦end \w+: exit 1, [^\n]*⟧\n$/s);
    assert.equal(result.maxOutputLength, maxOutputLength === 10 ? text.length : 4000);
  }
});

test("a misspelt option is refused at once", () => {
  // @ts-expect-error The name is `timeoutMs`.
  assert.throws(() => ttywardShell({ timeout: 50 }), /unknown option "timeout"/);
});

test("the model can follow the frame's advice on reading what was cut", async () => {
  const first = await converse({ commands: ["seq 9000"] }, { budget: 500 });
  const advice = first.output[0]?.stdout.match(/see `(ttyward show \w+)`/)?.[1];
  const second = await converse({ commands: [`${advice} --lines 4500:4500`] });
  assert.match(second.output[0]?.stdout ?? "", /\n4500\n/);
});
