// Starts the binary once and reads the JSON that it prints.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

import { binaryPath } from "./binary.js";
import { TtywardError } from "./error.js";

/** What every call takes. */
export interface CallOptions {
  /** The working folder. It also decides which project a run belongs to. */
  cwd?: string;
  /** The whole environment, in place of `process.env`. */
  env?: Record<string, string | undefined>;
  /** Further flags of the command line, such as `["--max-output", "1MiB"]`. */
  flags?: readonly string[];
  /** Stops the command and all that it started. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface Request {
  command: "run" | "show" | "clean" | "scan";
  /** `true` gives a bare flag, and `false` or `undefined` gives none. */
  flags?: Record<string, string | number | boolean | undefined>;
  operands?: readonly string[];
  input?: string | Uint8Array;
}

export interface Reply<Json> {
  json: Json;
  exitCode: number;
}

export async function call<Json>(request: Request, options: CallOptions): Promise<Reply<Json>> {
  options.signal?.throwIfAborted();
  const { exitCode, signal, stdout, stderr } = await execute(request, options);
  options.signal?.throwIfAborted();
  if (exitCode === null) {
    throw new TtywardError(`ttyward was ended by ${signal}`);
  }
  // `run` has its child's code, so only a missing record tells of a failure. For the others, 1 is
  // a check that did not pass, and 2 is an error even if a part of the answer was printed.
  if (stdout === "" || (request.command !== "run" && exitCode > 1)) {
    const reason = stderr.trim().replace(/^ttyward: /, "");
    throw new TtywardError(reason || `ttyward exited with ${exitCode} and gave no answer`);
  }
  try {
    return { json: JSON.parse(stdout), exitCode };
  } catch {
    // The parser's own error would quote the text.
    throw new TtywardError(`ttyward ${request.command} did not print JSON`);
  }
}

interface Exit {
  exitCode: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

const running = new Set<ChildProcess>();

// A command must not outlive a program that exits or throws while it waits.
process.on("exit", () => {
  for (const child of running) {
    child.kill("SIGTERM");
  }
});

async function execute(request: Request, options: CallOptions): Promise<Exit> {
  const { cwd, env, signal: abort } = options;
  const binary = binaryPath();
  const words = commandLine(request, options);
  // Node's own `signal` option would reject at once, while the tree is still being stopped.
  let stop = (): void => {};
  try {
    const child = spawn(binary, words, { cwd, env });
    stop = () => child.kill("SIGTERM");
    abort?.addEventListener("abort", stop);
    await once(child, "spawn");
    running.add(child.once("exit", () => running.delete(child)));
    // A command need not read its input.
    child.stdin.on("error", () => {}).end(request.input);
    const [[exitCode, signal], stdout, stderr] = await Promise.all([
      once(child, "close"),
      text(child.stdout),
      text(child.stderr),
    ]);
    return { exitCode, signal, stdout, stderr };
  } catch (cause) {
    const place = cwd === undefined ? "" : ` in the folder ${JSON.stringify(cwd)}`;
    const reason = (cause as NodeJS.ErrnoException).code;
    throw new TtywardError(`cannot run ${binary}${place}: ${reason}`, { cause });
  } finally {
    abort?.removeEventListener("abort", stop);
  }
}

function commandLine(request: Request, options: CallOptions): string[] {
  const flags: string[] = [];
  for (const [name, value] of Object.entries(request.flags ?? {})) {
    if (value === true) {
      flags.push(`--${name}`);
    } else if (value !== false && value !== undefined) {
      flags.push(`--${name}=${value}`);
    }
  }
  const { command, operands = [] } = request;
  const words = [command, "--json", ...flags, ...(options.flags ?? []), "--", ...operands];
  if (words.some((word) => String(word).includes("\0"))) {
    throw new TtywardError("an argument cannot hold a NUL character");
  }
  return words;
}

const CALL_OPTIONS = ["cwd", "env", "flags", "signal"];

/** Refuses a misspelt option from untyped code. A `timeout` that was ignored would be no limit. */
export function requireOptions<Options extends CallOptions>(
  options: Options,
  ownNames: readonly (keyof Options & string)[],
): void {
  const names = [...ownNames, ...CALL_OPTIONS];
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`unknown option "${unknown}"; the options are ${names.join(", ")}`);
  }
  if (options.flags !== undefined && !Array.isArray(options.flags)) {
    throw new TypeError("`flags` must be an array of strings");
  }
}

/** Refuses a lone string from untyped code, which would be spread into its characters. */
export function requireList(list: readonly string[], what: string): void {
  if (!Array.isArray(list) || list.length === 0 || list.some((it) => typeof it !== "string")) {
    throw new TypeError(`${what} must be an array of one or more strings`);
  }
}

/** Refuses a missing value from untyped code, which would pass for empty input. */
export function requireInput(input: string | Uint8Array): void {
  if (typeof input !== "string" && !(input instanceof Uint8Array)) {
    throw new TypeError("the input must be a string or bytes");
  }
}
