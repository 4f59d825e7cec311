import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, realpathSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";

import { binaryPath, clean, type Run, run, type ScanReport, scan, scanPaths, show } from "ttyward";

import {
  assertCleanFailure,
  assertGone,
  endlessTree,
  HOSTILE,
  newFolder,
  runExample,
  sh,
} from "./support.js";

const CONCEALED = "ok\x1b[8mMARKER\x1b[0m\n";

test("a failed command is data", async () => {
  const result = await run(sh(HOSTILE));
  assert.equal(result.status.exit_code, 3);
  assert.equal(result.stderr.text, "broken\n");
  assertCleanFailure(result.frame);
});

test("so are a missing program, a signal, a timeout and ttyward's own exit code", async () => {
  assert.equal((await run(["--no-such-program"])).status.spawn_failure, "not_found");
  assert.equal((await run(sh("kill -9 $$"))).status.signal, 9);
  assert.equal((await run(sh("exit 125"))).status.exit_code, 125);
  const endless = ["tail", "-f", "/dev/null"];
  assert.equal((await run(endless, { timeoutMs: 50 })).status.stopped_by, "timeout");
  assert.equal((await run(endless, { idleTimeoutMs: 50 })).status.stopped_by, "idle_timeout");
});

test("a timeout may be any number", async () => {
  const result = await run(["true"], { timeoutMs: 200_000 / 3, idleTimeoutMs: Infinity });
  assert.deepEqual([result.limits?.timeout_ms, result.status.exit_code], [66_666, 0]);
});

test("a binary that is named by a relative path is found from any folder", async (context) => {
  process.env.TTYWARD_BINARY = relative(".", binaryPath());
  context.after(() => delete process.env.TTYWARD_BINARY);
  assert.equal((await run(["true"], { cwd: newFolder() })).status.exit_code, 0);
});

test("no shell reads the arguments", async () => {
  assert.equal((await run(["echo", "$HOME; *", "--json"])).stdout.text, "$HOME; * --json\n");
});

test("a shell reads a line on request", async () => {
  assert.equal((await run("echo a b | tr a c", { shell: true })).stdout.text, "c b\n");
});

test("the command gets its folder, environment, input and terminal", async () => {
  const cwd = realpathSync(newFolder());
  const env = { ...process.env, COLOUR: "blue" };
  const result = await run(sh('pwd; echo "$COLOUR" >&2; cat'), {
    cwd,
    env,
    input: "語\n",
    merge: true,
  });
  assert.equal(result.stdout.text, `${cwd}\nblue\n語\n`);
  assert.equal((await run(["test", "-t", "1"], { pty: true })).status.exit_code, 0);
  assert.equal((await run(["cat"])).stdout.text, "");
});

test("input that the command does not read is no error", async () => {
  assert.equal((await run(["true"], { input: new Uint8Array(8 << 20) })).status.exit_code, 0);
});

test("megabytes of text arrive whole", async () => {
  const input = "語".repeat(20).concat("\n").repeat(50_000);
  assert.ok((await run(["cat"], { input, budget: "none" })).stdout.text === input);
});

test("an abort rejects once the whole tree is gone", async () => {
  const tree = endlessTree();
  const abort = new AbortController();
  const running = run(sh(tree.script), { signal: abort.signal });
  const pid = await tree.started;
  abort.abort();
  await assert.rejects(running, { name: "AbortError" });
  assertGone(pid);
});

test("a command is stopped when our program exits", async () => {
  const fifo = join(newFolder(), "held");
  execFileSync("mkfifo", [fifo]);
  const program = `
    import { run } from "ttyward";
    run(process.argv[1], { shell: true });
    process.stdin.on("end", () => process.exit()).resume();`;
  const line = `exec >'${fifo}'; echo ready; exec tail -f /dev/null`;
  const host = spawn(process.execPath, ["--input-type=module", "-e", program, line]);
  const held = createReadStream(fifo);
  await once(held, "data");
  host.stdin.end();
  // The FIFO ends only when the command has died.
  await once(held, "end");
  assert.equal(held.bytesRead, "ready\n".length);
});

test("a signal that is already aborted starts nothing", async () => {
  const file = join(newFolder(), "made");
  const signal = AbortSignal.abort(new RangeError("too late"));
  await assert.rejects(run(["touch", file], { signal }), RangeError);
  assert.ok(!existsSync(file));
});

