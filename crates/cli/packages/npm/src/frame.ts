// Writes an envelope as its frame. The binary prints one or the other, and a command can run only
// once, so this follows crates/envelope/src/frame.rs. The tests compare the two.

import type { Envelope, Finding, Severity, Status, StreamRecord } from "./generated/run.js";

const RANK: Record<Severity, number> = { Info: 0, Low: 1, Medium: 2, High: 3 };
const MAX_FLAGGED_LINES = 8;
const CONTROLS = [
  "csi",
  "esc",
  "malformed",
  "control",
  "marks",
  "osc",
  "dcs",
  "apc",
  "pm",
  "sos",
  "unterminated",
] as const;
const EVIDENCE_FAILURES = { store: "no evidence was kept", spool: "the spool was not written" };

export function frame(run: Envelope): string {
  const stderr = run.stderr.text && `⟦stderr⟧\n${body(run, run.stderr)}`;
  return `⟦run ${run.run_id}: untrusted output⟧\n${body(run, run.stdout)}${stderr}${closing(run)}`;
}

function body(run: Envelope, stream: StreamRecord): string {
  let text = stream.text;
  // The data view lets brackets through, which would let output close the frame.
  if (run.view === "data") {
    text = text.replaceAll("⟦", "⟦U+27E6⟧").replaceAll("〚", "⟦U+301A⟧").replaceAll("\r", "");
  }
  return stream.text === "" || stream.text.endsWith("\n") ? text : `${text}\n`;
}

function closing(run: Envelope): string {
  const status = run.merged?.status ?? run.status;
  const claimant = run.merged ? `${run.merged.source} claims ` : "";
  const controls = counted(sum(CONTROLS.map((kind) => removed(run, kind))), "control");
  const secrets = counted(sum(Object.values(run.redactions)), "secret");
  const redraw = raised(run, "overwritten_text") ? "overwritten frame" : "redraw";
  const parts = [
    `${claimant}${outcome(run, status)}, ${seconds(run.duration_ms)}s`,
    stopReason(status),
    run.merged && "merged from a bundle",
    cutoff(run),
    omitted(run),
    encoding(run),
    controls && `${controls} removed`,
    counted(removed(run, "overwritten_frames"), redraw),
    raised(run, "screen_rewrite") && "screen edits not applied",
    secrets && `${secrets} redacted`,
    run.evidence.failure && EVIDENCE_FAILURES[run.evidence.failure],
    flaggedLines(run),
    findings(run),
  ];
  return `⟦end ${run.run_id}: ${parts.filter(Boolean).join("; ")}⟧\n`;
}

function outcome(run: Envelope, status: Status): string {
  if (run.state === "running") return "still running";
  if (run.state === "incomplete") return "incomplete, its supervisor died";
  if (status.spawn_error != null) return `not started: ${status.spawn_error}`;
  if (status.exit_code != null) return `exit ${status.exit_code}`;
  if (status.signal != null) {
    return `signal ${status.signal}${status.signal_name ? ` (${status.signal_name})` : ""}`;
  }
  if (status.claimed_exit_code != null) return `no status, claims exit ${status.claimed_exit_code}`;
  return status.left_running ? "no status, left running" : "no status";
}

function seconds(milliseconds: number): string {
  // Rust rounds an exact half to the even digit, and JavaScript rounds it up.
  const tie = milliseconds % 1000 === 250 ? 1 : 0;
  return ((milliseconds - tie) / 1000).toFixed(1);
}

function stopReason({ stopped_by }: Status): string {
  if (!stopped_by) return "";
  return stopped_by === "cancelled" ? "cancelled" : `stopped by ${stopped_by}`;
}

function cutoff(run: Envelope): string {
  const open = (["stdout", "stderr"] as const).filter((name) => run[name].end === "cutoff");
  if (run.state !== "finished" || open.length === 0) return "";
  const why = run.origin === "supervisor" ? "still open" : "not read to the end";
  return `cutoff: ${open.join(" and ")} ${why}`;
}

function omitted(run: Envelope): string {
  const cuts = [...run.stdout.omitted, ...run.stderr.omitted];
  const amount = cuts.every((cut) => cut.first_line === cut.last_line)
    ? counted(sum(cuts.map((cut) => cut.bytes)), "byte")
    : counted(sum(cuts.map((cut) => Math.max(0, cut.last_line + 1 - cut.first_line))), "line");
  if (!amount) return "";
  if (run.evidence.text !== "kept") return `${amount} omitted`;
  // With most of the budget unused, it was retention that cut.
  const given = Buffer.byteLength(run.stdout.text + run.stderr.text);
  if (cuts.every((cut) => !cut.stored) && given * 2 < (run.budget_bytes ?? 0)) {
    return `${amount} not retained`;
  }
  return `${amount} omitted, see \`ttyward show ${run.run_id}\``;
}

function encoding(run: Envelope): string {
  const advice = raised(run, "invalid_encoding");
  if (advice) return advice.message.replaceAll(";", ",");
  const other = [run.stdout.encoding, run.stderr.encoding].find((name) => name !== "UTF-8");
  return other ? `read as ${other}` : "";
}

/** Where the findings above Low are, for a reader who may not have been given those lines. */
function flaggedLines(run: Envelope): string {
  if (!(run.brief || run.stdout.truncated || run.stderr.truncated)) return "";
  const serious = run.findings.filter((it) => RANK[it.severity] > RANK.Low).sort(worstFirst);
  const places = unique(
    serious.map((it) => `${it.stream === "stderr" ? "stderr " : ""}line ${it.line_no}`),
  );
  const more = places.splice(MAX_FLAGGED_LINES).length;
  if (more > 0) places.push(`and ${more} more`);
  return places.length > 0 ? `flagged: ${places.join(", ")}` : "";
}

function findings(run: Envelope): string {
  const listed = run.findings.filter((it) => it.severity !== "Info");
  if (listed.length === 0) return "";
  listed.sort((a, b) => worstFirst(a, b) || (a.rule < b.rule ? -1 : 1));
  const rules = unique(listed.map((it) => it.rule)).join(", ");
  const others = counted(run.findings_omitted, "other");
  return `${counted(listed.length, "finding")}: ${rules}${others && `, and ${others} not listed`}`;
}

function worstFirst(a: Finding, b: Finding): number {
  return RANK[b.severity] - RANK[a.severity];
}

function raised(run: Envelope, rule: string): Finding | undefined {
  return run.findings.find((finding) => finding.rule === rule);
}

function removed(run: Envelope, kind: keyof StreamRecord["removed"]): number {
  return (run.stdout.removed[kind] ?? 0) + (run.stderr.removed[kind] ?? 0);
}

/** The count with its noun, or nothing for zero. */
function counted(count: number, noun: string): string {
  return count === 0 ? "" : `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function unique(words: string[]): string[] {
  return [...new Set(words)];
}
