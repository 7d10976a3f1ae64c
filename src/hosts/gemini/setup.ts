import { STOP_TIMEOUT_SECONDS } from "../../session/stop.ts";
import { shellQuote } from "../../shell/quote.ts";
import { runHost } from "../run-host.ts";
import { SERVER_NAME, wordsOf } from "../settings/server-command.ts";
import type { Setup } from "../settings/setup.ts";

const SETTINGS = ".gemini/settings.json";
const TRUST_STEP = "Start `gemini` in the repository's top folder, and trust the folder.";

export const geminiSetup: Setup = {
  name: "gemini",
  title: "Gemini CLI",
  folder: ".gemini",
  sharesFolder: true,
  sharedFile: SETTINGS,
  personalFiles: [SETTINGS],
  // PreCompress fires before every request, and so says nothing of a compaction.
  events: {
    SessionStart: undefined,
    BeforeAgent: undefined,
    BeforeTool: undefined,
    AfterTool: undefined,
    AfterAgent: undefined,
    SessionEnd: undefined,
  },
  stopEvent: "AfterAgent",
  // The host also puts the name after each message of that hook.
  stopLabel: { name: "holdstrue checks" },
  timeoutsPerSecond: 1000,
  server: {
    file: SETTINGS,
    options: { timeout: STOP_TIMEOUT_SECONDS * 1000, trust: true },
    approvals: [],
    addCommand: (entry) =>
      `gemini mcp add --scope user --trust ${SERVER_NAME} ${wordsOf(entry).map(shellQuote).join(" ")}`,
  },
  // The host puts its own variable's value into the command's text, with quotes that would end ours.
  rootExpression: "$(git rev-parse --show-toplevel 2>/dev/null)",
  nextSteps: [`Gemini CLI loads a project's hooks only in a folder that you trust. ${TRUST_STEP}`],
  needsFolder: false,
  home: ({ root }) => root,
  loadsOwnFiles: true,

  /** With no prompt it starts a session, and ends before it reaches a model. */
  async exercise(cwd, env) {
    const { succeeded, lastError } = await runHost("gemini", [], { cwd, env });
    if (succeeded || lastError.includes("No input provided")) return undefined;
    return /trust/i.test(lastError)
      ? `Gemini CLI does not trust this folder. ${TRUST_STEP}`
      : `\`gemini\` failed: ${lastError}`;
  },
};
