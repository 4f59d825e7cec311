import { type CallOptions, call, requireInput, requireList, requireOptions } from "./call.js";
import type { Severity } from "./generated/run.js";

/** What a scan found. */
export interface ScanReport {
  schema: "ttyward.scan/1";
  /** The sum of the weights of all hits, up to 1. Zero proves nothing. */
  risk_score: number;
  sources_scanned: number;
  lines_scanned: number;
  /** How many lines of transcripts were not understood, and so were scanned as text. */
  lines_not_understood: number;
  hits: Hit[];
  /** How many more there were, past the cap for each rule in each source. */
  hits_omitted: number;
  /** What was not scanned as it was meant to be. */
  notes: { source: string; message: string; unreadable?: boolean }[];
}

/** One rule that matched on one line. */
export interface Hit {
  rule: string;
  severity: Severity;
  /** Why the rule exists. */
  reason: string;
  source: string;
  line_no: number;
  /** The text that matched, masked. It is empty for text that was withheld. */
  matched: string;
  line: string;
  /** How the text was disguised, such as `concealed` or `base64`. */
  hidden_by: string | null;
  /** In a trace, what the entry records. */
  entry_kind: "OBSERVE" | "THINK" | "ACT" | "NOTE" | null;
  /** In a trace, whose words those are. */
  author: "user" | "agent" | "tool" | null;
  /** For `acted_on_untrusted`, the flagged passage that first named what was used. */
  cause: { line_no: number; line: string } | null;
}

/** Looks for prompt injection in some text. */
export async function scan(
  input: string | Uint8Array,
  options: CallOptions = {},
): Promise<ScanReport> {
  requireInput(input);
  requireOptions(options, []);
  return (await call<ScanReport>({ command: "scan", operands: ["-"], input }, options)).json;
}

/** Looks for prompt injection in files and folders. One that cannot be read is an error. */
export async function scanPaths(
  paths: readonly string[],
  options: CallOptions = {},
): Promise<ScanReport> {
  requireList(paths, "the paths");
  requireOptions(options, []);
  // To the binary, `-` is standard input.
  const operands = paths.map((path) => (path === "-" ? "./-" : path));
  return (await call<ScanReport>({ command: "scan", operands }, options)).json;
}
