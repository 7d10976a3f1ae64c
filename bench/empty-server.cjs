// An MCP server that lists no tool, answers every call with nothing, and notes how many it had.
const { writeFileSync } = require("node:fs");

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "empty", version: "1" },
  }),
  "tools/list": () => ({ tools: [] }),
  "tools/call": () => ({ content: [{ type: "text", text: "" }] }),
};
const [, , proof, expected] = process.argv;
let calls = 0;

require("node:readline")
  .createInterface(process.stdin)
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = RESULTS[method]?.(params);
    const body = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    if (method === "tools/call" && ++calls === Number(expected)) writeFileSync(proof, "");
    if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...body })}\n`);
  });
