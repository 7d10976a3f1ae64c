import { once } from "node:events";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { ISOLATED_VARIABLE } from "../../session/fact-notes.ts";
import { NOTICES_VARIABLE } from "../../session/notices.ts";
import { STOP_TIMEOUT_SECONDS } from "../../session/stop.ts";
import { shellQuote } from "../../shell/quote.ts";
import { worktreeAt } from "../../workspace/repository.ts";
import { runHost } from "../run-host.ts";
import { HOOKS_VARIABLE, scopeOf } from "../settings/hook-command.ts";
import { SERVER_NAME } from "../settings/server-command.ts";
import { serverTable } from "../settings/server-table.ts";
import type { Setup } from "../settings/setup.ts";
import { CHECKING } from "../words.ts";
import { callsServer, listHooks } from "./list-hooks.ts";
import { codexResident } from "./resident.ts";

const TRUST_STEP = "Start `codex` here, trust the project, then type /hooks and trust the holdstrue hooks.";

const OPTIONS = {
  default_tools_approval_mode: "approve",
  tool_timeout_sec: STOP_TIMEOUT_SECONDS,
  // Codex gives a server only a few variables, such as HOME and PATH, and those named here.
  env_vars: ["HOLDSTRUE_OFF", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"],
};

export const codexSetup: Setup = {
  name: "codex",
  title: "Codex",
  folder: ".codex",
  sharedFile: ".codex/hooks.json",
  personalFiles: [".codex/hooks.json", ".codex/config.toml"],
  events: {
    SessionStart: undefined,
    UserPromptSubmit: undefined,
    PreToolUse: undefined,
    PermissionRequest: undefined,
    PostToolUse: undefined,
    PreCompact: undefined,
    Stop: undefined,
    SubagentStop: undefined,
    SessionEnd: undefined,
  },
  stopLabel: { statusMessage: CHECKING },
  trustsByHash: true,
  resident: codexResident,
  server: {
    file: ".codex/config.toml",
    options: { ...OPTIONS, env_vars: [...OPTIONS.env_vars, HOOKS_VARIABLE, ISOLATED_VARIABLE, NOTICES_VARIABLE] },
    withoutHooks: OPTIONS,
    approvals: [],
    /** `codex mcp add` can set none of the options. A second table of the same name would break the file. */
    addCommand(entry) {
      const lines = ["", ...serverTable(entry).trimEnd().split("\n")].map(shellQuote).join(" ");
      return `codex mcp get ${SERVER_NAME} >/dev/null 2>&1 || printf '%s\\n' ${lines} >> "\${CODEX_HOME:-$HOME/.codex}/config.toml"`;
    },
  },
  rootExpression: "$(git rev-parse --show-toplevel 2>/dev/null)",
  nextSteps: ["Codex skips hooks that you have not trusted, and does not say so.", TRUST_STEP],
  needsFolder: true,
  loadsOwnFiles: false,

  /** The folder around a bare repository counts as a checkout too, if it has a `.git` that leads there. */
  home({ root, commonDir }) {
    const around = worktreeAt(dirname(commonDir));
    return around?.commonDir === commonDir ? around.root : root;
  },

  async exercise(cwd, env) {
    const hooks = (await listHooks(cwd, env)).hooks?.filter(
      (hook) => callsServer(hook) || scopeOf(String(hook.command)),
    );
    if (!hooks) return "`codex app-server` did not list its hooks. Upgrade Codex.";
    if (hooks.length === 0)
      return `Codex does not load them: the project is not trusted, or its hooks file is invalid. ${TRUST_STEP}`;

    const skipped = hooks.filter(
      (hook) => hook.enabled === false || !/^(trusted|managed)$/.test(String(hook.trustStatus)),
    );
    if (skipped.length > 0)
      return `Codex skips ${skipped.length} of ${hooks.length} as untrusted or switched off. ${TRUST_STEP}`;

    await startTurn(cwd, env);
    return undefined;
  },
};

/** Codex runs no hook until a turn starts, so this starts one against a local server that refuses it. */
async function startTurn(cwd: string, env: NodeJS.ProcessEnv): Promise<void> {
  const server = createServer((_, response) => response.writeHead(400).end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  const url = `http://127.0.0.1:${typeof address === "object" ? address?.port : ""}/v1`;
  const provider = `{name="holdstrue",base_url="${url}",wire_api="responses",request_max_retries=0,stream_max_retries=0}`;
  const overrides = ["-c", 'model_provider="holdstrue"', "-c", `model_providers.holdstrue=${provider}`];

  try {
    await runHost("codex", ["exec", "--ephemeral", "-s", "read-only", ...overrides, "holdstrue doctor"], { cwd, env });
  } finally {
    server.closeAllConnections();
    server.close();
  }
}
