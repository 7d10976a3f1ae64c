import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FROM_PS } from "./process-table.ts";

test("without /proc, a process is found by its environment and not by its arguments, with its folder", async () => {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "a földer-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  async function start(env, ...args) {
    const child = spawn("/bin/sh", ["-c", "echo; read -r _", ...args], {
      cwd,
      env: { ...env, PWD: cwd },
      detached: true,
    });
    onTestFinished(() => child.kill("SIGKILL"));
    await once(child.stdout, "data");
    return child.pid;
  }
  const mark = `${process.pid}`;
  const pids = [await start({ MARK: mark }), await start({ MARK: `${mark}0` }), await start({}, `MARK=${mark}`)];

  expect(FROM_PS.marked("MARK", (value) => value === mark)).toEqual([pids[0]]);
  expect(FROM_PS.folderOf(pids[0])).toBe(cwd);
});
