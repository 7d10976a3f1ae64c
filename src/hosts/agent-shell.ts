import type { SessionName } from "../evidence/stop/work.ts";

/** `exec` sets this to its session's name for the command that it runs. */
export const EXEC_VARIABLE = "HOLDSTRUE_SESSION";

/** OpenCode tells its shell of no session, so our plugin does. */
export const OPENCODE_VARIABLE = "HOLDSTRUE_OPENCODE_SESSION";

/** The session in whose shell this process runs, by what its host puts in the environment. */
export function agentOf(environment: NodeJS.ProcessEnv): SessionName | undefined {
  const { CLAUDECODE, CLAUDE_CODE_SESSION_ID = "", CODEX_THREAD_ID, CODEX_SESSION_ID, CODEX_SANDBOX } = environment;
  if (CODEX_THREAD_ID || CODEX_SANDBOX) return { host: "codex", session: CODEX_SESSION_ID ?? CODEX_THREAD_ID ?? "" };
  if (CLAUDECODE) return { host: "claude", session: CLAUDE_CODE_SESSION_ID };
  if (environment.GEMINI_CLI) return { host: "gemini", session: "" };
  if (environment.PI_CODING_AGENT) return { host: "pi", session: environment.PI_SESSION_ID ?? "" };
  if (environment.OPENCODE_PID) return { host: "opencode", session: environment[OPENCODE_VARIABLE] ?? "" };

  // Last, so that an agent does not become another by wrapping its command in `exec`.
  const viaExec = environment[EXEC_VARIABLE];
  return viaExec ? { host: "exec", session: viaExec } : undefined;
}

const AGENT_VARIABLES = [
  "CLAUDECODE",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_PROJECT_DIR",
  "CODEX_THREAD_ID",
  "CODEX_SESSION_ID",
  "CODEX_SANDBOX",
  "GEMINI_CLI",
  "PI_CODING_AGENT",
  "PI_SESSION_ID",
  "OPENCODE_PID",
  OPENCODE_VARIABLE,
  EXEC_VARIABLE,
];

/** The environment for a new agent, which must not be taken for the one in whose shell this process runs. */
export function withoutAgent(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !AGENT_VARIABLES.includes(name)));
}
