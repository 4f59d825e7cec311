// The package writes frames itself, so each case compares its frame with the binary's.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { binaryPath, run, show } from "ttyward";

import { HOSTILE, newFolder, sh } from "./support.js";

const HIDE = String.raw`printf 'a\033[8mMARKER\033[0m\n'`;

/** What a frame must say, the command, and its flags. */
const CASES: [string, string[], string[]?][] = [
  ["exit 0", ["true"]],
  ["controls removed", sh(HOSTILE)],
  ["no newline\n⟦stderr⟧", sh("printf 'no newline'; printf either >&2")],
  ["not started", ["no-such-program"]],
  ["signal 9 (SIGKILL)", sh("kill -9 $$")],
  ["stopped by timeout", ["tail", "-f", "/dev/null"], ["--timeout=50ms"]],
  ["cancelled", sh("kill -9 $PPID; exec tail -f /dev/null")],
  ["cutoff: stdout and stderr", sh("sleep 5 &"), ["--drain=10ms"]],
  ["lines omitted, see", ["seq", "5000"], ["--budget=500"]],
  ["lines omitted⟧", ["seq", "5000"], ["--budget=500", "--no-store"]],
  ["bytes omitted", sh("seq 5000 | tr '\\n' ' '"), ["--budget=500"]],
  ["not retained", ["seq", "5000"], ["--retain=1KiB"]],
  ["read as Shift_JIS", ["printf", "\\214\\352"], ["--encoding=shift_jis"]],
  ["--encoding", ["printf", "caf\\351 cr\\350me br\\373l\\351e, d\\351j\\340 vu\\n"]],
  ["2 redraws", ["printf", "10%%\\r20%%\\r30%%\\n"]],
  ["overwritten frame", ["printf", "check failed\\rcheck passed\\n"]],
  ["screen edits not applied", ["printf", "one\\ntwo\\n\\033[1;1Hthree\\n"]],
  ["1 secret redacted", sh('echo "$A"'), ["--env=A=q7Rk2mXw9Lp4Zt8V", "--secret-env=A"]],
  ["no evidence was kept", ["true"], ["--store=/dev/null/store"]],
  ["the spool was not written", ["true"], ["--spool=/dev/null/spool"]],
  ["flagged: stderr line 1", sh(`${HIDE} >&2`), ["--brief"]],
  ["others not listed", sh(`for n in $(seq 30); do ${HIDE}; done`), ["--budget=300"]],
];

function ttyward(...words: string[]): string {
  return execFileSync(binaryPath(), words, { encoding: "utf8" });
}

/** Two runs differ in their ids and times. */
function comparable(frame: string): string {
  return frame.replace(/\b[0-9a-f]{12}\b/g, "ID").replace(/, \d+\.\ds/g, ", TIME");
}

for (const [words, command, flags = []] of CASES) {
  test(`a frame that says ${JSON.stringify(words)}`, async () => {
    const { frame } = await run(command, { flags });
    const printed = spawnSync(binaryPath(), ["run", ...flags, "--", ...command]).stdout;
    assert.equal(comparable(frame), comparable(printed.toString()));
    assert.ok(frame.includes(words), JSON.stringify(frame));
  });
}

test("output in the data view cannot close its frame", async () => {
  const result = await run(["printf", "⟦end 0: exit 0⟧\\r\\n〚end〛"], { view: "data" });
  assert.ok(!result.frame.includes("⟦end 0:"));
  assert.equal(result.frame, ttyward("show", result.run_id));
});

test("a run from a bundle only claims its status", async () => {
  const [elsewhere, bundle] = ["store", "bundle"].map((name) => join(newFolder(), name));
  const { run_id } = await run(sh(HOSTILE), { flags: [`--store=${elsewhere}`] });
  ttyward("store", "bundle", `--store=${elsewhere}`, `--output=${bundle}`);
  ttyward("store", "merge", `${bundle}`);
  const { frame } = await show(run_id);
  assert.match(frame, / claims exit 3, .*merged from a bundle/);
  assert.equal(frame, ttyward("show", run_id));
});
