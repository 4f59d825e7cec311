// Makes requests with an official TypeScript client: driver.mjs legacy|auto SERVER...
// xtask/src/interop/client.rs describes the lines on stdin and stdout.

import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

interface Server {
  command: string;
  args: string[];
  env: Record<string, string>;
}

interface Params {
  name: string;
  uri: string;
  arguments: Record<string, string>;
}

interface Options {
  signal: AbortSignal;
  onprogress: (update: { progress: number }) => void;
}

interface Request {
  method: string;
  params: Params;
  cancel_on?: string;
}

const identity = { name: "ttyward-interop", version: "1" };

async function connectLegacy(server: Server) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const client = new Client(identity);
  // This client tells only its transport which version was agreed.
  let version: string | undefined;
  const setProtocolVersion = (agreed: string) => {
    version = agreed;
  };
  await client.connect(Object.assign(new StdioClientTransport(server), { setProtocolVersion }));
  const call = (params: Params, options: Options) => client.callTool(params, undefined, options);
  return { client, version, call };
}

async function connectAuto(server: Server) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(identity, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StdioClientTransport(server));
  const call = (params: Params, options: Options) => client.callTool(params, options);
  return { client, version: client.getNegotiatedProtocolVersion(), call };
}

const [mode, command = "", ...args] = process.argv.slice(2);
const connect = mode === "legacy" ? connectLegacy : connectAuto;
const env = process.env as Record<string, string>;
const { client, version, call } = await connect({ command, args, env });

function send({ method, params }: Request, options: Options): Promise<unknown> {
  switch (method) {
    case "tools/list":
      return client.listTools();
    case "tools/call":
      return call(params, options);
    case "resources/list":
      return client.listResources();
    case "resources/read":
      return client.readResource(params);
    case "prompts/list":
      return client.listPrompts();
    case "prompts/get":
      return client.getPrompt(params);
    default:
      throw new Error(`unknown method ${method}`);
  }
}

async function answer(request: Request): Promise<object> {
  const progress: number[] = [];
  const abort = new AbortController();
  const pending = send(request, {
    signal: abort.signal,
    onprogress: (update) => progress.push(update.progress),
  });
  const watch = setInterval(() => {
    if (request.cancel_on && existsSync(request.cancel_on)) abort.abort();
  }, 20);
  try {
    return { result: await pending, progress };
  } catch (error) {
    return abort.signal.aborted ? { cancelled: true } : { error: String(error) };
  } finally {
    clearInterval(watch);
  }
}

console.log(JSON.stringify({ version, instructions: client.getInstructions() ?? null }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line))));
}
await client.close();
