// Stands in for Claude Code's process, which the background run watches. It runs each hook that it is sent, and times it.
import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";

process.on("message", async ({ command, args, payload }) => {
  const start = performance.now();
  const hook = args ? spawn(command, args) : spawn("sh", ["-c", command]);
  // A hook may exit without reading its input.
  hook.stdin.on("error", () => {}).end(JSON.stringify(payload));

  const closed = new Promise((resolve) => hook.on("close", resolve));
  const [stdout, stderr, code] = await Promise.all([text(hook.stdout), text(hook.stderr), closed]);
  process.send({ stdout, stderr, code, milliseconds: performance.now() - start });
});
