import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { git } from "../workspace/git.ts";

/** A demo leaves nothing behind. Its caller must have taken over Ctrl-C, which would end the process at once. */
export async function inDemoFolder<Result>(work: (folder: string) => Result | Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-demo-")));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Throws after Ctrl-C. The scenes block on their commands, and Node hears of a signal only when its loop turns. */
export async function throwIfInterrupted(signal: AbortSignal): Promise<void> {
  // The first wait may end in the present turn, which has already looked for signals.
  await setImmediate();
  await setImmediate();
  signal.throwIfAborted();
}

export function demoEnvironment(home: string): Record<string, string> {
  return { PATH: dirname(process.execPath) + delimiter + process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
}

/** A repository with one commit of these files. Git reads only the config in the demo's home. */
export function demoRepository(root: string, files: Readonly<Record<string, string>>, home: string): void {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }

  const env = { ...demoEnvironment(home), XDG_CONFIG_HOME: home, GIT_CONFIG_GLOBAL: join(home, ".gitconfig") };
  git(root, ["init"], { env });
  git(root, ["config", "user.name", "demo"], { env });
  git(root, ["config", "user.email", "demo@example.com"], { env });
  git(root, ["add", "."], { env });
  git(root, ["commit", "-m", "Start"], { env });
}
