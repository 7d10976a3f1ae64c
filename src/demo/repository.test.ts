import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { HOLDSTRUE, repository } from "../../test/kit/repository.ts";

test.each([
  ["Ctrl-C", [], "SIGINT", 130],
  ["Ctrl-C", ["--workflow"], "SIGINT", 130],
  ["SIGTERM", ["--workflow"], "SIGTERM", 143],
])("after %s, demo %j leaves nothing behind", async (_, flags, signal, exitCode) => {
  const repo = repository();
  const temporary = repo.path("temporary");
  mkdirSync(temporary);
  const env = { PATH: process.env.PATH, HOME: repo.home, TMPDIR: temporary };
  const child = spawn(process.execPath, [HOLDSTRUE, "demo", ...flags], { env, detached: true });
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  await vi.waitUntil(() => readdirSync(temporary).length > 0, { timeout: 30_000 });

  // A terminal sends Ctrl-C to the whole process group.
  process.kill(signal === "SIGINT" ? -child.pid : child.pid, signal);

  expect(await ended).toEqual([[exitCode, null], "", ""]);
  expect(readdirSync(temporary)).toEqual([]);
});
