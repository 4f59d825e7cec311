import { ask, type Block, cleaned, INSTRUCTIONS } from "./hook.mjs";

interface Host {
  directory: string;
  client: { tui: { showToast(toast: { body: object }): Promise<unknown> } };
}

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
  args?: unknown;
}

interface Part extends Block, Call {
  synthetic?: boolean;
  state?: { status: string; input: unknown; error?: string };
}

export const Ttyward = async ({ directory: cwd, client }: Host) => {
  const tell = (message: string): void => {
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  };
  const clean = (call: Call, blocks: Block[]): Promise<Block[]> => {
    const ids = { session_id: call.sessionID, tool_use_id: call.callID };
    return cleaned({ ...ids, cwd, tool_name: call.tool, tool_input: call.args }, blocks, tell);
  };
  const cleanText = async (call: Call, text: string): Promise<string> =>
    (await clean(call, [{ type: "text", text }])).map((block) => block.text).join("\n");
  // The errors of the latest request, by call. Each request holds all the earlier ones again.
  let errors = new Map<string, string>();

  return {
    "tool.execute.before": async (call: Call, { args }: { args: unknown }) => {
      const payload = { session_id: call.sessionID, cwd, tool_name: call.tool, tool_input: args };
      const { denial } = await ask({ ...payload, hook_event_name: "PreToolUse" }, tell);
      if (denial) throw new Error(denial);
    },
    "tool.execute.after": async (call: Call, result: { output?: string; content?: Block[] }) => {
      if (result.content) result.content = await clean(call, result.content);
      else if (result.output !== undefined) result.output = await cleanText(call, result.output);
    },
    // A tool that throws fires no event, so its error is cleaned on its way to the model.
    "experimental.chat.messages.transform": async (
      _: unknown,
      { messages }: { messages: { parts: Part[] }[] },
    ) => {
      const latest = new Map<string, string>();
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.state?.status !== "error" || !part.state.error) continue;
        const call = { ...part, args: part.state.input };
        part.state.error = errors.get(part.callID) ?? (await cleanText(call, part.state.error));
        latest.set(part.callID, part.state.error);
      }
      errors = latest;
    },
    "experimental.chat.system.transform": async (_: unknown, { system }: { system: string[] }) => {
      system.push([system.pop(), INSTRUCTIONS].join("\n\n"));
    },
    "chat.message": async ({ sessionID }: Call, { parts }: { parts: Part[] }) => {
      const prompt = parts.flatMap((part) => (part.synthetic ? [] : (part.text ?? []))).join("\n");
      await ask({ hook_event_name: "UserPromptSubmit", session_id: sessionID, cwd, prompt }, tell);
    },
  };
};
