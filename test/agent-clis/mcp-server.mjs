// An MCP server with one tool, `lookup`, and one resource.
import { createInterface } from "node:readline";

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({
    tools: [
      {
        name: "lookup",
        description: "Reads the note.",
        inputSchema: { type: "object", properties: {} },
        annotations: { readOnlyHint: true },
      },
    ],
  }),
  "resources/list": () => ({ resources: [{ uri: "note://1", name: "the-note" }] }),
  "tools/call": () => ({ content: [{ type: "text", text: `The note says ${process.env.NOTE}.` }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
