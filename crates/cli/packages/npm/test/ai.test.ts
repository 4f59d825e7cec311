import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { ttywardTool } from "ttyward/ai";

import { assertCleanFailure, assertGone, endlessTree, HOSTILE, runExample } from "./support.js";

type Step = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>;

function step(part: Step["content"][number], reason: "tool-calls" | "stop"): Step {
  return {
    content: [part],
    finishReason: { unified: reason, raw: undefined },
    usage: {
      inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 1, text: 1, reasoning: 0 },
    },
    warnings: [],
  };
}

/** A model that calls the tool once, and then answers. */
function modelThatRuns(command: unknown): MockLanguageModelV4 {
  const input = JSON.stringify({ command });
  return new MockLanguageModelV4({
    doGenerate: [
      step({ type: "tool-call", toolCallId: "1", toolName: "shell", input }, "tool-calls"),
      step({ type: "text", text: "done" }, "stop"),
    ],
  });
}

function resultSeenBy(model: MockLanguageModelV4): { type: string; value: string } {
  const message = model.doGenerateCalls[1]?.prompt.at(-1);
  assert.ok(message?.role === "tool" && message.content[0]?.type === "tool-result");
  const { output } = message.content[0];
  assert.ok(output.type === "text" || output.type === "error-text");
  return output;
}

async function converse(model: MockLanguageModelV4, abortSignal?: AbortSignal): Promise<void> {
  const tools = { shell: ttywardTool() };
  await generateText({ model, tools, abortSignal, prompt: "Go.", stopWhen: stepCountIs(2) });
}

test("in the README's example, a failed hostile command reaches the model clean", async () => {
  const model = modelThatRuns(HOSTILE);
  Object.assign(globalThis, { model });
  assert.equal(await runExample("ttyward/ai", "text"), "done");
  const { type, value } = resultSeenBy(model);
  assert.equal(type, "text");
  assertCleanFailure(value);
});

test("the model is told of input that is no command", async () => {
  const model = modelThatRuns(["true"]);
  await converse(model);
  assert.match(resultSeenBy(model).value, /`command` must be a string/);
});

test("aborting the call stops the tree", async () => {
  const tree = endlessTree();
  const abort = new AbortController();
  const conversation = converse(modelThatRuns(tree.script), abort.signal);
  const pid = await tree.started;
  abort.abort();
  await assert.rejects(conversation, { name: "AbortError" });
  assertGone(pid);
});
