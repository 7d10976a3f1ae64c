import type { SessionName } from "../evidence/work.ts";

/** `exec` sets this to its session's name for the command that it runs. */
export const EXEC_VARIABLE = "HOLDSTRUE_SESSION";

/** The session in whose shell this process runs, by what its host puts in the environment. */
export function agentOf(environment: NodeJS.ProcessEnv): SessionName | undefined {
  const { CLAUDECODE, CLAUDE_CODE_SESSION_ID = "", CODEX_THREAD_ID, CODEX_SESSION_ID, CODEX_SANDBOX } = environment;
  if (CODEX_THREAD_ID || CODEX_SANDBOX) return { host: "codex", session: CODEX_SESSION_ID ?? CODEX_THREAD_ID ?? "" };
  if (CLAUDECODE) return { host: "claude", session: CLAUDE_CODE_SESSION_ID };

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
  EXEC_VARIABLE,
];

/** The environment for a new agent, which must not be taken for the one in whose shell this process runs. */
export function withoutAgent(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !AGENT_VARIABLES.includes(name)));
}
