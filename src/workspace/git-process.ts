/** Starts git. Nothing else does, so these settings always apply. Callers use git.ts, which adds the trusted filters. */
import { type Ended, type RunOptions, runProgram, runProgramLater } from "./process.ts";

export interface GitCommand extends Omit<RunOptions, "env"> {
  readonly args: readonly string[];
  /** Each as `key=value`, where only the key may have another "=". */
  readonly settings?: readonly string[];
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** Its input, through a shell's pipe. A sandbox can keep Node from closing the `input` of a child. */
  readonly lines?: readonly string[];
}

const SETTINGS = [
  // Hooks and monitors are programs that the agent may have written, and would run outside its sandbox.
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "log.showSignature=false",
  // The reflog tells what a person has done to a task's branch.
  "core.logAllRefUpdates=true",
  "core.quotePath=false",
  "core.splitIndex=false",
  "merge.directoryRenames=false",
  "status.showUntrackedFiles=all",
];

export function startGit(command: GitCommand): Ended {
  return runProgram(...invocationOf(command));
}

export function startGitLater(command: GitCommand): Promise<Ended> {
  return runProgramLater(...invocationOf(command));
}

function invocationOf(command: GitCommand): [program: string, args: string[], options: RunOptions] {
  const { args, settings = [], lines, cwd, deadline, input } = command;
  const env: NodeJS.ProcessEnv = { ...withoutRepository(process.env), LANGUAGE: "en", ...command.env };
  const flags = [...SETTINGS, ...settings].flatMap((setting, index) => {
    const end = setting.lastIndexOf("=");
    if (end === setting.indexOf("=")) return ["-c", setting];

    // With -c, git would end the key at its first "=". A git before 2.31 lacks this flag, and so runs nothing.
    env[`HOLDSTRUE_SETTING_${index}`] = setting.slice(end + 1);
    return [`--config-env=${setting.slice(0, end)}=HOLDSTRUE_SETTING_${index}`];
  });

  const words = [...flags, ...args];
  if (!lines) return ["git", words, { cwd, deadline, input, env }];

  const script = 'printf "%s\\n" "$HOLDSTRUE_LINES" | exec git "$@"';
  return [
    "/bin/sh",
    ["-c", script, "sh", ...words],
    { cwd, deadline, env: { ...env, HOLDSTRUE_LINES: lines.join("\n") } },
  ];
}

/** Inside a git hook these are set, and would point git at another repository or index. */
export function withoutRepository(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_COMMON_DIR, ...rest } = environment;
  return rest;
}

/** The system allows a variable 128 KB. */
const MAX_BATCH_BYTES = 100_000;

/** Splits `lines`, or arguments, into batches that each fit one command. */
export function inBatches(items: readonly string[]): string[][] {
  const batches: string[][] = [];
  let room = 0;
  for (const item of items) {
    const size = Buffer.byteLength(item) + 1;
    if (size > room) {
      batches.push([]);
      room = MAX_BATCH_BYTES;
    }
    batches.at(-1)?.push(item);
    room -= size;
  }
  return batches;
}
