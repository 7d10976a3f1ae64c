// What the examples work on, so that they touch nothing of yours.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A git repository with one file. It goes when the process ends. */
export function scratchRepository() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-example-")));
  process.on("exit", () => rmSync(cwd, { recursive: true, force: true }));
  writeFileSync(join(cwd, "config.js"), "export const MAX_RETRY = 3;\nexport const TIMEOUT = 1000;\n");

  const git = (...args) => execFileSync("git", args, { cwd, stdio: "ignore" });
  git("init");
  git("add", ".");
  git("-c", "user.name=example", "-c", "user.email=example@example.com", "commit", "--no-gpg-sign", "-m", "Start");
  return cwd;
}

export function personEdits(cwd) {
  const file = join(cwd, "config.js");
  writeFileSync(file, readFileSync(file, "utf8").replace("MAX_RETRY = 3", "MAX_RETRY = 5"));
  console.log("(A person sets MAX_RETRY to 5.)\n");
}
