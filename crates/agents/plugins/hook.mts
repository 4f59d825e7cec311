import { spawn } from "node:child_process";

const COMMAND = "ttyward hook run CLIENT";
export const INSTRUCTIONS: string = "";

export interface Block {
  type: string;
  text?: string;
}

interface Reply<Output> {
  hookSpecificOutput?: {
    updatedToolOutput?: Output;
    additionalContext?: string;
    permissionDecisionReason?: string;
  };
  systemMessage?: string;
}

/** Calls the hook. A failure is told to the user, and never stops the agent. */
export async function ask<Output>(
  payload: object,
  tell: (failure: string) => void,
): Promise<{ output?: Output; warning?: string; denial?: string }> {
  try {
    const printed = await new Promise<string>((resolve, reject) => {
      const hook = spawn(COMMAND, { shell: true, timeout: 30_000, stdio: "pipe" });
      const chunks: Buffer[] = [];
      hook.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
      hook.stderr.resume();
      hook.on("error", reject);
      hook.on("close", (code) =>
        code === 0 ? resolve(Buffer.concat(chunks).toString()) : reject(`exit ${code}`),
      );
      hook.stdin.on("error", reject).end(JSON.stringify(payload));
    });
    const reply: Reply<Output> = JSON.parse(printed || "{}");
    if (reply.systemMessage) tell(reply.systemMessage);
    const specific = reply.hookSpecificOutput;
    return {
      output: specific?.updatedToolOutput,
      warning: specific?.additionalContext,
      denial: specific?.permissionDecisionReason,
    };
  } catch (error) {
    tell(`ttyward: nothing was checked (${error}); run \`ttyward doctor\``);
    return {};
  }
}

/** Gives a tool's result as the model should read it. */
export async function cleaned(
  call: object,
  blocks: Block[],
  tell: (failure: string) => void,
): Promise<Block[]> {
  const payload = { ...call, hook_event_name: "PostToolUse", tool_response: blocks };
  const { output = blocks, warning } = await ask<Block[]>(payload, tell);
  return warning ? [...output, { type: "text", text: warning }] : output;
}
