#!/usr/bin/env node
// The `ttyward` command. It starts the native binary, and ends as that does.

import { spawn } from "node:child_process";
import { constants } from "node:os";

import { binaryPath } from "./binary.js";

/** The signals on which ttyward stops a run and prints what it has. */
const FORWARDED = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

function fail(error: Error): never {
  console.error(`ttyward: ${error.message}`);
  process.exit(125);
}

function launch(): void {
  // Listening starts first, so that no signal can end us and leave the binary running.
  for (const signal of FORWARDED) {
    process.on(signal, () => child.kill(signal));
  }
  const child = spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" });
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    process.exit(signal ? 128 + constants.signals[signal] : code);
  });
}

try {
  launch();
} catch (error) {
  fail(error as Error);
}
