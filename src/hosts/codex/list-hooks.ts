import { createInterface } from "node:readline";
import { type Fields, fieldsAt, isFields, listAt, parseJson } from "../payload.ts";
import { runHost } from "../run-host.ts";
import { HOOK_TOOL } from "../settings/hook-list.ts";
import { SERVER_NAME } from "../settings/server-command.ts";

/** All hooks as Codex itself sees them with these `-c` arguments. There are none if it did not list them. */
export async function listHooks(
  cwd: string,
  env: NodeJS.ProcessEnv,
  overrides: readonly string[] = [],
): Promise<{ hooks?: Fields[]; lastError: string }> {
  let answer: Fields | undefined;
  const { lastError } = await runHost("codex", ["app-server", ...overrides], {
    cwd,
    env,
    drive(child) {
      const send = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
      send({ id: 1, method: "initialize", params: { clientInfo: { name: "holdstrue", version: "1" } } });
      send({ method: "initialized" });
      send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });
      createInterface(child.stdout).on("line", (line) => {
        const message = parseJson(line);
        if (!isFields(message) || message.id !== 2) return;
        answer = message;
        child.stdin.end();
      });
    },
  });

  if (!answer?.result) return { lastError };
  const hooks = listAt(fieldsAt(answer, "result"), "data").flatMap((entry) => listAt(entry, "hooks"));
  return { hooks, lastError };
}

/** Whether a listed hook goes to our MCP server. */
export function callsServer({ server, tool }: Fields): boolean {
  return server === SERVER_NAME && tool === HOOK_TOOL;
}