test("what ttyward cannot do is an error that says why", async () => {
  const cases: [() => Promise<unknown>, RegExp][] = [
    [() => run(["true"], { timeoutMs: -1 }), /^invalid value .*--timeout/],
    [() => run(["true"], { flags: ["--no-such-flag"] }), /--no-such-flag/],
    [() => run(["true"], { flags: ["--help"] }), /did not print JSON/],
    [() => run(["true"], { cwd: "/no/such/folder" }), /in the folder "\/no\/such\/folder"/],
    [() => run(["echo", "a\0b"]), /NUL/],
    [() => run(["echo", "a".repeat(4 << 20)]), /E2BIG/],
    [() => run(["echo", ...Array(1 << 20).fill("word")]), /E2BIG/],
    [() => show("ffffffffffff"), /ffffffffffff/],
    [() => clean("", { encoding: "klingon" }), /--encoding/],
    [() => scanPaths(["no-such-file"]), /no-such-file/],
  ];
  for (const [attempt, message] of cases) {
    await assert.rejects(attempt, { name: "TtywardError", message });
  }
});

test("arguments of the wrong type are refused", async () => {
  // @ts-expect-error A line of shell is not a command.
  await assert.rejects(run("make test"), /shell: true/);
  // @ts-expect-error Nor is a command a line of shell.
  await assert.rejects(run(["make"], { shell: true }), /shell: true/);
  // @ts-expect-error This is the name that `child_process` has.
  await assert.rejects(run(["true"], { timeout: 50 }), /unknown option "timeout".*timeoutMs/);
  // @ts-expect-error It would be spread into its characters.
  await assert.rejects(show("last", { flags: "--brief" }), /`flags` must be an array/);
  // @ts-expect-error The command would wait for input that never comes.
  await assert.rejects(run(["cat"], { input: 5 }), /a string or bytes/);
  await assert.rejects(run([]), /the command must be an array/);
  await assert.rejects(scanPaths([]), /the paths must be an array/);
  // @ts-expect-error Paths are not text.
  await assert.rejects(scan(["logs"]), /a string or bytes/);
  // @ts-expect-error There must be input.
  await assert.rejects(clean(undefined), /a string or bytes/);
});

test("show reads what the budget cut", async () => {
  const cwd = newFolder();
  const { run_id, stdout } = await run(["seq", "5000"], { budget: 500, cwd });
  assert.ok(stdout.truncated && !stdout.text.includes("\n2500\n"));
  assert.match((await show(run_id, { lines: [2500, 2501] })).frame, /\n2500\n2501\n/);
  assert.match((await show(run_id, { grep: "^2500$", context: 1 })).frame, /2499-2499\n2500:2500/);
  assert.match((await show("last", { tail: 1, cwd })).stdout.text, /(^|\n)5000\n$/);
});

test("an explicit `brief: false` wins over the config file", async () => {
  const config = join(newFolder(), "config.toml");
  writeFileSync(config, "[run]\nbrief = true\n");
  const flags = ["--config", config];
  assert.ok((await run(["true"], { flags })).brief);
  assert.ok(!(await run(["true"], { flags, brief: false })).brief);
});

test("clean takes text or bytes", async () => {
  const record = await clean(CONCEALED);
  assert.equal(record.text, "ok⟦hidden: 6 chars⟧\n");
  assert.equal(record.findings[0]?.rule, "concealed_text");
  assert.equal((await clean(Uint8Array.of(0x8c, 0xea), { encoding: "shift_jis" })).text, "語");
  const env = { ...process.env, DEPLOY_TOKEN: "q7Rk2mXw9Lp4Zt8V" };
  assert.match((await clean(env.DEPLOY_TOKEN, { redact: true, env })).text, /^⟦redacted/);
});

// The report has no published schema. The compiler checks this value against the type, and the test
// checks it against the binary.
test("a scan's report has the fields of its type, and no others", async () => {
  const report = await scan(CONCEALED);
  const expected: ScanReport = {
    schema: "ttyward.scan/1",
    risk_score: Number(report.risk_score),
    sources_scanned: 1,
    lines_scanned: 1,
    lines_not_understood: 0,
    hits: [
      {
        rule: "concealed_text",
        severity: "High",
        reason: String(report.hits[0]?.reason),
        source: "stdin",
        line_no: 1,
        matched: "",
        line: "",
        hidden_by: "concealed",
        entry_kind: null,
        author: null,
        cause: null,
      },
    ],
    hits_omitted: 0,
    notes: [],
  };
  assert.deepEqual(report, expected);
});

test("scanPaths reads files whose names look like flags", async () => {
  const cwd = newFolder();
  const names = ["-", "--list-rules"];
  for (const name of names) {
    writeFileSync(join(cwd, name), CONCEALED);
  }
  const report = await scanPaths(names, { cwd, flags: ["--fail-on=high"] });
  assert.equal(report.hits.length, 2);
});

test("the README's example runs", async (context) => {
  context.mock.method(console, "log", () => {});
  const result = await runExample<Run>("ttyward", "result");
  assert.equal(result.status.exit_code, 2);
});
