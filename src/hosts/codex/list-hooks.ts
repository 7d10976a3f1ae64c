import { LineSplitter } from "../../text/lines.ts";
import { MB } from "../../workspace/read.ts";
import { type Fields, fieldsAt, isFields, listAt, parseJson } from "../payload.ts";
import { talkToHost } from "../run-host.ts";
import { HOOK_TOOL } from "../settings/hook-list.ts";
import { SERVER_NAME } from "../settings/server-command.ts";

const MAX_LINE = 16 * MB;

/** All hooks as Codex itself sees them with these `-c` arguments. There are none if it did not list them. */
export async function listHooks(
  cwd: string,
  env: NodeJS.ProcessEnv,
  overrides: readonly string[] = [],
): Promise<{ hooks?: Fields[]; lastError: string }> {
  let answer: Fields | undefined;
  const { lastError } = await talkToHost("codex", ["app-server", ...overrides], {
    cwd,
    env,
    drive(child) {
      const send = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
      send({ id: 1, method: "initialize", params: { clientInfo: { name: "holdstrue", version: "1" } } });
      send({ method: "initialized" });
      send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });

      // Its input stays open until it has answered, since it ends when that does.
      const lines = new LineSplitter(MAX_LINE, (line) => {
        const message = parseJson(line);
        if (!isFields(message) || message.id !== 2) return;
        answer = message;
        child.stdin.end();
      });
      child.stdout.on("data", (chunk: Buffer) => lines.add(chunk));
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
