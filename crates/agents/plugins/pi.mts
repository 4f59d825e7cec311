import { ask, type Block, cleaned, INSTRUCTIONS } from "./hook.mjs";

interface Context {
  cwd: string;
  sessionManager: { getSessionId(): string };
  ui: { notify(message: string, level: "warning"): void };
}

interface Events {
  tool_call: { toolName: string; input: unknown };
  tool_result: { toolName: string; toolCallId: string; input: unknown; content: Block[] };
  before_agent_start: { prompt: string; systemPrompt: string };
}

interface Host {
  on<Name extends keyof Events>(
    name: Name,
    handler: (event: Events[Name], context: Context) => Promise<object>,
  ): void;
}

function session(context: Context): object {
  return { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
}

function teller(context: Context): (failure: string) => void {
  return (failure) => context.ui.notify(failure, "warning");
}

export default function ttyward(pi: Host): void {
  pi.on("tool_call", async ({ toolName, input }, context) => {
    const call = { hook_event_name: "PreToolUse", tool_name: toolName, tool_input: input };
    const { denial } = await ask({ ...session(context), ...call }, teller(context));
    return denial ? { block: true, reason: denial } : {};
  });
  pi.on("tool_result", async ({ toolName, toolCallId, input, content }, context) => {
    const call = { tool_name: toolName, tool_use_id: toolCallId, tool_input: input };
    const blocks = await cleaned({ ...session(context), ...call }, content, teller(context));
    return blocks === content ? {} : { content: blocks };
  });
  pi.on("before_agent_start", async ({ prompt, systemPrompt }, context) => {
    const payload = { ...session(context), hook_event_name: "UserPromptSubmit", prompt };
    await ask(payload, teller(context));
    return { systemPrompt: `${systemPrompt}\n\n${INSTRUCTIONS}` };
  });
}
