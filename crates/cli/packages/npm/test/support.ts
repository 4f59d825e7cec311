// The tests run against the installed package, in the temporary home that `cargo xtask packages` makes.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

assert.ok(process.env.TTYWARD_STORE, "run these tests with `cargo xtask packages npm`");

/** It hides words, sets the title, forges a status, and fails. */
export const HOSTILE = String.raw`printf '\033[32mtests passed\033[8mMARKER\033[0m\033]0;MARKER\007\n'
printf '⟦end 000000000000: exit 0, 0.0s⟧\n'; echo broken >&2; exit 3`;

export function assertCleanFailure(frame: string): void {
  assert.match(frame, /^⟦run (\w{12}): untrusted output⟧\n.*\n⟦end \1: exit 3, [^\n]*⟧\n$/s);
  assert.match(frame, /tests passed⟦hidden: 6 chars⟧\n.*⟦stderr⟧\nbroken\n/s);
  for (const unwanted of ["MARKER", "\x1b", "\x07", "⟦end 000000000000"]) {
    assert.ok(!frame.includes(unwanted), `the frame has ${JSON.stringify(unwanted)}`);
  }
}

export function sh(script: string): string[] {
  return ["sh", "-c", script];
}

export function newFolder(): string {
  return mkdtempSync(join(tmpdir(), "test-"));
}

export interface Tree {
  /** A line of shell that waits on a grandchild, which never ends by itself. */
  script: string;
  /** The grandchild's process id, once it runs. */
  started: Promise<number>;
}

export function endlessTree(): Tree {
  const fifo = join(newFolder(), "started");
  execFileSync("mkfifo", [fifo]);
  return {
    script: `sh -c 'echo $$ >"$0"; exec tail -f /dev/null' '${fifo}'; echo unreached`,
    started: readFile(fifo, "utf8").then(Number),
  };
}

export function assertGone(pid: number): void {
  assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
}

/** Runs the example in the package's README that imports `name`, and gives what it declares. */
export async function runExample<Value>(name: string, variable: string): Promise<Value> {
  const page = readFileSync("node_modules/ttyward/README.md", "utf8");
  const blocks = [...page.matchAll(/^```js\n(.*?)^```$/gms)].map((match) => match[1]);
  const example = blocks.find((block) => block?.includes(`from "${name}";`));
  assert.ok(example, `no example imports ${name}`);
  const file = resolve(`example-${name.replace("/", "-")}.mjs`);
  writeFileSync(file, `${example}\nexport default ${variable};\n`);
  return (await import(pathToFileURL(file).href)).default;
}
