import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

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

export function demoRepository(root: string, files: Readonly<Record<string, string>>, env: NodeJS.ProcessEnv): void {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }

  const identity = [
    ["config", "user.name", "demo"],
    ["config", "user.email", "demo@example.com"],
  ];
  for (const args of [["init"], ...identity, ["add", "."], ["commit", "-m", "Start"]])
    execFileSync("git", args, { cwd: root, env, stdio: "pipe" });
}
