export { binaryPath } from "./binary.js";
export type { CallOptions } from "./call.js";
export { type CleanOptions, clean } from "./clean.js";
export { TtywardError } from "./error.js";
export type * from "./generated/run.js";
export type { TextRecord } from "./generated/text.js";
export { type Run, type RunOptions, run, type ShowOptions, show } from "./run.js";
export { type Hit, type ScanReport, scan, scanPaths } from "./scan.js";
