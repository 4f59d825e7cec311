// Running a command, and reading a stored run.

import {
  type CallOptions,
  call,
  type Reply,
  type Request,
  requireInput,
  requireList,
  requireOptions,
} from "./call.js";
import { frame } from "./frame.js";
import type { Envelope, Stream, View } from "./generated/run.js";

/** A run's envelope, with its frame. */
export interface Run extends Envelope {
  /** The text and the status, between two lines that output cannot forge. Give this to a model. */
  frame: string;
}

/** How much of the text is given. */
export interface ExcerptOptions {
  /** The most bytes of text. A run's default is 24 KiB. */
  budget?: number | "none";
  /** Whether to fold passing tests, progress and repeats. */
  brief?: boolean;
}

export interface RunOptions extends CallOptions, ExcerptOptions {
  /** What the command reads on its standard input. By default it gets none. */
  input?: string | Uint8Array;
  /** Stops the command after this long. The default is 30 minutes, and 0 is no limit. */
  timeoutMs?: number;
  /** Stops the command when it has printed nothing for this long. */
  idleTimeoutMs?: number;
  /** Gives stdout and stderr one pipe, for their exact order. */
  merge?: boolean;
  /** Gives the command a terminal. */
  pty?: boolean;
  /** How bytes are shown. */
  view?: View;
}

export interface ShowOptions extends CallOptions, ExcerptOptions {
  /** The first and the last line, numbered as in the `omitted` markers. */
  lines?: readonly [first: number, last: number];
  /** Gives this many lines from the end of each stream. */
  tail?: number;
  /** Gives the lines that match this regular expression, with their numbers. */
  grep?: string;
  /** Gives this many lines around each match. */
  context?: number;
  /** Gives one stream only. */
  stream?: Stream;
}

/** Runs a program with its arguments, which no shell reads. How it ended is in `status`. */
export function run(command: readonly string[], options?: RunOptions): Promise<Run>;
/** Runs a line of shell. How it ended is in `status`. */
export function run(line: string, options: RunOptions & { shell: true }): Promise<Run>;
export async function run(
  command: readonly string[] | string,
  { shell = false, ...options }: RunOptions & { shell?: boolean } = {},
): Promise<Run> {
  if ((typeof command === "string") !== shell) {
    throw new TypeError('give an array such as ["make", "test"], or one string with `shell: true`');
  }
  if (typeof command !== "string") {
    requireList(command, "the command");
  }
  requireRunOptions(options);
  return withFrame((await callRun(command, options)).json);
}

/** Reads a stored run, by its id or a unique prefix of it, or as `last`. */
export async function show(runId = "last", options: ShowOptions = {}): Promise<Run> {
  requireOptions(options, ["budget", "brief", "lines", "tail", "grep", "context", "stream"]);
  const { lines, tail, grep, context, stream } = options;
  const flags = { ...excerptFlags(options), lines: lines?.join(":"), tail, grep, context, stream };
  const reply = await call<Envelope>({ command: "show", flags, operands: [runId] }, options);
  return withFrame(reply.json);
}

export function requireRunOptions(options: RunOptions): void {
  const limits = ["budget", "timeoutMs", "idleTimeoutMs"] as const;
  requireOptions(options, [...limits, "brief", "input", "merge", "pty", "view"]);
  if (options.input !== undefined) {
    requireInput(options.input);
  }
}

/** Runs a program with its arguments, or a line of shell. */
export function callRun(
  command: readonly string[] | string,
  options: RunOptions,
): Promise<Reply<Envelope>> {
  const { input, merge, pty, view } = options;
  const flags = {
    ...excerptFlags(options),
    shell: typeof command === "string" && command,
    stdin: input !== undefined && "-",
    timeout: seconds(options.timeoutMs),
    "idle-timeout": seconds(options.idleTimeoutMs),
    merge,
    pty,
    view,
  };
  const operands = typeof command === "string" ? [] : command;
  return call({ command: "run", flags, operands, input }, options);
}

export function excerptFlags({ budget, brief }: ExcerptOptions): Request["flags"] {
  // An explicit `false` must win over the config file.
  return { budget, brief, "no-brief": brief === false };
}

/** A bare number may have any fraction or be infinite, which one with a unit may not. */
function seconds(milliseconds: number | undefined): number | undefined {
  return milliseconds === undefined ? undefined : milliseconds / 1000;
}

function withFrame(envelope: Envelope): Run {
  return { ...envelope, frame: frame(envelope) };
}
