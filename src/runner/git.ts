import { spawnSync } from "node:child_process";
import { plain } from "../basis/plain.ts";
import { withoutRepository } from "../workspace/spawn.ts";

interface Options {
  readonly input?: string | Buffer;
  readonly env?: Readonly<Record<string, string>>;
}

/** Hooks and monitors are programs that the agent may have written, and would run outside its sandbox. */
const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "core.splitIndex=false"];

/** Throws with git's own reason. */
export function git(cwd: string, args: readonly string[], { input, env }: Options = {}): string {
  const { status, stdout, stderr, error } = spawnSync("git", [...SETTINGS.flatMap((each) => ["-c", each]), ...args], {
    cwd,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    env: { ...withoutRepository(process.env), LANGUAGE: "en", ...env },
  });
  if (status === 0) return stdout.replace(/\n$/, "");

  const reason = error?.message ?? /^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? stderr.trim();
  throw new Error(`git ${args[0]} failed in ${cwd}: ${plain(reason, 300)}`);
}
