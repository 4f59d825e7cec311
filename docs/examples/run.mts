// Runs a command under ttyward: node run.mts COMMAND...

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** The fields used here; run.schema.json has them all. */
interface Run {
  status: { exit_code: number | null };
  stdout: { text: string };
  findings: { rule: string }[];
}

async function run(argv: string[]): Promise<Run> {
  const child = spawn("ttyward", ["run", "--json", "--", ...argv], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [record, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  // ttyward exits with the command's code, so only a missing record is its own failure.
  if (!record) throw new Error(`ttyward exited with ${code} and no record`);
  return JSON.parse(record);
}

const result = await run(process.argv.slice(2));
console.log(`exit: ${result.status.exit_code}`);
console.log(`findings: ${result.findings.map((finding) => finding.rule).join(", ")}`);
process.stdout.write(result.stdout.text);
