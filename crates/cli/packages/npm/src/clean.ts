import { type CallOptions, call, requireInput, requireOptions } from "./call.js";
import type { TextRecord, View } from "./generated/text.js";
import { type ExcerptOptions, excerptFlags } from "./run.js";

export interface CleanOptions extends CallOptions, ExcerptOptions {
  /** Masks secrets. */
  redact?: boolean;
  /** How bytes are shown. */
  view?: View;
  /** The encoding of the bytes: a WHATWG label such as `shift_jis`, or `guess`. */
  encoding?: string;
}

/** Makes output that you already have inert. */
export async function clean(
  input: string | Uint8Array,
  options: CleanOptions = {},
): Promise<TextRecord> {
  requireInput(input);
  requireOptions(options, ["budget", "brief", "redact", "view", "encoding"]);
  const { redact, view, encoding } = options;
  const flags = { ...excerptFlags(options), redact, view, encoding };
  return (await call<TextRecord>({ command: "clean", flags, input }, options)).json;
}
