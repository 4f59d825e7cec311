import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { binaryPath } from "ttyward";

import { assertCleanFailure, assertGone, endlessTree, HOSTILE, newFolder, sh } from "./support.js";

const LAUNCHER = resolve("node_modules/.bin/ttyward");

test("it passes on the output and the exit code", () => {
  const { status, stdout } = spawnSync(LAUNCHER, ["run", "--", ...sh(HOSTILE)]);
  assert.equal(status, 3);
  assertCleanFailure(stdout.toString());
});

test("it passes on the input", () => {
  assert.equal(spawnSync(LAUNCHER, ["clean"], { input: "\x1b[31mred" }).stdout.toString(), "red");
});

for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const) {
  test(`${signal} stops the tree, and the frame is still printed`, async () => {
    const tree = endlessTree();
    const launcher = spawn(LAUNCHER, ["run", "-c", `ulimit -c 0; ${tree.script}`]);
    const pid = await tree.started;
    launcher.kill(signal);
    const [[code], frame] = await Promise.all([once(launcher, "close"), text(launcher.stdout)]);
    assert.equal(code, 128 + constants.signals[signal]);
    assert.match(frame, /; cancelled/);
    assertGone(pid);
  });
}

test("a binary that is killed does not look like a success", () => {
  const env = { ...process.env, TTYWARD_BINARY: "/bin/sh" };
  assert.equal(spawnSync(LAUNCHER, ["-c", "kill -9 $$"], { env }).status, 137);
});

test("it names a binary that is missing", () => {
  const env = { ...process.env, TTYWARD_BINARY: "/no/such/binary" };
  const { status, stderr } = spawnSync(LAUNCHER, ["--version"], { env });
  assert.equal(status, 125);
  assert.match(stderr.toString(), /^ttyward: .*\/no\/such\/binary.*\n$/);
});

test("it names a platform package that is missing", () => {
  const alone = newFolder();
  cpSync("node_modules/ttyward", alone, { recursive: true });
  const { status, stderr } = spawnSync(process.execPath, [join(alone, "dist/launcher.js")]);
  assert.equal(status, 125);
  assert.match(stderr.toString(), /^ttyward: the package ttyward-\w+-\w+ is not installed/);
});

test("setup names the native binary, so that no hook has to start Node", () => {
  const HOME = newFolder();
  const env = { HOME, PATH: `${resolve("node_modules/.bin")}:${process.env.PATH}` };
  assert.equal(spawnSync(LAUNCHER, ["setup", "claude"], { env }).status, 0);
  assert.ok(readFileSync(join(HOME, ".claude/settings.json"), "utf8").includes(binaryPath()));
});

test("no package has an install script, and this platform's is an exact dependency", () => {
  const platform = `ttyward-${process.platform}-${process.arch}`;
  const [main, native] = ["ttyward", platform].map((name) =>
    JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8")),
  );
  assert.deepEqual([main.scripts, native.scripts], [undefined, undefined]);
  assert.equal(main.optionalDependencies[platform], native.version);
});
