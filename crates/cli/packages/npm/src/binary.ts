import { createRequire } from "node:module";
import { resolve } from "node:path";

import { TtywardError } from "./error.js";

/** The native binary: the one that `TTYWARD_BINARY` names, or else the platform package's. */
export function binaryPath(): string {
  const chosen = process.env.TTYWARD_BINARY;
  if (chosen) {
    // A call may start it in another folder.
    return resolve(chosen);
  }
  const name = `ttyward-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/ttyward`);
  } catch (cause) {
    throw new TtywardError(
      `the package ${name} is not installed. There is one for Linux with glibc and for macOS, ` +
        "on x64 and arm64. Install it, or set TTYWARD_BINARY",
      { cause },
    );
  }
}
