import { spawnSync } from "node:child_process";
import { plain } from "../basis/plain.ts";
import { entriesOf } from "../workspace/objects.ts";
import { withoutRepository } from "../workspace/spawn.ts";

interface Options {
  readonly input?: string | Buffer;
  readonly env?: Readonly<Record<string, string>>;
  /** Those that are an answer. */
  readonly exitCodes?: readonly number[];
  readonly encoding?: BufferEncoding;
}

/** Hooks and monitors are programs that the agent may have written, and would run outside its sandbox. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.quotePath=false",
  "core.splitIndex=false",
  "merge.directoryRenames=false",
  "status.showUntrackedFiles=all",
];

/** Throws with git's own reason. */
export function git(cwd: string, args: readonly string[], options: Options = {}): string {
  const { input, env, exitCodes = [0], encoding = "utf8" } = options;
  const { status, signal, stdout, stderr, error } = spawnSync(
    "git",
    [...SETTINGS.flatMap((each) => ["-c", each]), ...args],
    {
      cwd,
      input,
      encoding,
      maxBuffer: 2 ** 28,
      env: { ...withoutRepository(process.env), LANGUAGE: "en", ...env },
    },
  );
  if (status !== null && exitCodes.includes(status)) return stdout.replace(/\n$/, "");

  const reason =
    error?.message ?? /^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? (signal ? `it got ${signal}` : stderr.trim());
  throw new Error(`git ${args[0]} failed in ${cwd}: ${plain(reason, 300)}`);
}

/** The files that differ between two commits or trees. `filter` is git's, such as D for the deleted ones. */
export function changedBetween(cwd: string, before: string, after: string, filter = "ADMT"): string[] {
  const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", `--diff-filter=${filter}`, before, after];
  return before === after ? [] : entriesOf(Buffer.from(git(cwd, args, { encoding: "latin1" }), "latin1"), "");
}
