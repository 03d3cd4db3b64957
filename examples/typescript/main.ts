// Lists the tools and calls one, with the official MCP SDK.
//
//   node main.ts                              starts `holdall serve` on this folder
//   node main.ts http://127.0.0.1:8080/mcp    uses a service, with HOLDALL_TOKEN if it needs one

import { randomUUID } from "node:crypto";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

function connectTo(url: string | undefined, session: string): Transport {
  if (url === undefined) {
    return new StdioClientTransport({
      command: process.env.HOLDALL_BINARY ?? "holdall",
      args: ["serve", "--root", ".", "--session", session],
      env: process.env as Record<string, string>,
    });
  }
  const headers: Record<string, string> = { "Holdall-Session": session };
  if (process.env.HOLDALL_TOKEN) headers.Authorization = `Bearer ${process.env.HOLDALL_TOKEN}`;
  return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
}

const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(connectTo(process.argv[2], randomUUID()));

// Give these to the model, and pass each call that it makes to `callTool`.
const { tools } = await client.listTools();
console.log(tools.map((tool) => tool.name).join(" "));

const result = await client.callTool({ name: "grep", arguments: { pattern: "TODO" } });
for (const block of result.content) {
  if (block.type === "text") console.log(block.text);
}
process.exitCode = result.isError ? 1 : 0;
await client.close();
