// The adapter for the OpenAI Agents SDK.

import type { Shell, ShellAction, ShellResult } from "@openai/agents";

import { type RunOptions, requireRunOptions } from "./run.js";
import { answer } from "./shell.js";

const DEFAULT_BUDGET = 24 * 1024;
/** Characters left for a frame's own lines when the model limits the output. */
const FRAME_ALLOWANCE = 512;

/** A shell for `shellTool` that runs the model's commands on this machine, one after another. */
export function ttywardShell(options: RunOptions = {}): Shell {
  requireRunOptions(options);
  return {
    async run(action: ShellAction): Promise<ShellResult> {
      const output: ShellResult["output"] = [];
      for (const line of action.commands) {
        const { text, exitCode, timedOut } = await answer(line, narrowed(options, action));
        const outcome = timedOut
          ? ({ type: "timeout" } as const)
          : { type: "exit" as const, exitCode };
        output.push({ stdout: text, stderr: "", outcome });
      }
      if (!action.maxOutputLength) {
        return { output };
      }
      // Whatever passes this length may be cut, and a frame's last line has the status.
      const length = output.reduce((total, { stdout }) => total + stdout.length, 0);
      return { output, maxOutputLength: Math.max(action.maxOutputLength, length) };
    },
  };
}

/** The model may tighten the caller's limits, but not loosen them. */
function narrowed(options: RunOptions, action: ShellAction): RunOptions {
  const result = { ...options };
  if (action.timeoutMs && action.timeoutMs > 0) {
    result.timeoutMs = Math.min(action.timeoutMs, options.timeoutMs || Infinity);
  }
  if (action.maxOutputLength) {
    const share = Math.floor(action.maxOutputLength / action.commands.length);
    const room = Math.max(0, share - FRAME_ALLOWANCE);
    const callers = options.budget ?? DEFAULT_BUDGET;
    result.budget = callers === "none" ? room : Math.min(room, callers);
  }
  return result;
}
