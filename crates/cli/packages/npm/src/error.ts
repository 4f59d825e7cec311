/** ttyward itself could not do what was asked. A command that fails is never this error. */
export class TtywardError extends Error {
  override readonly name = "TtywardError";
}
