// Writes each file to a fresh xterm.js, and prints what a person could read there, as JSON.
// A file on which xterm.js throws gives null.
// Usage: node xterm.mjs COLS ROWS FILE...

import { readFileSync } from "node:fs";
import type { IBuffer, IBufferCell } from "@xterm/headless";
import xterm from "@xterm/headless";

function isHidden(cell: IBufferCell): boolean {
  const sameColours =
    !cell.isBgDefault() &&
    cell.getFgColorMode() === cell.getBgColorMode() &&
    cell.getFgColor() === cell.getBgColor();
  return cell.isInvisible() !== 0 || sameColours;
}

function readable(buffer: IBuffer): string {
  let text = "";
  for (let row = 0; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    if (line === undefined) continue;
    if (!line.isWrapped) text += "\n";
    for (let column = 0; column < line.length; column++) {
      const cell = line.getCell(column);
      if (cell === undefined || cell.getWidth() === 0) continue;
      text += isHidden(cell) ? " " : cell.getChars() || " ";
    }
  }
  return text;
}

const [cols, rows, ...files] = process.argv.slice(2);
const texts: (string | null)[] = [];
for (const file of files) {
  const terminal = new xterm.Terminal({
    cols: Number(cols),
    rows: Number(rows),
    allowProposedApi: true,
    logLevel: "off",
  });
  const wasRead = await new Promise<boolean>((done) => {
    // It parses in a timer, so that is where it throws.
    process.setUncaughtExceptionCaptureCallback(() => done(false));
    terminal.write(readFileSync(file), () => done(true));
  });
  process.setUncaughtExceptionCaptureCallback(null);
  texts.push(wasRead ? readable(terminal.buffer.active) : null);
  terminal.dispose();
}
console.log(JSON.stringify(texts));
