import { ALERT_FILE } from "../../evidence/background/alert.ts";
import { STOP_TIMEOUT_SECONDS } from "../../session/stop.ts";
import { shellQuote } from "../../shell/quote.ts";
import { mainCheckout } from "../../workspace/repository.ts";
import { runHost } from "../run-host.ts";
import { SERVER_NAME } from "../settings/server-command.ts";
import type { Setup } from "../settings/setup.ts";
import { CHECKING } from "../words.ts";
import { WAKE_HOOK } from "./alerts.ts";
import { claudeResident } from "./resident.ts";

export const claudeSetup: Setup = {
  name: "claude",
  title: "Claude Code",
  folder: ".claude",
  sharedFile: ".claude/settings.json",
  personalFiles: [".claude/settings.local.json"],
  events: {
    SessionStart: undefined,
    UserPromptSubmit: undefined,
    PreToolUse: undefined,
    PermissionRequest: undefined,
    // Only here can a search's output be replaced, and a command be seen to have moved to the background.
    PostToolUse: "Bash|Grep",
    // Only here is a command's exit code given before the batch's other calls have run.
    PostToolUseFailure: "Bash",
    PostToolBatch: undefined,
    PreCompact: undefined,
    Stop: undefined,
    SubagentStop: undefined,
    SessionEnd: undefined,
  },
  stopLabel: { statusMessage: CHECKING },
  alertHooks: [
    { event: "CwdChanged" },
    { event: "FileChanged", matcher: ALERT_FILE },
    { event: "FileChanged", matcher: ALERT_FILE, name: WAKE_HOOK, options: { asyncRewake: true } },
  ],
  resident: claudeResident,
  server: {
    file: ".mcp.json",
    options: { timeout: STOP_TIMEOUT_SECONDS * 1000 },
    approvals: [
      { of: "server", list: ["enabledMcpjsonServers"], item: SERVER_NAME },
      { of: "tools", list: ["permissions", "allow"], item: `mcp__${SERVER_NAME}` },
    ],
    addCommand: (entry) => `claude mcp add-json --scope local ${SERVER_NAME} ${shellQuote(JSON.stringify(entry))}`,
  },
  rootExpression: "$CLAUDE_PROJECT_DIR",
  nextSteps: ["Start `claude` in the repository's top folder. Restart a session that is already open."],
  needsFolder: false,
  home: mainCheckout,
  loadsOwnFiles: true,

  async exercise(cwd, env) {
    const { succeeded, lastError } = await runHost("claude", ["--init-only"], { cwd, env });
    return succeeded ? undefined : `\`claude --init-only\` failed: ${lastError}`;
  },
};
