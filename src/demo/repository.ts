import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { git } from "../workspace/git.ts";

/** A demo leaves nothing behind. */
export async function inDemoFolder<Result>(work: (folder: string) => Result | Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-demo-")));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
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
