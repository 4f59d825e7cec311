// What the adapters share: running a line of shell that a model wrote.

import { delimiter, dirname } from "node:path";

import { binaryPath } from "./binary.js";
import { TtywardError } from "./error.js";
import { frame } from "./frame.js";
import { callRun, type RunOptions } from "./run.js";

/** What a model is told of a command. */
export interface Answer {
  text: string;
  /** As `ttyward run` exits, so it is 0 only for a command that succeeded. */
  exitCode: number;
  timedOut: boolean;
}

const OWN_FAILURE = 125;

/** Only an abort rejects. A framework may report any other error to the model as exit 0. */
export async function answer(line: string, options: RunOptions): Promise<Answer> {
  try {
    const env = withBinaryOnPath(options.env ?? process.env);
    const { json: run, exitCode } = await callRun(line, { ...options, env });
    const stop = run.status.stopped_by;
    return { text: frame(run), exitCode, timedOut: stop === "timeout" || stop === "idle_timeout" };
  } catch (error) {
    if (error instanceof TtywardError) {
      return { text: `ttyward failed: ${error.message}\n`, exitCode: OWN_FAILURE, timedOut: false };
    }
    throw error;
  }
}

/** A frame tells the model to read what was cut with `ttyward show`, so the shell must find that. */
function withBinaryOnPath(env: NonNullable<RunOptions["env"]>): RunOptions["env"] {
  const folders = [env.PATH || "/usr/bin:/bin", dirname(binaryPath())];
  return { ...env, PATH: folders.join(delimiter) };
}
